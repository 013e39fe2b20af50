"""Rehearsals over the API, which is how `willow rehearse --agent` plays a meeting to a running server's agent."""

from uuid import UUID

from ninja import Router, Status
from pydantic import BaseModel, Field

from agents.access import find_agent
from agents.models import DeliveryState, Message, Turn
from agents.sessions import own_session
from meetings.core import access, booking
from meetings.models import Meeting, State
from meetings.rehearsal.calls import PROVIDER, Rehearsal
from meetings.transcript.files import Cue
from willow.api.auth import ApiRequest
from willow.errors import NotFound
from willow.outbox.transactions import atomic
from willow.text import Text
from willow.validation import Input

MAX_CUES = 200
MAX_SECONDS = 7 * 24 * 3600

router = Router(tags=["rehearsals"])


class NewRehearsal(Input):
    agent: Text = Field(max_length=60, description="The agent's slug")
    brief: booking.Brief | None = None


class CueIn(Input):
    speaker: Text = Field(min_length=1, max_length=200, description='End it with " (chat)" for a chat message')
    text: Text = Field(min_length=1, max_length=100_000)
    start: float | None = Field(None, ge=0, le=MAX_SECONDS, description="Seconds into the call; now unless given")
    finish: float | None = Field(None, ge=0, le=MAX_SECONDS)


class Cues(Input):
    cues: list[CueIn] = Field(max_length=MAX_CUES)


class ChatOut(BaseModel):
    sender: str
    text: str


class RehearsalOut(BaseModel):
    id: UUID = Field(description="Also the id of its meeting")
    state: State
    busy: bool = Field(description="Whether the agent is still joining, answering or summarizing")
    chat: list[ChatOut]
    summary: str | None
    reason: str | None
    failures: list[str] = Field(description="One for each turn that the agent's platform did not answer")


def show(meeting_id: UUID) -> RehearsalOut:
    # In the order in which work is handed on, so that none is missed between two reads.
    turns = list(Turn.objects.filter(subject=str(meeting_id)).order_by("pk").values_list("kind", "state", "error"))
    unsaid = Message.objects.filter(session__bot__meeting=meeting_id, delivery=DeliveryState.PENDING).exists()
    meeting = Meeting.objects.get(pk=meeting_id)
    thinking = any(state in Turn.OPEN for _, state, _ in turns)
    summarized = any(kind == "meeting_summary" for kind, _, _ in turns)
    at_rest = meeting.state in (State.LIVE, State.FAILED, State.CANCELLED) or (
        meeting.state == State.DONE and summarized
    )
    said = meeting.chat.filter(private=False).order_by("pk").values_list("sender", "text")
    return RehearsalOut(
        id=meeting.pk,
        state=State(meeting.state),
        busy=thinking or unsaid or not at_rest,
        chat=[ChatOut(sender=sender, text=text) for sender, text in said],
        summary=meeting.summary or None,
        reason=meeting.reason or None,
        failures=[f"{kind}: {error}" for kind, _, error in turns if error and kind != "meeting_review"],
    )


def _find(request: ApiRequest, rehearsal_id: UUID) -> Rehearsal:
    meeting = access.find_meeting(request.auth, rehearsal_id)
    if meeting.provider != PROVIDER or meeting.bringer_id != request.auth.pk:
        raise NotFound("There is no such rehearsal.")
    return Rehearsal(meeting)


@router.post("/rehearsals", response={201: RehearsalOut})
def begin_rehearsal(request: ApiRequest, body: NewRehearsal) -> Status[RehearsalOut]:
    """A meeting with no call behind it. Play it once it is `live`."""
    with atomic():
        session = own_session(find_agent(request.auth, body.agent), request.auth, "api", None)
        rehearsal = Rehearsal.begin(session, request.auth, brief=body.brief or "")
    return Status(201, show(rehearsal.meeting.pk))


@router.get("/rehearsals/{rehearsal_id}", response=RehearsalOut)
def get_rehearsal(request: ApiRequest, rehearsal_id: UUID) -> RehearsalOut:
    return show(_find(request, rehearsal_id).meeting.pk)


@router.post("/rehearsals/{rehearsal_id}/cues", response=RehearsalOut)
def play_cues(request: ApiRequest, rehearsal_id: UUID, body: Cues) -> RehearsalOut:
    """Speech and chat, in order. Answers 409 once the agent has left."""
    rehearsal = _find(request, rehearsal_id)
    for each in body.cues:
        cue = Cue(**each.model_dump())
        if cue.start is None and not cue.is_chat:
            rehearsal.speak(cue.speaker, cue.text)
        else:
            rehearsal.play(cue)
    return show(rehearsal_id)


@router.post("/rehearsals/{rehearsal_id}/end", response=RehearsalOut)
def end_rehearsal(request: ApiRequest, rehearsal_id: UUID) -> RehearsalOut:
    """Ends the call, so that the summary is written."""
    _find(request, rehearsal_id).end()
    return show(rehearsal_id)
