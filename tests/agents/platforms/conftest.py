"""A stand-in for each platform, all of which answer from a `script`."""

import json
import time
from datetime import timedelta

import pytest

from agents.models import Turn
from meetings.chat.turn import ChatTurn
from tests.standins import agentcore
from tests.standins.claude import Claude
from tests.standins.cursor import Cursor
from tests.standins.harness import Harness, call_tool
from tests.standins.models import Models, UseTool, structured
from tests.standins.remote_agent import BREAK, NEVER
from tests.standins.server import HANG_UP, Response


class ScriptedHarness(Harness):
    def __init__(self):
        super().__init__()
        self.script, self.answer = [], self.follow_script

    def config(self):
        return {"url": self.url}

    def follow_script(self, turn):
        step = self.script.pop(0) if self.script else "OK."
        if isinstance(step, UseTool):
            return call_tool(turn, step.name, **step.arguments)[0]
        return Response(202) if step is NEVER else Response(400) if step is BREAK else step


class ScriptedModel(Models):
    def config(self):
        return {"model": "local", "base_url": f"{self.url}/v1", "api_key": self.key}

    def handle(self, request):
        last = request.json["messages"][-1]
        if last["role"] == "tool":
            self.script.insert(0, last["content"])
        elif self.script[:1] == [NEVER]:
            time.sleep(3)
            return HANG_UP
        elif self.script[:1] == [BREAK]:
            self.script[0] = Response(400, {"error": {"message": "No"}})
        elif b"final_result" in request.body:
            self.script[0] = structured(**json.loads(self.script[0]))
        return super().handle(request)


STAND_INS = {
    "willow": ScriptedModel,
    "claude_managed": Claude,
    "agentcore harness": agentcore.AgentCore,
    "agentcore runtime": lambda: agentcore.AgentCore(agentcore.RUNTIME),
    "cursor": Cursor,
    "custom_managed": ScriptedHarness,
    "custom": ScriptedHarness,
}


@pytest.fixture(params=STAND_INS)
def platform(request, dana, recall):
    """The stand-in that Support Agent runs on."""
    with STAND_INS[request.param]() as standin:
        standin.name = request.param
        agent = dana.add_agent(platform=request.param.split()[0], config=standin.config())
        if agent["signing_secret"]:
            standin.secret = agent["signing_secret"]
        yield standin
    wait_for_held_runs()


@pytest.fixture
def settle(work):
    """Lets time pass until no turn is open. An answer that is held on the event loop comes in real time."""

    def settle():
        give_up = time.monotonic() + 60
        work()
        while Turn.objects.filter(state__in=Turn.OPEN).exists():
            assert time.monotonic() < give_up
            wait_for_held_runs()
            work(seconds=3)

    return settle


def wait_for_held_runs():
    from agents.platforms.agentcore.holding import _held

    give_up = time.monotonic() + 60
    while _held and time.monotonic() < give_up:
        time.sleep(0.01)


@pytest.fixture
def impatient(platform, monkeypatch):
    """A model is awaited in real time, which the test's clock cannot move."""
    if platform.name == "willow":
        monkeypatch.setattr(ChatTurn, "time_limit", timedelta(seconds=1))
