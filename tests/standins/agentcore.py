"""AWS AgentCore's runtime, harness and memory, written from botocore's service model. It checks each signature."""

import hashlib
import hmac
import json
import re
from collections import defaultdict
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tests.standins.remote_agent import BREAK, NEVER, RemoteAgent, Run
from tests.standins.server import HANG_UP, Response
from tests.standins.streams import aws_event_stream

PREFIX = "arn:aws:bedrock-agentcore:eu-west-1:123456789012"
RUNTIME, HARNESS = f"{PREFIX}:runtime/helper-abcde12345", f"{PREFIX}:harness/helper-abcde12345"
MEMORY = "helper-memory1234"
SESSION_HEADER = "X-Amzn-Bedrock-AgentCore-Runtime-Session-Id"


def refuse(status, kind):
    return Response(status, {"message": kind}, {"x-amzn-ErrorType": kind})


class AgentCore(RemoteAgent):
    key_id, secret = "AKIACUSTOMER", "customer-secret"

    def __init__(self, arn=HARNESS):
        super().__init__()
        self.arn = arn
        self.allowed = {"InvokeHarness", "InvokeAgentRuntime"}
        self.machines = defaultdict(list)  # a runtime's, by session
        self.events = defaultdict(dict)  # a harness's memory, by actor and session
        self.turns = []  # as a runtime's container got them

    def config(self):
        keys = {"access_key_id": self.key_id, "secret_access_key": self.secret}
        return {"arn": self.arn, "endpoint_url": self.url, **keys}

    def held(self):
        return str([self.machines, {where: events for where, events in self.events.items() if events}])

    def handle(self, request):
        if not self._is_signed(request):
            return refuse(403, "AccessDeniedException")
        session = request.headers.get(SESSION_HEADER)
        if session is not None and not re.fullmatch(r"[a-zA-Z0-9][\w-]{32,99}", session):
            return refuse(400, "ValidationException")
        match request.method, [unquote(part) for part in request.path.split("/")[1:]]:
            case "POST", ["runtimes", arn, "invocations"] if arn == RUNTIME:
                return self._invoke_runtime(session, request.json)
            case "POST", ["runtimes", _, "stopruntimesession"] if self.machines.pop(session, None):
                return Response(200)
            case "GET", ["harnesses", "helper-abcde12345"]:
                memory = {"managedMemoryConfiguration": {"arn": f"{PREFIX}:memory/{MEMORY}"}}
                tools = [{"type": "agentcore_browser", "name": "browser"}]
                return Response(200, {"harness": {"harnessName": "helper", "memory": memory, "tools": tools}})
            case "POST", ["harnesses", "invoke"] if request.query["harnessArn"] == HARNESS:
                if not self.allowed >= {"InvokeHarness", "InvokeAgentRuntime"}:
                    return refuse(403, "AccessDeniedException")
                return self._invoke_harness(session, request.json)
            case "POST", ["memories", memory, "actor", actor, "sessions", session] if memory == MEMORY:
                ids, start = list(self.events[actor, session]), int(request.json.get("nextToken", 0))
                more = {"nextToken": str(start + 1)} if ids[start + 1 :] else {}
                return Response(200, {"events": [{"eventId": each} for each in ids[start : start + 1]], **more})
            case "DELETE", ["memories", _, "actor", actor, "sessions", session, "events", event]:
                del self.events[actor, session][event]
                return Response(200, {"eventId": event})
        return refuse(404, "ResourceNotFoundException")

    def _invoke_runtime(self, session, turn):
        self.turns.append(turn)
        self.machines[session].append(text := json.dumps(turn))
        answer = self.think(Run(session, text, text, True, "on" if turn["memory"] else None, turn["tools"]))
        if answer is BREAK:
            return refuse(424, "RuntimeClientError")
        return Response(200, {"later": True} if answer is NEVER else {"text": answer})

    def _invoke_harness(self, session, body):
        events, prompt = self.events[body["actorId"], session], body["messages"][0]["content"][0]["text"]
        events[f"{len(events)}#a"] = prompt
        (server,) = [tool["config"]["remoteMcp"] for tool in body["tools"] if tool["name"] == "willow"]
        tools = {"mcp_url": server["url"], "token": server["headers"]["Authorization"].removeprefix("Bearer ")}
        own_tools = body.get("allowedTools") != ["@willow"] or len(body["tools"]) > 1
        memory = None if body["actorId"] == session else body["actorId"]
        answer = self.think(Run(session, prompt, "\n".join(events.values()), own_tools, memory, tools))
        if answer is NEVER:
            self.closing.wait(60)
            return HANG_UP
        if answer is BREAK:
            return aws_event_stream(*_message("Let me see.", "max_iterations_exceeded"))
        events[f"{len(events)}#a"] = answer
        return aws_event_stream(*_message("Let me see.", "tool_use"), *_message(answer, "end_turn"))

    def _is_signed(self, request):
        form = (
            r"AWS4-HMAC-SHA256 Credential=(\w+)/(\d{8}/eu-west-1/bedrock-agentcore/aws4_request), SignedHeaders=(\S+), "
        )
        found = re.fullmatch(form + r"Signature=(\w+)", request.headers.get("Authorization", ""))
        if not found or found[1] != self.key_id or "X-Amz-Security-Token" in request.headers:
            return False
        _, scope, names, signature = found.groups()
        query = sorted(parse_qsl(urlsplit(request.target).query))
        canonical = [
            request.method,
            quote(request.path),
            "&".join(f"{name}={quote(value, safe='')}" for name, value in query),
            "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";")),
            names,
            hashlib.sha256(request.body).hexdigest(),
        ]
        summed = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        key = f"AWS4{self.secret}".encode()
        for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['X-Amz-Date']}\n{scope}\n{summed}"):
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature


def _message(text, reason):
    yield "messageStart", {"role": "assistant"}
    for part in (text[:3], text[3:]):
        yield "contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": part}}
    yield "messageStop", {"stopReason": reason}
