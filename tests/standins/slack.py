"""One Slack workspace with one app in it: the Web API with its limits and scopes, signed events, and Socket Mode."""

import itertools
import json
import re
import threading
import time
import uuid
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlencode

import requests
from slack_sdk.signature import SignatureVerifier

from tests.standins.server import Response, StandIn

TEAM, BOT_USER, BOT = "T0ACME", "U0BOT", "B0BOT"
CHANNEL = "C0SALES"
NEEDS = {
    "chat.postMessage": {"chat:write"},
    "chat.update": {"chat:write"},
    "chat.delete": {"chat:write"},
    "chat.postEphemeral": {"chat:write"},
    "users.info": {"users:read"},
    "users.lookupByEmail": {"users:read.email"},
    "conversations.open": {"im:write"},
}
PLACE = {"C": "channels", "G": "groups", "D": "im"}
ALL_SCOPES = set().union(
    *NEEDS.values(),
    {"app_mentions:read"},
    (f"{place}:{right}" for place in (*PLACE.values(), "mpim") for right in ("read", "history")),
)
PAGE = 15


class Error(Exception):
    pass


def error(code):
    return Response(200, {"ok": False, "error": code})


def rate_limited(seconds):
    return Response(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": str(seconds)})


def require(condition, code):
    if not condition:
        raise Error(code)


def typed(text):
    """Text as Slack passes it on when a person types it. "@agent" stands for a mention of the app."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"https://\S+", r"<\g<0>>", text)
    return re.sub(r"@(U0\w+)", r"<@\1>", text.replace("@agent", f"@{BOT_USER}"))


@dataclass
class Channel:
    name: str
    shared: bool = False
    archived: bool = False
    messages: list = field(default_factory=list)
    posted_at: float = 0
    members: list = field(default_factory=lambda: [BOT_USER, "U0DANA"])


class Slack(StandIn):
    def __init__(self):
        super().__init__()
        self.token, self.secret, self.app_token = f"xoxb-{uuid.uuid4().hex}", uuid.uuid4().hex, "xapp-1-A0APP-1"
        self.scopes, self.installed, self.events_url = set(ALL_SCOPES), True, None
        self.users, self.channels = {}, {CHANNEL: Channel("sales")}
        # `disturbances` holds each ping or preview that a post of the app's would have caused.
        self.ephemerals, self.disturbances = [], []
        self.seconds_between_posts = 0
        self.socket_server, self.sockets, self.acknowledged = None, [], set()
        self._counter, self._http = itertools.count(1), threading.local()
        self.add_user("U0DANA", "Dana@acme.example")
        self.add_user("U0LEE", "lee@acme.example")

    def __exit__(self, *details):
        if self.socket_server:
            self.socket_server.shutdown()
        super().__exit__(*details)

    def environment(self):
        return {"WILLOW_SLACK_API_URL": f"{self.url}/api/"}

    def connect(self, admin, agent="support-agent"):
        saved = admin.put(f"/agents/{agent}/triggers/slack", {"bot_token": self.token, "signing_secret": self.secret})
        self.events_url = saved["events_url"]
        return saved

    def add_user(self, user, email, **fields):
        self.users[user] = {"id": user, "team_id": TEAM, "is_email_confirmed": True, "profile": {"email": email}}
        self.users[user].update(fields)
        return user

    def dm(self, user="U0DANA"):
        self.channels.setdefault(f"D{user}", Channel(""))
        return f"D{user}"

    # What people do and see

    def write(self, text, user="U0DANA", channel=CHANNEL, thread=None, **fields):
        """Adds a post, and returns the events that it causes, unsent."""
        post = {"type": "message", "user": user, "text": typed(text), **fields}
        post = {**self._add(channel, thread, post), "channel": channel}
        direct = channel.startswith("D")
        events = [{**post, "channel_type": "im" if direct else "channel"}]
        return events + [{**post, "type": "app_mention"}] * (f"<@{BOT_USER}>" in post["text"] and not direct)

    def say(self, text, user="U0DANA", channel=CHANNEL, thread=None, **fields):
        """Returns the thread."""
        for event in self.write(text, user, channel, thread, **fields):
            self.tell(event)
        return thread or event["ts"]

    def tell(self, event, **headers):
        self._deliver("events_api", self.callback(event), headers)

    def callback(self, event, team=TEAM):
        return {
            "type": "event_callback",
            "api_app_id": "A0APP",
            "team_id": team,
            "event_id": f"Ev{next(self._counter)}",
            "authorizations": [{"enterprise_id": None, "team_id": team, "user_id": BOT_USER, "is_bot": True}],
            "event": event,
        }

    def click(self, post, label, user="U0DANA"):
        channel = next(name for name, each in self.channels.items() if any(post is m for m in each.messages))
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": user, "team_id": self.users[user]["team_id"]},
            "channel": {"id": channel},
            "container": {"type": "message", "message_ts": post["ts"]},
            "message": post,
            "trigger_id": uuid.uuid4().hex,
            "actions": [{**self.buttons(post)[label], "action_ts": self._ts()}],
        }
        self._deliver("interactive", payload, {})

    def posts(self, thread=None, channel=CHANNEL):
        """The app's own, in one thread or outside any."""
        return [m for m in self.channels[channel].messages if m.get("bot_id") == BOT and m.get("thread_ts") == thread]

    def texts(self, thread=None, channel=CHANNEL):
        return [post["text"] for post in self.posts(thread, channel)]

    @staticmethod
    def buttons(post):
        rows = [block["elements"] for block in post["blocks"] if block["type"] == "actions"]
        return {button["text"]["text"]: button for row in rows for button in row}

    def send(self, body, content_type="application/json", *, secret=None, age=0, **headers):
        timestamp = str(int(time.time() - age))
        signature = SignatureVerifier(secret or self.secret).generate_signature(timestamp=timestamp, body=body)
        headers.update({"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": signature})
        if not hasattr(self._http, "session"):
            self._http.session = requests.Session()
            self._http.session.trust_env = False
        return self._http.session.post(
            self.events_url, body.encode(), headers={"Content-Type": content_type, **headers}, timeout=30
        )

    def _deliver(self, kind, payload, headers):
        if self.sockets:
            envelope = uuid.uuid4().hex
            self.sockets[-1].send(json.dumps({"envelope_id": envelope, "type": kind, "payload": payload}))
            deadline = time.monotonic() + 30
            while envelope not in self.acknowledged:
                assert time.monotonic() < deadline, "The envelope was not acknowledged"
                time.sleep(0.01)
            return
        if kind == "interactive":
            answer = self.send(urlencode({"payload": json.dumps(payload)}), "application/x-www-form-urlencoded")
        else:
            answer = self.send(json.dumps(payload), **headers)
        assert answer.status_code == 200, answer.text

    def _ts(self):
        return f"{int(time.time())}.{next(self._counter):06}"

    def _add(self, channel, thread, post):
        post.update(ts=self._ts(), **({"thread_ts": thread} if thread else {}))
        self.channels[channel].messages.append(post)
        return post

    # The Web API

    def handle(self, request):
        method = request.path.removeprefix("/api/")
        if request.headers.get_content_type() == "application/json":
            arguments = request.json
        else:
            arguments = {name: values[-1] for name, values in parse_qs(request.body.decode()).items()}
        token = self.app_token if method == "apps.connections.open" else self.token
        try:
            require(request.headers["Authorization"] == f"Bearer {token}", "invalid_auth")
            require(self.installed, "account_inactive")
            require(NEEDS.get(method, set()) <= self.scopes, "missing_scope")
            with self.lock:
                answer = getattr(self, "api_" + method.replace(".", "_"))(**request.query, **arguments)
        except Error as refused:
            return error(str(refused))
        if isinstance(answer, Response):
            return answer
        return Response(200, {"ok": True, **answer}, {"x-oauth-scopes": ",".join(sorted(self.scopes))})

    def api_auth_test(self):
        return {"team": "Acme", "team_id": TEAM, "user_id": BOT_USER, "bot_id": BOT}

    def api_users_info(self, user):
        require(user in self.users, "user_not_found")
        return {"user": self.users[user] | ({} if "users:read.email" in self.scopes else {"profile": {}})}

    def api_users_lookupByEmail(self, email):
        found = [user for user in self.users.values() if user["profile"].get("email", "").lower() == email]
        require(found, "users_not_found")
        return {"user": found[0]}

    def api_conversations_open(self, users):
        require(users in self.users, "user_not_found")
        return {"channel": {"id": self.dm(users)}}

    def _channel(self, channel, right=None):
        require(channel in self.channels, "channel_not_found")
        require(not right or f"{PLACE[channel[0]]}:{right}" in self.scopes, "missing_scope")
        return self.channels[channel]

    def api_conversations_info(self, channel):
        found = self._channel(channel, "read")
        shared = {"is_shared": found.shared, "is_ext_shared": found.shared}
        return {"channel": {"id": channel, "name": found.name, "is_archived": found.archived, **shared}}

    def api_conversations_members(self, channel, cursor="0", limit=None):
        members, end = self._channel(channel, "read").members, int(cursor) + PAGE
        more = str(end) if end < len(members) else ""
        return {"members": members[int(cursor) : end], "response_metadata": {"next_cursor": more}}

    def api_conversations_replies(self, channel, ts, **options):
        thread = [m for m in self._channel(channel, "history").messages if ts in (m["ts"], m.get("thread_ts"))]
        require(thread, "thread_not_found")
        return self._page(thread, **options)

    def api_conversations_history(self, channel, **options):
        messages = self._channel(channel, "history").messages
        return self._page([m for m in reversed(messages) if "thread_ts" not in m], **options)

    def _page(
        self, messages, oldest="0", latest="9e99", cursor="0", limit=None, include_all_metadata="0", inclusive="0"
    ):
        ends = (oldest, latest) * (inclusive == "1")
        within = [m for m in messages if float(oldest) < float(m["ts"]) < float(latest) or m["ts"] in ends]
        if include_all_metadata != "1":
            within = [{name: value for name, value in m.items() if name != "metadata"} for m in within]
        end = int(cursor) + PAGE
        more = str(end) if end < len(within) else ""
        return {"messages": within[int(cursor) : end], "response_metadata": {"next_cursor": more}}

    def api_chat_postMessage(self, channel, text, thread_ts=None, unfurl_links=True, unfurl_media=True, **content):
        place = self._channel(channel)
        require(not place.archived, "is_archived")
        if time.time() - place.posted_at < self.seconds_between_posts:
            return rate_limited(self.seconds_between_posts)
        assert len(text) <= 4000, "Slack would split this by itself"
        post = self._checked(text, previews=unfurl_links or unfurl_media, **content)
        place.posted_at = time.time()
        return {"channel": channel, "ts": self._add(channel, thread_ts, post)["ts"]}

    def _own_post(self, channel, ts):
        found = [m for m in self._channel(channel).messages if m["ts"] == ts]
        require(found, "message_not_found")
        require(found[0].get("bot_id") == BOT, "cant_update_message")
        return found[0]

    def api_chat_update(self, channel, ts, text, parse=None, **content):
        require(not self._channel(channel).archived, "is_inactive")
        require(len(text) <= 4000, "msg_too_long")
        self._own_post(channel, ts).update(self._checked(text, previews=True, **content))
        return {"channel": channel, "ts": ts}

    def api_chat_delete(self, channel, ts):
        self.channels[channel].messages.remove(self._own_post(channel, ts))
        return {}

    def api_chat_postEphemeral(self, channel, user, text, thread_ts=None):
        require(not self._channel(channel).archived, "is_archived")
        self._checked(text, previews=False)
        self.ephemerals.append((user, text))
        return {"message_ts": self._ts()}

    def _checked(self, text, previews, blocks=(), metadata=None):
        require(text or blocks, "no_text")
        require(len(blocks) <= 50 and all(map(_is_valid, blocks)), "invalid_blocks")
        sections = [block["text"] for block in blocks if block["type"] == "section"]
        for each in [{"text": text, "verbatim": True}, *sections]:
            bare = "" if each.get("verbatim") else r"|@(?:here|channel|everyone)"
            self.disturbances += re.findall(rf"<[!@#][^>]*>{bare}", each["text"])
            if previews and (each["text"] is text or not each.get("verbatim")):
                self.disturbances += re.findall(r"https?://\S+", each["text"])
        kept = {"metadata": metadata} if metadata and "." not in metadata["event_type"] else {}
        return {"type": "message", "user": BOT_USER, "bot_id": BOT, "text": text, "blocks": list(blocks), **kept}

    def api_apps_connections_open(self):
        from websockets.sync.server import serve

        if not self.socket_server:
            self.socket_server = serve(self._serve_socket, "127.0.0.1", 0, close_timeout=0.1)
            threading.Thread(target=self.socket_server.serve_forever, daemon=True).start()
        return {"url": f"ws://127.0.0.1:{self.socket_server.socket.getsockname()[1]}/link/?ticket={uuid.uuid4()}"}

    def _serve_socket(self, socket):
        from websockets import ConnectionClosed

        socket.send(json.dumps({"type": "hello"}))
        self.sockets.append(socket)
        try:
            for frame in socket:
                self.acknowledged.add(json.loads(frame)["envelope_id"])
        except ConnectionClosed:
            pass
        finally:
            self.sockets.remove(socket)


def _is_valid(block):
    if len(block.get("block_id", "")) > 255:
        return False
    if block["type"] == "section":
        return 1 <= len(block["text"]["text"]) <= 3000
    assert block["type"] in ("actions", "context", "divider"), "This kind of block is not modelled"
    if block["type"] != "actions":
        return len(block.get("elements", ())) <= 10
    buttons = block["elements"]
    return len({button["action_id"] for button in buttons}) == len(buttons) <= 25 and all(
        1 <= len(b["text"]["text"]) <= 75 and 1 <= len(b.get("value", "-")) <= 2000 and len(b.get("url", "")) <= 3000
        for b in buttons
    )
