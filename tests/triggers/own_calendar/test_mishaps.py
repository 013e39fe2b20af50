"""Odd changes and odd answers, none of which may send a bot that was not meant."""

from datetime import timedelta

import pytest

from tests.client import AGENT, MEET
from tests.standins.post import booked, hold_meeting, soon
from tests.standins.server import Response
from tests.triggers.own_calendar.helpers import DANA, LEE, notices, reasons, switch, upcoming
from willow import doctor


def test_an_event_that_is_tidied_after_its_call_sends_no_second_bot(feed, dana, agent, recall, connect, poll, work):
    item = feed.add(DANA, soon(minutes=5), minutes=60)
    connect(feed, dana)
    work(minutes=15)
    hold_meeting(recall.bot)
    work(seconds=30)
    feed.change(item, start=item.start + timedelta(minutes=5))
    poll()
    assert len(recall.bots) == 1
    feed.change(item, start=soon(days=1))
    poll()
    assert booked(recall) == [(item.start, MEET)]


def test_an_event_moved_into_the_past_and_unanswered_takes_its_booking_along(feed, dana, agent, recall, connect, poll):
    item = feed.add(DANA, soon(days=1))
    connect(feed, dana)
    feed.change(item, start=soon(minutes=-40), answer="unanswered")
    poll()
    assert not booked(recall)


def test_an_answer_that_makes_no_sense_lapses_too(google, dana, agent, recall, connect, poll, work):
    google.add(DANA, soon(days=1))
    connect(google, dana)
    odd = {"kind": "calendar#events", "items": [{"status": "confirmed", "iCalUID": "1"}]}
    google.fail("GET", google.list_path, Response(200, odd), times=100)
    poll()
    work(minutes=61)
    assert not booked(recall) and "For an hour it could not be read" in notices(dana)[0]


def test_a_member_is_told_once_that_their_agent_is_gone(feed, dana, lee, agent, recall, connect, visit, work):
    path = f"/calendars/{connect(feed, lee)['id']}"
    dana.delete(f"/agents/{AGENT}")
    work()
    assert ["has been deleted" in each for each in notices(lee)] == [True]
    assert "has been deleted" in visit(lee).get("/settings/calendars").text

    feed.add(LEE, soon(days=1))
    successor = dana.add_agent("Support Agent")["slug"]
    lee.patch(path, {"join": "all"})
    work(minutes=62)
    assert not recall.bots and len(notices(lee)) == 1
    lee.patch(path, {"agent": successor})
    work()
    assert len(booked(recall)) == 1


def test_a_rule_can_be_taken_back_while_the_agent_is_somebody_elses(feed, dana, lee, agent, recall, connect, work):
    feed.add(DANA, soon(days=1))
    dana.patch(f"/agents/{AGENT}", {"access": "personal"})
    path = f"/calendars/{connect(feed, dana)['id']}"
    dana.put(f"/agents/{AGENT}/owner", {"owner_id": str(lee.member.pk)})
    work()
    assert not booked(recall) and "may no longer use" in upcoming(dana)[0]["why"]
    lee.put(f"/agents/{AGENT}/owner", {"owner_id": str(dana.member.pk)})
    work()
    assert len(booked(recall)) == 1
    dana.delete(f"/agents/{AGENT}/triggers/meetings")
    work()
    assert dana.patch(path, {"join": "none", "agent": AGENT})["join"] == "none"


def test_the_doctor_tries_the_operators_clients(request, settings):
    check = doctor.checks["Calendars"].run
    assert check().state == "off"
    google, microsoft = map(request.getfixturevalue, ("google", "microsoft"))
    assert check().state == "ok" and "/oauth/calendars" in check().next_step
    microsoft.fail("GET", "openid-configuration", Response(400, {"error": "invalid_tenant"}))
    assert "does not know the tenant" in check().detail
    google.secret = "a newer one"
    assert check().state == "broken" and "Google did not accept" in check().detail


@pytest.mark.parametrize("who", ["an invitation", "a colleague"])
def test_upcoming_does_not_deny_an_agent_that_comes_anyway(who, post, feed, dana, lee, recall, connect, work):
    item = feed.add(DANA, soon(hours=3), answer="organizer")
    if who == "an invitation":
        post.invite(item.start, uid=item.uid, url=MEET)
        why = "You invited it."
    else:
        feed.copy(LEE, item, answer="accepted")
        connect(feed, lee)
        why = "Lee brings it, and gets the notes."
    connect(feed, dana, "none")
    assert reasons(dana) == {"Pricing review": (True, why)}
    assert switch(dana, "Pricing review", on=False)["on"] is False and len(booked(recall)) == 1
