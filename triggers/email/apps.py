from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save


class EmailConfig(AppConfig):
    name = "triggers.email"

    def ready(self) -> None:
        from agents import messages
        from agents.buttons import ButtonAction, button_actions
        from agents.models import Trigger
        from agents.triggers import trigger_kinds
        from meetings.core import lifecycle
        from meetings.core.delivery import sent_again
        from meetings.summary.correcting import speaker_renamed
        from triggers.email import confirming, erasure, mailboxes, release
        from triggers.email.checks import check_mail
        from triggers.email.explain import explain_files
        from triggers.email.kind import EmailTrigger
        from triggers.email.models import Mailbox
        from triggers.email.transports import ses
        from triggers.email.transports.base import transports
        from triggers.email.transports.google import Google
        from triggers.email.transports.microsoft import Microsoft
        from triggers.email.transports.server import Server
        from willow import doctor, explain
        from willow.outbox import scheduler
        from willow.server import lifetime

        trigger_kinds.add(EmailTrigger())
        transports.add(Server(), Google(), Microsoft())
        button_actions.add(
            ButtonAction(confirming.ACTION, confirming.confirm), ButtonAction(release.ACTION, release.release)
        )
        doctor.checks.add(doctor.Check("Mail", check_mail))
        explain.subjects.add(explain.Subject("invite", explain_files))
        scheduler.chores.append(erasure.forget_old)

        post_save.connect(mailboxes.on_trigger_saved, Trigger)
        post_delete.connect(mailboxes.on_mailbox_deleted, Mailbox)
        messages.settled.connect(release.on_message_settled)
        sent_again.connect(release.on_sent_again)
        speaker_renamed.connect(release.on_speaker_renamed)
        lifecycle.unshared.connect(release.on_unshared)
        lifecycle.erased.connect(erasure.on_erased)
        lifetime.starting.connect(ses.on_starting)
