"""`willow explain speech`."""

from typing import Any

from pydantic import BaseModel, Field

from meetings.features.spoken_questions.questions import read_speech
from willow.explain import Subject, json_lines


class Spoken(BaseModel):
    agent_name: str = Field(pattern=r"\S", max_length=100)
    text: str
    alone: bool = False
    others: list[str] = []


def _speech(said: Spoken) -> dict[str, Any]:
    question = read_speech(said.agent_name, said.text, alone=said.alone, others=said.others)
    return {"addressed": question is not None, "question": question}


SUBJECT = Subject("speech", json_lines(Spoken, _speech))
