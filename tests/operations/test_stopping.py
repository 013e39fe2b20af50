"""Real processes that are told to stop."""

import json
import signal
import socket
import threading

import pytest

from tests import environment
from tests.process import Installation, eventually
from tests.standins.harness import obliging

LEASES = "from willow.outbox.models import Job; print(Job.objects.filter(leased_until__gt=0).count())"


@pytest.mark.parametrize("shared", [False, True], ids=["embedded", "roles"])
@pytest.mark.own_setup
def test_a_stop_finishes_what_it_can_and_hands_back_the_rest(tmp_path, harness, shared, migrated):
    if shared and not (environment.POSTGRESQL and environment.REDIS):
        pytest.skip("needs PostgreSQL and Redis; see docs/developing.md")
    stopping, stopped = threading.Event(), threading.Event()
    harness.answer = lambda turn: (stopping if turn["text"] == "quick" else stopped).wait(120) and obliging(turn)

    with Installation(tmp_path, shared=shared, like=None if shared else migrated, WILLOW_LOG_FORMAT="json") as willow:
        assert willow.run("health", "worker", check=False).returncode == 1
        dana = willow.set_up()
        if shared:
            worker = willow.start("serve", "--role", "worker", "--finish", "4")
            willow.start("serve", "--role", "scheduler")
            willow.serve("--role", "web")
        else:
            worker = willow.serve("--finish", "4")
        agent = dana.post("/agents", {"name": "Support Agent", "platform": "custom", "config": {"url": harness.url}})
        harness.secret = agent["signing_secret"]
        quick, slow = dana.send("quick"), dana.send("slow")
        eventually(lambda: len(harness.turns) == 2, 90)
        eventually(lambda: willow.run("health", "worker", check=False).returncode == 0)
        if not shared:
            assert "Stop it" in willow.run("rotatekey", check=False).stderr

        worker.send_signal(signal.SIGTERM)
        stopping.set()
        assert worker.wait(60) == 0
        stopped.set()
        assert willow.run("shell", "--no-imports", "-c", LEASES).stdout.strip() == "0"

        if shared:
            willow.start("serve", "--role", "worker")
        else:
            key = (tmp_path / "data/secret.key").read_text().strip()
            willow.run("rotatekey")
            assert key not in (tmp_path / "data/secret.key").read_text()
            assert key in (tmp_path / "data/retired.keys").read_text()
            willow.serve()
        assert eventually(lambda: dana.texts(slow, role="agent"), 90) == ["You asked: slow"]
        assert dana.texts(quick, role="agent") == ["You asked: quick"]
        assert sorted(turn["text"] for turn in harness.turns) == ["quick", "slow", "slow"]
        logged = [json.loads(line) for line in willow.log.read_text().splitlines() if line.startswith("{")]
        assert [line["level"] for line in logged if "handed back" in line["message"]] == ["warning"]


@pytest.mark.own_setup
def test_a_worker_that_is_still_waiting_for_its_broker_can_be_stopped(tmp_path, migrated):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        with Installation(tmp_path, like=migrated, REDIS_URL=address) as willow:
            willow.start("serve", "--role", "worker")
            silent.settimeout(120)
            silent.accept()[0].close()
            assert willow.kill(signal.SIGTERM) == [0]
