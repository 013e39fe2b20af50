"""A model's answer as each vendor streams it: in scraps that split words, and sent as they are written."""

import json
import re
import struct
import zlib
from dataclasses import dataclass

from tests.standins.server import HANG_UP, Response

AWS = {"Content-Type": "application/vnd.amazon.eventstream"}


@dataclass
class UseTool:
    name: str
    arguments: dict


def _scraps(steps):
    """Each step is text, a UseTool (last), HANG_UP, or a function to call once all before it has been sent."""
    for step in steps:
        if step is HANG_UP:
            raise ConnectionAbortedError
        if callable(step):
            step()
        else:
            yield from re.findall(r".{1,6}", step, re.S) if isinstance(step, str) else [step]


def _server_events(items, named):
    for item in items:
        name = f"event: {item['type']}\n" if named else ""
        yield f"{name}data: {item if isinstance(item, str) else json.dumps(item)}\n\n".encode()


def _aws_events(items):
    """Frames (type, payload) pairs in AWS's binary event stream."""
    for kind, payload in items:
        fields = {":event-type": kind, ":message-type": "event", ":content-type": "application/json"}
        headers = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for name, value in fields.items()
        )
        content = json.dumps(payload).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(content), len(headers))
        message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + content
        yield message + struct.pack(">I", zlib.crc32(message))


def aws_event_stream(*items):
    return Response(200, b"".join(_aws_events(filter(None, items))), AWS)


def _anthropic(body, scraps, call_id):
    usage, index, tool = {"input_tokens": 10, "output_tokens": 5}, -1, None
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for scrap in scraps:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": scrap}
        if tool := isinstance(scrap, UseTool):
            block = {"type": "tool_use", "id": call_id, "name": scrap.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(scrap.arguments)}
        if tool and index >= 0:
            yield {"type": "content_block_stop", "index": index}
        if tool or index < 0:
            yield {"type": "content_block_start", "index": (index := index + 1), "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    if index >= 0:
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _chat(body, scraps, call_id):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1799000000, "model": body["model"]}

    def chunk(delta, why=None):
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": why}]}

    tool = None
    yield chunk({"role": "assistant", "content": ""})
    for scrap in scraps:
        if tool := isinstance(scrap, UseTool):
            function = {"name": scrap.name, "arguments": ""}
            yield chunk({"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]})
            yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": json.dumps(scrap.arguments)}}]})
        else:
            yield chunk({"content": scrap})
    yield chunk({}, "tool_calls" if tool else "stop")
    if body.get("stream_options", {}).get("include_usage"):
        yield {**head, "choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}}
    yield "[DONE]"


def _responses(body, scraps, call_id):
    head = {"id": "resp_1", "object": "response", "created_at": 1799000000, "model": body["model"], "output": []}
    yield {"type": "response.created", "response": {**head, "status": "in_progress"}}
    begun = False
    for scrap in scraps:
        if isinstance(scrap, UseTool):
            item = {"id": f"fc_{call_id}", "type": "function_call", "call_id": call_id, "name": scrap.name}
            at, arguments = {"output_index": int(begun)}, json.dumps(scrap.arguments)
            yield {"type": "response.output_item.added", "item": {**item, "arguments": ""}, **at}
            yield {"type": "response.function_call_arguments.delta", "item_id": item["id"], "delta": arguments, **at}
            continue
        item = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "status": "in_progress", "content": []}
        if not begun:
            yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        begun, at = True, {"item_id": item["id"], "output_index": 0, "content_index": 0}
        yield {"type": "response.output_text.delta", "delta": scrap, "logprobs": [], **at}
    yield {"type": "response.completed", "response": {**head, "status": "completed"}}


def _google(body, scraps, call_id):
    for scrap in scraps:
        call = isinstance(scrap, UseTool) and {"functionCall": {"name": scrap.name, "args": scrap.arguments}}
        yield {"candidates": [{"content": {"role": "model", "parts": [call or {"text": scrap}]}}]}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }


def _bedrock(body, scraps, call_id):
    index, tool = -1, None
    yield "messageStart", {"role": "assistant"}
    for scrap in scraps:
        if tool := isinstance(scrap, UseTool):
            if index >= 0:
                yield "contentBlockStop", {"contentBlockIndex": index}
            start = {"toolUse": {"toolUseId": call_id, "name": scrap.name}}
            yield "contentBlockStart", {"contentBlockIndex": (index := index + 1), "start": start}
        delta = {"toolUse": {"input": json.dumps(scrap.arguments)}} if tool else {"text": scrap}
        yield "contentBlockDelta", {"contentBlockIndex": (index := max(index, 0)), "delta": delta}
    yield "contentBlockStop", {"contentBlockIndex": max(index, 0)}
    yield "messageStop", {"stopReason": "tool_use" if tool else "end_turn"}
    yield "metadata", {"usage": {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}, "metrics": {"latencyMs": 1}}


VENDORS = {
    "/messages": _anthropic,
    "/chat/completions": _chat,
    "/responses": _responses,
    ":streamGenerateContent": _google,
    "/converse-stream": _bedrock,
}


def wants_a_stream(request):
    return request.json.get("stream") or request.path.endswith((":streamGenerateContent", "/converse-stream"))


def streamed(request, steps, call_id):
    (vendor,) = [write for ending, write in VENDORS.items() if request.path.endswith(ending)]
    items = vendor(request.json, _scraps(steps), call_id)
    if vendor is _bedrock:
        return Response(200, _aws_events(items), AWS)
    named = vendor in (_anthropic, _responses)
    return Response(200, _server_events(items, named), {"Content-Type": "text/event-stream"})
