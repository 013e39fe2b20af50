"""A Looped Meet instance: its two HTTP calls, and its bridge, which dials the agent with the token as a subprotocol."""

import json
import re

from websockets import WebSocketException
from websockets.sync.client import connect

from tests.standins.server import Response, StandIn

LIMITS = {"url": 500, "token": 500, "name": 80, "description": 500, "voice": 80}


def refuse(status, why):
    return Response(status, {"error": why})


def asking_to_update(document, instruction):
    return f"{instruction}\n\n<<<DOC\n{document}\nDOC>>>\n\nReply with the complete updated document in markdown."


class Socket:
    def __init__(self, url, token, conversation=None):
        query, offered = f"?conversation_id={conversation}" if conversation else "", f"bearer.{token}"
        self.connection = connect(url + query, subprotocols=[offered], proxy=None, max_size=None).__enter__()
        assert self.connection.subprotocol == offered, "The upgrade must select the subprotocol"
        self.hello = self.receive()
        assert self.hello["type"] == "hello"

    def send(self, **frame):
        self.connection.send(json.dumps(frame))

    def receive(self):
        frame = self.connection.recv(30)
        assert isinstance(frame, str)
        return json.loads(frame)

    def begin(self, text, **more):
        self.send(type="input", text=text, **more)
        assert self.receive() == {"type": "step", "n": 1}

    def ask(self, text):
        self.begin(text)
        return self.receive()

    def document_after(self, before):
        """Meet stores the reply whatever the status, and nothing after an error or an empty reply."""
        frame = self.receive()
        return (frame["type"] == "result" and frame["reply"].strip()) or before

    def close(self):
        self.connection.close()


class Meet(StandIn):
    token = "lreg_" + "0a" * 16

    def __init__(self):
        super().__init__()
        self.agent, self.registrations, self.sockets = None, 0, []
        self.channels = {"k3f9": []}  # those that the agent is in, with what it posted

    def __exit__(self, *details):
        for socket in self.sockets:
            socket.close()
        super().__exit__(*details)

    def settings(self):
        return {"url": self.url, "registration_token": self.token}

    def dial(self, conversation):
        self.sockets.append(Socket(self.agent["url"], self.agent["token"], conversation))
        return self.sockets[-1]

    def handle(self, request):
        call = {"/api/agents/register": self._register, "/api/agents/messages": self._message}.get(request.path)
        if not call or request.method != "POST":
            return refuse(404, "not found")
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return refuse(401, "invalid token")
        return call(request.json)

    def _register(self, body):
        if not {"url", "token"} <= body.keys() or any(not 0 < len(body[name]) <= LIMITS[name] for name in body):
            return refuse(400, "invalid body")
        try:
            Socket(body["url"], body["token"]).close()
        except OSError, WebSocketException:
            return refuse(422, "no hello")
        self.agent = body
        self.registrations += 1
        return Response(200, {"ok": True, "agentId": "ext-1a2b3c4d", "name": body["name"]})

    def _message(self, body):
        if not self.agent:
            return refuse(401, "not registered")
        if (
            not re.fullmatch("[a-z0-9]{1,32}", body["channel"])
            or not 0 < len(body["text"].encode("utf-16-le")) <= 16000
        ):
            return refuse(400, "invalid body")
        if body["channel"] not in self.channels:
            return refuse(403, "not in the channel")
        self.channels[body["channel"]].append(body["text"])
        return Response(200, {"ok": True, "id": "m1"})
