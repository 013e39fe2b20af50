from functools import partial
from uuid import UUID

from ninja import Router, Status
from pydantic import BaseModel, Field

from agents.models import Session
from agents.sessions import MessageText, own_session
from meetings.core import access
from meetings.features.private_questions import actions
from meetings.models import Meeting
from willow.api.auth import ApiRequest
from willow.orgs.models import Member
from willow.validation import Input

router = Router(tags=["meetings"])


class PrivateQuestion(Input):
    text: MessageText


class AnswerNow(Input):
    in_chat: bool = Field(False, description="Answer the room, rather than you alone")


class AskedOut(BaseModel):
    session_id: UUID | None = Field(description="Where the answer will be; null when it goes to the meeting's chat")


def _session_about(member: Member, meeting: Meeting) -> Session:
    """A session answers from its latest meeting, so one that has moved on to another will not do."""
    tied = member.sessions.filter(trigger="api", requests__meeting=meeting).order_by("created_at")
    about = next((each.pk for each in tied if access.readable_in(each).first() in (meeting, None)), None)
    return own_session(meeting.agent, member, "api", about)


@router.post("/meetings/{meeting_id}/ask", response={202: AskedOut})
def ask_privately(request: ApiRequest, meeting_id: UUID, body: PrivateQuestion) -> Status[AskedOut]:
    """Asks about the meeting, during it or afterwards. The room sees nothing."""
    member, meeting = request.auth, access.find_meeting(request.auth, meeting_id)
    session = actions.ask(member, meeting, partial(_session_about, member, meeting), body.text)
    return Status(202, AskedOut(session_id=session.pk))


@router.post("/meetings/{meeting_id}/answer-now", response={202: AskedOut})
def answer_now(request: ApiRequest, meeting_id: UUID, body: AnswerNow) -> Status[AskedOut]:
    """Has the agent respond to what was just said."""
    member, meeting = request.auth, access.find_meeting(request.auth, meeting_id)
    session = actions.answer_now(member, meeting, None if body.in_chat else partial(_session_about, member, meeting))
    return Status(202, AskedOut(session_id=session.pk if session else None))
