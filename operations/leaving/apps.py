from django.apps import AppConfig


class LeavingConfig(AppConfig):
    name = "operations.leaving"

    def ready(self) -> None:
        from django.db.models.signals import post_save

        from agents.buttons import ButtonAction, button_actions
        from meetings.core import lifecycle
        from operations.leaving import offers, taking
        from willow.orgs.models import Member
        from willow.outbox.scheduler import chores

        button_actions.add(ButtonAction(offers.TAKE, taking.take_over))
        post_save.connect(offers.on_member_saved, Member)
        lifecycle.erased.connect(offers.on_erased)
        chores.append(offers.forget_lapsed)
