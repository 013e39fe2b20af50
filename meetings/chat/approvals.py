"""What approvals need from a meeting: whether its room still listens, and a reminder when its summary goes out."""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from agents.messages import notify
from agents.models import Turn
from agents.tools.approvals import wording
from agents.tools.approvals.asking import still_open
from agents.tools.models import Approval
from agents.tools.policy import Venue
from meetings.core.context import meeting_of
from meetings.core.status import local_time
from meetings.models import Bot, Meeting, Orders, Stage, State
from willow.text import one_line


class MeetingChat(Venue):
    name = "meeting_chat"
    is_meeting = True

    def is_open(self, turn: Turn) -> bool:
        there = Bot.objects.filter(chat_session=turn.session_id, orders=Orders.ATTEND, stage__lt=Stage.ENDED)
        return there.filter(meeting__state=State.LIVE, meeting__muted=False).exists()

    def describe(self, turn: Turn) -> str:
        return f"in the chat of your {meeting_of(turn).get_service_display()} call"


def _waiting(member_id: UUID, subject: str, now: datetime) -> QuerySet[Approval]:
    approvals = still_open(now).filter(member_id=member_id, call__turn__subject=subject)
    return approvals.select_related("call__turn").order_by("created_at")


def on_state_changed(meeting: Meeting, **_: object) -> None:
    """To the bringer alone: the summary itself may go to a whole channel."""
    if meeting.state not in (State.DONE, State.FAILED):
        return
    lines = [
        f"- {each.call.name}, asked for by {wording.exact(one_line(each.call.turn.author_name)[:80])}, "
        f"until {local_time(each.expires_at, meeting.bringer)}"
        for each in _waiting(meeting.bringer_id, str(meeting.pk), timezone.now())
    ]
    if lines:
        notify(
            meeting.bringer,
            meeting.agent,
            "\n".join([f"Your {meeting.get_service_display()} call is over, and these still wait for you:", *lines]),
            key=f"approvals:{meeting.pk}",
            subject=str(meeting.pk),
            confidential=True,
            buttons=[{"label": "Review", "url": f"{settings.BASE_URL}/approvals"}],
        )
