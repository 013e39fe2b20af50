"""Calendar files as services publish them, and the guards around fetching one."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.client import AGENT, MEET, ZOOM
from tests.standins.calendars import Feeds, calendar_file, stamp
from tests.standins.post import booked, soon
from tests.standins.server import Response
from tests.triggers.own_calendar.helpers import DANA, notices, reasons, switch, upcoming
from triggers.own_calendar.rules import place_guests
from triggers.own_calendar.sources.base import Lapsed
from triggers.own_calendar.sources.ical import Excerpt
from willow.outbox.jobs import Retry

NOW = datetime(2031, 3, 20, tzinfo=UTC)
WEEKLY = [
    "UID:weekly",
    "DTSTART;TZID=W. Europe Standard Time:20250106T100000",
    "DTEND;TZID=W. Europe Standard Time:20250106T103000",
    "RRULE:FREQ=WEEKLY;BYDAY=MO,WE",
    "EXDATE;TZID=W. Europe Standard Time:20310326T100000",
    f"ATTENDEE;PARTSTAT=ACCEPTED:MAILTO:{DANA.title()}",
    f"LOCATION:{MEET}",
    "SUMMARY:Größe",
    *("BEGIN:VALARM", "TRIGGER:-PT10M", "DESCRIPTION:Reminder", "END:VALARM"),
]


def read(data):
    return sorted(Excerpt(data, NOW, NOW + timedelta(days=14)).entries(DANA), key=lambda each: each.start)


def changed(slot, start, *lines):
    return ["UID:weekly", f"RECURRENCE-ID:{slot}", f"DTSTART:{start}", *lines]


def refusal(dana, url):
    return str(dana.post("/calendars", {"kind": "feed", "url": url, "agent": AGENT, "join": "all"}, expect=422))


def test_a_series_keeps_its_wall_time_its_exceptions_and_each_ones_answer():
    data = calendar_file(
        WEEKLY,
        changed("20310324T090000Z", "20310601T090000Z"),
        changed("20310609T080000Z", "20310321T120000Z", f"ATTENDEE;PARTSTAT=DECLINED:mailto:{DANA}"),
        changed("20310402T080000Z", "20310402T080000Z", "SUMMARY:Canceled: Größe"),
    )
    seen = [(stamp(each.start), each.answer, each.url) for each in read(data)]
    assert seen == [("20310321T120000Z", "declined", MEET), ("20310331T080000Z", "accepted", MEET)]
    for saved in (b"\xef\xbb\xbf" + data, data.replace(b"\r\n", b"\n"), data.replace(b"BEGIN:VEVENT", b"begin:vevent")):
        assert read(saved) == read(data)


def test_one_bad_event_spoils_no_other_and_says_what_is_wrong():
    def event(name, *lines):
        return [f"UID:{name}", f"SUMMARY:{name}", f"LOCATION:{MEET}", *lines]

    data = calendar_file(
        event("good", "DTSTART:20310321T100000Z"),
        event("floating", "DTSTART:20310322T100000"),
        event("date", "DTSTART:20310323T250000Z"),
        event("rule", "DTSTART:20310324T100000Z", "RRULE:FREQ=SECONDLY"),
        event("forged", "DTSTART:20310325T100000Z", f"ORGANIZER:mailto:{DANA}", f"ATTENDEE:mailto:{DANA}"),
        ["UID:birthday", "DTSTART;VALUE=DATE:19800101", "RRULE:FREQ=YEARLY"],
    )
    good, floating, date, rule, forged = read(data)
    assert (good.why_no_start, good.answer, forged.answer) == ("", "unknown", "unanswered")
    assert "no time zone" in floating.why_no_start and "cannot be read" in date.why_no_start
    assert "rule for repeating" in rule.why_no_start


@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from([b"", b"\n", b":", b"9", b"\xff"]))))
def test_a_damaged_file_is_read_or_refused(damage):
    data = calendar_file(WEEKLY, changed("20310324T090000Z", "20310325T090000Z", "SEQUENCE:2"))
    for at, length, instead in damage[:4]:
        data = data[: at % len(data)] + instead + data[at % len(data) + length :]
    try:
        entries = read(data)
    except Lapsed, Retry:
        return
    assert all(each.end > NOW and each.start < NOW + timedelta(days=14) for each in entries)


def test_a_series_with_too_many_changes_is_refused_before_they_are_worked_out():
    onwards = [f"RECURRENCE-ID;RANGE=THISANDFUTURE:{stamp(NOW + timedelta(minutes=each))}" for each in range(1001)]
    with pytest.raises(Lapsed, match="1,000 events"):
        read(calendar_file(WEEKLY, *(["UID:weekly", each, "STATUS:CANCELLED"] for each in onwards)))


def test_sharing_a_public_mail_service_makes_nobody_a_colleague(dana):
    for domain, is_external in {
        "gmail.com": True,
        "hotmail.co.uk": True,
        "yahoo.fr": True,
        "live.example": False,
    }.items():
        dana.member.email = f"dana@{domain}"
        entries = read(calendar_file(["UID:1", "DTSTART:20310321T100000Z", f"ATTENDEE:mailto:priya@{domain}"]))
        place_guests(entries, dana.member)
        assert entries[0].external is is_external, domain


def test_a_feed_that_shows_no_answers_waits_for_the_switch(feed, dana, agent, recall, connect, poll, work):
    start, feed.has_etags = soon(days=1), True
    event = ["UID:1", "SUMMARY:Ibex", f"DTSTART:{stamp(start)}", f"LOCATION:{ZOOM}"]
    history = [[f"UID:old{number}", "DTSTART:20190101T100000Z", "DESCRIPTION:" + "x" * 500] for number in range(5000)]
    feed.files[DANA] = whole = calendar_file(*history, event)
    connect(feed, dana)
    assert reasons(dana) == {"Ibex": (False, "Your calendar does not show your answer, so it waits for its switch.")}
    switch(dana, "Ibex", on=True)
    poll()
    assert booked(recall) == [(start, ZOOM)] and feed.requests[-1].headers["If-None-Match"]
    feed.files[DANA] = whole[:-500]
    poll()
    assert booked(recall) == [(start, ZOOM)] and not notices(dana)


def test_a_switch_that_is_off_outlives_the_connection(feed, dana, agent, recall, connect):
    feed.add(DANA, soon(days=1))
    calendar = connect(feed, dana, "none")
    switch(dana, "Pricing review", on=False)
    dana.delete(f"/calendars/{calendar['id']}")
    connect(feed, dana, "all")
    assert not recall.bots and not upcoming(dana)[0]["on"]


def test_a_feed_cannot_reach_a_private_address(feed, dana, agent, connect, poll, settings):
    settings.ALLOW_PRIVATE_HOSTS = []
    assert "private address" in refusal(dana, feed.address(DANA))
    assert "private address" in refusal(dana, feed.address(DANA).replace("http", "webcal"))
    assert not feed.requests
    settings.ALLOW_PRIVATE_HOSTS = ["localhost"]
    by_name = feed.address(DANA).replace("127.0.0.1", "localhost")
    with Feeds() as inside:
        feed.fail("GET", "", Response(302, headers={"Location": inside.address(DANA)}), times=2)
        assert "private address" in refusal(dana, by_name) and not inside.requests
        settings.ALLOW_PRIVATE_HOSTS = ["localhost", "127.0.0.1"]
        dana.post("/calendars", {"kind": "feed", "url": by_name, "agent": AGENT}, expect=201)
        assert len(inside.requests) == 1


DAILY = [f"DTSTART:{stamp(soon(days=-1))}", "RRULE:FREQ=DAILY"]
BAD = {
    "over 10 MB": lambda: calendar_file(["UID:1"]) + b" " * 10 * 2**20,
    "over the limit of 1,000 events": lambda: calendar_file(*([f"UID:{number}", *DAILY] for number in range(80))),
    "nested more than": lambda: calendar_file(["UID:1", *DAILY, *["BEGIN:VALARM"] * 20]),
    "not a whole iCal calendar": lambda: b"<html>Sign in</html>",
}


def test_what_is_no_calendar_or_is_over_a_limit_is_refused(feed, dana, agent):
    for why, make in BAD.items():
        feed.files[DANA] = make()
        assert why in refusal(dana, feed.address(DANA))
    assert "no longer works (404)" in refusal(dana, f"{feed.url}/mistyped")
    assert "http or https" in refusal(dana, "dana's calendar")
    feed.fail("GET", "", Response(302, headers={"Location": feed.address(DANA)}), times=4)
    assert "does not lead to a calendar" in refusal(dana, feed.address(DANA))
    for number in range(6):
        new = {"kind": "feed", "url": feed.address(f"n{number}"), "agent": AGENT}
        dana.post("/calendars", new, expect=201 if number < 5 else 409)
