"""An account's own calendar, where an event can change without a mail."""

from datetime import timedelta

from tests.client import MEET, TEAMS, ZOOM
from tests.standins.letters import PRIYA
from tests.standins.post import booked, soon
from tests.standins.server import Response

UID, DAY = "e1@google.com", timedelta(days=1)


def test_it_follows_silent_changes_to_an_invitation_and_nothing_else(by_account, recall, work):
    post, calendar = by_account, by_account.outbox
    for number in range(3):
        calendar.add(f"planted{number}", soon(hours=1), url=ZOOM)
    calendar.add(UID, soon(hours=9), organizer=PRIYA)
    event = calendar.add(UID, start := soon(hours=2))
    assert post.news() == [] and not recall.bots
    post.invite(start)
    assert post.news() == [] and len(recall.bots) == 1

    event.change(start=(start := soon(hours=3)))
    (told,) = post.news()
    assert booked(recall) == [(start, MEET)] and "I'll join" in told.text
    post.invite(start, sequence=1)
    assert len(recall.bots) == 2

    post.invite(start := soon(hours=4), sequence=2)  # the calendar lags behind
    assert post.news() == [] and booked(recall) == [(start, MEET)]

    event.change(start=start, url=ZOOM)
    (ask,) = post.news()
    assert booked(recall) == [(start, MEET)]
    post.press(ask, "Use the new link")
    event.change(start=(start := soon(days=40)))
    post.news()
    assert booked(recall) == [(start, ZOOM)]

    calendar.fail("GET", "events$|calendarView", Response(429, {"error": {}}, {"Retry-After": "1"}))
    event.change(cancelled=True)
    work(days=11)
    post.news()
    assert booked(recall) == []


def test_it_follows_a_series_that_is_silently_moved(by_account, recall):
    post, calendar, start = by_account, by_account.outbox, soon(hours=2)
    events = [calendar.add(UID, start + day * DAY, slot=start + day * DAY) for day in range(3)]
    post.invite(start, "RRULE:FREQ=DAILY;COUNT=3")
    post.news()
    events[0].change(start=start + timedelta(hours=1))
    post.news()
    assert booked(recall) == [(events[0].start, MEET)]

    calendar.appointments.clear()
    start = soon(hours=6)
    for day in range(3):
        calendar.add(UID, start + day * DAY, slot=start + day * DAY, sequence=2)
    post.news()
    assert booked(recall) == [(start, MEET)] and post.news() == []


def test_a_mailed_cancellation_is_not_undone(by_account, recall):
    event = by_account.outbox.add(UID, start := soon(hours=2))
    by_account.invite(start)
    by_account.invite(start, method="CANCEL", sequence=1)
    event.change(start=soon(hours=3))
    by_account.news()
    assert booked(recall) == []


def test_a_teams_meetings_other_link_is_no_new_link(by_account, recall):
    long = "https://teams.microsoft.com/l/meetup-join/19%3ameeting_YjM%40thread.v2/0?context=%7b%7d"
    post, body = by_account, f"Join: {TEAMS}\nSystem reference: {long}"
    event = post.outbox.add(UID, start := soon(hours=2), url=TEAMS, body=body)
    post.invite(start, url=long)
    event.change(start=(start := soon(hours=3)))
    (moved,) = post.news()
    assert "new link" not in moved.text and booked(recall) == [(start, long)]

    event.change(url=TEAMS.replace("985", "111"))
    assert "has a new link" in post.news()[0].text
