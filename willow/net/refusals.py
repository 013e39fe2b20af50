"""What may be repeated of a service's refusal: its code and the fields it names. Its sentences may quote a call."""

import json
import logging
import re
from collections.abc import Iterator
from itertools import islice

MAX_DEPTH = 6
MAX_VALUES = 200
# One word, but no link, no long number and no jumble of letters and digits, as passcodes and tokens are.
NAME = re.compile(r"(?=.{1,120}$)(?!.*(?:\..*/|\d{6}|\d[a-zA-Z]+\d))[\w.\[\]/-]+", re.ASCII)
# Where services put their own account of a refusal, as against an echo of the request.
ENVELOPES = {"error", "errors", "details", "fieldviolations", "fieldlist"}
CODES = {"code", "error", "errorcode", "reason", "status", "type"}
FIELDS = {"field", "location", "name", "param", "target"}
# Anthropic opens its sentence with the field, and Slack closes with it.
FIELD_IN_A_SENTENCE = re.compile(r"^[a-z]+[_.][\w.]+(?=: )|(?<=\[json-pointer:/)[\w/]+(?=\])", re.ASCII)

log = logging.getLogger(__name__)

type Path = tuple[str, ...]


def log_refusal(service: str, request: str, status: object, body: object = None) -> None:
    """`body` is JSON, as bytes or already read."""
    code, fields = refusal_code(body) or "no code", ", ".join(refused_fields(body)) or "none"
    log.warning("%s refused %s with %s (%s); fields: %s", service, request, status, code, fields)


def refusal_code(body: object) -> str:
    codes = (str(value) for path, value in _values(body) if _is_stated(path, value, CODES) and value != "error")
    return " ".join(list(dict.fromkeys(codes))[:3])


def refused_fields(body: object) -> list[str]:
    """From {"chat": {"message": ["Too long"]}}, or from {"error": {"param": "chat.message"}} and its like."""
    values, fields = _values(body), []
    has_envelope = any(path[0].lower() in ("error", "message") for path, _ in values)
    for path, value in values:
        if has_envelope and path != ("name",) and _is_stated(path, value, FIELDS):
            fields.append(str(value))
        elif has_envelope and path[-1] in ("message", "messages"):
            fields += FIELD_IN_A_SENTENCE.findall(str(value)[:2000])
        elif path[0] not in ("code", "detail") and (not has_envelope or _is_sentences(value)):
            fields.append(".".join(path))
    return [field for field in dict.fromkeys(fields) if NAME.fullmatch(field)][:10]


def _is_stated(path: Path, value: object, keys: set[str]) -> bool:
    *outer, key = (each.lower() for each in path)
    is_one_word = type(value) in (str, int) and NAME.fullmatch(str(value))
    return bool(key in keys and ENVELOPES.issuperset(outer) and is_one_word)


def _is_sentences(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, str) for each in value)


def _values(body: object) -> list[tuple[Path, object]]:
    def walk(value: object, path: Path) -> Iterator[tuple[Path, object]]:
        if isinstance(value, dict) and len(path) < MAX_DEPTH:
            for key, inner in value.items():
                yield from walk(inner, (*path, str(key)))
        elif isinstance(value, list) and not _is_sentences(value):
            for inner in value:
                yield from walk(inner, path) if isinstance(inner, dict) else ()
        elif path:
            yield path, value

    try:
        read = json.loads(body.decode(errors="replace")) if isinstance(body, bytes) else body
    except ValueError, RecursionError:
        return []
    return list(islice(walk(read, ()), MAX_VALUES))
