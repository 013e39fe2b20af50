import pytest

from tests.client import AGENT
from tests.standins.harness import call_tool, rpc
from tests.standins.mcp_server import Tracker


@pytest.fixture
def tracker():
    with Tracker() as server:
        yield server


@pytest.fixture
def connect(dana, tracker):
    """Connects the tracker, and gives it to Support Agent and every member."""

    def connect(server=tracker, **fields):
        credential = fields if "auth" in fields else {"token": "team-token", **fields}
        dana.put("/connections/tracker", {"name": "Tracker", "url": server.url, **credential})
        dana.put(f"/connections/tracker/grants/agents/{AGENT}", {})
        dana.put("/connections/tracker/grants/members/everyone", {})

    return connect


class Script:
    """Drives the harness: its next turn makes one call, and any other says the last line of its text."""

    def __init__(self, harness, work):
        self.harness, self.work, self.next, self.results = harness, work, None, []
        harness.answer = self.answer

    def answer(self, turn):
        if not self.next:
            return turn["text"].splitlines()[-1]
        step, self.next = self.next, None
        self.results.append(step(turn))
        return "The model's own words."

    def run(self, step, start):
        self.next = step
        self.started = start()
        self.work()
        return self.results.pop()

    def call(self, member, tool, session=None, **arguments):
        """In a conversation, whose id is `started` afterwards. Returns the text, and whether it is an error."""
        return self.run(lambda turn: call_tool(turn, tool, **arguments), lambda: member.send("Please.", session))

    def call_in(self, room, tool, asker="Tomas", **arguments):
        question = f"@Support Agent question {len(self.harness.turns)}?"
        return self.run(lambda turn: call_tool(turn, tool, **arguments), lambda: room.write(asker, question))

    def offered(self, start):
        listed = self.run(lambda turn: rpc(turn, "tools/list").json()["result"]["tools"], start)
        return {tool["name"] for tool in listed}


@pytest.fixture
def script(custom_agent, harness, work):
    return Script(harness, work)


@pytest.fixture
def decide(dana, work):
    """Answers the member's latest approval, and returns it as it then stands."""

    def decide(decision, by=dana):
        latest = by.get("/approvals?state=open")["items"][0]
        by.post(f"/approvals/{latest['id']}", {"decision": decision})
        work()
        return by.get(f"/approvals/{latest['id']}")

    return decide
