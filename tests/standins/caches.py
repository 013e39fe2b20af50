"""What each vendor's prompt cache could serve of the requests that the model stand-in got, by its documented rules.

A prompt is its tools, then its system text, then its messages. Only a beginning that is the same can be served.
"""

import json
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

LEAST_TOKENS = 1024
MARKS = ("cache_control", "prompt_cache_breakpoint")
MINUTES = {"5m": 5, "1h": 60}
# Close to how vendors cut up English: a word or eight letters of one, three digits, two signs, a line's end.
TOKEN = re.compile(r" ?[^\W\d_]{1,8}|\d{1,3}| ?(?:[^\w\s]|_){1,2}|\n+")


class Count(NamedTuple):
    tokens: int
    cached: int

    @property
    def share(self):
        return self.cached / self.tokens


@dataclass
class Block:
    text: str
    mark: dict | None = None


def _blocks(body):
    choice = [body.get(name) for name in ("tool_choice", "output_config", "outputConfig", "response_format", "text")]
    tools = body.get("tools") or body.get("toolConfig")
    system = body.get("system") or body.get("instructions") or body.get("systemInstruction")
    blocks = [Block(json.dumps(each, ensure_ascii=False)) for each in (tools, choice, system)]
    for message in body.get("messages") or body.get("input") or body["contents"]:
        content = message.get("content") or message.get("parts") or [message]
        role = f"{message.get('role')}\n"
        for part in [{"text": content}] if isinstance(content, str) else content:
            if "cachePoint" in part:  # Bedrock's mark is a block of its own
                blocks[-1].mark = part["cachePoint"]
                continue
            text = part.get("text") or json.dumps({name: part[name] for name in part if name not in MARKS})
            blocks.append(Block(role + text, next((part[name] for name in MARKS if name in part), None)))
            role = ""
    return blocks


def _count(text):
    return len(TOKEN.findall(text))


def _in_common(one, other):
    return "".join(each for each, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


class Cache:
    """`serve` takes each request's body in turn, with the minute at which it came."""

    def __init__(self):
        self.until = {}  # by what is kept

    def serve(self, body, minute):
        self.until = {kept: until for kept, until in self.until.items() if until > minute}
        blocks = _blocks(body)
        cached = _count(self.read_and_write(blocks, minute))
        return Count(_count("".join(each.text for each in blocks)), cached if cached >= LEAST_TOKENS else 0)


class Unmarked(Cache):
    """Gemini, OpenAI before GPT-5.6, and servers of one's own: the longest common beginning, for some minutes."""

    def read_and_write(self, blocks, minute):
        prompt = "".join(each.text for each in blocks)
        found = max((_in_common(prompt, kept) for kept in self.until), key=len, default="")
        self.until[prompt] = minute + 5
        return found


class Marked(Cache):
    """It keeps a prompt up to the ends of certain blocks, and finds only those."""

    def read_and_write(self, blocks, minute):
        def up_to(at):
            return tuple(each.text for each in blocks[: at + 1])

        read, written = self.places(blocks, [at for at, each in enumerate(blocks) if each.mark is not None])
        found = max((up_to(at) for at in read if up_to(at) in self.until), key=len, default=())
        self.until |= {up_to(at): minute + minutes for at, minutes in written.items()}
        return "".join(found)


class Claude(Marked):
    """At Anthropic and on Bedrock."""

    def places(self, blocks, marks):
        assert len(marks) <= 4
        read = {at for mark in marks for at in range(max(mark - 19, 0), mark + 1)}
        return read, {at: MINUTES[blocks[at].mark.get("ttl", "5m")] for at in marks}


class Gpt(Marked):
    """From GPT-5.6 on. It adds a mark of its own at the end, and looks at no unmarked block."""

    def places(self, blocks, marks):
        marks = [*marks, len(blocks) - 1]
        return marks[-80:], dict.fromkeys(marks[-4:], 30)
