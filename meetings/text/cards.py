"""Reads an advisor's answer: PASS, or a card."""

import re
from typing import Literal, get_args

from django.utils.text import Truncator
from pydantic import BaseModel, ValidationError, ValidationInfo, field_validator

from willow.errors import Refusal
from willow.text import one_line, storable

Kind = Literal["claim_check", "risk", "question", "idea", "correction"]

MAX_WORDS = {"text": 40, "why": 20}
# For scripts that are written without spaces.
CHARS_A_WORD = 10
FORM = f'{{"kind": "...", "text": "...", "why": "..."}}, where kind is one of {", ".join(get_args(Kind))}'


class Advice(BaseModel):
    kind: Kind
    text: str
    why: str

    @field_validator("text", "why")
    @classmethod
    def _short(cls, value: str, info: ValidationInfo) -> str:
        if not (value := one_line(storable(value))):
            raise ValueError("must not be blank")
        words = MAX_WORDS[info.field_name or ""]
        return Truncator(Truncator(value).words(words, "…")).chars(words * CHARS_A_WORD, "…")


def is_pass(text: str) -> bool:
    return bool(re.fullmatch(r"\W*pass\W*", text, re.IGNORECASE))


def read_card(text: str) -> Advice | None:
    """None for a pass. Models like to put a fence or a sentence around JSON, which is ignored."""
    if "{" not in text and re.match(r"\W*+(pass\b|$)", text, re.IGNORECASE):
        return None
    try:
        return Advice.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        raise Refusal(f"An advisor answers PASS, or a card: {FORM}.") from None
