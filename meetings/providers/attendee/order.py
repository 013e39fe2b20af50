"""What Attendee is asked for, within what it accepts."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

import orjson
from django.conf import settings

from meetings.models import Bot, Meeting
from meetings.providers import base, tile
from meetings.providers.attendee import captions
from meetings.providers.fields import METADATA_KEY, dig, loaded, text
from meetings.text.commands import MAX_PAUSE
from meetings.text.links import Link
from meetings.text.services import Service
from meetings.text.wrappers import parameter
from willow.text import one_line

TRIGGERS = ["bot.state_change", "chat_messages.update", "transcript.update", "participant_events.join_leave"]
# One of these makes Attendee refuse a whole message or name.
ABOVE_FFFF = re.compile("[\U00010000-\U0010ffff]")
# Attendee pastes a Teams message as HTML if it finds one of these tags in it.
TAG = re.compile(r"<(?=\s*(?:p|br|a|b|i)(?:\s|>|/))", re.I)
MAX_TERMS = 50


def why_unsupported(link: Link) -> str | None:
    parts = urlsplit(link.url)
    host, query = parts.hostname or "", parse_qs(parts.query)
    if link.service == Service.ZOOM:
        if not re.search(r"(^|\.)zoom\.(us|com)$", host):
            return f"Attendee cannot join Zoom calls at {host}."
        if parts.path.startswith("/my/"):
            return "Attendee cannot join a personal Zoom link; send the one with the meeting's number."
        if link.passcode and not re.fullmatch(r"[A-Za-z0-9]+(\.\d+)?", link.passcode):
            return "Attendee would cut this link's passcode short at a sign; ask the host for another link."
    elif link.service == Service.GOOGLE_MEET and parts.path.startswith("/lookup/"):
        return "Attendee cannot join a Meet call by its nickname; send the link with its code."
    elif link.service == Service.MICROSOFT_TEAMS:
        if host not in ("teams.microsoft.com", "teams.live.com"):
            return f"Attendee cannot join Teams calls at {host}; send a link at teams.microsoft.com."
        if parts.path.startswith("/meet/") and "p" not in query:
            return "Attendee needs the full Teams link, which holds the passcode."
        if parts.path.startswith("/l/meetup-join/") and not _organizer(link.url):
            return "Attendee needs the full Teams link, with its context; copy it again from the invitation."
    return None


def _organizer(url: str) -> dict[str, str]:
    context = loaded("".join(parse_qs(urlsplit(url).query).get("context", ())).encode())
    found = {name: text(dig(context, name)) for name in ("Tid", "Oid")}
    return found if all(found.values()) else {}


def _address(meeting: Meeting) -> str:
    """Attendee reads a Teams link only if its parameters come in one order."""
    url: str = meeting.url
    parts = urlsplit(url)
    if meeting.service == Service.MICROSOFT_TEAMS and parts.path.startswith("/meet/"):
        return parts._replace(query=f"p={parameter(parts.query, 'p')}").geturl()
    if organizer := _organizer(meeting.url):
        return parts._replace(query=f"context={quote(orjson.dumps(organizer))}").geturl()
    return url


def acceptable(text: str) -> str:
    """Emoji are left out, and a rare letter is shown to be missing."""
    return ABOVE_FFFF.sub(lambda found: "\ufffd" if found[0].isalnum() else "", text).strip() or "\ufffd"


def message(meeting: Meeting, text: str) -> str:
    # In Teams the bot types, and a line break would send what it has so far.
    return acceptable(TAG.sub("‹", one_line(text)) if meeting.service == Service.MICROSOFT_TEAMS else text)


def deduplication_key(bot: Bot) -> str:
    return f"willow-{bot.pk}"


def order(bot: Bot, join_at: datetime | None) -> dict[str, Any]:
    meeting = bot.meeting
    body: dict[str, Any] = {
        "meeting_url": _address(meeting),
        "bot_name": acceptable(bot.name),
        "deduplication_key": deduplication_key(bot),
        "metadata": {METADATA_KEY: str(bot.pk)},
        "bot_image": {"type": tile.MEDIA_TYPE, "data": tile.tile(bot.name)},
        "recording_settings": {"format": "mp3", "record_chat_messages_when_paused": True},  # left out, it is video
        **_sign_in(meeting.service),
        # Backstops, for when Willow is not there to apply its own limits. Attendee's clock runs through pauses.
        "automatic_leave_settings": {
            "max_uptime_seconds": meeting.limit_minutes * 60 + MAX_PAUSE.seconds + base.WAITING_ROOM_SECONDS,
            "silence_timeout_seconds": MAX_PAUSE.seconds + 300,
            "waiting_room_timeout_seconds": base.WAITING_ROOM_SECONDS,
            "only_participant_in_meeting_timeout_seconds": base.WAITING_ROOM_SECONDS,
            "bot_keywords": base.BOT_NAMES,
        },
    }
    if base.posts_notice_on_joining(meeting):
        body["bot_chat_message"] = {"to": "everyone", "message": message(meeting, bot.notice)}
    if join_at:
        body["join_at"] = join_at
    if transcription := _transcription(meeting):
        body["transcription_settings"] = transcription
    # A bot's own webhook must be https. Without one, the project's is used.
    if settings.BASE_URL.startswith("https://"):
        body["webhooks"] = [{"url": f"{settings.BASE_URL}/hooks/attendee", "triggers": TRIGGERS}]
    return body


def _sign_in(service: str) -> dict[str, Any]:
    if service == Service.ZOOM and (user := settings.ATTENDEE_ZOOM_USER_ID):
        return {"zoom_settings": {"onbehalf_token": {"zoom_oauth_connection_user_id": user}}}
    name = service.removeprefix("microsoft_")
    return {f"{name}_settings": {"use_login": True}} if name in settings.ATTENDEE_SIGN_IN else {}


def _transcription(meeting: Meeting) -> dict[str, Any] | None:
    if meeting.service == Service.ZOOM:
        if meeting.language == "auto":
            return {"deepgram": {"detect_language": True}}
        terms = [meeting.agent.name, *meeting.organization.terms.values_list("text", flat=True)[:MAX_TERMS]]
        return {"deepgram": {"language": meeting.language, **({"keyterms": terms} if meeting.language == "en" else {})}}
    # Otherwise the captions stay in whichever language the call has set.
    if meeting.language in ("en", "auto") or not (code := captions.nearest(meeting.language, meeting.service)):
        return None
    return {"meeting_closed_captions": {f"{meeting.service.removeprefix('microsoft_')}_language": code}}
