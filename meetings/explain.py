"""`willow explain link`, `mention`, `search` and `transcript`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from meetings.text.links import find_link
from meetings.text.mentions import read_chat
from meetings.text.ranking import search
from meetings.text.services import Service
from meetings.transcript.files import content_of, read_file
from willow.errors import Refusal
from willow.explain import Subject, json_lines


class LinkQuestion(BaseModel):
    text: str


class MentionQuestion(BaseModel):
    agent_name: str = Field(pattern=r"\S", max_length=100)
    platform: Service
    text: str


class SpokenLine(BaseModel):
    speaker: str
    text: str


class SearchQuestion(BaseModel):
    transcript: list[SpokenLine]
    question: str
    max_words: int = Field(ge=0)


def _link(asked: LinkQuestion) -> dict[str, Any]:
    link = find_link(asked.text)
    return {"platform": link and link.service.value, "url": link and link.url}


def _mention(asked: MentionQuestion) -> dict[str, Any]:
    question = read_chat(asked.agent_name, asked.platform, asked.text).question
    return {"addressed": question is not None, "question": question}


def _search(asked: SearchQuestion) -> dict[str, Any]:
    return {"lines": search([(line.speaker, line.text) for line in asked.transcript], asked.question, asked.max_words)}


def _transcripts(files: Sequence[str]) -> Iterator[dict[str, Any]]:
    if not files:
        raise Refusal("Name one or more transcript files.")
    for name in files:
        try:
            found = read_file(content_of(Path(name)))
        except Refusal as why:
            yield {"error": f"{name}: {why}"}
        else:
            lines = [{"speaker": cue.speaker, "start": cue.start, "text": cue.text} for cue in found.cues]
            yield {"lines": lines} | ({"remarks": found.remarks} if found.remarks else {})


SUBJECTS = (
    Subject("link", json_lines(LinkQuestion, _link)),
    Subject("mention", json_lines(MentionQuestion, _mention)),
    Subject("search", json_lines(SearchQuestion, _search)),
    Subject("transcript", _transcripts),
)
