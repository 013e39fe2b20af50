"""Each kind of calendar, from connecting it to disconnecting it."""

from datetime import timedelta

import pytest

from meetings.core.templates import template_for
from meetings.models import Meeting
from tests.client import AGENT, MEET, ZOOM
from tests.operations.tables import tables_holding
from tests.standins.calendars import PRIYA
from tests.standins.post import booked, hold_meeting, soon
from tests.standins.server import HANG_UP, Response
from tests.triggers.own_calendar.helpers import DANA, LEE, notices, reasons, switch, upcoming, zoom
from willow.outbox.models import Job


def test_connect_book_move_cancel_lapse_and_disconnect(service, dana, agent, recall, connect, poll, work):
    review, later = service.add(DANA, soon(hours=5)), service.add(DANA, soon(days=3), title="Ibex", url=zoom(1))
    service.add(DANA, soon(days=4), title="Lunch", url="")
    service.add(DANA, soon(days=16), url=zoom(2))
    calendar = connect(service, dana)
    assert booked(recall) == [(review.start, MEET), (later.start, zoom(1))]
    assert [each["coming"] for each in upcoming(dana)] == [True, True, False]
    meeting = {"id": upcoming(dana)[0]["meeting_id"]}
    assert dana.meeting(meeting)["title"] == "Pricing review"

    service.change(review, start=soon(hours=6), url=ZOOM, title="Prices")
    poll()
    assert sorted(booked(recall)) == [(review.start, ZOOM), (later.start, zoom(1))]
    assert upcoming(dana)[0]["meeting_id"] == meeting["id"] and dana.meeting(meeting)["title"] == "Prices"

    service.change(review, cancelled=True)
    poll()
    assert booked(recall) == [(later.start, zoom(1))] and dana.meeting(meeting)["state"] == "cancelled"
    assert not notices(dana)

    service.revoke(DANA)
    poll()
    poll()
    (told,) = notices(dana)
    assert "can no longer read your calendar" in told and not booked(recall) and not upcoming(dana)
    assert dana.get("/calendars")["items"][0]["problem"] in told

    if service.kind == "feed":
        service.reset.clear()
    assert connect(service, dana) == {**calendar, "connected_at": dana.get("/calendars")["items"][0]["connected_at"]}
    assert booked(recall) == [(later.start, zoom(1))]

    secret = "private-0f3a9c" if service.kind == "feed" else list(service.refresh)[-1]
    assert tables_holding(secret) == tables_holding("Lunch") == {"own_calendar_calendar"}
    dana.delete(f"/calendars/{calendar['id']}")
    service.requests.clear()
    poll()
    assert not (booked(recall) or service.requests or dana.get("/calendars")["items"])
    assert not (tables_holding(secret) or tables_holding("Lunch") or Job.objects.filter(key__startswith="own_calendar"))
    assert service.kind != "google" or not service.refresh


def test_a_rule_skips_what_the_member_has_not_agreed_to(service, dana, agent, recall, connect, work):
    events = {
        "Mine": {"answer": "organizer", "guests": [LEE]},
        "Mine, with a customer": {"answer": "organizer", "guests": [LEE, PRIYA]},
        "Sam's": {},
        "A customer's": {"organizer": PRIYA},
        "Alone": {"answer": "organizer"},
        "Declined": {"answer": "declined"},
        "A stranger's": {"answer": "unanswered", "organizer": "x@spam.example"},
        "Maybe": {"answer": "tentative"},
        "Private": {"answer": "organizer", "private": True},
        "All day": {"all_day": True},
        "Cancelled": {"cancelled": True},
        "Webex": {"url": "https://acme.webex.com/meet/sam"},
    }
    for number, (title, fields) in enumerate(events.items()):
        service.add(DANA, soon(days=1, hours=number), title=title, **{"url": zoom(number), **fields})
    path = f"/calendars/{connect(service, dana, 'none')['id']}"
    assert not recall.bots
    expected = {"organized": [0, 1, 4], "external": [1, 3], "internal": [0, 2], "none": [], "all": [0, 1, 2, 3, 4]}
    for rule, numbers in expected.items():
        dana.patch(path, {"join": rule})
        assert [list(events).index(each["title"]) for each in upcoming(dana) if each["coming"]] == numbers, rule
    work()
    assert sorted(url for _, url in booked(recall)) == list(map(zoom, range(5)))
    why_not = {title: why for title, (coming, why) in reasons(dana).items() if not coming}
    assert "can't join Webex" in why_not.pop("Webex")
    assert why_not == {
        "Declined": "You declined it.",
        "A stranger's": "You have not answered it.",
        "Maybe": "You answered “maybe”.",
        "Private": "It is private.",
        "All day": "It is an all-day event, so it has no time to join at.",
    }
    assert [switch(dana, each, on=True)["coming"] for each in ("Private", "Maybe", "Declined")] == [True, True, False]


def test_throttling_and_outages_keep_the_bookings_for_an_hour(service, dana, agent, recall, connect, poll, work):
    item = service.add(DANA, soon(days=1))
    connect(service, dana)
    first = booked(recall)
    service.change(item, start=soon(days=2))
    for fault in (Response(503), Response(200, b"<html>Back soon</html>"), service.throttled):
        service.fail("GET", service.list_path, fault)
        poll()
        assert not service.faults and booked(recall) == first
    if "Retry-After" in service.throttled.headers:
        poll()
        assert booked(recall) == first
    poll()
    assert booked(recall) == [(item.start, MEET)] and not notices(dana)

    service.fail("GET", service.list_path, HANG_UP, times=100)
    poll()
    work(minutes=61)
    assert "For an hour it could not be read" in notices(dana)[0] and not booked(recall)
    service.faults.clear()
    work(minutes=16)
    assert "again" in notices(dana)[1] and booked(recall) == [(item.start, MEET)]


def test_a_list_that_breaks_off_cancels_nothing(google, dana, agent, recall, connect, poll):
    items = [google.add(DANA, soon(days=1, hours=number), url=zoom(number)) for number in range(3)]
    connect(google, dana)
    google.change(items[0], cancelled=True)
    partial = Response(200, {"kind": "calendar#events", "items": [], "nextPageToken": "0"})
    for fault in (partial, partial, Response(410, {"error": {"code": 410}})):
        google.fail("GET", google.list_path, fault)
    poll()
    assert len(booked(recall)) == 3
    poll()
    assert len(booked(recall)) == 2


def test_an_expired_sync_token_means_reading_it_again(google, dana, agent, recall, connect, poll):
    item = google.add(DANA, soon(days=1))
    connect(google, dana)
    google.sync_tokens.clear()
    google.change(item, cancelled=True)
    poll()
    assert not booked(recall) and not notices(dana)


def test_a_quiet_calendar_costs_one_request_and_outlives_its_tokens(service, dana, agent, recall, connect, poll, work):
    service.add(DANA, soon(days=1))
    beyond = service.add(DANA, soon(days=14, hours=2), url=ZOOM)
    connect(service, dana)
    before = list(dana.member.calendars.values())
    service.requests.clear()
    poll()
    assert len(service.requests) == 1 and list(dana.member.calendars.values()) == before
    for _ in range(3):
        work(minutes=61)
    assert booked(recall)[1:] == [(beyond.start, ZOOM)] and not notices(dana)


def test_the_notes_go_to_the_member_alone_and_a_call_may_run_over(feed, dana, lee, agent, recall, connect, poll, work):
    item = feed.add(DANA, soon(minutes=5), guests=[LEE])
    connect(feed, dana)
    meeting = {"id": upcoming(dana)[0]["meeting_id"]}
    work(minutes=5)
    call = recall.bot.admit()
    call.speak("Tomas", "We agreed to ship on Friday.")
    feed.change(item, minutes=1)
    poll()
    assert dana.meeting(meeting)["state"] == "live"
    call.end()
    work(seconds=30)
    assert "ship on Friday" in notices(dana)[-1] and not notices(lee) and not lee.get("/meetings")["items"]
    work(minutes=70)
    dana.delete(f"/meetings/{meeting['id']}")
    assert not tables_holding("Pricing review") and len(recall.bots) == 1


@pytest.mark.parametrize("service", ["google", "microsoft"], indirect=True)
def test_a_series_has_one_switch_and_is_booked_one_at_a_time(service, dana, agent, recall, connect, poll, work):
    starts = [soon(days=day, minutes=20) for day in range(4)]
    items = [service.add(DANA, start, uid="daily@google.com", slot=start, title="Daily") for start in starts]
    service.change(items[1], answer="declined")
    connect(service, dana, "none")
    first = switch(dana, "Daily", on=True)
    work()
    assert [each["coming"] for each in upcoming(dana)] == [True, False, True, True]
    assert booked(recall) == [(starts[0], MEET)]
    switch(dana, "Daily", template="stand-up", language="de")
    work(minutes=20)
    assert Meeting.objects.get(pk=first["meeting_id"]).language == "de"
    hold_meeting(recall.in_calls[0])
    work(seconds=30)
    assert booked(recall) == [(starts[2], MEET)]

    held, coming = Meeting.objects.order_by("starts_at")
    assert held.series == coming.series != "" and (template_for(coming).slug, coming.language) == ("stand-up", "de")
    dana.post(f"/meetings/{coming.pk}/leave")
    work()
    assert booked(recall) == [(starts[3], MEET)]
    service.change(items[2], start=starts[2] + timedelta(hours=1))
    poll()
    (skipped,) = (each for each in upcoming(dana) if each["called_off"])
    assert len(booked(recall)) == 1 and dana.post(f"/upcoming/{skipped['id']}/rejoin")["coming"]
    work()
    assert len(booked(recall)) == 2
    switch(dana, "Daily", on=False)
    work()
    assert not booked(recall)


def test_a_series_that_keeps_the_agent_out_three_times_is_switched_off(feed, dana, agent, recall, connect, work):
    for start in (soon(days=day, minutes=1) for day in range(5)):
        feed.add(DANA, start, uid="daily", slot=start, title="Daily")
    connect(feed, dana)
    for passing in ({"minutes": 1}, {"days": 1}, {"days": 1}):
        work(**passing)
        call = recall.in_calls[0]
        call.knock()
        call.end("bot_kicked_from_waiting_room")
        work()
    assert not booked(recall) and any("three of its meetings in a row" in each for each in notices(dana))
    switch(dana, "Daily", on=True)
    work()
    assert len(booked(recall)) == 1


def test_a_booking_knows_its_events_end_guests_and_privacy(feed, dana, agent, connect, poll):
    item = feed.add(DANA, soon(days=1), answer="organizer", guests=[PRIYA], private=True)
    calendar = connect(feed, dana)
    switch(dana, "Pricing review", on=True)
    feed.change(item, minutes=50)
    poll()
    plan = Meeting.objects.get().plans.get()
    assert (plan.ends_at, plan.event_people, plan.event_is_private) == (item.end, [PRIYA], True)
    dana.delete(f"/calendars/{calendar['id']}")
    assert not tables_holding(PRIYA)


def test_deactivation_cancels_and_deletes(google, dana, lee, agent, recall, connect, poll):
    google.add(LEE, soon(days=1), title="Ibex")
    connect(google, lee)
    switch(lee, "Ibex", on=True)
    (token,) = google.refresh
    dana.patch(f"/members/{lee.member.pk}", {"is_active": False})
    poll()
    assert not (booked(recall) or tables_holding(token) or tables_holding("Ibex") or lee.member.switches.exists())


def test_losing_the_agent_stops_the_bookings_until_it_is_back(feed, dana, agent, recall, connect, work):
    feed.add(DANA, soon(days=1))
    connect(feed, dana)
    dana.delete(f"/agents/{AGENT}/triggers/meetings")
    work()
    assert not booked(recall) and "does not have the Meetings trigger" in upcoming(dana)[0]["why"]
    dana.put(f"/agents/{AGENT}/triggers/meetings", {})
    work()
    assert len(booked(recall)) == 1


def test_another_agent_takes_the_bookings_over(feed, dana, agent, recall, connect, work):
    feed.add(DANA, soon(days=1))
    dana.patch(f"/calendars/{connect(feed, dana)['id']}", {"agent": dana.add_agent("Scribe")["slug"]})
    work()
    assert [call.order["bot_name"].startswith("Scribe") for call in recall.in_calls] == [True]


def test_an_admin_limits_the_rules(feed, dana, lee, agent, recall, connect, work):
    feed.add(LEE, soon(days=1))
    feed.add(LEE, soon(days=2), title="Chosen", url=ZOOM)
    path = f"/calendars/{connect(feed, lee)['id']}"
    switch(lee, "Chosen", on=True)
    lee.put("/calendar-policy", {"rules": []}, expect=403)
    dana.put("/calendar-policy", {"rules": ["organized"]})
    work()
    assert [url for _, url in booked(recall)] == [ZOOM] and "no longer offers" in notices(lee)[0]
    assert "none, organized" in str(lee.patch(path, {"join": "all"}, expect=422))


def test_what_cannot_be_booked_is_told_once_and_tried_again(feed, dana, agent, recall, connect, work, settings):
    for number in range(12):
        feed.add(DANA, soon(days=1, hours=number), url=zoom(number))
    settings.RECALL_API_KEY = ""
    connect(feed, dana)
    work(minutes=62)
    assert ["RECALL_API_KEY" in each for each in notices(dana)] == [True]
    assert all("RECALL_API_KEY" in each["why"] and not each["coming"] for each in upcoming(dana))
    settings.RECALL_API_KEY = recall.key
    work(minutes=62)
    assert len(booked(recall)) == 12 and all(each["coming"] for each in upcoming(dana))


@pytest.mark.parametrize("kind", ["google", "microsoft"])
def test_a_sign_in_that_goes_wrong_connects_nothing(kind, request, dana, lee, agent, visit, settings):
    service, browser = request.getfixturevalue(kind), visit(dana)
    form = {"do": kind, "agent": AGENT, "join": "all"}
    there = browser.post("/settings/calendars", form, allow_redirects=False).headers["Location"]
    back = browser.get(there, allow_redirects=False).headers["Location"]
    assert "not started by you" in visit(lee).get(back).text
    assert "not started by you" in browser.get(back.replace("state=", "state=x")).text
    service.refuses = True
    assert "did not give Willow access" in browser.post("/settings/calendars", form).text
    service.refuses, service.secret = False, "a newer one"
    assert "did not accept the sign-in" in browser.post("/settings/calendars", form).text
    if kind == "google":
        service.secret, service.withheld = settings.CALENDAR_GOOGLE_CLIENT_SECRET, {service.reading}
        assert "tick that box" in browser.post("/settings/calendars", form).text
    setattr(settings, f"CALENDAR_{kind.upper()}_CLIENT_SECRET", "")
    assert "has not set that service up" in browser.post("/settings/calendars", form).text
    assert not dana.get("/calendars")["items"] and not lee.get("/calendars")["items"]


def test_the_pages_and_who_may_use_them(feed, dana, lee, outsider, agent, recall, connect, visit, work):
    assert "Connect a calendar" in visit(lee).get("/upcoming").text
    feed.add(LEE, soon(days=1), title="<b>Ibex</b>")
    calendar, browser = connect(feed, lee, "none"), visit(lee)
    event = {"event": upcoming(lee)[0]["id"], "on": "true"}
    page = browser.post("/upcoming/choose", event)
    assert "<b>Ibex</b> Support Agent comes You switched it on." in page.text and "<b>Ibex" not in page.html
    assert "private-0f3a9c" not in browser.get("/settings/calendars").html + str(calendar)
    for other in (dana, outsider):
        theirs = visit(other)
        assert "Ibex" not in theirs.get("/upcoming").text and theirs.post("/upcoming/choose", event).status == 404
        for action in ("change", "disconnect"):
            assert theirs.post(f"/settings/calendars/{action}", {"calendar": calendar["id"]}).status == 404
        other.delete(f"/calendars/{calendar['id']}", expect=404)
    assert browser.post("/settings/calendars", {"do": "policy"}).status == 403
    assert "Disconnected" in browser.post("/settings/calendars/disconnect", {"calendar": calendar["id"]}).text
    work()
    assert not booked(recall)
