import base64
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlsplit

from django.conf import settings
from django.http import HttpRequest

from meetings.models import Bot, Stage
from meetings.providers import base, endings
from meetings.providers.base import BotEvent, Provider, ProviderDown, ProviderRefused, Recording, Status
from meetings.providers.fields import METADATA_KEY, dig, items, loaded, text
from meetings.providers.recall import client, payloads, recordings, transcribers, webhooks
from meetings.providers.tile import tile
from meetings.text.chat import shorten
from meetings.text.commands import MAX_PAUSE
from meetings.text.links import Link
from meetings.text.services import CHAT_LIMITS, Service
from willow.doctor import Finding, has_public_address
from willow.net.http_client import Answer
from willow.net.refusals import refused_fields

RETENTION_HOURS = 72
LIVE_EVENTS = ["transcript.data", *(f"participant_events.{name}" for name in ("chat_message", "join", "leave"))]
# Half a second of empty MP3 frames. A bot plays clips only if it was ordered with one to play on joining.
SILENCE = {"kind": "mp3", "b64_data": base64.b64encode(b"\xff\xfb\x10\xc4".ljust(104, b"\0") * 20).decode()}


class Recall(Provider):
    name = "recall"
    label = "Recall.ai"
    books_sound_ahead = True

    def why_unready(self) -> str | None:
        if not settings.RECALL_API_KEY:
            return "No meeting provider is set up: the operator must set RECALL_API_KEY."
        if not settings.RECALL_BASE_URL and settings.RECALL_REGION not in client.REGIONS:
            return f"The operator must set RECALL_REGION to the key's region: {', '.join(client.REGIONS)}."
        if not settings.RECALL_WEBHOOK_SECRETS or not webhooks.secrets_are_sound():
            return "The operator must set RECALL_WEBHOOK_SECRET to the workspace's verification secret (whsec_...)."
        if not settings.RECALL_BASE_URL and not has_public_address():
            return "Recall.ai cannot reach this server: the operator must set WILLOW_BASE_URL to its public address."
        return None

    def why_unsupported(self, link: Link) -> str | None:
        if (urlsplit(link.url).hostname or "").endswith("zoomgov.com"):
            return "Recall.ai cannot join Zoom for Government calls."
        if link.room.startswith("/lookup/"):
            return "Recall.ai cannot join a Meet call by its nickname; send the link with its code."
        if urlsplit(link.url).hostname == "teams.microsoft.us":
            return "Recall.ai cannot join Teams calls at teams.microsoft.us; send the link from the invitation."
        return None

    def check(self) -> Finding:
        if why := self.why_unready():
            return Finding("broken" if settings.RECALL_API_KEY else "off", "Agents cannot join real calls.", why)
        try:
            client.call("GET", f"/bot/?metadata__{METADATA_KEY}=none")
        except (ProviderDown, ProviderRefused) as why_not:
            return Finding("broken", f"{str(why_not).rstrip('.')}.", "See docs/recall.md.")
        return Finding("ok", f"Recall.ai at {client.base_url()}.")

    def hears_at_once(self, language: str) -> bool:
        return transcribers.is_english(language) or bool(settings.RECALL_TRANSCRIBER)

    def webhook_secrets(self) -> list[str]:
        return list(settings.RECALL_WEBHOOK_SECRETS)

    def languages(self) -> list[str]:
        return [code for code in transcribers.LANGUAGES if "_" not in code] + ["ar"] * bool(settings.RECALL_TRANSCRIBER)

    def transcribes(self, language: str, service: str | None) -> bool:
        return bool(transcribers.own_code(language) or settings.RECALL_TRANSCRIBER)

    def read_webhook(self, request: HttpRequest) -> BotEvent | None:
        return webhooks.read_webhook(request)

    def create(self, bot: Bot, join_at: datetime | None) -> str:
        answer = client.call("POST", "/bot/", self._bot_body(bot, join_at), key=bot.order_key, expect=[400])
        if answer.status == 400:
            raise ProviderRefused(_why_not_created(answer))
        if not (remote_id := text(dig(loaded(answer.body), "id"), 100)):
            raise ProviderDown("Recall.ai's answer held no bot")
        return remote_id

    def _bot_body(self, bot: Bot, join_at: datetime | None) -> dict[str, Any]:
        meeting = bot.meeting
        picture = {"kind": "jpeg", "b64_data": tile(bot.name)}
        greeting = {"send_to": "everyone", "message": bot.notice, "pin": meeting.service == Service.GOOGLE_MEET}
        return {
            "meeting_url": meeting.url,
            "bot_name": bot.name,
            **({"join_at": join_at} if join_at else {}),
            "metadata": {METADATA_KEY: str(bot.pk)},
            "recording_config": {
                "transcript": transcribers.live(meeting.language),
                "video_mixed_mp4": None,  # left out, it is on
                "audio_mixed_mp3": {},
                "retention": {"type": "timed", "hours": RETENTION_HOURS},
                "realtime_endpoints": [
                    {"type": "webhook", "url": f"{settings.BASE_URL}/hooks/recall", "events": LIVE_EVENTS}
                ],
            },
            **({"chat": {"on_bot_join": greeting}} if base.posts_notice_on_joining(meeting) else {}),
            **_sign_in(meeting.service),
            "automatic_video_output": {"in_call_recording": picture},
            **({"automatic_audio_output": {"in_call_recording": {"data": SILENCE}}} if base.may_speak(meeting) else {}),
            "automatic_leave": {
                "in_call_recording_timeout": meeting.limit_minutes * 60,
                "in_call_not_recording_timeout": MAX_PAUSE.seconds + 300,
                "waiting_room_timeout": base.WAITING_ROOM_SECONDS,
                "everyone_left_timeout": {"timeout": base.ALONE_SECONDS},
                "bot_detection": {
                    # Not from the first second: other bots are often on time when people are not.
                    "using_participant_names": {
                        "timeout": base.ALONE_SECONDS,
                        "activate_after": 300,
                        "matches": base.BOT_NAMES,
                    }
                },
            },
        }

    def find(self, bot: Bot) -> str | None:
        query: str | None = f"metadata__{METADATA_KEY}={bot.pk}"
        while query:
            page = client.read(f"/bot/?{query}") or {}
            for found in items(page.get("results")):
                if dig(found, "metadata", METADATA_KEY) == str(bot.pk):
                    return text(dig(found, "id"), 100)
            query = urlsplit(page.get("next") or "").query  # only the query, so the key goes nowhere else
        return None

    def statuses(self, bot: Bot) -> list[Status]:
        if (remote := client.read(_path(bot))) is None:
            return [Status(Stage.ENDED, bot.stage_at, endings.Ending.UNKNOWN, "bot_not_found")]
        return _statuses(remote)

    def withdraw(self, bot: Bot) -> bool:
        if bot.stage < Stage.JOINING and (gone := client.call("DELETE", _path(bot), expect=[400, 404, 405])).status in (
            204,
            404,
        ):
            return gone.ok
        answer = client.call("POST", _path(bot, "leave_call/"), expect=[400, 404])
        if answer.status != 400 or client.code_of(answer) == "cannot_command_completed_bot":
            return answer.ok
        # Recall also says "unstarted" of a finished bot, and for a moment neither call works.
        if any(status.stage == Stage.ENDED for status in self.statuses(bot)):
            return False
        raise ProviderDown("Recall.ai can neither cancel nor dismiss the bot yet", 2)

    def say(self, bot: Bot, text: str, to: str | None = None) -> None:
        if to is not None and not (to and bot.meeting.service == Service.ZOOM):
            return  # elsewhere, or without the sender's id, a bot can only write to everyone
        path, body = _path(bot, "send_chat_message/"), {"to": to or "everyone", "message": text}
        harmless = shorten(_for_firewall(text), CHAT_LIMITS[bot.meeting.service])
        if not client.call("POST", path, body, expect=[403] if harmless != text else []).ok:
            client.call("POST", path, body | {"message": harmless})

    def play(self, bot: Bot, mp3: str) -> None:
        answer = client.call("POST", _path(bot, "output_audio/"), {"kind": "mp3", "b64_data": mp3}, expect=[400])
        if not answer.ok:
            raise ProviderRefused(f"Recall.ai would not play it ({client.code_of(answer) or 'no code'}).")

    def stop_playing(self, bot: Bot) -> bool:
        return client.call("DELETE", _path(bot, "output_audio/"), expect=[400]).ok

    def set_paused(self, bot: Bot, paused: bool) -> None:
        answer = client.call("POST", _path(bot, "pause_recording/" if paused else "resume_recording/"), expect=[400])
        if not answer.ok:
            # An earlier try may have worked unanswered.
            stages = [status.stage for status in self.statuses(bot)]
            if not stages or (stages[-1] == Stage.RECORDING) == paused:
                raise ProviderDown("Recall.ai did not change the recording")

    def recording(self, bot: Bot) -> Recording:
        if (remote := client.read(_path(bot))) is None:
            return Recording()
        if not (found := items(remote.get("recordings"))):
            return Recording(pending=bool(bot.recording_since) and not _is_done(remote))
        return recordings.read(bot, found, heard_at_once=self.hears_at_once(bot.meeting.language))

    def can_improve(self, bot: Bot) -> bool:
        """Not if the first transcript failed, so that it was made from the audio, or was the slow, accurate kind."""
        language = bot.meeting.language
        return not bot.redone_transcript and bool(transcribers.own_code(language)) and self.hears_at_once(language)

    def better_transcript(self, bot: Bot, terms: Sequence[str]) -> Recording:
        found = [] if bot.redone_transcript else items(dig(client.read(_path(bot)), "recordings"))
        return recordings.again(bot, found, terms)

    def delete_recording(self, bot: Bot) -> None:
        if client.call("POST", _path(bot, "delete_media/"), expect=[400, 404]).status != 400:
            return
        # 400 is said of a bot still in progress, and perhaps of one with nothing left to delete.
        remote = client.read(_path(bot))
        kept = [each for each in items(dig(remote, "recordings")) if dig(each, "status", "code") != "deleted"]
        if remote and (kept or (bot.recording_since and not _is_done(remote))):
            raise ProviderDown("Recall.ai is still processing the bot")


def _sign_in(service: str) -> dict[str, Any]:
    """For Teams it is set in Recall's dashboard."""
    if service == Service.GOOGLE_MEET and settings.RECALL_GOOGLE_LOGIN_GROUP_ID:
        return {"google_meet": {"google_login_group_id": settings.RECALL_GOOGLE_LOGIN_GROUP_ID}}
    if service == Service.ZOOM and settings.RECALL_ZOOM_ZAK_URL:
        return {"zoom": {"zak_url": settings.RECALL_ZOOM_ZAK_URL}}
    return {}


def _why_not_created(answer: Answer) -> str:
    if client.code_of(answer) == "teams_blacklisted_tenant":
        return endings.SENTENCES[endings.Ending.BOTS_BLOCKED]
    if (fields := refused_fields(answer.body)) == ["meeting_url"]:
        return "Recall.ai did not accept this link; copy it again from the invitation."
    named = ", ".join(fields) or client.code_of(answer) or "it named no field"
    return f"Recall.ai did not accept the order for a bot ({named}); tell Willow's operator."


def _for_firewall(text: str) -> str:
    """Recall's firewall blocks a body that holds an IP address or "localhost"."""
    text = re.sub(r"\b(?:\d{1,3}\.){3}\d{1,3}\b", lambda address: address[0].replace(".", "[.]"), text)
    return re.sub(r"(?i)(?<=local)(?=host)", " ", text)


def _path(bot: Bot, command: str = "") -> str:
    return f"/bot/{quote(bot.remote_id, safe='')}/{command}"


def _statuses(remote: dict[str, Any]) -> list[Status]:
    changes = (payloads.status(text(dig(each, "code")), each) for each in items(remote.get("status_changes")))
    return sorted(filter(None, changes), key=lambda status: status.at)


def _is_done(remote: dict[str, Any]) -> bool:
    return any(dig(each, "code") in ("done", "media_expired") for each in items(remote.get("status_changes")))
