"""The subjects of `willow explain`. Any app may add one."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from willow.errors import Refusal
from willow.net.http_server import parse_json
from willow.registry import Registry
from willow.validation import validate

type Reader = Callable[[Sequence[str]], Iterator[dict[str, Any]]]


@dataclass(frozen=True)
class Subject:
    name: str
    read: Reader  # given the files named on the command line


subjects: Registry[Subject] = Registry("subject")


def json_lines[M: BaseModel](question: type[M], answer: Callable[[M], dict[str, Any]]) -> Reader:
    """One line out for each line in. A bad line gives an `error` in its place, so the rest stay aligned."""

    def read(files: Sequence[str]) -> Iterator[dict[str, Any]]:
        if files:
            raise Refusal("Send JSON lines on standard input.")
        for number, line in enumerate(sys.stdin.buffer, 1):
            if line.strip():
                try:
                    yield answer(validate(question, parse_json(line.removeprefix(b"\xef\xbb\xbf"))))
                except Refusal as refusal:
                    yield {"error": f"line {number}: {refusal}"}

    return read
