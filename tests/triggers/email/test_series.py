"""Inviting the agent's address to a recurring event."""

from datetime import UTC, datetime, timedelta

from tests.client import MEET, ZOOM
from tests.standins.letters import DANA, LEE, utc
from tests.standins.post import booked, click, hold_meeting, soon

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
DAILY, WEEKLY, EVERY = "RRULE:FREQ=DAILY", "RRULE:FREQ=WEEKLY", "Join every occurrence"


def until(work, moment):
    work(seconds=(moment - datetime.now(UTC)).total_seconds())


def starts(recall):
    return [start for start, _ in booked(recall)]


def attend(recall, work, moment):
    until(work, moment)
    hold_meeting(next(call for call in recall.in_calls if call.join_at == moment))
    work()


def test_it_joins_only_the_next_occurrence_and_says_so(post, recall, work):
    start = soon(hours=1)
    confirmation, _ = post.invite(start - 3 * WEEK, WEEKLY)
    assert starts(recall) == [start] and "only this one occurrence" in confirmation.text
    post.invite(start + WEEK, f"RECURRENCE-ID:{utc(start + WEEK)}", method="CANCEL", sequence=1)
    assert starts(recall) == [start]
    post.invite(start + DAY, f"RECURRENCE-ID:{utc(start)}", sequence=1)
    assert starts(recall) == [start + DAY]
    attend(recall, work, start + DAY)
    post.invite(start + timedelta(hours=2), WEEKLY, sequence=2)
    work(days=30)
    assert starts(recall) == []


def test_moving_the_series_moves_the_one_visit_and_cancelling_that_ends_it(post, recall):
    post.invite(soon(hours=1), WEEKLY)
    post.invite(start := soon(hours=5), WEEKLY, sequence=1)
    assert starts(recall) == [start]
    post.invite(start, f"RECURRENCE-ID:{utc(start)}", method="CANCEL", sequence=2)
    post.invite(start, WEEKLY, "DESCRIPTION:An agenda", sequence=1)
    assert starts(recall) == []


def test_a_changed_occurrence_may_come_before_its_series(post, recall):
    start = soon(hours=1)
    post.invite(start + WEEK + DAY, f"RECURRENCE-ID:{utc(start + WEEK)}", sequence=1)
    post.invite(start, WEEKLY, stamp=soon(minutes=-5))
    assert starts(recall) == [start]


def test_a_followed_series_keeps_to_exceptions_moves_and_clock_changes(post, dana, recall, work):
    until(work, datetime(2031, 3, 1, tzinfo=UTC))
    zone = "TZID=America/New_York"
    confirmation, _ = post.invite(f"DTSTART;{zone}:20310303T090000", WEEKLY, f"EXDATE;{zone}:20310317T090000")
    post.press(confirmation, EVERY)
    post.invite(
        f"DTSTART;{zone}:20310325T110000", f"RECURRENCE-ID;{zone}:20310324T090000", sequence=1, url=ZOOM, also_to=[LEE]
    )
    post.invite(f"DTSTART;{zone}:20310331T090000", f"RECURRENCE-ID;{zone}:20310331T090000", sequence=1, method="CANCEL")
    for day, hour, url, readers in [(3, 14, MEET, [DANA]), (10, 13, MEET, [DANA]), (25, 15, ZOOM, [DANA, LEE])]:
        start = datetime(2031, 3, day, hour, tzinfo=UTC)
        assert booked(recall) == [(start, url)]
        attend(recall, work, start)
        assert [mail.recipients[0] for mail in post.news()] == readers
    assert starts(recall) == [datetime(2031, 4, 7, 13, tzinfo=UTC)]
    assert len(set(dana.member.brought_meetings.values_list("series", flat=True)) - {""}) == 1
    post.invite(f"DTSTART;{zone}:20310303T090000", WEEKLY, method="CANCEL", sequence=2)
    work(days=14)
    assert starts(recall) == []


def test_it_lapses_after_three_missed_meetings_in_a_row(post, recall, work):
    confirmation, _ = post.invite(start := soon(hours=1), DAILY)
    post.press(confirmation, EVERY)
    for day, heard in enumerate([False, False, True, False, False, False]):
        if heard:
            attend(recall, work, start + day * DAY)
            continue
        until(work, start + day * DAY)
        recall.in_calls[0].knock()
        recall.in_calls[0].end("timeout_exceeded_waiting_room")
        work()
    (lapse,) = (mail for mail in post.news() if "stopped joining" in mail.text)
    assert "three of its meetings in a row" in lapse.text and starts(recall) == []
    post.press(lapse, "Renew")
    assert starts(recall) == [start + 6 * DAY]


def test_it_lapses_after_90_days_unless_renewed(post, recall, work):
    confirmation, _ = post.invite(start := soon(hours=1), "RRULE:FREQ=DAILY;INTERVAL=100")
    post.press(confirmation, EVERY)
    attend(recall, work, start)
    post.news()
    work(days=84)
    (reminder,) = post.news()
    assert starts(recall) == []
    post.press(reminder, "Renew")
    assert starts(recall) == [start + 100 * DAY]
    attend(recall, work, start + 100 * DAY)
    work(days=75)
    assert "not renewed within 90 days" in post.news()[-1].text
    work(days=60)
    assert starts(recall) == []


def test_the_bringer_can_skip_one_meeting_or_stop_the_series(post, dana, recall, work):
    confirmation, _ = post.invite(start := soon(hours=1), DAILY)
    post.press(confirmation, EVERY)
    dana.post(f"/meetings/{dana.get('/meetings')['items'][0]['id']}/leave")
    (told,) = post.news()
    assert starts(recall) == [start + DAY]
    post.press(told, "Stop joining this series")
    post.invite(soon(hours=3), DAILY, sequence=1)
    assert starts(recall) == []


def test_a_series_ends_with_the_bringers_access(post, dana, recall, work):
    confirmation, _ = post.invite(soon(hours=1), DAILY, by=LEE)
    post.press(confirmation, EVERY)
    dana.patch("/agents/support-agent", {"access": "personal"})
    work()
    assert click(confirmation.link(EVERY)).status_code == 409
    dana.patch("/agents/support-agent", {"access": "organization"})
    work(days=2)
    assert starts(recall) == []
