"""What Attendee is asked for, within what it accepts."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.conf import settings

from meetings.models import Bot, Meeting
from meetings.providers import base
from meetings.providers.fields import METADATA_KEY
from meetings.text.commands import MAX_PAUSE
from meetings.text.links import Link
from meetings.text.services import Service
from willow.text import one_line

TRIGGERS = ["bot.state_change", "chat_messages.update", "transcript.update", "participant_events.join_leave"]
# One of these makes Attendee refuse a whole message or name.
ABOVE_FFFF = re.compile("[\U00010000-\U0010ffff]")
# Captions need a region. For other languages it is spelt as the language is, as in de-DE.
REGIONS = {"cs": "CZ", "el": "GR", "hi": "IN", "ja": "JP", "ko": "KR", "nb": "NO", "sv": "SE", "uk": "UA", "vi": "VN"}


def why_unsupported(link: Link) -> str | None:
    parts = urlsplit(link.url)
    host, query = parts.hostname or "", parse_qs(parts.query)
    if link.service == Service.ZOOM:
        if not re.search(r"(^|\.)zoom\.(us|com)$", host):
            return f"Attendee cannot join Zoom calls at {host}."
        if parts.path.startswith("/my/"):
            return "Attendee cannot join a personal Zoom link; send the one with the meeting's number."
        if re.search("[-_]", "".join(query.get("pwd", ()))):
            return "Attendee would cut this link's passcode short at its - or _; ask the host for another link."
    elif link.service == Service.GOOGLE_MEET and parts.path.startswith("/lookup/"):
        return "Attendee cannot join a Meet call by its nickname; send the link with its code."
    elif link.service == Service.MICROSOFT_TEAMS:
        if host not in ("teams.microsoft.com", "teams.live.com"):
            return f"Attendee cannot join Teams calls at {host}; send a link at teams.microsoft.com."
        if parts.path.startswith("/meet/") and "p" not in query:
            return "Attendee needs the full Teams link, which holds the passcode."
    return None


def acceptable(text: str) -> str:
    """Emoji are left out, and a rare letter is shown to be missing."""
    return ABOVE_FFFF.sub(lambda found: "\ufffd" if found[0].isalnum() else "", text).strip() or "\ufffd"


def message(meeting: Meeting, text: str) -> str:
    # In Teams the bot types, and a line break would send what it has so far.
    return acceptable(one_line(text) if meeting.service == Service.MICROSOFT_TEAMS else text)


def deduplication_key(bot: Bot) -> str:
    return f"willow-{bot.pk}"


def order(bot: Bot, join_at: datetime | None) -> dict[str, Any]:
    meeting = bot.meeting
    body: dict[str, Any] = {
        "meeting_url": meeting.url,
        "bot_name": acceptable(bot.name),
        "deduplication_key": deduplication_key(bot),
        "metadata": {METADATA_KEY: str(bot.pk)},
        "bot_chat_message": {"to": "everyone", "message": message(meeting, bot.notice)},
        "recording_settings": {"format": "mp3"},  # left out, it is video
        # Backstops, for when Willow is not there to apply its own limits. Attendee's clock runs through pauses.
        "automatic_leave_settings": {
            "max_uptime_seconds": meeting.limit_minutes * 60 + MAX_PAUSE.seconds + base.WAITING_ROOM_SECONDS,
            "silence_timeout_seconds": MAX_PAUSE.seconds + 300,
            "waiting_room_timeout_seconds": base.WAITING_ROOM_SECONDS,
            "only_participant_in_meeting_timeout_seconds": base.WAITING_ROOM_SECONDS,
            "bot_keywords": base.BOT_NAMES,
        },
    }
    if join_at:
        body["join_at"] = join_at
    if transcription := _transcription(meeting):
        body["transcription_settings"] = transcription
    # A bot's own webhook must be https. Without one, the project's is used.
    if settings.BASE_URL.startswith("https://"):
        body["webhooks"] = [{"url": f"{settings.BASE_URL}/hooks/attendee", "triggers": TRIGGERS}]
    return body


def _transcription(meeting: Meeting) -> dict[str, Any] | None:
    if meeting.language == "en":
        return None
    if meeting.service == Service.ZOOM:
        return {"deepgram": {"detect_language": True} if meeting.language == "auto" else {"language": meeting.language}}
    if meeting.language == "auto":
        return None  # captions stay in whichever language the call has set
    language, _, region = meeting.language.partition("-")
    spelt = f"{language}-{(region or REGIONS.get(language, language)).upper()}"
    in_meet = meeting.service == Service.GOOGLE_MEET
    return {
        "meeting_closed_captions": {"google_meet_language": spelt} if in_meet else {"teams_language": spelt.lower()}
    }
