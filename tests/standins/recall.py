"""Recall.ai's API, written from its documentation. A test plays the call through `Call` (see recall_call.py)."""

import base64
import io
import re
import time
import uuid
from collections import defaultdict, deque
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode, urlsplit

from PIL import Image

from tests.standins.recall_call import LANGUAGES, Call, as_clip
from tests.standins.server import Response, StandIn

MEETING_URLS = {
    "zoom": r"https://([\w-]+\.)*(zoom\.us|zoom\.com|zoom-x\.de)/((j|s|w|wc)/\d+|my/[\w.-]+)",
    "google_meet": r"https://meet\.google\.com/[a-z]{3}-[a-z]{4}-[a-z]{3}",
    "microsoft_teams": r"https://(teams\.(microsoft\.com|live\.com)|gov\.teams\.microsoft\.us)/(l/meetup-join|meet)/",
}
CREATE_FIELDS = {
    *("meeting_url", "bot_name", "join_at", "metadata", "recording_config", "chat", "automatic_leave"),
    *("automatic_video_output", "automatic_audio_output", "google_meet", "zoom"),
}
LIVE_EVENTS = r"transcript\.(data|partial_data)|participant_events\.(join|leave|update|chat_message|speech_o(n|ff))"
MINIMUMS = {"in_call_recording_timeout": 1, "waiting_room_timeout": 30, "in_call_not_recording_timeout": 1}
RATES = {("POST", "create"): 120, ("GET", "list"): 60}


def is_camera_picture(given):
    picture = Image.open(io.BytesIO(base64.b64decode(given["b64_data"])))
    shape = (given["kind"], picture.format, picture.width * 9)
    return shape == ("jpeg", "JPEG", picture.height * 16) and len(given["b64_data"]) <= 1_835_008


def refuse(status, code, **headers):
    return Response(status, {"code": code, "detail": code.replace("_", " ")}, headers)


class Recall(StandIn):
    key = "recall-test-key"
    secret = "whsec_" + base64.b64encode(b"willow-example-secret-32-bytes!!").decode()

    def __init__(self):
        super().__init__()
        self.bots = {}
        self.status_url = None  # set in the dashboard; None when nobody did
        self.status_secret, self.status_family = self.secret, "webhook"
        self.echoes = False  # whether a bot hears its own chat
        self.repeats = 1  # how many times each webhook is delivered
        self.retries = 0  # of a delivery that fails, a second apart
        self.transcribes_at_once = True
        self.fragments = 0  # words to a live event, in lower case without punctuation, as Recall's fast mode has them
        self.mishears = {}  # what that mode makes of these words
        self.transcribers = set()  # other vendors whose keys are in the dashboard
        self.no_bots_free = 0  # how many creates get 507
        self.page_size = 2
        self.limits_rates = True
        self._kept, self._recent = {}, defaultdict(deque)

    @property
    def bot(self):
        """The only one."""
        (call,) = self.bots.values()
        return call

    @property
    def in_calls(self):
        return [call for call in self.bots.values() if not call.deleted and not call.over]

    def environment(self):
        return {"RECALL_API_KEY": self.key, "RECALL_WEBHOOK_SECRET": self.secret, "RECALL_BASE_URL": self.url}

    def handle(self, request):
        if found := re.fullmatch(r"/files/([\w-]+)/(\w+)", request.path):
            if "Authorization" in request.headers:  # as S3 does for a signed link
                return Response(400, b"<Error>Only one auth mechanism allowed</Error>")
            return self.bots[found[1]].download(found[2])
        if request.headers.get("Authorization") not in (self.key, f"Token {self.key}"):
            return refuse(401, "authentication_failed")
        if (request.method == "GET" and request.body) or re.search(rb"<[A-Za-z/!]", request.body):
            return refuse(403, "request_blocked")
        if not (found := re.fullmatch(r"/api/v1/(bot|recording|transcript)/(?:([\w-]+)/(?:(\w+)/)?)?", request.path)):
            return Response(404, b"<html>Not found</html>")
        kind, remote_id, command = found.groups()
        name = command or ("one" if remote_id else "create" if request.method == "POST" else "list")
        if limited := self._limit(request.method, name):
            return limited
        if not (key := request.headers.get("Idempotency-Key")):
            return self._route(request, kind, remote_id, name)
        with self.lock:
            if (key, request.path) not in self._kept:
                self._kept[key, request.path] = self._route(request, kind, remote_id, name)
            return self._kept[key, request.path]

    def _limit(self, method, name):
        with self.lock:
            recent, now = self._recent[method, name], time.time()
            while recent and recent[0] < now - 60:
                recent.popleft()
            if self.limits_rates and len(recent) >= RATES.get((method, name), 300):
                return refuse(429, "throttled", **{"Retry-After": str(int(recent[0] + 61 - now))})
            recent.append(now)
        return None

    def _route(self, request, kind, remote_id, name):
        if not remote_id:
            return self._create(request.json) if name == "create" else self._list(request.query)
        call = self.bots.get(remote_id.partition("_")[2] if kind != "bot" else remote_id)
        if not call or call.deleted:
            return refuse(404, "not_found")
        if kind == "transcript":
            return Response(200, call.artifact("redone"))
        if name == "one":
            return call.cancel() if request.method == "DELETE" else Response(200, call.as_json())
        if (request.method, name) == ("DELETE", "output_audio"):
            return call.stop_audio()
        return getattr(call, f"api_{name}")(request.json if request.body else {}) or Response(200, call.as_json())

    def _create(self, body):
        platform = next(
            (name for name, form in MEETING_URLS.items() if re.match(form, body.get("meeting_url", ""))), None
        )
        if not platform:
            return Response(400, {"meeting_url": [f"{body.get('meeting_url')} is not a meeting URL"]})
        for name, options in body["recording_config"]["transcript"]["provider"].items():
            known = (
                options.get("language_code") in LANGUAGES if name == "recallai_streaming" else name in self.transcribers
            )
            if not known or (options.get("mode") == "prioritize_low_latency" and "key_terms" in options):
                return Response(400, {"recording_config": {"transcript": {"provider": {name: ["Not valid"]}}}})
        if not self._is_valid(body):
            return Response(400, {"non_field_errors": ["Invalid bot"]})
        join_at = datetime.fromisoformat(body["join_at"]) if "join_at" in body else None
        if join_at and join_at < datetime.now(UTC):
            return Response(400, {"join_at": ["Must be in the future"]})
        if self.no_bots_free and not (join_at and join_at > datetime.now(UTC) + timedelta(minutes=10)):
            self.no_bots_free -= 1
            return refuse(507, "adhoc_pool_depleted")
        call = self.new_call(str(uuid.uuid4()), platform, body, join_at)
        self.bots[call.id] = call
        return Response(201, call.as_json())

    def new_call(self, *arguments):
        return Call(self, *arguments)

    def _is_valid(self, body):
        recording, leave = body.get("recording_config", {}), body.get("automatic_leave", {})
        streaming = recording.get("transcript", {}).get("provider", {}).get("recallai_streaming", {})
        names = leave.get("bot_detection", {}).get("using_participant_names")
        greeting = body.get("chat", {}).get("on_bot_join")
        return (
            body.keys() <= CREATE_FIELDS
            and all(map(is_camera_picture, body.get("automatic_video_output", {}).values()))
            and all(as_clip(each["data"]) for each in body.get("automatic_audio_output", {}).values())
            and body.get("automatic_audio_output", {}).keys() <= {"in_call_recording"}
            and 1 <= len(body.get("bot_name", "x")) <= 100
            and all(isinstance(value, str) and len(value) <= 500 for value in body.get("metadata", {}).values())
            and "recallai_async" not in recording.get("transcript", {}).get("provider", {})
            and (streaming.get("mode") != "prioritize_low_latency" or streaming.get("language_code") == "en")
            and all(
                urlsplit(endpoint["url"]).scheme and all(re.fullmatch(LIVE_EVENTS, each) for each in endpoint["events"])
                for endpoint in recording.get("realtime_endpoints", [])
            )
            and all(leave.get(name, least) >= least for name, least in MINIMUMS.items())
            and leave.get("waiting_room_timeout", 0) <= 600
            and isinstance(leave.get("everyone_left_timeout", {}), dict)
            and (names is None or (names.keys() == {"timeout", "activate_after", "matches"} and names["timeout"] >= 10))
            and (greeting is None or (greeting.keys() >= {"send_to", "message"} and len(greeting["message"]) <= 4096))
        )

    def _list(self, query):
        wanted = {
            name.removeprefix("metadata__"): value for name, value in query.items() if name.startswith("metadata__")
        }
        found = [
            call for call in list(self.bots.values()) if not call.deleted and wanted.items() <= call.metadata.items()
        ]
        page = int(query.get("page", 1))
        more = len(found) > page * self.page_size
        return Response(
            200,
            {
                "count": len(found),
                "next": f"{self.url}/api/v1/bot/?{urlencode({**query, 'page': page + 1})}" if more else None,
                "previous": None,
                "results": [call.as_json() for call in found[(page - 1) * self.page_size :][: self.page_size]],
            },
        )
