import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from willow.net.refusals import refusal_code, refused_fields

SAID = "The walrus said so"
VIOLATION = {"@type": "BadRequest", "fieldViolations": [{"field": "tools[0].name", "description": SAID}]}
POINTER = {"messages": [f"[ERROR] {SAID} [json-pointer:/blocks/0/text]"]}


@pytest.mark.parametrize(
    ("body", "code", "fields"),
    [
        ({"chat": {"message": [SAID]}, "join_at": SAID}, "", ["chat.message", "join_at"]),
        ({"code": "bot_not_found", "detail": SAID}, "bot_not_found", []),
        ({"type": "error", "error": {"type": "invalid", "message": f"top_k: {SAID}"}}, "invalid", ["top_k"]),
        ({"message": SAID, "type": "invalid", "param": "store", "code": None}, "invalid", ["store"]),
        ({"error": {"status": "INVALID", "message": SAID, "details": [VIOLATION]}}, "INVALID", ["tools[0].name"]),
        ({"error": "invalid_blocks", "response_metadata": POINTER}, "invalid_blocks", ["blocks/0/text"]),
        ({"error": "invalid_client", "error_description": SAID, "error_codes": [7000215]}, "invalid_client", []),
        ({"error": SAID, "sent": {"type": "walrus", "name": "walrus"}}, "", []),
        ({"message": "walrus: said so", "errors": {SAID: [SAID], "to": [SAID]}}, "", ["errors.to"]),
        ([SAID], "", []),
    ],
)
def test_each_services_refusal_gives_its_code_and_fields_and_no_more(body, code, fields):
    for given_as in (body, json.dumps(body).encode()):
        assert (refusal_code(given_as), refused_fields(given_as)) == (code, fields)


KEYS = st.sampled_from(["error", "errors", "code", "param", "message", "name", SAID])
LEAVES = st.sampled_from([SAID, "a\nb", None, 1, True, 0.5])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12) | st.binary())
def test_no_shape_lets_a_sentence_through(body):
    told = refusal_code(body) + "".join(refused_fields(body))
    assert "walrus" not in told and "\n" not in told
