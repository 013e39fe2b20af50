"""Two changes at once must not wait for each other. Only PostgreSQL can show it: SQLite runs one at a time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from agents.briefing import Reply
from agents.messages import deliver_messages
from agents.models import Message, Turn
from agents.tools import gateway
from agents.turns import finish_turn
from meetings.core import booking, controls, lifecycle
from meetings.models import Meeting
from tests.client import MEET
from tests.process import eventually
from tests.standins.letters import PRIYA
from tests.standins.post import soon
from tests.standins.server import HANG_UP, Response
from willow.database.connection import execute
from willow.orgs.actions import MemberChange, change_member
from willow.outbox import rows


def is_waiting():
    execute("SELECT pg_stat_clear_snapshot()")
    return execute("SELECT 1 FROM pg_stat_activity WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")


@contextmanager
def meanwhile(other, *held, queued_for=None):
    """Takes the locks in `held`, and on a session's deliveries; then lets `other` run until it has to wait."""

    def run():
        try:
            other()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            for row in held:
                rows.lock(type(row), row.pk)
            if queued_for:
                deliver_messages.enqueue(queued_for)
            rival = pool.submit(run)
            if connection.vendor == "postgresql":
                eventually(is_waiting)
            yield
        rival.result()


@pytest.mark.parametrize("kind", ["meeting_summary", "message"])
def test_an_answer_and_the_deletion_of_its_meeting(dana, custom_agent, harness, post, recall, work, kind):
    post.write(f"join {MEET}")
    recall.bot.admit().speak("Priya", "We ship on Friday.")
    harness.answer = lambda turn: Response(202)
    recall.bot.end() if kind == "meeting_summary" else post.write("What was said?", reply_to=post.outbox.sent[-1])
    work()
    meeting, turn = Meeting.objects.get(), Turn.objects.get(kind=kind, state="waiting")
    with meanwhile(lambda: finish_turn(turn, Reply("They ship on Friday.")), meeting, queued_for=turn.session_id):
        controls.delete(dana.member, meeting)
    assert not Message.objects.filter(text__contains="Friday").exists()


def test_a_repeated_join_and_the_end_of_its_meeting(dana, custom_agent, harness, recall, work):
    harness.fail("POST", "", HANG_UP, after_acting=True)
    dana.send(f"join {MEET}")
    work()
    Turn.objects.update(state="running", attempts=2)
    meeting, turn = Meeting.objects.get(), Turn.objects.get()
    with meanwhile(lambda: gateway.call(turn, "join_meeting", {"url": MEET}), meeting):
        lifecycle.fail(meeting, "Nobody let it in.")
    assert Meeting.objects.count() == 1


def test_the_sending_of_a_summary_and_the_deletion_of_its_meeting(dana, post, smtp, recall, work):
    post.invite(soon(), also_to=[PRIYA])
    recall.bot.admit().speak("Priya", "We ship on Friday.")
    smtp.refusals["dana@acme.example"] = "451 Later"
    recall.bot.end()
    work()
    smtp.refusals.clear()
    meeting, summary = Meeting.objects.get(), Message.objects.get(kind="summary", delivery="pending")
    with meanwhile(lambda: deliver_messages.work(str(summary.session_id)), meeting):
        controls.delete(dana.member, meeting)
    assert not meeting.mail_copies.exists()


def two_bookings(dana, *, rising):
    """On one link, the earlier first. Their ids rise or fall, so that no order of locking is right by luck."""
    for days in (1, 2):
        dana.book(join_at=soon(days=days).isoformat())
    for days, meeting in enumerate(Meeting.objects.order_by("pk" if rising else "-pk"), 1):
        Meeting.objects.filter(pk=meeting.pk).update(starts_at=soon(days=days))
    return list(Meeting.objects.order_by("starts_at"))


@pytest.mark.parametrize("rising", [True, False])
def test_a_move_to_another_booking_and_a_change_of_access(dana, lee, agent, rising):
    moved, other = two_bookings(dana, rising=rising)
    change = MemberChange(is_active=False)
    with meanwhile(lambda: change_member(dana.member, lee.member, change), moved.agent, moved):
        assert booking.reschedule(moved.requests.get(), join_at=other.starts_at).meeting == other


@pytest.mark.parametrize("rising", [True, False])
def test_a_start_that_ends_an_earlier_meeting_and_a_change_of_access(dana, lee, agent, rising):
    earlier, later = two_bookings(dana, rising=rising)
    rows.update(earlier, state="live")
    with meanwhile(lambda: change_member(dana.member, lee.member, MemberChange(is_active=False)), later):
        lifecycle.move(lifecycle.lock(later.pk), "joining")
    assert dana.get(f"/meetings/{earlier.pk}")["state"] == "ended"
