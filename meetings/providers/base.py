"""The provider seam: put a bot in a call, and turn what the provider says into Willow's events."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.http import HttpRequest

from agents.access import trigger_settings
from meetings.models import Bot, Meeting, Stage
from meetings.providers.endings import Ending
from meetings.text.links import Link
from meetings.text.services import Service
from meetings.transcript.lines import Speech as Speech
from willow.doctor import Finding
from willow.errors import NotFound, Refusal
from willow.outbox.jobs import Retry
from willow.registry import Registry
from willow.text import digest

WAITING_ROOM_SECONDS = 600
ALONE_SECONDS = 60
# Recall.ai takes 1,835,008 characters of base64.
MAX_CLIP_BYTES = 1_376_256
# Parts of a name that mark another company's bot. None of them is found in a person's name.
BOT_NAMES = (
    *("notetaker", "note taker", "note-taker", "recorder", "meeting bot", "meetingbot", "recording bot"),
    *("meeting assistant", "ai assistant", "otter.ai", "otterpilot", "fireflies", "read.ai", "tl;dv", "meetgeek"),
)


@dataclass(frozen=True)
class Status:
    stage: Stage
    at: datetime
    ending: Ending | None = None
    code: str = ""


@dataclass(frozen=True)
class Caption:
    """Speech timed by the clock, which may come again under the same key with better text."""

    key: str
    speaker: str
    text: str
    at: datetime
    seconds: float

    def as_speech(self, recording_since: datetime) -> Speech:
        start = max((self.at - recording_since).total_seconds(), 0)
        return Speech(self.speaker, self.text, start, start + self.seconds)


@dataclass(frozen=True)
class Chat:
    sender_id: str
    sender: str
    text: str
    at: datetime | None
    private: bool = False
    id: str = ""  # where the provider has one that is the same live, in its record and after an edit
    untagged: bool = False  # Teams' tags were removed, so a mention picked from its list is only a name


@dataclass(frozen=True)
class Movement:
    participant: str
    name: str
    present: bool
    at: datetime


@dataclass(frozen=True)
class FeedLost:
    """The provider has stopped sending this bot's live events."""


@dataclass(frozen=True)
class RecordingChanged:
    """The final transcript may be ready."""

    transcript_id: str = ""  # of one that is
    error: str = ""  # the provider's code for why there will be none


@dataclass(frozen=True)
class BotEvent:
    bot_id: UUID | None  # from the metadata, which can arrive before the provider has told us its own id
    remote_id: str
    what: Status | Speech | Caption | Chat | Movement | FeedLost | RecordingChanged
    delivery_id: str = ""  # tells repeats apart when the event carries no time


@dataclass(frozen=True)
class Recording:
    """What the provider holds after the call."""

    # Each passage is one speaker's words, as finely timed as the provider has them. None if there is no transcript.
    passages: Sequence[Sequence[Speech]] | None = None
    chat: Sequence[Chat] = ()
    pending: bool = False  # more is still being processed


def posts_notice_on_joining(meeting: Meeting) -> bool:
    """In Teams the chat may be closed to the bot, so there Willow posts the notice itself, to see whether it can."""
    return meeting.service != Service.MICROSOFT_TEAMS


def may_speak(meeting: Meeting) -> bool:
    return bool((trigger_settings(meeting.agent_id, "meetings") or {}).get("speak"))


class BadSignature(Refusal):
    status = 401


class ProviderDown(Retry):
    """Try again. Unless `did_nothing`, the call may have taken effect."""

    def __init__(
        self,
        why: str,
        seconds: float | None = None,
        *,
        did_nothing: bool = False,
        key_is_spent: bool = False,
        may_be_replayed: bool = False,
    ) -> None:
        super().__init__(why, seconds)
        self.did_nothing = did_nothing
        self.key_is_spent = key_is_spent  # the provider would replay this failure for the same idempotency key
        self.may_be_replayed = may_be_replayed  # and this one perhaps


class ProviderRefused(Retry):
    """Repeating the call will not help until someone acts. The message is a sentence for the bringer."""


class Provider:
    name: str
    label: str
    # True when there is no call to wait for, so the bot is read as soon as it is booked.
    joins_at_once = False
    # True when it drops a webhook that fails and carries on, so that Willow has to read what it may have missed.
    loses_events = False
    # Whether `opt out` still reaches Willow during a pause.
    reads_chat_while_paused = False
    # True when a bot can play sound only if it was ordered that way.
    books_sound_ahead = False
    # It cannot keep a booking made closer to the start than this, so such a bot is ordered when it is due.
    least_lead = timedelta(0)
    # Nor one made further ahead than this.
    longest_lead = timedelta(days=10 * 365)

    def why_unready(self) -> str | None:
        """What the operator must set before a bot can be sent."""
        return None

    def why_unsupported(self, link: Link) -> str | None:
        return None

    def check(self) -> Finding:
        raise NotImplementedError

    def webhook_secrets(self) -> list[str]:
        return []

    def mark(self, what: str) -> str:
        """What was seen under another secret says nothing about this one."""
        return f"{what}:{self.name}:{digest(*self.webhook_secrets())[:12]}"

    def languages(self) -> Collection[str]:
        """The codes to offer."""
        return ["en"]

    def transcribes(self, language: str, service: str | None) -> bool:
        """Whether it has the language, in any region. With no service, on any."""
        return True

    def hears_at_once(self, language: str) -> bool:
        """Whether the live transcript is seconds behind, rather than minutes."""
        return True

    def read_webhook(self, request: HttpRequest) -> BotEvent | None:
        """Verifies and translates. Raises a Refusal; None is a sound event that Willow has no use for."""
        raise NotFound("This provider sends no webhooks.")

    def create(self, bot: Bot, join_at: datetime | None) -> str:
        """Returns the provider's id. The same `bot.order_key` must not make a second bot."""
        raise NotImplementedError

    def find(self, bot: Bot) -> str | None:
        """The provider's id for a bot whose creation went unanswered."""
        raise NotImplementedError

    def statuses(self, bot: Bot) -> list[Status]:
        raise NotImplementedError

    def heard_since(self, bot: Bot, since: datetime | None) -> tuple[list[Caption], list[Chat]]:
        """For a provider that `loses_events`: what it has recorded or revised since then."""
        return [], []

    def withdraw(self, bot: Bot) -> bool:
        """Cancels it or makes it leave. False if it had gone already."""
        raise NotImplementedError

    def say(self, bot: Bot, text: str, to: str | None = None) -> None:
        """To the room, or privately to the sender with that id."""
        raise NotImplementedError

    def play(self, bot: Bot, mp3: str) -> None:
        """Starts a clip, given in base64, and returns without waiting for it."""
        raise NotImplementedError

    def stop_playing(self, bot: Bot) -> bool:
        """False if it has no way to."""
        return False

    def set_paused(self, bot: Bot, paused: bool) -> None:
        raise NotImplementedError

    def recording(self, bot: Bot) -> Recording:
        raise NotImplementedError

    def can_improve(self, bot: Bot) -> bool:
        return False

    def better_transcript(self, bot: Bot, terms: Sequence[str]) -> Recording:
        """Orders a second transcript at the first call, and reads it at the others. `terms` are spelt right."""
        raise NotImplementedError

    def delete_recording(self, bot: Bot) -> None:
        """Returns only once the provider has confirmed it."""
        raise NotImplementedError


providers: Registry[Provider] = Registry("provider")
