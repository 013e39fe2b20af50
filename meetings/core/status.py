"""How a meeting stands, in words."""

from datetime import datetime

from django.utils import timezone

from agents.buttons import Button
from agents.models import Session
from agents.triggers import trigger_kinds
from meetings.models import Meeting, Stage, State
from willow.orgs.models import Member


def local_time(moment: datetime, member: Member) -> str:
    local = timezone.localtime(moment, member.zone)
    return f"{local:%H:%M} on {local:%A} {local.day} {local:%B} ({member.time_zone})"


def is_leaving(meeting: Meeting) -> bool:
    """Whether it is over for Willow, while the provider has yet to take the bot out."""
    return (
        meeting.state not in Meeting.OPEN
        and meeting.bots.filter(stage__range=(Stage.WAITING, Stage.RECORDING)).exists()
    )


def describe(meeting: Meeting, reader: Member) -> str:
    call = f"the {meeting.get_service_display()} call"
    if is_leaving(meeting):
        return f"I'm still leaving {call}, and keep nothing more from it."
    match meeting.state:
        case State.SCHEDULED:
            return f"I'll join {call} at {local_time(meeting.starts_at, reader)}."
        case State.JOINING:
            return f"I'm joining {call}."
        case State.WAITING:
            return f"I'm in the waiting room of {call}."
        case State.LIVE if meeting.reason:
            return f"I've stopped recording {call}, and am about to leave. {meeting.reason}"
        case State.LIVE if meeting.paused_until and meeting.awaits_resuming:
            who = "you resume" if reader.pk == meeting.bringer_id else f"{meeting.bringer.display_name} resumes"
            return (
                f"I'm in {call}, with recording paused at the room's wish until {who} it on the meeting's page. "
                f"Otherwise I'll leave at {local_time(meeting.paused_until, reader)}."
            )
        case State.LIVE if meeting.paused_until:
            return f"I'm in {call}, with recording paused until {local_time(meeting.paused_until, reader)}."
        case State.LIVE:
            return f"I'm in {call}."
        case State.ENDED:
            return f"I've left {call}, and am writing the summary."
        case State.DONE:
            return f"I've left {call}, and the summary has been sent."
    return f"I'm not in {call}. {meeting.reason}"


def where_notes_go(session: Session) -> str:
    """For the bringer, who asked there."""
    if trigger_kinds[session.trigger].opens_meeting(session):
        return (
            "I'll send the summary here afterwards, and the members who are in this channel then can open the meeting, "
            "transcript included. To keep it private, cancel and ask me in a direct message."
        )
    return "I'll send the summary here afterwards."


def buttons(meeting: Meeting) -> list[Button]:
    leave = Button(
        label="Cancel" if meeting.state == State.SCHEDULED else "Leave", action="leave", target=str(meeting.pk)
    )
    return [leave] * (meeting.state in Meeting.OPEN) + [Button(label="Open", url=meeting.page_url)]
