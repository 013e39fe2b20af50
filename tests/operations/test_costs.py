"""What a month cost, and the cap on it."""

from datetime import UTC, datetime

import pytest

from agents.platforms.willow.models import Usage
from tests.client import AGENT, MEET, TEAMS, ZOOM
from tests.standins.calendars import Feeds
from tests.standins.post import soon
from willow.outbox.models import Job

# The stand-in counts 10 tokens in and 5 out, and gpt-4o is listed at $2.50 and $10 a million.
ONE_TURN = (10 * 2.5 + 5 * 10) / 1e6


@pytest.fixture(autouse=True)
def mid_month(work):
    now = datetime.now(UTC)
    work(seconds=(datetime(now.year + 1, 3, 10, 12, tzinfo=UTC) - now).total_seconds())


@pytest.fixture
def hold(agent, bring, work, dana):
    def hold(minutes, url=MEET, by=dana, **fields):
        meeting, call = bring(url, by=by, **fields)
        call.speak("Priya", "We ship on Friday.")
        work(minutes=minutes)
        call.end()
        work(seconds=30)
        return meeting

    return hold


def told(member):
    return [notice.text for notice in member.member.notices.filter(text__contains="cap").order_by("pk")]


def test_usage_is_priced_and_split_by_agent_and_member(dana, lee, outsider, hold, models, work, settings, visit):
    dana.add_agent("Scribe")
    hold(30)
    lee.delete(f"/meetings/{hold(60, ZOOM, lee, agent='scribe')['id']}")
    for settings.MODEL in ("openai-chat:gpt-4o", "openai-chat:home-made"):
        lee.send("Hello.")
        work()
    dana.put("/budget", {"hour_price": 2})

    scribe, support = dana.get("/usage/agents")["items"]
    lees, danas = dana.get("/usage/members")["items"]
    acme, other = dana.get("/usage")["items"]
    assert [each["name"] for each in (scribe, support, lees, danas)] == ["Scribe", "Support Agent", "Lee", "Dana"]
    assert [round(each["minutes_recorded"]) for each in (scribe, support, lees, danas, acme)] == [60, 30, 60, 30, 90]
    assert [each["input_tokens"] for each in (scribe, support, lees, danas, acme)] == [0, 20, 20, 0, 20]
    assert acme["model_cost"] == lees["model_cost"] == pytest.approx(ONE_TURN) and acme["unpriced_tokens"] == 15
    assert acme["recording_cost"] == pytest.approx(3, abs=0.02) and not other["cost"]
    for parts in ([acme["recording_cost"], ONE_TURN], [scribe["cost"], support["cost"]], [lees["cost"], danas["cost"]]):
        assert sum(parts) == pytest.approx(acme["cost"], abs=2e-6)

    page = visit(dana).get("/settings/usage").text
    assert "Scribe16000$2.0" in page and "Lee1602010$2.0" in page and "price of 15 tokens is not known" in page
    assert outsider.get("/usage/members")["items"] == dana.get("/usage/agents?month=2020-12")["items"] == []
    for path in ("/usage/agents", "/usage/members", "/budget"):
        lee.get(path, expect=403)
    lee.put("/budget", {}, expect=403)
    assert visit(lee).post("/settings/usage", {"monthly_cap": "1"}).status == 403
    Usage.objects.update(member=None)
    assert dana.get("/usage/members")["items"][-1]["name"] == "Unknown"


def test_a_pause_that_lasts_to_the_end_costs_nothing(dana, agent, bring, work):
    _, call = bring()
    call.speak("Priya", "We ship on Friday.")
    for minutes in 5, 60:
        work(minutes=10)
        call.write("Priya", f"@Support Agent pause for {minutes} minutes")
        work(minutes=min(minutes, 30))
    call.end()
    work(seconds=30)
    assert round(dana.get("/usage")["items"][0]["minutes_recorded"]) == 20


def test_a_cap_warns_first_and_never_cuts_a_call_short(dana, lee, outsider, hold, bring, work, models, settings, visit):
    browser = visit(dana)
    assert browser.post("/settings/usage", {"monthly_cap": "-1"}).error("monthly_cap")
    browser.post("/settings/usage", {"monthly_cap": "10", "hour_price": "60"})
    hold(7)
    work(minutes=5)
    assert not told(dana)
    hold(2)
    work(minutes=5)
    work(minutes=5)
    (warning,) = told(dana)
    assert "about $9." in warning and "Once the cap is reached" in warning and not told(lee)

    hold(2)
    work(minutes=5)
    assert not dana.get("/budget")["reached"], "the warning is not an hour old"
    live, call = bring(ZOOM, by=lee)
    call.speak("Priya", "We ship on Friday.")
    booked = lee.book(TEAMS, join_at=soon(hours=2).isoformat())
    tomorrow = lee.book(MEET, join_at=soon(days=1).isoformat())
    work(minutes=50)
    assert dana.get("/budget")["reached"] and "Until 1 April" in told(dana)[1]
    assert "cap has been reached" in browser.get("/settings/usage").text

    settings.MODEL = "openai-chat:gpt-4o"
    session = lee.send("Hello.")
    call.write("Tom", "@Support Agent when do we ship?")
    work(seconds=1)
    assert "spending cap" in lee.texts(session)[-1] and [each.kind for each in Usage.objects.all()] == ["meeting_chat"]
    assert lee.meeting(live)["state"] == "live" and len(call.answers) == 1
    call.end()
    call.finish_transcript()
    work(seconds=30)
    assert Usage.objects.filter(kind="meeting_summary").exists()
    settings.MODEL = ""
    work(minutes=15)
    assert lee.meeting(live)["state"] == "done"

    assert "spending cap" in lee.book(ZOOM, expect=409)["detail"]
    lee.patch(f"/meetings/{tomorrow['id']}", {"join_at": soon(seconds=1).isoformat()}, expect=409)
    lee.post(f"/meetings/{live['id']}/summary", {}, expect=409)
    lee.book(ZOOM, join_at=soon(days=30).isoformat())
    outsider.add_agent()
    outsider.book(join_at=soon(days=5).isoformat())
    work(minutes=45)
    assert lee.meeting(booked)["state"] == "cancelled" and "spending cap" in lee.texts(booked)[-1]
    assert lee.meeting(tomorrow)["state"] == "scheduled" and len(told(dana)) == 2

    dana.put("/budget", {"monthly_cap": 1000, "hour_price": 60})
    lee.book(ZOOM)
    log = browser.get("/settings/audit-log").text
    assert "set the monthly cap to $1,000.00" in log and "monthly cap of $10.00 was reached" in log


def test_a_cap_that_is_passed_at_once_still_warns_and_a_new_month_starts_afresh(dana, hold, work):
    for _ in range(2):
        hold(30)
        dana.put("/budget", {"monthly_cap": 0.25})
        work(minutes=5)
        assert "Starting in an hour" in told(dana)[-1] and not dana.get("/budget")["reached"]
        work(minutes=61)
        dana.post("/meetings", {"agent": AGENT, "url": MEET}, expect=409)
        work(days=23)
    assert len(told(dana)) == 4
    dana.put("/budget", {})
    work(minutes=5)
    assert not Job.objects.filter(key__contains="watch_spending").exists()


def test_a_series_says_once_that_it_cannot_join_an_occurrence_and_books_it_once_it_can(dana, post, bring, work):
    start = soon(hours=5)
    post.press(post.invite(start, "RRULE:FREQ=DAILY")[0], "Join every occurrence")
    _, call = bring(TEAMS)
    call.speak("Priya", "We ship on Friday.")
    work(minutes=30)
    call.end()
    work(seconds=30)
    dana.put("/budget", {"monthly_cap": 0.25})
    for minutes in 5, 61, 195, 10, 24 * 60, 24 * 60:
        work(minutes=minutes)
    refusals = [line for mail in post.news() for line in mail.text.splitlines() if "I can't join" in line]
    assert len(refusals) == len(set(refusals)) == 3

    assert not dana.get("/meetings?state=scheduled")["items"]
    dana.put("/budget", {"monthly_cap": None})
    work()
    assert dana.get("/meetings?state=scheduled")["items"]


def test_lifting_a_cap_books_what_a_calendar_was_refused(dana, lee, request, work):
    lee.add_agent("Job hunt", access="personal")
    request.getfixturevalue("hold")(30)
    dana.put("/budget", {"monthly_cap": 0.25})
    work(minutes=5)
    work(minutes=61)
    assert {each.agent.slug for each in dana.member.notices.all()} == {AGENT}
    with Feeds() as feeds:
        feeds.add(lee.member.email, soon(hours=3), url=ZOOM)
        lee.post("/calendars", {"kind": "feed", "url": feeds.address(lee.member.email), "agent": AGENT, "join": "all"})
        work()
        assert "spending cap" in told(lee)[0]
        dana.put("/budget", {})
        work(minutes=5)
        assert lee.get("/meetings?state=scheduled")["items"]
