"""One bot at the Recall stand-in, and the call that it is in. Payloads are written from the documentation."""

import base64
import hashlib
import hmac
import json
import re
import time
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import urllib3

from tests.standins.server import Response
from tests.standins.speech import read_clip

CHAT_LIMITS = {"zoom": 4096, "google_meet": 500, "microsoft_teams": 4096}
LANGUAGES = """auto bg ca cs da de el en en_au en_uk en_us es et fi fr he hi hr hu id it ja ko lt lv ms nl no pl pt ro
    ru sk sv th tr uk vi zh""".split()  # noqa: SIM905

http = urllib3.PoolManager(maxsize=64, retries=False, timeout=15)


def signed_headers(secret, body, family="webhook", message_id=None, timestamp=None):
    message_id, timestamp = message_id or f"msg_{uuid.uuid4().hex}", str(timestamp or int(time.time()))
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = base64.b64encode(
        hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, hashlib.sha256)
    ).decode()
    return {
        "Content-Type": "application/json",
        f"{family}-id": message_id,
        f"{family}-timestamp": timestamp,
        f"{family}-signature": f"v1,{signature}",
    }


def now():
    return datetime.now(UTC).isoformat()


def refuse(status, code):
    return Response(status, {"code": code, "detail": code.replace("_", " ")})


def as_clip(body):
    return body.keys() == {"kind", "b64_data"} and body["kind"] == "mp3" and read_clip(body["b64_data"], 1_835_008)


def answers_among(sent):
    """What it said to the room, but for its notices. "On it" is left out, since a busy machine can bring it about."""
    said = [each["message"] for each in sent if each["to"] == "everyone"]
    return [each for each in said if not each.startswith("On it.") and "I'm recording this call for notes" not in each]


class Call:
    def __init__(self, recall, remote_id, platform, order, join_at):
        self.recall, self.id, self.platform, self.order, self.join_at = recall, remote_id, platform, order, join_at
        self.metadata, self.name = order.get("metadata", {}), order.get("bot_name", "Meeting Notetaker")
        self.changes, self.passages, self.events = [], [], []
        self.sent = []  # every chat message of the bot, as {"to", "message"}
        self.played = []
        self.deleted = self.media_deleted = self.recorded = False
        self.transcript_state, self.clock = "processing", 0.0
        self.streamed, self.second_order, self.second_state = [], None, None
        self.chat_is_open = True
        self._people, self._held = {}, None

    @property
    def code(self):
        return self.changes[-1]["code"] if self.changes else None

    @property
    def over(self):
        return any(change["code"] in ("call_ended", "fatal") for change in self.changes)

    @property
    def answers(self):
        return answers_among(self.sent)

    # What happens in the call

    def status(self, code, sub_code=None):
        self.changes.append({"code": code, "sub_code": sub_code, "message": None, "created_at": now()})
        self.notify(f"bot.{code}", {"code": code, "sub_code": sub_code, "updated_at": now()})

    def knock(self):
        self.status("joining_call")
        self.status("in_waiting_room")

    def admit(self):
        if not self.changes:
            self.status("joining_call")
        self.status("in_call_not_recording")
        if self.platform == "zoom":
            self.status("recording_permission_allowed")
        self.recorded = True
        self.status("in_call_recording")
        if greeting := self.order.get("chat", {}).get("on_bot_join"):
            refused = self.api_send_chat_message({"to": greeting["send_to"], "message": greeting["message"]})
            assert not (refused and self.chat_is_open)
        return self

    def speak(self, name, text, *, heard_as=None):
        """`heard_as` is what the live transcript makes of it."""
        start, self.clock = self.clock, self.clock + len(text.split()) * 0.4 + 1
        if self.code == "in_call_recording":
            self.passages.append(self._passage(name, text, start))
            if size := self.recall.fragments:
                heard_as = " ".join(
                    self.recall.mishears.get(word, word) for word in re.findall(r"[\w']+", text.lower())
                )
            heard = self._passage(name, heard_as or text, start)
            self.streamed.append(heard if size else self.passages[-1])
            for first in range(0, len(heard["words"]), size) if size else [0]:
                self.live("transcript.data", {**heard, "words": heard["words"][first:][: size or None]})

    def write(self, name, text, to="everyone"):
        self._participant_event("chat_message", name, {"text": text, "to": to})

    def arrive(self, name):
        self._participant_event("join", name, None)

    def depart(self, name):
        self._participant_event("leave", name, None)

    def end(self, sub_code="call_ended_by_host", code="call_ended"):
        self.status(code, sub_code)
        self.status("done")
        if self.recorded and self.recall.transcribes_at_once:
            self.finish_transcript()

    def finish_transcript(self, state="done"):
        self.transcript_state = state
        self.notify(f"transcript.{state}", {"code": state, "sub_code": None, "updated_at": now()})

    # How events are delivered

    @contextmanager
    def holding(self):
        """Yields the deliveries that would have been made. Drop them, or pass them to `deliver` in any order."""
        self._held = held = []
        try:
            yield held
        finally:
            self._held = None

    def notify(self, event, data):
        if self.recall.status_url:
            self._send(self.recall.status_url, self.recall.status_secret, self.recall.status_family, event, data)

    def live(self, event, data):
        for endpoint in self.order["recording_config"].get("realtime_endpoints", []):
            if event in endpoint["events"]:
                self._send(endpoint["url"], self.recall.secret, "webhook", event, data)

    def _send(self, url, secret, family, event, data):
        body = json.dumps({"event": event, "data": {"data": data, "bot": {"id": self.id, "metadata": self.metadata}}})
        delivery = (url, secret, family, body.encode())
        if self._held is not None:
            self._held.append(delivery)
        else:
            for _ in range(self.recall.repeats):
                self.deliver(delivery)

    def deliver(self, delivery):
        url, secret, family, body = delivery
        for tries_left in range(self.recall.retries, -1, -1):
            try:
                status = http.request("POST", url, body=body, headers=signed_headers(secret, body, family)).status
            except urllib3.exceptions.HTTPError:
                status = None
            if status == 200:
                return
            assert tries_left, f"A webhook got {status}"
            time.sleep(1)

    def _participant(self, name):
        number = self._people.setdefault(name, 100 + len(self._people))
        return {
            "id": number,
            "name": name,
            "is_host": number == 100,
            "platform": "desktop",
            "extra_data": None,
            "email": None,
        }

    def _passage(self, name, text, start):
        words = [
            {
                "text": word,
                "start_timestamp": {"relative": start + 0.4 * n},
                "end_timestamp": {"relative": start + 0.4 * n + 0.3},
            }
            for n, word in enumerate(text.split())
        ]
        return {"participant": self._participant(name), "language_code": "en", "words": words}

    def _participant_event(self, action, name, data):
        if self.code == "in_call_recording":  # none arrives during a pause
            event = {
                "participant": self._participant(name),
                "timestamp": {"absolute": now(), "relative": self.clock},
                "data": data,
            }
            self.events.append({"id": len(self.events), "action": action, **event})
            self.live(f"participant_events.{action}", event)

    # The API

    def as_json(self):
        shortcuts = {
            "video_mixed": None,
            "transcript": self.artifact("transcript"),
            "participant_events": self.artifact("events"),
        }
        state = "deleted" if self.media_deleted else "done" if self.over else "processing"
        recording = {"id": f"rec_{self.id}", "status": {"code": state}, "media_shortcuts": shortcuts}
        return {
            **self.order,
            "id": self.id,
            "meeting_url": {"meeting_id": "0", "platform": self.platform},
            "status_changes": list(self.changes),
            "recordings": [recording] if self.recorded else [],
        }

    def artifact(self, name):
        state = self.transcript_state if name == "transcript" else "done" if self.over else "processing"
        state = "deleted" if self.media_deleted else (name == "redone" and self.second_state) or state
        field = "participant_events_download_url" if name == "events" else "download_url"
        url = f"{self.recall.url}/files/{self.id}/{name}?token=signed" if state == "done" else None
        return {"id": f"{name}_{self.id}", "status": {"code": state, "sub_code": None}, "data": {field: url}}

    def download(self, name):
        # The call's own transcript is only what was streamed.
        streamed = self.streamed if self.recall.fragments else self.passages
        files = {"events": self.events, "transcript": streamed, "redone": self.passages}
        return refuse(404, "gone") if self.media_deleted else Response(200, files[name])

    def cancel(self):
        if self.changes or not self.join_at or self.join_at < datetime.now(UTC) + timedelta(minutes=10):
            return refuse(405, "cannot_delete_bot")
        self.deleted = True
        return Response(204)

    def _refuse_unless(self, *codes):
        if self.code in codes:
            return None
        return refuse(400, "cannot_command_completed_bot" if self.over else "cannot_command_unstarted_bot")

    def api_leave_call(self, body):
        inside = (
            "in_call_not_recording",
            "in_call_recording",
            "recording_permission_allowed",
            "recording_permission_denied",
        )
        return self._refuse_unless("joining_call", "in_waiting_room", *inside) or self.end("bot_received_leave_call")

    def api_send_chat_message(self, body):
        if refusal := self._refuse_unless("in_call_recording", "in_call_not_recording"):
            return refusal
        if not self.chat_is_open:
            return refuse(400, "chat_disabled")
        to = body.get("to", "everyone")
        too_long = len(body["message"].encode("utf-16-le")) // 2 > CHAT_LIMITS[self.platform]
        if too_long or not body["message"] or (to != "everyone" and self.platform != "zoom"):
            return refuse(400, "invalid_message")
        self.sent.append({"to": to, "message": body["message"]})
        if self.recall.echoes and to == "everyone":
            self.write(self.recall.echoes if isinstance(self.recall.echoes, str) else self.name, body["message"])
        return None

    def api_output_audio(self, body):
        if refusal := self._refuse_unless("in_call_recording", "in_call_not_recording"):
            return refusal
        if "automatic_audio_output" not in self.order or not (clip := as_clip(body)):
            return refuse(400, "invalid")
        assert all(each.end <= clip.start for each in self.played), "Nothing queues, so both would sound at once"
        self.played.append(clip)
        return None

    def stop_audio(self):
        for clip in self.played:
            clip.stopped_at = clip.stopped_at or time.time()
        return self._refuse_unless("in_call_recording", "in_call_not_recording") or Response(204)

    def api_pause_recording(self, body):
        return self._refuse_unless("in_call_recording") or self.status("in_call_not_recording")

    def api_resume_recording(self, body):
        return self._refuse_unless("in_call_not_recording") or self.status("in_call_recording")

    def api_create_transcript(self, body):
        if not self.over or body["provider"].get("recallai_async", {}).get("language_code") not in LANGUAGES:
            return refuse(400, "invalid")
        self.second_order = body
        return Response(200, self.artifact("redone"))

    def api_delete_media(self, body):
        if self.code != "done" or self.media_deleted:
            return refuse(400, "bot_in_progress")
        self.media_deleted = True
        return None
