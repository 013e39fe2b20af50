"""Celery's own command, and what its workers owe each organization."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.faults import servers
from tests.client import MEET
from tests.end_to_end.test_server import from_request_to_deletion
from tests.process import ROOT, Installation, eventually
from tests.standins.harness import obliging
from tests.standins.recall import Recall
from tests.standins.receiver import Receiver
from tests.standins.server import Response

pytestmark = [
    pytest.mark.skipif(not servers.available(), reason="needs PostgreSQL's and Redis's programs"),
    pytest.mark.own_setup,
]
CELERY = [sys.executable, "-m", "celery", "-A", "willow"]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Migrating takes longer than these tests do, so each copies the empty tables."""
    with servers.Servers() as own:
        Installation(tmp_path_factory.mktemp("migrated"), shared=False, DATABASE_URL=own.database_url).run("migrate")
        yield own


@pytest.fixture
def willow(tmp_path, own):
    """Every role but the workers."""
    own.flush_redis()
    where = {"DATABASE_URL": own.copy_database(), "REDIS_URL": own.redis_url, "PYTHONPATH": str(ROOT)}
    with Recall() as recall, Installation(tmp_path, shared=False, **where, **recall.environment()) as willow:
        recall.status_url = f"{willow.url}/hooks/recall"
        willow.servers, willow.recall, willow.dana = own, recall, willow.set_up()
        willow.start("serve", "--role", "scheduler")
        willow.serve("--role", "web")
        willow.dana.add_agent()
        yield willow


def start_worker(willow, *flags):
    willow.command, own_command = CELERY, willow.command
    worker = willow.start("worker", *flags)
    willow.command = own_command
    return worker


@pytest.mark.parametrize("flags", [[], ["--pool", "prefork", "--concurrency", "2"]], ids=["threads", "prefork"])
def test_celerys_worker_takes_a_meeting_through_answers_inspect_and_stops_cleanly(willow, flags):
    worker = start_worker(willow, "--task-events", *flags)
    from_request_to_deletion(willow.dana, willow.recall, MEET)
    inspect = [*CELERY, "inspect", "registered", "--timeout", "3"]
    assert "agents.run_turns" in subprocess.check_output(inspect, env=willow.variables, text=True)
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0 and "Traceback" not in willow.log.read_text()


def test_a_worker_that_is_stopping_leaves_its_queues_to_the_others(willow, harness):
    def queues_taken():
        inspect = [*CELERY, "inspect", "active_queues", "--json", "--timeout", "2"]
        workers = json.loads(subprocess.run(inspect, env=willow.variables, capture_output=True).stdout or "{}")
        return [queue["name"] for queues in workers.values() for queue in queues]

    over = threading.Event()
    harness.answer = lambda turn: over.wait(120) and obliging(turn)
    agent = willow.dana.post("/agents", {"name": "Slow", "platform": "custom", "config": {"url": harness.url}})
    harness.secret = agent["signing_secret"]
    stopping = willow.start("serve", "--role", "worker", "--finish", "100")
    willow.dana.send("slow", agent=agent["slug"])
    eventually(lambda: harness.turns, 90)
    willow.start("serve", "--role", "worker", "--work", "chat")
    eventually(lambda: queues_taken().count("chat") == 2, 60)
    stopping.send_signal(signal.SIGTERM)
    eventually(lambda: queues_taken() == ["chat"], 30)
    assert stopping.poll() is None
    over.set()
    assert stopping.wait(30) == 0


def test_one_organizations_dead_receiver_delays_no_other(willow):
    start_worker(willow, "--concurrency", "4")
    over = threading.Event()
    with Receiver() as dead:
        dead.handle = lambda request: over.wait(60) and Response(500)
        for number in range(8):
            willow.dana.post("/webhooks", {"url": f"{dead.url}/{number}", "events": ["meeting.joined"]})
        willow.dana.book(MEET)
        eventually(lambda: list(willow.recall.bots.values()))[0].admit()
        eventually(lambda: len(dead.requests) >= 2)
        other = willow.set_up("Globex", "kim@globex.example")
        other.add_agent()
        from_request_to_deletion(other, willow.recall, MEET)
        assert len(dead.requests) < 8
        over.set()


def test_a_restart_of_postgresql_fails_one_request_and_not_one_for_each_connection(willow):
    with ThreadPoolExecutor(8) as clients:
        list(clients.map(lambda _: willow.dana.get("/meetings"), range(100)))
    willow.servers.restart_postgresql()
    statuses = [willow.dana.request("GET", "/meetings").status_code for _ in range(6)]
    assert statuses[1:] == [200] * 5
