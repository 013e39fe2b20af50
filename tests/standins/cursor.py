"""Cursor's Cloud Agents API v1, written from its documentation. A run advances one step each time it is read."""

import re
import uuid

from tests.standins.remote_agent import BREAK, NEVER, RemoteAgent, Run
from tests.standins.server import Response

ACTIVE = ("CREATING", "RUNNING")


def refuse(status, code):
    return Response(status, {"error": {"code": code}})


class Cursor(RemoteAgent):
    key = "crsr_customer_key"

    def __init__(self):
        super().__init__()
        self.agents = {}

    def config(self):
        return {"api_key": self.key, "base_url": self.url, "repository": "https://git.example/acme/app"}

    def held(self):
        return str(self.agents)

    def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return refuse(401, "unauthorized")
        match request.method, request.path.split("/")[1:]:
            case "GET", ["v1", "me"]:
                return Response(200, {"apiKeyName": "Willow"})
            case "POST", ["v1", "agents"]:
                return self._launch(request.json)
            case method, ["v1", "agents", agent_id, *rest] if agent_id in self.agents:
                return self._agent(request, method, self.agents[agent_id], rest)
        return refuse(404, "not_found")

    def _launch(self, body):
        known = body.keys() <= {"prompt", "name", "model", "repos", "mcpServers", "agentId"}
        if not known or len(body["name"]) > 100 or not re.fullmatch(r"bc-[0-9a-f-]{36}", body["agentId"]):
            return refuse(400, "validation_error")
        if body["agentId"] in self.agents:
            return refuse(409, "agent_id_conflict")
        agent = self.agents[body["agentId"]] = {
            "id": body["agentId"],
            "repos": body.get("repos"),
            "runs": {},
            "said": [],
        }
        return Response(201, {"agent": {"id": agent["id"]}, "run": self._begin(agent, body)})

    def _begin(self, agent, body):
        run = {"id": f"run-{uuid.uuid4()}", "status": "CREATING"}
        agent["runs"][run["id"]], agent["servers"] = run, body["mcpServers"]
        agent["said"].append(body["prompt"]["text"])
        return run

    def _agent(self, request, method, agent, rest):
        match method, rest:
            case "GET", []:
                return Response(200, {"id": agent["id"], "latestRunId": list(agent["runs"])[-1]})
            case "DELETE", []:
                return Response(200, {"id": self.agents.pop(agent["id"])["id"]})
            case "POST", ["runs"]:
                if not request.json.keys() <= {"prompt", "mcpServers"}:
                    return refuse(400, "validation_error")
                if any(run["status"] in ACTIVE for run in agent["runs"].values()):
                    return refuse(409, "agent_busy")
                return Response(201, {"run": self._begin(agent, request.json)})
            case "GET", ["runs", run_id] if run_id in agent["runs"]:
                return Response(200, self._advance(agent, agent["runs"][run_id]))
            case "POST", ["runs", run_id, "cancel"] if run_id in agent["runs"]:
                if agent["runs"][run_id]["status"] not in ACTIVE:
                    return refuse(409, "run_not_cancellable")
                agent["runs"][run_id]["status"] = "CANCELLED"
                return Response(200, {"id": run_id})
        return refuse(404, "not_found")

    def _advance(self, agent, run):
        if run["status"] == "CREATING":
            (server,), said = agent["servers"], agent["said"]
            tools = {"mcp_url": server["url"], "token": server["headers"]["Authorization"].removeprefix("Bearer ")}
            run["status"] = "RUNNING"
            run["coming"] = self.think(Run(agent["id"], said[-1], "\n".join(said), bool(agent["repos"]), None, tools))
        elif run["status"] == "RUNNING" and run["coming"] is BREAK:
            run["status"] = "ERROR"
        elif run["status"] == "RUNNING" and run["coming"] is not NEVER:
            run["status"], run["result"] = "FINISHED", run["coming"]
            agent["said"].append(run["result"])
        return {name: value for name, value in run.items() if name != "coming"}
