"""Attendee's API, written from its documentation. A test plays the call through `Call` (see attendee_call.py)."""

import base64
import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from tests.standins.attendee_call import FINAL, Call, is_sendable, refuse
from tests.standins.server import Response, StandIn

MEETING_URLS = {
    "zoom": r"https://([\w-]+\.)*zoom\.(us|com)/[^?]*\d",
    "google_meet": r"https://meet\.google\.com/[a-z]{3}-[a-z]{4}-[a-z]{3}",
    "microsoft_teams": r"https://teams\.(microsoft|live)\.com/(l/meetup-join/.*\?context=.*Tid.*Oid|meet/\d+\?p=)",
}
CREATE_FIELDS = {
    *("meeting_url", "bot_name", "join_at", "deduplication_key", "metadata", "webhooks", "bot_chat_message"),
    *("recording_settings", "transcription_settings", "zoom_settings", "automatic_leave_settings"),
    *("bot_image", "google_meet_settings", "teams_settings"),
}
TIMEOUTS = {
    *("waiting_room_timeout_seconds", "wait_for_host_to_start_meeting_timeout_seconds", "max_uptime_seconds"),
    *("only_participant_in_meeting_timeout_seconds", "silence_timeout_seconds", "silence_activate_after_seconds"),
}
# Part of each closed list.
CAPTIONS = {
    *(
        ("google_meet_language", code)
        for code in ("de-DE", "fr-FR", "pt-BR", "cmn-Hans-CN", "iw-IL", "sw", "nb-NO", "ja-JP")
    ),
    *(("teams_language", code) for code in ("de-de", "de-ch", "fr-fr", "pt-br", "zh-cn", "zh-tw", "da-dk", "ja-jp")),
}
TRIGGERS = {"bot.state_change", "chat_messages.update", "transcript.update", "participant_events.join_leave"}


class Attendee(StandIn):
    key = "attendee-test-key"
    secret = base64.b64encode(b"willow-example-secret-0123456789").decode()

    def __init__(self):
        super().__init__()
        self.bots = {}
        self.status_url = None  # the project's webhook, set in the dashboard; None when nobody did
        self.echoes = True  # a bot hears its own chat
        self.repeats = 1  # how many times each webhook is delivered
        self.transcribes_at_once = True
        self.page_size = 2

    @property
    def bot(self):
        """The only one."""
        (call,) = self.bots.values()
        return call

    @property
    def in_calls(self):
        return [call for call in self.bots.values() if not call.deleted and not call.over]

    def environment(self):
        names = {"ATTENDEE_API_KEY": self.key, "ATTENDEE_WEBHOOK_SECRET": self.secret, "ATTENDEE_BASE_URL": self.url}
        return {"WILLOW_PROVIDER": "attendee", **names}

    def handle(self, request):
        if not (found := re.fullmatch(r"/api/v1/bots(?:/(\w+)(?:/(\w+))?)?", request.path)):
            return Response(404, b"<html>Not found</html>")
        if request.headers.get("Authorization") != f"Token {self.key}":
            return Response(401, {"detail": "Invalid or disabled API key"})
        remote_id, command = found.groups()
        if not remote_id:
            return self._create(request.json) if request.method == "POST" else self._list(request)
        if not (call := self.bots.get(remote_id)) or call.deleted:
            return Response(404, {"error": "Bot not found"})
        since = datetime.fromisoformat(request.query.get("updated_after", "2000-01-01T00:00Z"))
        match request.method, command:
            case "GET", None:
                return Response(200, call.as_json())
            case "DELETE", None:
                return call.cancel()
            case "GET", "transcript":
                return Response(200, [entry for changed, entry in call.transcript if changed > since])
            case "GET", "chat_messages":
                return self._page(request, [message for created, message in call.chat if created > since])
        assert request.method == "POST"
        return getattr(call, f"api_{command}")(request.json if request.body else {}) or Response(200, call.as_json())

    def _create(self, body):
        platform = next((name for name, form in MEETING_URLS.items() if re.match(form, body["meeting_url"])), None)
        join_at = datetime.fromisoformat(body["join_at"]) if "join_at" in body else None
        leave, hooks = dict(body.get("automatic_leave_settings", {})), body.get("webhooks", [])
        keywords, metadata = leave.pop("bot_keywords", []), body.get("metadata", {"none": ""})
        captions = body.get("transcription_settings", {}).get("meeting_closed_captions", {})
        sound = {
            "non_field_errors": body.keys() <= CREATE_FIELDS and None not in body.values(),
            "meeting_url": platform,
            "bot_name": is_sendable(body["bot_name"], 255),
            "join_at": not join_at or datetime.now(UTC) < join_at < datetime.now(UTC) + timedelta(days=3 * 365),
            "metadata": {type(value) for value in metadata.values()} == {str} and len(json.dumps(metadata)) <= 1000,
            "webhooks": all(hook["url"].startswith("https://") and set(hook["triggers"]) <= TRIGGERS for hook in hooks),
            "bot_chat_message": is_sendable(body.get("bot_chat_message", {"message": "none"})["message"]),
            "recording_settings": body.get("recording_settings", {}).get("format", "mp4") in ("mp4", "mp3", "none"),
            "transcription_settings": not captions or (platform != "zoom" and captions.items() <= CAPTIONS),
            "automatic_leave_settings": leave.keys() <= TIMEOUTS
            and all(isinstance(seconds, int) and seconds > 0 for seconds in leave.values())
            and isinstance(keywords, list),
        }
        if errors := {field: ["Invalid"] for field, is_sound in sound.items() if not is_sound}:
            return Response(400, errors)
        with self.lock:
            taken = [call.key for call in self.bots.values() if not call.deleted and call.state not in FINAL]
            if body.get("deduplication_key", "") in taken:
                return refuse("Deduplication key already in use. A bot in a non-terminal state already has it.")
            call = Call(self, f"bot_{uuid.uuid4().hex[:16]}", platform, body, join_at)
            self.bots[call.id] = call
        if not join_at:
            call.status("join_requested")  # its webhook comes before this answer
        return Response(201, call.as_json())

    def _list(self, request):
        key = request.query["deduplication_key"]
        return self._page(request, [call.as_json() for call in list(self.bots.values()) if call.key == key])

    def _page(self, request, found):
        start = int(request.query.get("cursor", 0))
        end = start + self.page_size
        following = f"http://attendee.invalid{request.path}?{urlencode({**request.query, 'cursor': end})}"
        return Response(
            200, {"next": following if found[end:] else None, "previous": None, "results": found[start:end]}
        )
