"""An after-call step, from the reviewed notes to its approval and on to the tracker, at two sizes."""

import queue
import time

from benchmarks.bench import Figure, Times
from benchmarks.notes import SIZES, long_calls, taking_notes
from benchmarks.tools import connect
from tests.process import eventually
from tests.standins.harness import call_tool
from tests.standins.mcp_server import Tracker

TICKETS = (3, 30)


def _figures(bench, willow, tracker, lines, tickets):
    dana, reviewed, stepped, asking, making = willow.dana, queue.Queue(), queue.Queue(), Times(), Times()

    def answer(turn):
        willow.harness.forget()
        if turn["kind"] == "meeting_review":
            reviewed.put(time.perf_counter())
        if turn["kind"] != "meeting_step":
            return taking_notes(turn)
        for number in range(tickets):
            call_tool(turn, "tracker__create_ticket", title=f"Task {number}")
        stepped.put(None)
        return "Filed."

    def until(state, path):
        return eventually(lambda: (run := dana.get(path))["state"] == state and run, 120, every=0.01)

    willow.harness.answer = answer
    for meeting, call in long_calls(willow, 1 + bench.repeats(10), lines):
        path = f"/meetings/{meeting['id']}/steps"
        tracker.calls.clear()
        call.end()
        stepped.get(timeout=120)
        held = until("asking", path)["changes"]
        asking.append((start := time.perf_counter()) - reviewed.get())
        dana.post(f"{path}/decision", {"allow": [each["id"] for each in held]})
        until("done", path)
        making.append(time.perf_counter() - start)
        assert len(tracker.calls) == tickets
    del asking[0], making[0]  # it warmed things up
    yield Figure(f"From the review to a step's approval, {lines:,} lines and {tickets} changes", asking.summary())
    yield Figure(f"From Allow until {tickets} changes are made", making.summary())


def run(bench):
    with bench.serving() as willow, Tracker() as tracker:
        connect(willow, "tracker", tracker)
        willow.dana.post("/steps", {"text": "File each action item", "template": "general"})
        for lines, tickets in zip(SIZES, TICKETS, strict=True):
            yield from _figures(bench, willow, tracker, lines, tickets)
