"""What the stand-ins for remote agent platforms share: a scripted agent, which calls Willow's tools over MCP."""

import threading
from dataclasses import dataclass

from tests.standins.harness import call_tool
from tests.standins.models import UseTool
from tests.standins.server import StandIn

NEVER = object()  # a run that does not end
BREAK = object()  # one that fails


@dataclass
class Run:
    conversation: str
    prompt: str
    knows: str  # all that its conversation holds, this prompt included
    own_tools: bool
    memory: str | None
    tools: dict  # Willow's MCP address and token


class RemoteAgent(StandIn):
    def __init__(self):
        super().__init__()
        self.script = []  # the next answers: text, NEVER, BREAK, or a UseTool whose result is the answer
        self.runs = []
        self.results = []  # all that Willow's tools have told it
        self.closing = threading.Event()

    def __exit__(self, *details):
        self.closing.set()
        super().__exit__(*details)

    def think(self, run):
        with self.lock:
            self.runs.append(run)
            step = self.script.pop(0) if self.script else "OK."
        if isinstance(step, UseTool):
            step = call_tool({"tools": run.tools}, step.name, **step.arguments)[0]
            self.results.append(step)
        return step
