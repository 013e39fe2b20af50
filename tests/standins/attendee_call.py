"""One bot at the Attendee stand-in, and its call. It is played as a Recall call is (see recall_call.py)."""

import base64
import hmac
import json
import re
import time
import uuid
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import urllib3

from tests.standins.recall_call import CHAT_LIMITS, answers_among, http, now
from tests.standins.server import Response
from tests.standins.speech import read_clip

FINAL = ("ended", "fatal_error", "data_deleted")
STATES = {
    "join_requested": "joining",
    "put_in_waiting_room": "waiting_room",
    "joined_meeting": "joined_not_recording",
    "recording_permission_granted": "joined_recording",
    "recording_resumed": "joined_recording",
    "recording_paused": "joined_recording_paused",
    "recording_permission_denied": "joined_recording_permission_denied",
    "began_joining_breakout_room": "joining_breakout_room",
    "joined_breakout_room": "joined_recording",
    "leave_requested": "leaving",
    "left_meeting": "post_processing",
    "meeting_ended": "post_processing",
    "post_processing_completed": "ended",
    "could_not_join_meeting": "fatal_error",
    "fatal_error": "fatal_error",
    "data_deleted": "data_deleted",
}


def signature(secret, payload):
    signed = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    return base64.b64encode(hmac.digest(base64.b64decode(secret), signed, "sha256")).decode()


def refuse(why):
    return Response(400, {"error": why})


def is_sendable(text, limit=10_000):
    return 0 < len(text.strip()) <= limit and max(text) <= "\uffff"


class Call:
    def __init__(self, attendee, remote_id, platform, order, join_at):
        self.attendee, self.id, self.platform, self.order, self.join_at = attendee, remote_id, platform, order, join_at
        self.metadata, self.name, self.key = order.get("metadata"), order["bot_name"], order.get("deduplication_key")
        self.events = []
        self.transcript, self.chat = [], []  # each entry with the time that `updated_after` goes by
        self.sent = []  # every chat message of the bot, as {"to", "message"}
        self.played = []
        self.deleted, self.chat_is_open = False, True
        self._people, self._held, self._last_ms = {}, None, 0

    @property
    def state(self):
        if self.events:
            return STATES[self.events[-1]["type"]]
        return "staged" if self.join_at and self.join_at < datetime.now(UTC) + timedelta(minutes=5) else "scheduled"

    @property
    def over(self):
        return self.state in ("post_processing", *FINAL)

    @property
    def media_deleted(self):
        return self.state == "data_deleted"

    @property
    def answers(self):
        return answers_among(self.sent)

    # What happens in the call

    def status(self, kind, sub_type=None, **metadata):
        before = self.state
        self.events.append({"type": kind, "created_at": now(), **({"sub_type": sub_type} if sub_type else {})})
        change = {"old_state": before, "new_state": self.state, "event_type": kind, "event_sub_type": sub_type}
        self.notify("bot.state_change", {**change, "event_metadata": metadata, "created_at": now()})

    def knock(self):
        if not self.events:
            self.status("join_requested")
        if self.platform == "zoom":  # elsewhere it does not report the lobby
            self.status("put_in_waiting_room")

    def admit(self):
        if not self.events:
            self.status("join_requested")
        self.status("joined_meeting")
        self.status("recording_permission_granted")
        if greeting := self.order.get("bot_chat_message"):
            assert self.api_send_chat_message(greeting).status == 200
        return self

    def speak(self, name, text, *, heard_as=None):
        """`heard_as` is what the live transcript makes of it."""
        if self.state == "joined_recording":
            self._last_ms = max(int(time.time() * 1000), self._last_ms + 1)
            entry = {
                **self._person("speaker", name),
                "timestamp_ms": self._last_ms,
                "duration_ms": 400 * len(text.split()),
            }
            self.transcript.append((datetime.now(UTC), {**entry, "transcription": {"transcript": text}}))
            self.notify("transcript.update", {**entry, "transcription": {"transcript": heard_as or text}})

    def write(self, name, text, to="everyone"):
        while_paused = self.order["recording_settings"].get("record_chat_messages_when_paused")
        if self.state == "joined_recording" or (while_paused and self.state == "joined_recording_paused"):
            seconds = int(time.time())
            message = {"id": f"msg_{uuid.uuid4().hex[:16]}", "text": text, "to": to, **self._person("sender", name)}
            message |= {"timestamp": seconds, "timestamp_ms": seconds * 1000, "additional_data": {}}
            self.chat.append((datetime.now(UTC), message))
            self.notify("chat_messages.update", message)
            return message
        return None

    def edit(self, message, text):
        message["text"] = text
        self.notify("chat_messages.update", message)

    def arrive(self, name):
        self._move(name, "join")

    def depart(self, name):
        self._move(name, "leave")

    def end(self, kind="meeting_ended", sub_type=None, **metadata):
        self.status(kind, sub_type, **metadata)
        if self.state == "post_processing" and self.attendee.transcribes_at_once:
            self.finish_transcript()

    def finish_transcript(self, **metadata):
        self.status("post_processing_completed", **metadata)

    # How events are delivered

    @contextmanager
    def holding(self):
        """Yields the deliveries that would have been made. Drop them, or pass them to `deliver` in any order."""
        self._held = held = []
        try:
            yield held
        finally:
            self._held = None

    def notify(self, trigger, data):
        # A bot with a webhook of its own gets none of the project's.
        own = self.order.get("webhooks")
        urls = [hook["url"] for hook in own if trigger in hook["triggers"]] if own else [self.attendee.status_url]
        payload = {"trigger": trigger, "idempotency_key": str(uuid.uuid4()), "bot_id": self.id, "data": data}
        for url in filter(None, urls):
            delivery = (url, json.dumps({**payload, "bot_metadata": self.metadata}))
            if self._held is not None:
                self._held.append(delivery)
            else:
                for _ in range(self.attendee.repeats):
                    self.deliver(delivery)

    def deliver(self, delivery):
        url, body = delivery
        headers = {"X-Webhook-Signature": signature(self.attendee.secret, json.loads(body))}
        for _ in range(3):  # and then it is lost for good
            with suppress(urllib3.exceptions.HTTPError):
                status = http.request(
                    "POST", url, body=body, headers={**headers, "Content-Type": "application/json"}
                ).status
                assert status == 200, f"A webhook got {status}"
                return

    def _person(self, role, name):
        number = self._people.setdefault(name, 100 + len(self._people))
        return {f"{role}_name": name, f"{role}_uuid": f"spaces/x/devices/{number}", f"{role}_user_uuid": None}

    def _move(self, name, kind):
        data = {**self._person("participant", name), "event_type": kind, "timestamp_ms": int(time.time() * 1000)}
        self.notify("participant_events.join_leave", data)

    # The API

    def as_json(self):
        shown = {name: self.order.get(name) for name in ("meeting_url", "join_at", "deduplication_key", "metadata")}
        return {**shown, "id": self.id, "state": self.state, "events": list(self.events)}

    def cancel(self):
        self.deleted = self.state == "scheduled"
        return Response(200) if self.deleted else refuse("Bot is not in the scheduled state")

    def api_leave(self, body):
        if not self.state.startswith(("joining", "waiting_room", "joined_")):
            return refuse(f"Event leave_requested not allowed when bot is in state {self.state}")
        self.status("leave_requested", "user_requested")
        return self.end("left_meeting")

    def api_send_chat_message(self, body):
        if not self.state.startswith("joined_") or not is_sendable(body["message"]) or not self.chat_is_open:
            return refuse("Cannot send this chat message")
        assert len(body["message"]) <= CHAT_LIMITS[self.platform], "The call would drop it without a word"
        to = body["to_user_uuid"] if body["to"] == "specific_user" and self.platform == "zoom" else "everyone"
        for part in body["message"].splitlines() if self.platform == "microsoft_teams" else [body["message"]]:
            if self.platform == "microsoft_teams" and re.search(r"(?i)<\s*(p|br|a|b|i)[\s>/]", part):
                part = re.sub(r"<[^>]*>?", "", part)  # it is pasted as HTML
            self.sent.append({"to": to, "message": part})
            if (echoes := self.attendee.echoes) and to == "everyone":
                self.write(echoes if isinstance(echoes, str) else self.name, part)
        return Response(200)

    def api_output_audio(self, body):
        if not self.state.startswith("joined_"):
            return refuse(f"Bot is in state {self.state} and cannot play media")
        # It states no limit of its own. This is Django's on a request's body.
        if body["type"] != "audio/mp3" or not (clip := read_clip(body["data"], 2_621_000)):
            return refuse("Error creating the audio blob. Are you sure it's a valid audio/mp3 file?")
        assert all(each.end <= clip.start for each in self.played), "It would queue, and nothing could take it back"
        self.played.append(clip)
        return Response(200)

    def api_pause_recording(self, body):
        return self.status("recording_paused") if self.state == "joined_recording" else refuse("Unable to pause")

    def api_resume_recording(self, body):
        return (
            self.status("recording_resumed") if self.state == "joined_recording_paused" else refuse("Unable to resume")
        )

    def api_delete_data(self, body):
        if self.state not in ("ended", "fatal_error"):
            return refuse("Bot is not in a state where data deletion is allowed")
        self.transcript, self.chat = [], []
        return self.status("data_deleted")
