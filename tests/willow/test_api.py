from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
import requests

from tests.client import AGENT, MEET, Client
from web.urls import ROUTERS
from willow.database.connection import execute

MESSAGES = f"/agents/{AGENT}/messages"


def test_a_key_is_needed_and_stops_working_with_its_member(site, dana, lee):
    Client(site, "wlw_wrong").get("/me", expect=401)
    assert lee.get("/me")["email"] == "lee@acme.example"
    dana.patch(f"/members/{lee.member.pk}", {"is_active": False})
    lee.get("/me", expect=401)


def test_only_admins_add_members_and_share_agents(dana, lee, outsider):
    lee.post("/members", {"email": "new@acme.example"}, expect=403)
    lee.patch(f"/members/{lee.member.pk}", {"role": "admin"}, expect=403)
    lee.post("/agents", {"name": "Ours", "platform": "willow"}, expect=403)
    outsider.patch(f"/members/{lee.member.pk}", {"name": "x"}, expect=404)
    assert dana.post("/members", {"email": " New@Acme.example"}, expect=201)["email"] == "new@acme.example"
    dana.post("/members", {"email": "NEW@acme.example"}, expect=409)
    dana.patch(f"/members/{dana.member.pk}", {"role": "member"}, expect=409)


def test_an_admin_cannot_redirect_a_personal_agent(dana, lee):
    lee.add_agent("Mine", access="personal")
    dana.patch("/agents/mine", {"platform": "custom", "config": {"url": "https://a.example"}}, expect=403)


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        (MESSAGES, b"{nope", 400, "not valid JSON"),
        (MESSAGES, b"[]", 400, "JSON object"),
        (MESSAGES, b'{"text": "a\\u0000b"}', 422, "text: must not contain NUL"),
        (MESSAGES, b'{"text": "  "}', 422, "text:"),
        (MESSAGES, b'{"text": "a", "sesion_id": "1"}', 422, "sesion_id"),
        (MESSAGES, b'{"text": "' + b"a" * 2**20 + b'"}', 413, "limit"),
        ("/agents/a%00b/messages", b'{"text": "a"}', 404, "no such agent"),
        ("/agents", b'{"name": "A", "platform": "custom"}', 422, "config.url"),
        ("/agents", b'{"name": "A", "platform": "nope"}', 422, "platform: must be one of"),
        ("/meetings", b'{"agent": "support-agent", "url": "x", "join_at": "2031-01-01T10:00"}', 422, "join_at"),
        ("/meetings/nope/leave", b"", 404, "Not found"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_clear_error(dana, agent, path, body, status, words):
    response = dana.request("POST", path, data=body)
    assert (response.status_code, words in response.json()["detail"]) == (status, True), response.text


def test_a_post_with_an_idempotency_key_acts_once(site, dana, agent):
    def send(text):
        return Client(site, dana.key).request("POST", MESSAGES, {"text": text}, headers={"Idempotency-Key": "k"})

    assert send("").status_code == 422
    with ThreadPoolExecutor(4) as pool:
        answers = {(response.status_code, response.text) for response in pool.map(send, ["hello"] * 4)}
    assert [status for status, _ in answers] == [202]
    assert send("other").status_code == 409


def test_a_connection_test_with_an_idempotency_key_holds_up_no_meeting(dana, custom_agent, harness, bring):
    def test(agent=AGENT):
        return dana.request("POST", f"/agents/{agent}/test", headers={"Idempotency-Key": "k"})

    meeting, call = bring()
    harness.answer = lambda turn: call.speak("Priya", "Said meanwhile.") or "ok"
    assert test().json()["ok"] and test().json()["ok"] and len(harness.turns) == 1
    assert [line["text"] for line in dana.transcript(meeting)] == ["Said meanwhile."]
    assert test("another").status_code == 409


def test_requests_for_one_call_at_the_same_moment_make_one_meeting(site, dana, agent):
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda _: Client(site, dana.key).book()["id"], range(6)))) == 1


def test_lists_page_without_gaps_or_repeats(dana, agent):
    booked = {dana.book(f"https://zoom.us/j/8528804072{n}", join_at="2031-01-01T10:00:00Z")["id"] for n in range(5)}
    seen, cursor = [], ""
    while cursor is not None:
        page = dana.get(f"/meetings?limit=2&cursor={cursor}")
        seen, cursor = seen + [meeting["id"] for meeting in page["items"]], page["next_cursor"]
    assert sorted(seen) == sorted(booked)
    dana.get("/meetings?cursor=nonsense", expect=422)


def test_links_keys_and_secrets_are_not_stored_in_the_clear(dana, custom_agent):
    dana.book()
    rows = str([execute(f"SELECT * FROM {table}") for table in ("meetings_meeting", "agents_agent", "orgs_apikey")])
    assert not any(secret in rows for secret in (MEET, dana.key, custom_agent["signing_secret"]))


def test_the_api_describes_itself_with_nothing_from_another_host(site):
    assert "/api/v1/meetings" in requests.get(f"{site}/api/v1/openapi.json", timeout=10).json()["paths"]
    page = requests.get(f"{site}/api/v1/docs", timeout=10).text
    assert "https://" not in page
    script = next(part for part in page.split('"') if part.endswith("bundle.js"))
    assert requests.get(site + script, timeout=10).ok


def test_no_two_schemas_of_the_reference_share_a_name():
    """It keeps one schema for each name, so one call would be described with another's fields."""
    views = [view for module in ROUTERS for view in import_module(module).router.path_operations.values()]
    calls = [call for view in views for call in view.operations]
    models = [model for call in calls for model in (*call.models, *call.response_models.values())]
    shapes = defaultdict(set)
    for model in models:
        if hasattr(model, "model_json_schema"):
            for name, schema in model.model_json_schema().get("$defs", {}).items():
                shapes[name].add(tuple(schema.get("properties") or schema.get("enum", ())))
    assert "MeetingOut" in shapes
    assert not {name: found for name, found in shapes.items() if len(found) > 1}
