"""The gateway as a harness calls it, against a real MCP server, and an approval's way back to the room."""

import itertools
import queue
import time

import requests

from benchmarks.bench import Figure, Times, timed
from benchmarks.meeting import cpu_ms_each, live_call
from tests.client import AGENT
from tests.process import eventually
from tests.standins.harness import call_tool
from tests.standins.mcp_server import READ_ONLY, Tracker
from tests.standins.server import Response


def connect(willow, slug, server):
    willow.dana.put(f"/connections/{slug}", {"url": server.url, "token": "team-token"})
    willow.dana.put(f"/connections/{slug}/grants/agents/{AGENT}", {})


def open_turn(willow):
    """Returns a function that sends the turn's MCP requests over one connection."""
    willow.harness.answer = lambda turn: Response(202)
    willow.dana.send("Work")
    tools, http = eventually(lambda: willow.harness.turns)[-1]["tools"], requests.Session()
    http.trust_env, http.headers["Authorization"] = False, f"Bearer {tools['token']}"

    def rpc(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        result = http.post(tools["mcp_url"], json=message, timeout=60).json()["result"]
        assert not result.get("isError"), result

    return rpc


def calls(bench, willow):
    rpc, numbers = open_turn(willow), itertools.count()

    def call(name, **arguments):
        return lambda: rpc("tools/call", name=name, arguments=arguments)

    for number in range(499):
        call("remember", text=f"Account {number} renews in week {number % 52}, and pays by invoice.")()
    for work, action in {
        "List 208 connected tools": lambda: rpc("tools/list"),
        "Read-only tool call": call("new__find_ticket", number=1),
        "Read-only tool call, server with a handshake": call("old__find_ticket", number=1),
        "Tool call with a 50,000-character result": call("new__echo", text="word ", times=10_000),
        "Changing tool call": lambda: call("new__create_ticket", title=str(next(numbers)))(),
        "Recall from 499 notes": call("recall", about="when does account 17 renew"),
    }.items():
        action()
        cpu, times = cpu_ms_each(willow, [action] * bench.repeats(200))
        yield Figure(work, f"{cpu:.1f} ms CPU; {times.summary()}")


def approvals(bench, willow):
    _, room = live_call(willow, lines=50)
    numbers, answered, times = itertools.count(), queue.Queue(), Times()

    def answer(turn):
        if "From Willow" not in turn["text"]:
            return call_tool(turn, "new__find_ticket", number=next(numbers))[0]
        answered.put(time.perf_counter())
        return None

    willow.harness.answer = answer
    for number in range(bench.repeats(30)):
        room.write("Tomas", f"@Support Agent look up {number}")
        (approval,) = eventually(lambda: willow.dana.get("/approvals?state=open")["items"])
        start = time.perf_counter()
        willow.dana.post(f"/approvals/{approval['id']}", {"decision": "allow_once"})
        times.append(answered.get(timeout=60) - start)
    yield Figure("From Allow to the turn that has the result", times.summary())
    yield Figure("List approvals", timed(lambda: willow.dana.get("/approvals"), bench.repeats(50)).summary())


def run(bench):
    with bench.serving() as willow, Tracker() as new, Tracker(handshake=True) as old:
        for number in range(200):
            old.mcp.add_tool(
                lambda query, limit=10: "", f"search_{number}", description="Finds. " * 30, annotations=READ_ONLY
            )
        connect(willow, "new", new)
        connect(willow, "old", old)
        willow.dana.patch("/connections/new/tools/create_ticket", {"needs_approval": False})
        yield from calls(bench, willow)
        yield from approvals(bench, willow)
