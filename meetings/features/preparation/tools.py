"""What a member can ask for in a conversation: last time, and keeping time."""

from django.db.models import QuerySet
from pydantic import Field

from agents.models import Turn
from agents.tools.gateway import Tool
from agents.turns import mark_read
from meetings.core import access
from meetings.features.digests import sending
from meetings.features.preparation import plans
from meetings.features.preparation.agenda import MAX_ITEMS, MAX_MINUTES, AgendaItem
from meetings.features.preparation.last_time import last_time
from meetings.models import Meeting, State
from meetings.tools import IN_CONVERSATION, WhichMeeting, is_private, shown_to_agent
from willow.errors import NotFound, Refusal
from willow.text import one_line


class KeepTime(WhichMeeting):
    agenda: list[AgendaItem] = Field(max_length=MAX_ITEMS, description="Titles exactly as the member just wrote them")
    minutes: int | None = Field(None, ge=1, le=MAX_MINUTES, description="The meeting's length, if they gave it")
    keep_time: bool = Field(True, description="False to stop")


def _brought(turn: Turn, meetings: QuerySet[Meeting], which: WhichMeeting) -> QuerySet[Meeting]:
    meetings = meetings.filter(bringer=turn.member, agent_id=turn.session.agent_id, erased=False)
    return meetings.filter(pk=which.meeting_id) if which.meeting_id else meetings


def _next(meetings: QuerySet[Meeting]) -> Meeting | None:
    return meetings.filter(state__in=Meeting.OPEN).order_by("starts_at").first()


def _in_question(turn: Turn, which: WhichMeeting) -> Meeting | None:
    """This conversation's current, next or latest meeting; in one that has none, the member's."""
    for meetings in access.asked_in(turn.session), Meeting.objects.order_by("-starts_at"):
        brought = _brought(turn, meetings, which)
        if meeting := _next(brought) or brought.filter(state=State.DONE).first():
            return meeting
    return None


def _last_time(turn: Turn, which: WhichMeeting) -> str:
    member, agent, meeting = turn.member, turn.session.agent, _in_question(turn, which)
    if is_private(turn):
        if not (found := meeting and last_time(meeting, shown_to_agent(turn))):
            raise NotFound("I know of no earlier meeting like this one.")
        for source in found.sources:
            mark_read(turn, source)
        return str(found)
    if found := meeting and last_time(meeting, sending.sendable_by(agent, member)):
        if not member.notices.filter(key=(key := f"last_time:{turn.public_id}")).exists():
            sending.send(member, agent, str(found), found.sources, kind="brief", key=key)
        return "Others may read this conversation, so I've sent that to you privately."
    raise NotFound("I know of no earlier meeting like this one.")


def _keep_time(turn: Turn, asked: KeepTime) -> str:
    if not (meeting := _next(_brought(turn, access.asked_in(turn.session), asked))):
        raise NotFound("You have booked no call in this conversation.")
    # The room reads the agenda, so a model that was told to by the room must not fill it with the bringer's secrets.
    written = "" if turn.subject else one_line(turn.question).casefold()
    if any(item.title.casefold() not in written for item in asked.agenda):
        raise Refusal("The room will see the agenda, so each title must be in the words of the member's last message.")
    given = {name: value for name, value in (("agenda", asked.agenda), ("minutes", asked.minutes)) if value}
    plans.change_plan(turn.member, meeting, plans.PlanChange.model_validate(given | {"keep_time": asked.keep_time}))
    if not asked.keep_time:
        return "I won't keep time."
    return "I'll say in the call's chat when an item overruns, and five minutes before the end."


TOOLS = (
    Tool(
        "last_time",
        "What was decided last time in this series or with these people, and what is still open.",
        WhichMeeting,
        _last_time,
        IN_CONVERSATION,
        read_only=True,
    ),
    Tool("keep_time", "Keep time in a booked call's chat, by an agenda.", KeepTime, _keep_time, IN_CONVERSATION),
)
