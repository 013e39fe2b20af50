import logging
import socketserver
import threading
import time
from datetime import timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from tests.process import Installation
from willow.celery import app
from willow.logs import Text
from willow.models import Mark
from willow.outbox import jobs, leases, scheduler
from willow.outbox.models import Job
from willow.outbox.shares import Shares
from willow.outbox.transactions import atomic


@pytest.fixture
def declare():
    yield jobs.job("test.job")
    del jobs.declared["test.job"]


def test_a_failing_chore_skips_no_other_and_is_never_given_up_for_good(dana, work, monkeypatch):
    done = []

    def failing():
        if len(done) < 2:
            raise jobs.Retry("It is stuck.")
        done.append("mended")

    monkeypatch.setattr(scheduler, "chores", [failing, lambda: done.append("later")])
    scheduler.do_chores.enqueue("all")
    work()
    (failure,) = dana.get("/failures")["items"]
    assert done == ["later"] and failure["key"].endswith("failing")
    Job.objects.filter(failures=1).update(wake_at=None)
    work(hours=1)
    work(minutes=1)
    assert done == ["later", "later", "mended"]


def test_work_is_owed_only_if_its_transaction_commits(declare, work):
    runs = []
    task = declare(runs.append)
    with atomic():
        task.enqueue("rolled back")
        transaction.set_rollback(True)
    task.enqueue("twice")
    task.enqueue("twice")
    task.enqueue("later", at=timezone.now() + timedelta(hours=1))
    work()
    assert runs == ["twice"]
    work(hours=1)
    assert runs == ["twice", "later"] and not Job.objects.exists()


def test_a_job_asked_for_while_it_runs_runs_again_and_never_beside_itself(declare, work):
    runs, inside, go_on = [], threading.Event(), threading.Event()

    def slow(argument):
        runs.append(argument)
        inside.set()
        go_on.wait(30)

    task = declare(slow)
    task.enqueue("a")
    worker = threading.Thread(target=lambda: (jobs.run("test.job:a"), connection.close()))
    worker.start()
    inside.wait(30)
    task.enqueue("a")
    jobs.run("test.job:a")
    assert runs == ["a"]
    go_on.set()
    worker.join()
    assert runs == ["a", "a"] and not Job.objects.exists()


def test_a_job_that_lost_its_lease_writes_nothing(declare, work):
    def overtaken(argument):
        Job.objects.update(leased_until=time.time() - 1)
        assert leases.claim("test.job:a")
        with atomic():
            Mark.touch("written")

    declare(overtaken).enqueue("a")
    work()
    assert Mark.last("written") is None and Job.objects.exists()


def woken_by_a_sweep():
    with app.connection() as broker:
        broker.default_channel.queue_purge("default")
        scheduler.sweep()
        return broker.default_channel.queue_purge("default")


def test_a_job_that_reaches_a_worker_whose_clock_is_behind_is_woken_by_the_next_sweep(declare, database):
    runs = []
    with time_machine.travel(time.time(), tick=False) as clock:
        declare(runs.append).enqueue("a")
        clock.shift(-0.005)
        jobs.run("test.job:a")
        clock.shift(scheduler.SWEEP_SECONDS)
        assert not runs and woken_by_a_sweep() == 1


def test_a_process_that_is_stopping_leaves_a_job_to_another(declare, database):
    runs = []
    declare(runs.append).enqueue("first")
    leases.stopping.set()
    try:
        jobs.run("test.job:first")
    finally:
        leases.stopping.clear()
    assert not runs and woken_by_a_sweep() == 1


def test_a_job_that_was_told_to_wait_is_not_hurried(declare, work):
    runs = []

    def limited(argument):
        runs.append(argument)
        raise jobs.Retry("too many requests", 60)

    task = declare(limited)
    task.enqueue("a")
    work()
    task.enqueue("a")
    work(seconds=59)
    assert len(runs) == 1
    work(seconds=7)
    assert len(runs) == 2


def test_a_logged_error_shows_where_it_happened_but_not_its_message():
    with pytest.raises(ValueError) as raised:
        int("".join(["rose", "bud"]))
    line = Text().format(logging.makeLogRecord({"exc_info": (raised.type, raised.value, raised.tb)}))
    assert "test_outbox.py" in line and "ValueError" in line and "rosebud" not in line


def test_a_request_does_not_wait_for_a_broker_that_is_down(tmp_path, migrated):
    """It would hold a database connection meanwhile, and the sweep sends the wake-up anyway."""
    attempts = []

    class HangUp(socketserver.BaseRequestHandler):
        def handle(self):
            attempts.append(1)

    with socketserver.TCPServer(("127.0.0.1", 0), HangUp) as broker:
        threading.Thread(target=broker.serve_forever, args=[0.05], daemon=True).start()
        sweep = """
from willow.outbox import models, scheduler
for name in "bcd":
    models.Job.objects.create(key=f"willow.chore:{name}", queue="default", due_at=1, wake_at=1)
scheduler.sweep()"""
        with Installation(tmp_path, like=migrated) as willow:
            down = f"redis://127.0.0.1:{broker.server_address[1]}"
            done = willow.run("shell", "--no-imports", "-c", sweep, REDIS_URL=down)
        broker.shutdown()
    assert "the sweep will send willow.chore:b" in done.stderr and len(attempts) == 1


def test_an_organization_leaves_threads_for_the_others_and_its_own_threads_take_up_what_waits():
    shares = Shares(threads=8)
    taken = [sum(shares.take(owner, f"job {number}") for number in range(6)) for owner in "abcde"]
    assert taken == [4, 2, 1, 1, 1]
    # While the worker is full, an owner's last thread goes on and its others are given back.
    assert shares.pass_on("e") == "job 1"
    assert [shares.pass_on("a") for _ in range(6)] == [None, None, "job 4", "job 5", None, None]


def test_a_job_keeps_its_owner_when_it_is_timed_retried_or_asked_for_by_another(declare, database):
    def step(argument):
        if argument == "first":
            task.enqueue("second", at=timezone.now() + timedelta(seconds=30))
            raise jobs.Retry("It is down.")

    task = declare(step)
    task.enqueue("first", owner="acme")
    jobs.run("test.job:first")
    with app.connection() as broker, time_machine.travel(time.time() + 60), broker.SimpleQueue("default") as queue:
        queue.clear()
        scheduler.sweep()
        assert sorted(queue.get(timeout=1).payload[0] for _ in range(2)) == [["first", "acme"], ["second", "acme"]]


@pytest.fixture
def pair(database):
    @jobs.job("tests.follow")
    def follow(name):
        Mark.touch(f"followed:{name}")

    @jobs.job("tests.lead")
    def lead(name):
        with atomic(leads_to=follow.name):
            follow.cancel("needless")
            follow.enqueue(name)
            if name == "crashing":
                raise jobs.Retry("It crashed before its commit")
        if name == "late":
            raise jobs.Retry("It crashed after its commit")

    yield lead, follow
    del jobs.declared[lead.name], jobs.declared[follow.name]


@pytest.mark.parametrize("name", ["plain", "crashing", "late"])
def test_a_job_goes_straight_on_to_the_one_that_it_leads_to_once_that_is_stored(pair, name):
    lead, follow = pair
    follow.enqueue("needless", at=timezone.now() + timedelta(hours=1))
    lead.enqueue(name)
    jobs.run(f"tests.lead:{name}")
    assert bool(Mark.last(f"followed:{name}")) == (name != "crashing")
    left = set(Job.objects.values_list("key", flat=True))
    assert left == (set() if name == "plain" else {f"tests.lead:{name}", "tests.follow:needless"})


def test_a_job_that_runs_elsewhere_is_only_asked_to_run_again(pair):
    lead, follow = pair
    follow.enqueue("busy"), lead.enqueue("busy")
    elsewhere = leases.claim("tests.follow:busy")
    jobs.run("tests.lead:busy")
    row = Job.objects.get()
    assert row.lease == elsewhere.id and row.again_at and not Mark.last("followed:busy")
