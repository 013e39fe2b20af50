"""Transcripts as JSON: Whisper's, Fireflies', and Willow's own download."""

import re
from typing import Annotated, Any

import orjson
from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field

from meetings.transcript.files.cues import MAX_NAME, TIME, UNKNOWN, Cue, Transcript, seconds
from meetings.transcript.files.rows import MAX_LINES
from willow.errors import Refusal
from willow.text import one_line, storable
from willow.validation import Invalid, validate

# Also below a comment or in a code fence, or each of its keys would be taken for a speaker.
JSON = re.compile(r'(?:\s*+(?:```|//|/\*|#).*\n){0,3}\s*+(?:\{\s*["}]|\[\s*[{\]])')
# Where each keeps its lines. Others use like names for times in milliseconds, so no list is taken on its looks alone.
LISTS = ("segments", "sentences", "transcript")


def _from_a_clock(value: object) -> object:
    return seconds(value) if isinstance(value, str) and re.fullmatch(TIME, value) else value


Seconds = Annotated[float, BeforeValidator(_from_a_clock), Field(ge=0, le=24 * 3600)]
Words = Annotated[str, AfterValidator(lambda text: one_line(storable(text)))]


class Sentence(BaseModel):
    speaker: Words | None = Field(None, validation_alias=AliasChoices("speaker_name", "speaker"))
    text: Words = Field(validation_alias=AliasChoices("text", "sentence"))
    start: Seconds = Field(validation_alias=AliasChoices("start", "start_time", "startTime"))
    finish: Seconds | None = Field(None, validation_alias=AliasChoices("end", "end_time", "endTime"))


class Document(BaseModel):
    title: Words | None = None
    date: Words | None = Field(None, validation_alias=AliasChoices("dateString", "starts_at"))
    lines: list[Sentence] = Field(validation_alias=AliasChoices(*LISTS), max_length=MAX_LINES, fail_fast=True)


def read(text: str) -> Transcript | None:
    if not JSON.match(text):
        return None
    try:
        document = validate(Document, _unwrapped(orjson.loads(text)))
    except orjson.JSONDecodeError as error:
        raise Refusal(f"The file is not valid JSON: {error}.") from None
    except Invalid as why:
        raise Refusal(f"The JSON is not as Whisper or Fireflies saves it. {why}") from None
    cues = [Cue((each.speaker or UNKNOWN)[:MAX_NAME], each.text, each.start, each.finish) for each in document.lines]
    return Transcript(cues, [each for each in (document.title, document.date) if each])


def _unwrapped(data: Any) -> dict[str, Any]:
    if isinstance(data, list) and data and isinstance(data[0], dict) and "speaker_name" in data[0]:
        return {"sentences": data}
    for wrapper in ("data", "transcript"):  # an answer of Fireflies' API, saved whole
        if isinstance(data, dict) and isinstance(data.get(wrapper), dict):
            data = data[wrapper]
    if not isinstance(data, dict) or not any(isinstance(data.get(name), list) for name in LISTS):
        raise Refusal("The JSON is no transcript of Whisper's (with segments) or Fireflies' (with sentences).")
    return data
