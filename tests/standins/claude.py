"""Claude Managed Agents, written from the SDK's types. A run advances one step each time its events are read."""

import re
import uuid
from datetime import UTC, datetime, timedelta

from tests.standins.remote_agent import BREAK, NEVER, RemoteAgent, Run
from tests.standins.server import Response

AGENT = {
    "id": "agent_01",
    "type": "agent",
    "name": "Helper",
    "mcp_servers": [{"type": "url", "name": "wiki", "url": "https://wiki.example/mcp"}],
    "skills": [{"type": "anthropic", "skill_id": "xlsx", "version": "1"}],
    "tools": [{"type": "agent_toolset_20260401"}, {"type": "mcp_toolset", "mcp_server_name": "wiki"}],
}
SESSION_FIELDS = {"agent", "environment_id", "vault_ids", "resources", "metadata", "title", "budget"}


def refuse(status, kind="invalid_request_error"):
    return Response(status, {"type": "error", "error": {"type": kind, "message": kind}})


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


class Claude(RemoteAgent):
    key = "sk-ant-customer-key"

    def __init__(self):
        super().__init__()
        self.sessions, self.vaults = {}, {}
        self.asks_first = False  # whether a run begins with a tool of its own that waits for confirmation

    def config(self):
        ids = {"agent_id": AGENT["id"], "environment_id": "env_01", "memory_store_id": "memstore_01"}
        return {"api_key": self.key, "base_url": self.url, **ids}

    def held(self):
        return str([session["events"] for session in self.sessions.values()])

    def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return refuse(401, "authentication_error")
        if "managed-agents-2026-04-01" not in request.headers.get("anthropic-beta", ""):
            return refuse(400)
        match request.method, request.path.split("/")[2:]:
            case "GET", ["agents", "agent_01"]:
                return Response(200, AGENT)
            case "GET", ["environments", "env_01"]:
                return Response(200, {"id": "env_01", "type": "environment"})
            case "POST", ["vaults"] if request.json["display_name"]:
                self.vaults[vault := new_id("vlt")] = {}
                return Response(200, {"id": vault})
            case "POST", ["vaults", vault, "credentials"] if vault in self.vaults:
                auth = request.json["auth"]
                if auth["type"] != "static_bearer" or auth["mcp_server_url"] in self.vaults[vault]:
                    return refuse(409)
                self.vaults[vault][auth["mcp_server_url"]] = auth["token"]
                return Response(200, {"id": new_id("vcrd")})
            case "DELETE", ["vaults", vault] if self.vaults.pop(vault, None) is not None:
                return Response(200, {"id": vault})
            case "POST", ["sessions"]:
                return self._create(request.json)
            case method, ["sessions", session_id, *rest] if session_id in self.sessions:
                return self._session(request, method, self.sessions[session_id], rest)
        return refuse(404, "not_found_error")

    def _create(self, body):
        agent = {**AGENT, **body["agent"]}
        if agent["id"] != AGENT["id"] or body["environment_id"] != "env_01":
            return refuse(404, "not_found_error")
        toolsets = {tool["mcp_server_name"] for tool in agent["tools"] if tool["type"] == "mcp_toolset"}
        if toolsets != {server["name"] for server in agent["mcp_servers"]} or not body.keys() <= SESSION_FIELDS:
            return refuse(400)
        session = {**body, "id": new_id("sesn"), "agent": agent, "status": "idle", "events": [], "steps": iter(())}
        self.sessions[session["id"]] = session
        self._stop(session, "end_turn")  # a new session is idle already
        return Response(200, {"id": session["id"], "status": "idle"})

    def _session(self, request, method, session, rest):
        if method == "DELETE":
            if session["status"] == "running":
                return refuse(400)
            return Response(200, {"id": self.sessions.pop(session["id"])["id"]})
        if not rest:
            return Response(200, {"id": session["id"], "status": session["status"], "archived_at": None})
        if method == "GET":
            next(session["steps"], None)
            return self._list(session, request)
        if session["status"] == "terminated":
            return refuse(400)
        sent = [self._add(session, **event) for event in request.json["events"]]
        if sent[0]["type"] == "user.message":
            session["status"], session["steps"] = "running", self._run(session)
        elif sent[0]["type"] == "user.interrupt":
            session["steps"] = iter(())
            self._stop(session, "end_turn")
        return Response(200, {"data": sent})

    def _run(self, session):
        yield
        agent = session["agent"]
        said = [event["content"][0]["text"] for event in session["events"] if event["type"].endswith(".message")]
        (url,) = [server["url"] for server in agent["mcp_servers"] if server["name"] == "willow"]
        (toolset,) = [tool for tool in agent["tools"] if tool.get("mcp_server_name") == "willow"]
        assert toolset["default_config"]["permission_policy"] == {"type": "always_allow"}
        if self.asks_first:
            use = self._add(session, "agent.tool_use", name="bash", input={}, evaluated_permission="ask")
            self._add(session, "session.status_idle", stop_reason={"type": "requires_action", "event_ids": [use["id"]]})
            while not any(event.get("tool_use_id") == use["id"] for event in session["events"]):
                yield
        own_tools = len(agent["tools"]) > 1 or bool(agent["skills"])
        store = next((each["memory_store_id"] for each in session["resources"]), None)
        tools = {"mcp_url": url, "token": self.vaults[session["vault_ids"][0]][url]}
        answer = self.think(Run(session["id"], said[-1], "\n".join(said), own_tools, store, tools))
        self._add(session, "agent.message", content=[{"type": "text", "text": "Let me see."}])
        if answer is BREAK:
            self._stop(session, "retries_exhausted")
        elif answer is not NEVER:
            self._add(session, "agent.message", content=[{"type": "text", "text": answer}])
            self._stop(session, "end_turn")

    def _stop(self, session, reason):
        session["status"] = "idle"
        self._add(session, "session.status_idle", stop_reason={"type": reason})

    def _add(self, session, type, **fields):
        at = datetime.now(UTC) + timedelta(microseconds=len(session["events"]))
        session["events"].append(
            event := {"id": new_id("sevt"), "type": type, "processed_at": at.isoformat(), **fields}
        )
        return event

    def _list(self, session, request):
        query, types = request.query, re.findall(r"types%5B%5D=([\w.]+)", request.target)
        after = datetime.fromisoformat(query.get("created_at[gt]", "2000-01-01T00:00Z"))
        found = [
            event
            for event in session["events"][:: -1 if query.get("order") == "desc" else 1]
            if event["type"] in types and datetime.fromisoformat(event["processed_at"]) > after
        ]
        start = int(query.get("page", 0))
        end = start + int(query.get("limit", 2))
        return Response(200, {"data": found[start:end], "next_page": str(end) if found[end:] else None})
