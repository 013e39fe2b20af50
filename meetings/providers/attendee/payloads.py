"""Attendee's events, captions and chat messages, as Willow's."""

from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from meetings.models import Stage
from meetings.providers.base import BotEvent, Caption, Chat, Movement, RecordingChanged, Status
from meetings.providers.endings import Ending
from meetings.providers.fields import bot_id, code, dig, items, moment, text
from willow.text import one_line

# By event: the stage that it shows, and the ending that it means unless its sub-type says more.
EVENTS: dict[str, tuple[Stage, Ending | None]] = {
    "join_requested": (Stage.JOINING, None),
    "put_in_waiting_room": (Stage.WAITING, None),
    "joined_meeting": (Stage.ADMITTED, None),
    "recording_permission_denied": (Stage.ADMITTED, Ending.RECORDING_REFUSED),
    "recording_permission_granted": (Stage.RECORDING, None),
    "leave_requested": (Stage.ENDED, Ending.FINISHED),
    "meeting_ended": (Stage.ENDED, Ending.FINISHED),
    "left_meeting": (Stage.ENDED, None),
    "post_processing_completed": (Stage.ENDED, None),
    "data_deleted": (Stage.ENDED, None),
    "could_not_join_meeting": (Stage.ENDED, Ending.UNKNOWN),
    "fatal_error": (Stage.ENDED, Ending.CRASHED),
}
SUB_TYPES = {
    "waiting_room_timeout_exceeded": Ending.NOT_ADMITTED,
    "request_to_join_denied": Ending.TURNED_AWAY,
    "meeting_not_started_waiting_for_host": Ending.NOT_STARTED,
    "meeting_not_found": Ending.BAD_LINK,
    "unable_to_connect_to_meeting": Ending.WRONG_PASSCODE,
    "login_required": Ending.SIGN_IN,
    "blocked_by_captcha": Ending.BOTS_BLOCKED,
    "bot_login_attempt_failed": Ending.PROVIDER_SETUP,
    "zoom_authorization_failed": Ending.PROVIDER_SETUP,
    "unpublished_zoom_app": Ending.PROVIDER_SETUP,
    "zoom_app_cannot_join_anonymously": Ending.PROVIDER_SETUP,
    "authorized_user_not_in_meeting_timeout_exceeded": Ending.PROVIDER_SETUP,
    "out_of_credits": Ending.OUT_OF_CREDIT,
    "zoom_meeting_status_failed": Ending.CRASHED,
    "zoom_sdk_internal_error": Ending.CRASHED,
    "auto_leave_could_not_enable_closed_captions": Ending.NO_CAPTIONS,
    "bot_not_launched": Ending.NOT_LAUNCHED,
    "auto_leave_only_participant_in_meeting": Ending.NOBODY_CAME,
    "auto_leave_max_uptime_exceeded": Ending.TIME_LIMIT,
}


def status(kind: object, sub_type: object, at: object, *, removed: bool = False) -> Status | None:
    if text(kind) not in EVENTS:
        return None
    stage, ending = EVENTS[text(kind)]
    ending = Ending.REMOVED if removed and kind == "meeting_ended" else SUB_TYPES.get(code(sub_type), ending)
    return Status(stage, moment(at) or timezone.now(), ending, code(sub_type))


def statuses(remote: object) -> list[Status]:
    events = items(dig(remote, "events"))
    found = (status(dig(each, "type"), dig(each, "sub_type"), dig(each, "created_at")) for each in events)
    return sorted(filter(None, found), key=lambda each: each.at)


def _time(data: object) -> datetime | None:
    milliseconds = dig(data, "timestamp_ms")
    sound = isinstance(milliseconds, int | float) and 1e12 < milliseconds < 1e13
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if sound else None


def _name(data: object, role: str) -> str:
    return one_line(text(dig(data, f"{role}_name"), 200)) or "Participant"


def caption(data: object) -> Caption | None:
    if not (said := one_line(text(dig(data, "transcription", "transcript")))) or not (at := _time(data)):
        return None
    length = dig(data, "duration_ms")
    seconds = length / 1000 if isinstance(length, int | float) and 0 < length < 1e8 else 0
    return Caption(f"{text(dig(data, 'speaker_uuid'))}:{at.timestamp()}", _name(data, "speaker"), said, at, seconds)


def chat(data: object) -> Chat:
    return Chat(
        sender_id=text(dig(data, "sender_uuid"), 100),
        sender=_name(data, "sender"),
        text=text(dig(data, "text")),
        at=_time(data),
        # Anything not plainly said to all is kept from the room.
        private=dig(data, "to") not in ("everyone", None),
        id=text(dig(data, "id"), 100),
        untagged=True,
    )


def event(payload: dict[str, Any]) -> BotEvent | None:
    data, kind = payload.get("data"), dig(payload, "data", "event_type")
    what: Status | Caption | Chat | Movement | RecordingChanged | None = None
    match payload.get("trigger"):
        case "transcript.update":
            what = caption(data)
        case "chat_messages.update":
            what = chat(data)
        case "participant_events.join_leave" if kind in ("join", "leave"):
            who = text(dig(data, "participant_uuid"), 100)
            what = Movement(who, _name(data, "participant"), kind == "join", _time(data) or timezone.now())
        case "bot.state_change" if kind == "post_processing_completed":
            errors = items(dig(data, "event_metadata", "transcription_errors"))
            what = RecordingChanged(error=", ".join(dict.fromkeys(map(code, errors)))[:100])
        case "bot.state_change":
            removed = bool(dig(data, "event_metadata", "remover_name"))
            what = status(kind, dig(data, "event_sub_type"), dig(data, "created_at"), removed=removed)
    if what is None or not (remote_id := text(payload.get("bot_id"), 100)):
        return None
    return BotEvent(bot_id(payload.get("bot_metadata")), remote_id, what, text(payload.get("idempotency_key"), 100))
