"""Who transcribes at Recall, and in which language."""

from collections.abc import Sequence
from typing import Any

import orjson
from django.conf import settings

LANGUAGES = """auto bg ca cs da de el en en_au en_uk en_us es et fi fr he hi hr hu id it ja ko lt lv ms nl no pl pt ro
    ru sk sv th tr uk vi zh""".split()  # noqa: SIM905
SPELLINGS = {"en_gb": "en_uk", "nb": "no", "nn": "no", "iw": "he", "cmn": "zh"}
DIARIZATION = {"use_separate_streams_when_available": True}


def own_code(language: str) -> str | None:
    """The nearest that Recall's own transcriber takes."""
    whole, base = language.lower().replace("-", "_"), language.partition("-")[0]
    return next((code for each in (whole, base) if (code := SPELLINGS.get(each, each)) in LANGUAGES), None)


def is_english(language: str) -> bool:
    return language.partition("-")[0] == "en"


def live(language: str) -> dict[str, Any]:
    if is_english(language):
        provider = {"recallai_streaming": {"mode": "prioritize_low_latency", "language_code": "en"}}
    elif settings.RECALL_TRANSCRIBER:
        options = orjson.dumps(settings.RECALL_TRANSCRIBER_OPTIONS).decode()
        spelt = "multi" if language == "auto" else language
        provider = {settings.RECALL_TRANSCRIBER: orjson.loads(options.replace("{language}", spelt))}
    else:
        provider = {
            "recallai_streaming": {"mode": "prioritize_accuracy", "language_code": own_code(language) or "auto"}
        }
    return {"provider": provider, "diarization": DIARIZATION}


def afterwards(language: str, terms: Sequence[str] = ()) -> dict[str, Any]:
    options: dict[str, Any] = {"language_code": own_code(language) or "auto"}
    if terms and is_english(language):  # they are reported to work in no other
        options["key_terms"] = terms
    return {"provider": {"recallai_async": options}, "diarization": DIARIZATION}
