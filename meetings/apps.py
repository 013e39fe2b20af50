from django.apps import AppConfig


class MeetingsConfig(AppConfig):
    name = "meetings"

    def ready(self) -> None:
        from agents import actions, messages, turns
        from agents.buttons import ButtonAction, button_actions
        from agents.kinds import turn_kinds
        from agents.tools.gateway import tools
        from agents.tools.policy import venues
        from agents.triggers import trigger_kinds
        from meetings.bots import cleanup, events, quiet
        from meetings.chat import approvals, obeying
        from meetings.chat.turn import ChatTurn
        from meetings.checks import check_provider
        from meetings.conversation import offers
        from meetings.conversation.turn import ConversationTurn
        from meetings.core import controls, delivery, destinations, lifecycle
        from meetings.explain import SUBJECTS
        from meetings.features.private_questions.actions import erase_questions
        from meetings.features.teams import choices
        from meetings.features.watching import news
        from meetings.providers.attendee.provider import Attendee
        from meetings.providers.base import providers
        from meetings.providers.recall.provider import Recall
        from meetings.providers.rehearsal import RehearsalProvider
        from meetings.summary import editing
        from meetings.summary.trial import check_model
        from meetings.summary.turns import ReviewTurn, SummaryTurn
        from meetings.tools import TOOLS
        from meetings.trigger import MeetingsTrigger
        from willow import doctor, explain
        from willow.orgs.actions import access_changed
        from willow.server import lifetime, outage

        providers.add(Recall(), Attendee(), RehearsalProvider())
        trigger_kinds.add(MeetingsTrigger())
        turn_kinds.add(ConversationTurn(), ChatTurn(), SummaryTurn(), ReviewTurn())
        tools.add(*TOOLS, *obeying.TOOLS)
        venues.add(approvals.MeetingChat())
        button_actions.add(ButtonAction("leave", controls.press_leave), ButtonAction("share", controls.press_share))
        button_actions.add(ButtonAction(delivery.SEND, editing.press_send), ButtonAction(offers.ACTION, offers.press))
        button_actions.add(ButtonAction(destinations.AGREE, destinations.press_agree))
        messages.with_session += ["session__bot", "session__bot__meeting"]
        turns.withholders.append(destinations.why_withheld)
        doctor.checks.add(doctor.Check("Model", check_model), doctor.Check("Meeting provider", check_provider))
        explain.subjects.add(*SUBJECTS)

        access_changed.connect(lifecycle.on_access_changed)
        actions.moved.connect(destinations.on_agent_moved)
        events.line_heard.connect(news.announce)
        lifecycle.state_changed.connect(approvals.on_state_changed)
        lifecycle.state_changed.connect(choices.on_state_changed)
        lifecycle.moved.connect(choices.on_moved)
        lifecycle.erased.connect(erase_questions)
        messages.settling.connect(lifecycle.lock_subject)
        messages.settled.connect(cleanup.on_message_settled)
        outage.ended.connect(events.on_outage_ended)
        lifetime.starting.connect(quiet.on_starting)
