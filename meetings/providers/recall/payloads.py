"""Reads Recall's JSON. Nearly every field may be null or absent."""

from typing import Any

from django.utils import timezone

from meetings.providers import fields
from meetings.providers.base import BotEvent, Chat, FeedLost, Movement, RecordingChanged, Speech, Status
from meetings.providers.fields import dig, items, moment, text
from meetings.providers.recall.codes import STAGES, ending_of
from willow.text import one_line

RECORDING_EVENTS = (
    "transcript.done",
    "transcript.failed",
    "recording.done",
    "recording.failed",
    "participant_events.done",
)


def _seconds(timestamp: Any) -> float | None:
    """Without `dig`, since this runs twice for every word of a call."""
    try:
        return value + 0.0 if -1e7 < (value := timestamp["relative"]) < 1e7 else None
    except TypeError, KeyError:
        return None


def _name(data: object) -> str:
    if name := one_line(text(dig(data, "participant", "name"), 200)):
        return name
    return f"Participant {text(dig(data, 'participant', 'id'), 20)}".strip()


def status(code: str, change: object) -> Status | None:
    if code not in STAGES:
        return None
    sub_code = fields.code(dig(change, "sub_code"))
    at = moment(dig(change, "updated_at") or dig(change, "created_at")) or timezone.now()
    return Status(STAGES[code], at, ending_of(code, sub_code), sub_code)


def words(passage: object) -> list[Speech]:
    speaker = _name(passage)
    return [
        Speech(speaker, said, _seconds(word.get("start_timestamp")), _seconds(word.get("end_timestamp")))
        for word in items(dig(passage, "words"))
        if isinstance(word, dict) and (said := one_line(text(word.get("text"))))
    ]


def chat(data: object) -> Chat:
    return Chat(
        sender_id=text(dig(data, "participant", "id"), 100),
        sender=_name(data),
        text=text(dig(data, "data", "text")),
        at=moment(dig(data, "timestamp", "absolute")),
        # Anything not plainly said to all is kept from the room.
        private=dig(data, "data", "to") not in ("everyone", None),
    )


def event(payload: dict[str, Any], delivery_id: str) -> BotEvent | None:
    name, data, bot = text(payload.get("event")), dig(payload, "data", "data"), dig(payload, "data", "bot")
    what: Status | Speech | Chat | Movement | FeedLost | RecordingChanged | None = None
    if name == "transcript.data":
        if said := words(data):
            last = said[-1]
            what = Speech(last.speaker, " ".join(word.text for word in said), said[0].start, last.finish or last.start)
    elif name == "participant_events.chat_message":
        what = chat(data)
    elif name in ("participant_events.join", "participant_events.leave"):
        at = moment(dig(data, "timestamp", "absolute")) or timezone.now()
        what = Movement(text(dig(data, "participant", "id"), 100), _name(data), name.endswith("join"), at)
    elif name.startswith("bot."):
        what = status(name.removeprefix("bot."), data)
    elif name == "realtime_endpoint.failed":
        what = FeedLost()
    elif name in RECORDING_EVENTS:
        what = RecordingChanged(
            text(dig(payload, "data", "transcript", "id"), 100) if name == "transcript.done" else ""
        )
    if what is None or not (remote_id := text(dig(bot, "id"), 100)):
        return None
    return BotEvent(fields.bot_id(dig(bot, "metadata")), remote_id, what, delivery_id)
