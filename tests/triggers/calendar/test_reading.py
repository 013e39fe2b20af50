import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from io import StringIO
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from tests.client import MEET, ZOOM
from tests.standins.letters import ics
from triggers.calendar.events import plain_uid
from triggers.calendar.reading.invites import read_invite
from triggers.calendar.schedule import Schedule
from triggers.email.explain import explain
from willow.errors import Refusal

CASES = Path(__file__).parents[2] / "cases" / "invites"
EXPECTED = json.loads((CASES / "expected.json").read_text())
MAILS = [(CASES / name).read_bytes() for name in EXPECTED]
SENT = datetime(2031, 1, 1, tzinfo=UTC)
BERLIN = "DTSTART;TZID=Europe/Berlin:20310303T100000"


def without_why(reading):
    return {key: value for key, value in reading.items() if key != "why"}


def events(start, *lines, **event):
    return read_invite(ics(start, *lines, stamp=SENT, **event).encode(), sent=SENT).events


def starts(*parts, count=5):
    schedule = Schedule(event for part in parts for event in part)
    return [f"{each.start:%m-%d %H:%M}" for each in islice(schedule.upcoming(SENT), count)]


@pytest.mark.parametrize("seed", range(3))
def test_every_case_in_one_process_in_any_order(seed):
    names, out = random.Random(seed).sample(list(EXPECTED), len(EXPECTED)), StringIO()
    call_command("explain", "invite", *(str(CASES / name) for name in names), stdout=out)
    read = dict(zip(names, map(json.loads, out.getvalue().splitlines()), strict=True))
    assert {name: without_why(each) for name, each in read.items()} == {
        name: without_why(each) for name, each in EXPECTED.items()
    }


def test_a_mail_or_file_reads_the_same_however_it_was_saved():
    for raw in MAILS:
        assert (
            explain(raw.replace(b"\r\n", b"\n"))
            == explain(b"From someone Mon Jan  1 00:00:00 2031\n" + raw)
            == explain(raw)
        )
    clean = ics(BERLIN, stamp=SENT)
    for saved in (
        b"\xef\xbb\xbf" + clean.encode(),
        clean.replace("\r\n", "\n").encode(),
        clean.replace("DTSTART", "dtstart").encode(),
    ):
        assert explain(saved) == explain(clean.encode()) and explain(saved)["url"] == MEET


@given(
    st.sampled_from(MAILS), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.binary(max_size=8)), max_size=6)
)
def test_a_damaged_mail_is_read_or_refused(raw, cuts):
    for place, length, filling in cuts:
        at = int(place * len(raw))
        raw = raw[:at] + filling + raw[at + length :]
    with suppress(Refusal):
        assert explain(raw)["action"] in ("schedule", "cancel", "ignore")


@given(
    st.sampled_from(["DAILY", "DAILY;INTERVAL=9", "WEEKLY;INTERVAL=2", "MONTHLY", "YEARLY", "WEEKLY;COUNT=60"]),
    st.datetimes(datetime(2024, 1, 1), datetime(2032, 1, 1)),  # noqa: DTZ001
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "Asia/Kolkata"]),
)
def test_a_rule_gives_what_a_plain_expansion_does(rule, wall, zone):
    first = wall.replace(microsecond=0, fold=0, tzinfo=ZoneInfo(zone))
    plain = rrulestr(f"FREQ={rule}", dtstart=first).xafter(SENT - timedelta(minutes=30), 4)
    read = events(f"DTSTART;TZID={zone}:{first:%Y%m%dT%H%M%S}", f"RRULE:FREQ={rule}")
    assert [each.start for each in islice(Schedule(read).upcoming(SENT), 4)] == [each.astimezone(UTC) for each in plain]


def test_ends_and_extra_dates():
    weekly = ["03-03 09:00", "03-10 09:00", "03-17 09:00"]
    for end in ("UNTIL=20310317", "UNTIL=20310317T090000Z", "UNTIL=20310317T100000", "COUNT=3"):
        assert starts(events(BERLIN, f"RRULE:FREQ=WEEKLY;{end}")) == weekly
    assert starts(events(BERLIN, "RRULE:FREQ=WEEKLY;UNTIL=99991231"), count=3) == weekly
    lines = ("RRULE:FREQ=WEEKLY;COUNT=3", "EXDATE;VALUE=DATE:20310310", "RDATE;VALUE=PERIOD:20310305T120000Z/PT1H")
    assert starts(events(BERLIN, *lines)) == ["03-03 09:00", "03-05 12:00", "03-17 09:00"]
    assert starts(events(BERLIN, "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30")) == ["03-03 09:00"]


def test_this_and_following():
    series, slot = events(BERLIN, "RRULE:FREQ=WEEKLY"), "RECURRENCE-ID;RANGE=THISANDFUTURE:20310317T090000Z"
    assert starts(series, events(BERLIN, slot, method="CANCEL")) == ["03-03 09:00", "03-10 09:00"]
    moved = events("DTSTART;TZID=Europe/Berlin:20310318T120000", slot, url=ZOOM)
    assert starts(series, moved)[2:] == ["03-18 11:00", "03-25 11:00", "04-01 10:00"]


def test_an_endless_series_with_no_link_has_nothing_upcoming():
    assert starts(events(BERLIN, "RRULE:FREQ=DAILY", url="Room 4")) == []


def test_a_zone_whose_rules_could_take_minutes_is_unknown():
    rule = (
        "BEGIN:STANDARD\nDTSTART:16010101T000000\nTZOFFSETFROM:+0100\nTZOFFSETTO:+0100\n"
        "RRULE:FREQ=SECONDLY\nEND:STANDARD"
    )
    text = ics("DTSTART;TZID=Odd:20310303T100000").replace(
        "BEGIN:VEVENT", f"BEGIN:VTIMEZONE\nTZID:Odd\n{rule}\nEND:VTIMEZONE\nBEGIN:VEVENT"
    )
    assert "don't know its time zone" in explain(text.encode())["why"]


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (["X-A:b"] * 10_001, "10,000 lines"),
        (["X-A:" + "b" * 2**20], "1 MB"),
        (["BEGIN:X"] * 50, "nested"),
        (["EXDATE:" + ",".join(["20310310T090000Z"] * 2001)], "2,000 dates"),
        (["END:VEVENT", "BEGIN:VEVENT", "UID:another"], "several events"),
        (["BEGIN:VALARM"], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(lines, why):
    with pytest.raises(Refusal, match=why):
        events(BERLIN, *lines)


def test_exchanges_ids_name_the_same_event_as_the_mail():
    own = EXPECTED["13-outlook-teams.eml"]["uid"]
    assert plain_uid(f"{own[:32]}07EF070F{own[40:]}".lower()) == own
    assert plain_uid(own[:80] + b"vCal-Uid\x01\0\0\0e1@google.com\0".hex()) == "e1@google.com"


def test_a_zone_may_name_the_hour_at_which_its_clocks_change():
    changes = "".join(
        f"BEGIN:{name}\r\nDTSTART:19500101T020000\r\nTZOFFSETFROM:{before}\r\nTZOFFSETTO:{after}\r\n"
        f"RRULE:FREQ=YEARLY;BYMINUTE=0;BYHOUR=2;BYDAY=-1SU;BYMONTH={month}\r\nEND:{name}\r\n"
        for name, before, after, month in [("STANDARD", "+0200", "+0100", 10), ("DAYLIGHT", "+0100", "+0200", 3)]
    )
    written = ics("DTSTART;TZID=W. Europe:20310324T100000", "RRULE:FREQ=WEEKLY").replace(
        "BEGIN:VEVENT", f"BEGIN:VTIMEZONE\r\nTZID:W. Europe\r\n{changes}END:VTIMEZONE\r\nBEGIN:VEVENT"
    )
    assert starts(read_invite(written.encode(), sent=SENT).events, count=2) == ["03-24 09:00", "03-31 08:00"]


@pytest.mark.parametrize(
    ("day", "start"),
    [
        ("BYMONTHDAY=8,9,10,11,12,13,14;BYDAY=SU", "03-20 14:00"),
        ("BYDAY=SU;BYMONTHDAY=-7,-6,-5,-4,-3,-2,-1", "03-20 15:00"),
        ("BYDAY=SU;BYSETPOS=2", "03-20 14:00"),
        ("BYMONTHDAY=21", "03-20 15:00"),
        ("BYMONTHDAY=32", None),
        ("BYMONTHDAY=1;BYDAY=2SU", None),
        ("BYDAY=SU", None),
    ],
)
def test_a_zones_rule_counts_if_it_names_one_day_of_every_year(day, start):
    raw = (CASES / "42-zone-rule-by-month-day.eml").read_bytes()
    read = explain(raw.replace(b"BYMONTHDAY=8,9,10,11,12,13,14;BYDAY=SU", day.encode()))
    assert f"{read['start']:%m-%d %H:%M}" == start if start else "don't know its time zone" in read["why"]
