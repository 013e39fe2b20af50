"""A custom harness in its smallest form. Put your own agent where `think` is.

SIGNING_SECRET=whsec_... python examples/harness.py 9000
"""

import json
import os
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests
from standardwebhooks import Webhook, WebhookVerificationError


def call_tool(turn: dict, name: str, arguments: dict) -> str:
    """Any MCP client works here. The endpoint is stateless, so one POST does too."""
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    headers = {"Authorization": f"Bearer {turn['tools']['token']}"}
    answer = requests.post(turn["tools"]["mcp_url"], json=message, headers=headers, timeout=30)
    return answer.json()["result"]["content"][0]["text"]


def think(turn: dict) -> str:
    if turn["kind"] == "meeting_summary":
        speakers = sorted({line["speaker"] for line in turn["meeting"]["transcript"]})
        return f"I heard {', '.join(speakers)}."
    if turn["kind"] == "message" and (link := re.search(r"https://\S+", turn["text"])):
        return call_tool(turn, "join_meeting", {"url": link[0]})
    return call_tool(turn, "search_transcript", {"question": turn["text"]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            turn = Webhook(os.environ["SIGNING_SECRET"]).verify(body, dict(self.headers))
        except WebhookVerificationError:
            self.send_error(401)
            return
        reply = json.dumps({"text": think(turn)}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
