"""The model vendors' APIs, as far as one turn needs them. The real SDKs talk to this over HTTP."""

import json
import re
import struct
import zlib
from dataclasses import dataclass

from tests.standins.server import Response, StandIn

# Bedrock takes a request's limit out of this before it begins.
TOKENS_LEFT_THIS_MINUTE = 50_000


@dataclass
class UseTool:
    name: str
    arguments: dict


def structured(**fields):
    """A summary, or with `verdicts` a review, through the tool that pydantic-ai offers for it."""
    return UseTool("final_result_Review" if "verdicts" in fields else "final_result_Summary", fields)


def reviewing(*false):
    """A review that rejects each claim with one of these words in it."""

    def review(body):
        listed = json.dumps(body, ensure_ascii=False).partition("Claims:")[2]
        claims = re.findall(r'\{\\"id\\":(\d+),(.*?)\}\\n', listed)
        return structured(
            verdicts=[{"id": int(id), "holds": not any(word in said for word in false)} for id, said in claims]
        )

    return review


def events(*items):
    body = "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)
    return Response(200, body.encode(), {"Content-Type": "text/event-stream"})


def aws_event_stream(*items):
    """Frames (type, payload) pairs in AWS's binary event stream."""
    body = b""
    for kind, payload in filter(None, items):
        fields = {":event-type": kind, ":message-type": "event", ":content-type": "application/json"}
        headers = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for name, value in fields.items()
        )
        content = json.dumps(payload).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(content), len(headers))
        message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + content
        body += message + struct.pack(">I", zlib.crc32(message))
    return Response(200, body, {"Content-Type": "application/vnd.amazon.eventstream"})


class Models(StandIn):
    key = "model-test-key"

    def __init__(self):
        super().__init__()
        self.script = []  # the next answers: text, a UseTool, a Response, or a function of the request's body

    def environment(self):
        return {
            **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY", "AWS_ACCESS_KEY_ID"), self.key),
            **dict.fromkeys(
                ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"), self.url
            ),
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OLLAMA_BASE_URL": f"{self.url}/v1",
            "OLLAMA_API_KEY": self.key,
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def prompt(self, number=-1):
        """All of one request, as text to search."""
        return json.dumps(self.requests[number].json, ensure_ascii=False)

    def handle(self, request):
        if not any(
            self.key in request.headers.get(name, "") for name in ("Authorization", "x-api-key", "x-goog-api-key")
        ):
            return Response(401, {"error": {"message": "Bad key", "type": "authentication_error"}})
        with self.lock:
            answer = self.script.pop(0) if self.script else "OK."
        answer = answer(request.json) if callable(answer) else answer
        if isinstance(answer, Response):
            return answer
        tool = answer if isinstance(answer, UseTool) else None
        if tool and tool.name.startswith("final_result") and b'"json_schema"' in request.body:
            # The vendor's own structured output. Where it may be either of two, it says which.
            kind, either = tool.name.rpartition("_")[2], re.search(rb'"kind\\?"', request.body)
            answer = json.dumps({"result": {"kind": kind, "data": tool.arguments}} if either else tool.arguments)
            tool = None
        assert not tool or f'"{tool.name}"' in request.body.decode(), f"{tool.name} was not offered"
        call_id = f"call_{len(self.requests)}"
        vendors = {
            "/messages": self._anthropic,
            "/chat/completions": self._chat,
            "/responses": self._responses,
            ":generateContent": self._google,
            "/converse-stream": self._bedrock,
        }
        (vendor,) = [write for ending, write in vendors.items() if request.path.endswith(ending)]
        written = vendor(request.json, answer, tool, call_id)
        return written if isinstance(written, Response) else Response(200, written)

    def _anthropic(self, body, text, tool, call_id):
        assert body["max_tokens"] and body["messages"][0]["role"] == "user"
        block = (
            {"type": "tool_use", "id": call_id, "name": tool.name, "input": tool.arguments}
            if tool
            else {"type": "text", "text": text}
        )
        stop, usage = "tool_use" if tool else "end_turn", {"input_tokens": 10, "output_tokens": 5}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
        if not body.get("stream"):
            return {**message, "content": [block], "stop_reason": stop}
        empty = {**block, "input": {}} if tool else {**block, "text": ""}
        delta = (
            {"type": "input_json_delta", "partial_json": json.dumps(tool.arguments)}
            if tool
            else {"type": "text_delta", "text": text}
        )
        return events(
            {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        )

    def _chat(self, body, text, tool, call_id):
        message = {"role": "assistant", "content": None if tool else text}
        if tool:
            function = {"name": tool.name, "arguments": json.dumps(tool.arguments)}
            message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1799000000,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if tool else "stop"}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
        }

    def _responses(self, body, text, tool, call_id):
        if tool:
            item = {
                "type": "function_call",
                "call_id": call_id,
                "name": tool.name,
                "arguments": json.dumps(tool.arguments),
            }
        else:
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text, "annotations": []}],
            }
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1799000000,
            "model": body["model"],
            "status": "completed",
            "output": [{"id": f"item_{call_id}", "status": "completed", **item}],
        }

    def _google(self, body, text, tool, call_id):
        if len(re.findall(r'"max_?items"', json.dumps(body), re.I)) > 1:
            error = {"code": 400, "message": "Request contains an invalid argument.", "status": "INVALID_ARGUMENT"}
            return Response(400, {"error": error})
        part = {"functionCall": {"name": tool.name, "args": tool.arguments}} if tool else {"text": text}
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
        }

    def _bedrock(self, body, text, tool, call_id):
        assert body["messages"][0]["role"] == "user"
        if body["inferenceConfig"]["maxTokens"] > TOKENS_LEFT_THIS_MINUTE:
            return Response(400, {"message": "Too many tokens"}, {"x-amzn-ErrorType": "ServiceQuotaExceededException"})
        start = {"toolUse": {"toolUseId": call_id, "name": tool.name}} if tool else {}
        delta = {"toolUse": {"input": json.dumps(tool.arguments)}} if tool else {"text": text}
        return aws_event_stream(
            ("messageStart", {"role": "assistant"}),
            ("contentBlockStart", {"contentBlockIndex": 0, "start": start}) if tool else None,
            ("contentBlockDelta", {"contentBlockIndex": 0, "delta": delta}),
            ("contentBlockStop", {"contentBlockIndex": 0}),
            ("messageStop", {"stopReason": "tool_use" if tool else "end_turn"}),
            (
                "metadata",
                {"usage": {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}, "metrics": {"latencyMs": 1}},
            ),
        )
