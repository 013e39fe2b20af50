import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.server import Response, StandIn
from willow.net import http_client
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
        ({"error": {"code": -32602, "target": "meet.google.com/abc-defg-hij", "param": 85288040723}}, "-32602", []),
        ({"error": "invalid_grant", "code": "Xk3Tq9bZ0w"}, "invalid_grant", []),
    ],
)
def test_each_services_refusal_gives_its_code_and_fields_and_no_more(body, code, fields):
    for given_as in (body, json.dumps(body).encode()):
        assert (refusal_code(given_as), refused_fields(given_as)) == (code, fields)


def test_of_a_members_own_server_only_the_status_is_logged(caplog, settings):
    settings.ALLOW_PRIVATE_HOSTS = ["127.0.0.1"]

    class Echo(StandIn):
        def handle(self, request):
            return Response(422, {"error": "walrus", "speakers": {"Mara": ["is unknown"]}})

    with Echo() as server:
        http_client.send("POST", server.url)
    assert "with 422" in caplog.text and "walrus" not in caplog.text and "Mara" not in caplog.text


KEYS = st.sampled_from(["error", "errors", "code", "param", "message", "name", SAID])
LEAVES = st.sampled_from([SAID, "a\nb", None, 1, True, 0.5])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12) | st.binary())
def test_no_shape_lets_a_sentence_through(body):
    told = refusal_code(body) + "".join(refused_fields(body))
    assert "walrus" not in told and "\n" not in told
