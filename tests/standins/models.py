"""The model vendors' APIs, as far as one turn needs them. The real SDKs talk to this over HTTP."""

import json
import re

from tests.standins.server import Response, StandIn
from tests.standins.streams import UseTool, streamed, wants_a_stream

# Bedrock takes a request's limit out of this before it begins.
TOKENS_LEFT_THIS_MINUTE = 50_000


def structured(**fields):
    """A summary, or with `verdicts` a review, through the tool that pydantic-ai offers for it."""
    return UseTool("final_result_Review" if "verdicts" in fields else "final_result_Summary", fields)


def reviewing(*false):
    """A review that rejects each claim with one of these words in it."""

    def review(body):
        listed = json.dumps(body, ensure_ascii=False).partition("Claims:")[2]
        claims = re.findall(r"(?<=\\n)#(\d+) (.*?)(?=\\n)", listed)
        return structured(
            verdicts=[{"id": int(id), "holds": not any(word in said for word in false)} for id, said in claims]
        )

    return review


class Models(StandIn):
    key = "model-test-key"

    def __init__(self):
        super().__init__()
        # The next answers: text, a UseTool, a Response, a stream's steps, or a function of the request's body.
        self.script = []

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
        body = request.json
        if request.path.endswith(("/messages", "/converse-stream")):
            limit = body.get("max_tokens") or body["inferenceConfig"]["maxTokens"]
            assert limit and body["messages"][0]["role"] == "user"
            if "inferenceConfig" in body and limit > TOKENS_LEFT_THIS_MINUTE:
                why = {"x-amzn-ErrorType": "ServiceQuotaExceededException"}
                return Response(400, {"message": "Too many tokens"}, why)
        if wants_a_stream(request):
            return streamed(request, answer if isinstance(answer, list) else [answer], call_id)
        vendors = {
            "/messages": self._anthropic,
            "/chat/completions": self._chat,
            "/responses": self._responses,
            ":generateContent": self._google,
        }
        (vendor,) = [write for ending, write in vendors.items() if request.path.endswith(ending)]
        written = vendor(body, answer, tool, call_id)
        return written if isinstance(written, Response) else Response(200, written)

    def _anthropic(self, body, text, tool, call_id):
        block = (
            {"type": "tool_use", "id": call_id, "name": tool.name, "input": tool.arguments}
            if tool
            else {"type": "text", "text": text}
        )
        stop, usage = "tool_use" if tool else "end_turn", {"input_tokens": 10, "output_tokens": 5}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
        return {**message, "content": [block], "stop_reason": stop}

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
