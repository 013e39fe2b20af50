import logging
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.db import connection, connections, transaction
from django.utils import timezone

from tests.process import Installation, eventually
from willow.backends.lanes import Lane
from willow.backends.sqlite import base as sqlite
from willow.celery import app
from willow.database import execute, release_connection
from willow.logs import Text
from willow.models import Mark
from willow.outbox import jobs, leases, scheduler
from willow.outbox.models import Job
from willow.outbox.shares import Crowded, Shares


@pytest.fixture
def declare():
    yield jobs.job("test.job")
    del jobs.tasks["test.job"]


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
    with transaction.atomic():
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


@pytest.mark.parametrize("waits", [False, True])
def test_a_job_goes_on_to_the_next_step_itself_unless_it_waits_first(declare, work, waits):
    runs = []

    def step(argument):
        runs.append(argument)
        if argument == "first":
            task.enqueue("second")
            if waits:
                release_connection()

    task = declare(step)
    task.enqueue("first")
    with app.connection() as broker:
        broker.default_channel.queue_purge("default")
        jobs.run("test.job:first")
        sent = broker.default_channel.queue_purge("default")
    assert (runs, sent) == ((["first"], 1) if waits else (["first", "second"], 0))


def test_a_job_that_lost_its_lease_writes_nothing(declare, work):
    def overtaken(argument):
        Job.objects.update(leased_until=time.time() - 1)
        assert leases.claim("test.job:a")
        with leases.atomic():
            Mark.touch("written")

    declare(overtaken).enqueue("a")
    work()
    assert Mark.last("written") is None and Job.objects.exists()


def test_a_lease_starts_when_the_wait_for_the_lane_is_over(declare, database):
    full, claimed = Lane(0), []

    def claim():
        connections["default"].lane = full
        claimed.append(leases.claim("test.job:a"))
        connection.close()

    with time_machine.travel(time.time(), tick=False) as clock:
        declare(print).enqueue("a")
        waiting = threading.Thread(target=claim)
        waiting.start()
        eventually(lambda: full.waiting or claimed)
        clock.shift(leases.SECONDS)
        full.leave()
        waiting.join()
        assert claimed[0] and not leases.claim("test.job:a")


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


def test_a_process_that_is_stopping_leaves_the_next_step_to_another(declare, database):
    runs = []

    def step(argument):
        runs.append(argument)
        if argument == "first":
            leases.stopping.set()
            task.enqueue("second")

    task = declare(step)
    task.enqueue("first")
    try:
        jobs.run("test.job:first")
    finally:
        leases.stopping.clear()
    assert runs == ["first"] and woken_by_a_sweep() == 1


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


def test_an_organization_leaves_threads_for_the_others_and_is_woken_as_its_own_end():
    shares, woken = Shares(threads=8), []
    with ExitStack() as held:

        def take_all(owner):
            for taken in range(9):
                try:
                    held.enter_context(shares.take(owner, f"job {taken}", partial(woken.append, owner)))
                except Crowded:
                    return taken
            return None

        assert [take_all(owner) for owner in "abcde"] == [4, 2, 1, 1, 1] and not woken
        with pytest.raises(Crowded), shares.take("a", "job 4", partial(woken.append, "a")):
            pass
    assert sorted(woken) == list("abcde")


def test_owners_take_turns_in_a_lane_however_many_one_has_waiting():
    lane, order, threads = Lane(places=1), [], []
    assert lane.enter("first", 1) and not lane.enter("impatient", 0.01)

    def pass_through(owner):
        assert lane.enter(owner, 60)
        order.append(owner)
        lane.leave()

    for owner in "aaaab":
        threads.append(threading.Thread(target=pass_through, args=[owner]))
        threads[-1].start()
        eventually(lambda: lane.waiting == len(threads))
    lane.leave()
    for thread in threads:
        thread.join()
    assert "".join(order) == "abaaa"


def test_work_that_began_first_goes_first():
    lane, order = Lane(places=0), []

    def pass_through(began):
        lane.enter("a", 60, began)
        order.append(began)
        lane.leave()

    with ThreadPoolExecutor(3) as threads:
        for count, began in enumerate([3, 1, 2], 1):
            threads.submit(pass_through, began)
            eventually(lambda count=count: lane.waiting == count)
        lane.leave()
    assert order == [1, 2, 3]


def test_a_long_line_is_waited_out_while_it_moves():
    """Or a backlog would end with every waiting thread at work at once."""
    lane, patience = Lane(places=0), 2
    with ThreadPoolExecutor(31) as threads:
        for number in range(30):
            threads.submit(lane.enter, "a", 60)
            eventually(lambda number=number: lane.waiting > number, every=0.001)
        last = threads.submit(lane.enter, "a", patience)
        eventually(lambda: lane.waiting == 31, every=0.001)
        for _ in range(31):
            lane.leave()
            time.sleep(patience / 25)
    assert last.result()


def test_a_job_that_waits_for_its_lane_keeps_nobody_from_writing(database):
    """Those in the lane would wait for it, and it for them."""
    full = Lane(0)

    def write():
        connections["default"].lane = full
        execute("DELETE FROM outbox_job")
        connection.close()

    job = threading.Thread(target=write)
    job.start()
    eventually(lambda: full.waiting)
    held = not sqlite._writer._free
    full.leave()
    job.join()
    assert not held


def test_a_request_does_not_wait_for_a_broker_that_is_down(tmp_path):
    """It would hold a database connection meanwhile, and the sweep sends the wake-up anyway."""
    attempts = []

    class HangUp(socketserver.BaseRequestHandler):
        def handle(self):
            attempts.append(1)

    with socketserver.TCPServer(("127.0.0.1", 0), HangUp) as broker:
        threading.Thread(target=broker.serve_forever, args=[0.05], daemon=True).start()
        willow = Installation(tmp_path, shared=False, REDIS_URL=f"redis://127.0.0.1:{broker.server_address[1]}")
        done = willow.run("shell", "--no-imports", "-c", "from willow.outbox import jobs; jobs.wake('a:b', 'default')")
        broker.shutdown()
    assert "the sweep will send a:b" in done.stderr and len(attempts) == 1
