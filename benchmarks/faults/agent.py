"""The agent's harness and the tracker that it files tickets in, each with its own record."""

import threading
import time

import requests

from benchmarks.faults.standins import insist
from tests.standins.harness import Harness, call_tool, obliging, reply_later, writing
from tests.standins.mcp_server import Tracker
from tests.standins.server import HANG_UP, Response

REPLY, SUMMARY, UNTRUE = "About your request:", "What was said:", "The walrus was sold."
# The first may use the tracker unasked, and the second waits for approval.
STEPS = ("File a ticket", "Ask to file a ticket")


def ticket_title(step, meeting_id):
    return f"{step} for {meeting_id}"


class FaultyHarness(Harness):
    def __init__(self, dice):
        super().__init__()
        self.dice, self.answer = dice, self._answer
        self.failed_last = {}  # by meeting: whether the latest attempt at its review met a fault
        self.told_unknown = set()  # the tickets of which Willow said that they may or may not have been filed

    def _answer(self, turn):
        if turn["kind"] == "meeting_summary":
            return self._summary(turn["meeting"])
        if turn["kind"] == "meeting_review":
            return self._review(turn)
        if turn["kind"] not in ("message", "meeting_step"):
            return obliging(turn)
        for _ in range(120):
            try:
                return self._step(turn) if turn["kind"] == "meeting_step" else f"{REPLY} {obliging(turn)}"
            except requests.RequestException, KeyError:  # Willow is down, or this turn is over
                time.sleep(0.5)
        return Response(503)

    def _summary(self, meeting):
        """It repeats the transcript, so that whoever receives it has a record of what Willow kept."""
        said = [line["text"] for line in meeting["transcript"]]
        overview = " ".join([SUMMARY, *said])
        decisions = [{"text": text, "quote": said[0]} for text in ("They began.", UNTRUE, "They went on.")]
        return Response(200, {"output": {"overview": overview, "decisions": decisions}})

    def _review(self, turn):
        fault = self.dice.roll("500", "hung up", "replied later", weight=2)
        verdicts = writing(None, [UNTRUE])(turn)
        self.failed_last[turn["meeting"]["id"]] = fault in ("500", "hung up")
        if fault == "replied later":
            late = threading.Timer(1, insist, [lambda: reply_later(turn, verdicts.body).status_code < 500])
            late.daemon = True
            late.start()
        return {"500": Response(500), "hung up": HANG_UP, "replied later": Response(202)}.get(fault, verdicts)

    def _step(self, turn):
        title = ticket_title(turn["text"], turn["meeting"]["id"])
        result, _ = call_tool(turn, "tracker__create_ticket", title=title)
        if "outcome is unknown" in result:
            self.told_unknown.add(title)
        return HANG_UP if self.dice.roll("hung up after a step's call", weight=2) else "Done."


class FaultyTracker(Tracker):
    def __init__(self, dice):
        super().__init__()
        self.dice = dice

    def filed(self, title):
        return sum(call.arguments.get("title") == title for call in self.calls)

    async def _serve(self, scope, receive, send):
        async def lose(message):
            pass

        is_call = (b"mcp-method", b"tools/call") in scope.get("headers", ())
        if not (is_call and self.dice.roll("502 after acting", weight=2)):
            return await super()._serve(scope, receive, send)
        await super()._serve(scope, receive, lose)
        await send({"type": "http.response.start", "status": 502, "headers": []})
        return await send({"type": "http.response.body", "body": b""})
