"""The busy paths are held to a number of round trips. Each BEGIN and each COMMIT counts as one."""

import re
import time
from contextlib import contextmanager

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.history import fill, settle
from meetings.models import Bot, Line
from meetings.transcript import hearing
from meetings.transcript.lines import Speech
from tests.client import AGENT, MEET
from tests.standins.recall_call import signed_headers
from willow.outbox import jobs


@contextmanager
def at_most(round_trips):
    with CaptureQueriesContext(connection) as captured:
        yield
    assert 0 < len(captured) <= round_trips, "\n".join(query["sql"][-200:] for query in captured)


@pytest.fixture
def on_this_thread():
    """Delivers what a call has held back, so that its queries are on this thread's connection."""

    def deliver(events):
        for url, secret, family, body in events:
            headers = signed_headers(secret, body, family)
            answer = Client().post(url, body, "application/json", headers=headers, SERVER_NAME="127.0.0.1")
            assert answer.status_code == 200

    return deliver


def test_a_line_of_speech(custom_agent, bring, on_this_thread):
    _, call = bring()
    with call.holding() as events:
        call.speak("Priya", "We ship on Friday.")
    with at_most(1):
        on_this_thread(events)


def test_a_fragment_reads_no_line_of_another_meeting(custom_agent, bring):
    """Even when the database's statistics were taken while no line was growing."""
    bring()
    bot, others = Bot.objects.get(), fill(300, 10)
    settle()
    Line.objects.filter(meeting__in=others).update(grows_until=time.time() + 60)
    with CaptureQueriesContext(connection) as captured:
        hearing.store(bot.pk, Speech("Priya", "we ship", 1, 2), "first")
    assert len(captured) == 2
    for query in captured:
        with connection.cursor() as cursor:
            explain = "EXPLAIN QUERY PLAN" if connection.vendor == "sqlite" else "EXPLAIN"
            cursor.execute(f"{explain} {query['sql'].replace('> Inf', '> 9e999')}")
            plan = "\n".join(row[-1] for row in cursor.fetchall())
        assert not re.search(r"Index Cond: \(grows_until|Seq Scan on meetings_line|SCAN (meetings_)?line", plan), plan


def test_a_mention_and_its_answer(custom_agent, harness, bring, work, on_this_thread):
    _, call = bring()
    call.write("Priya", "@Support Agent hello?")
    work()
    with call.holding() as events:
        call.write("Tomas", "@Support Agent when do we ship?")
    session = Bot.objects.get().chat_session_id
    with at_most(22):
        on_this_thread(events)
        jobs.run(f"agents.run_turns:{session}")
    assert len(call.answers) == 2


def test_a_booking(dana, agent):
    with at_most(19):
        body, headers = {"agent": AGENT, "url": MEET}, {"Authorization": f"Bearer {dana.key}"}
        answer = Client().post("/api/v1/meetings", body, "application/json", headers=headers, SERVER_NAME="127.0.0.1")
    assert answer.status_code == 201
