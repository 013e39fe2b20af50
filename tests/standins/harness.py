"""A custom harness. It checks each turn's signature, keeps the turn, and answers as the test tells it to."""

import time

import requests
from standardwebhooks import Webhook

from tests.standins.server import Response, StandIn


def rpc(turn, method, params=None):
    tools = turn["tools"]
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    return requests.post(
        tools["mcp_url"], json=message, headers={"Authorization": f"Bearer {tools['token']}"}, timeout=30
    )


def call_tool(turn, name, **arguments):
    """Returns the tool's text, and whether it is an error."""
    result = rpc(turn, "tools/call", {"name": name, "arguments": arguments}).json()["result"]
    return result["content"][0]["text"], result["isError"]


def reply_later(turn, body):
    headers = {"Authorization": f"Bearer {turn['tools']['token']}"}
    return requests.post(turn["reply_url"], json=body, headers=headers, timeout=30)


def writing(output, false=()):
    """Answers with these notes, and then with a review that rejects each claim with one of those words in it."""

    def answer(turn):
        if turn["kind"] == "meeting_review":
            holds = {claim["id"]: not any(word in claim["text"] for word in false) for claim in turn["claims"]}
            verdicts = [{"id": id, "holds": it, "why": None if it else "Nobody said so."} for id, it in holds.items()]
            return Response(200, {"output": {"verdicts": verdicts}})
        return Response(200, {"output": output}) if turn["kind"] == "meeting_summary" else obliging(turn)

    return answer


def obliging(turn):
    if turn["kind"] == "meeting_summary":
        return f"Summary of {len(turn['meeting']['transcript'])} lines."
    if turn["kind"] == "message" and "https://" in turn["text"]:
        return call_tool(turn, "join_meeting", url=turn["text"][turn["text"].index("https://") :].split()[0])[0]
    return f"You asked: {turn['text']}"


class Harness(StandIn):
    def __init__(self):
        super().__init__()
        self.secret, self.turns = None, []
        self.answer = obliging  # given the turn; returns text, None or a Response

    def forget(self):
        self.turns.clear()
        self.requests.clear()

    def of_kind(self, kind):
        return [turn for turn in self.turns if turn["kind"] == kind]

    def handle(self, request):
        self.arrived_at = time.perf_counter()
        turn = Webhook(self.secret).verify(request.body, dict(request.headers))
        self.turns.append(turn)
        answer = self.answer(turn)
        return answer if isinstance(answer, Response) else Response(200, {"text": answer})
