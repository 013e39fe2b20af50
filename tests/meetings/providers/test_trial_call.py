"""The trial call, from the set-up page. tests/end_to_end has the command."""

import json
import re

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from meetings.checks import check_provider
from meetings.features.trial_call.shapes import shape
from tests.client import AGENT, ZOOM
from tests.standins.server import Response
from tests.web.conftest import visit  # noqa: F401

recall_only = pytest.mark.parametrize("provider", ["recall"], indirect=True)


@pytest.fixture
def operator(dana, provider, visit):
    return visit(dana)


def begin(operator, work):
    path = operator.post("/settings/set-up/calls", {"url": ZOOM, "agent": AGENT}).path
    work()
    return path


def states(operator, path):
    return json.loads(operator.get(f"{path}/report").html)["steps"]


def test_each_step_is_ticked_off_and_the_report_gives_nothing_away(operator, provider, work):
    path = begin(operator, work)
    assert re.search("Ordered ?Working Admitted ?Let Support Agent in.*Waiting", operator.get(path).text)
    call = provider.bot.admit()
    work(seconds=1)
    assert "Say a sentence aloud." in operator.get(path).text
    call.speak("Ottoline", "We keep the walrus.")
    call.write("Ottoline", "@Support Agent what about the pelican?")
    work(seconds=1)
    call.write("Ottoline", "@Support Agent leave")
    for _ in range(4):
        work(seconds=30)
    assert set(states(operator, path).values()) == {"ok"} and "data-poll" not in operator.get(path).html
    report = operator.get(f"{path}/report").html
    assert {"Status", "Chat"} < {each["read_as"] for each in json.loads(report)["webhooks"]}
    assert not re.search(rf"(?i)walrus|pelican|ottoline|dana|https?:|s3cret|{re.escape(provider.key)}", report)


@recall_only
def test_a_refused_order_shows_the_providers_reason(operator, provider, work):
    provider.fail("POST", "/bot/$", Response(400, {"recording_config": {"retention": ["Not on this plan."]}}))
    path = begin(operator, work)
    assert "(recording_config.retention)" in operator.get(path).text
    assert list(states(operator, path).values()) == ["broken"] + ["skipped"] * 8


@recall_only
def test_a_wrong_webhook_secret_is_named(operator, provider, work, settings):
    settings.RECALL_WEBHOOK_SECRETS = ["whsec_" + "QUJD" * 8]
    path = begin(operator, work)
    with provider.bot.holding() as webhooks:
        provider.bot.admit()
    with pytest.raises(AssertionError, match="401"):
        provider.bot.deliver(webhooks[0])
    work(seconds=10), work(seconds=31)
    assert "wrong signature. Check RECALL_WEBHOOK_SECRET." in operator.get(path).text


@recall_only
def test_a_call_that_ends_early_says_what_was_not_seen(operator, provider, work):
    path = begin(operator, work)
    provider.bot.admit().end()
    work(seconds=30), work(seconds=30)
    assert [name for name, state in states(operator, path).items() if state == "broken"][:2] == [
        "Line heard",
        "Mention answered",
    ]


@recall_only
def test_an_apology_is_no_answer(operator, provider, harness, work):
    path = begin(operator, work)
    harness.answer = lambda turn: Response(401, {})
    provider.bot.admit().write("Tom", "@Support Agent hello?")
    work(seconds=5)
    assert states(operator, path)["Mention answered"] == "broken" and "401" in operator.get(path).text


@recall_only
def test_a_strangers_unsigned_post_casts_no_doubt_on_the_secret(provider, site):
    assert requests.post(f"{site}/hooks/recall", json={}, timeout=5).status_code == 401
    assert check_provider().state == "ok"


@recall_only
def test_a_trial_never_takes_over_a_meeting(dana, operator, work):
    meeting = dana.book(ZOOM)
    page = operator.post("/settings/set-up/calls", {"url": ZOOM, "agent": AGENT})
    assert "already" in page.text and dana.meeting(meeting)["title"] == ""


SECRET = st.sampled_from(["https://zoom.us/j/1?pwd=walrus", "Walrus", "the walrus", "walrus@acme.example"])
KEY = st.sampled_from(["text", "code", "event"]) | SECRET


@given(st.recursive(SECRET, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEY, inner, max_size=3)))
def test_a_shape_holds_no_content(payload):
    assert "walrus" not in json.dumps(shape(payload)).lower()
