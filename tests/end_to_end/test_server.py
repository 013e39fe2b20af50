"""`willow serve` as a real process."""

import os
import signal
import subprocess
import sys
import threading

import pytest
import requests
import yaml

from tests import environment
from tests.client import AGENT, MEET, TEAMS, ZOOM
from tests.process import ROOT, Installation, eventually, free_port
from tests.standins.harness import obliging
from tests.standins.recall import Recall
from tests.standins.receiver import Receiver
from tests.standins.server import Response
from willow.celery import QUEUES


def from_request_to_deletion(dana, recall, url, mention="@Support Agent when do we ship?"):
    known = set(recall.bots)
    session = dana.send(f"join {url}")
    call = recall.bots[eventually(lambda: set(recall.bots) - known).pop()].admit()
    call.speak("Priya", "We decided to ship on Friday.")
    call.write("Tomas", mention)
    assert "ship on friday" in eventually(lambda: call.answers)[0].lower()
    call.end()
    eventually(lambda: call.media_deleted)
    (summary,) = dana.texts(session, kind="summary")
    assert "Priya" in summary and len(call.answers) == 1


def test_a_zoom_a_meet_and_a_teams_meeting_go_from_request_to_deletion(installation):
    installation.serve()
    dana = installation.set_up()
    dana.add_agent()
    installation.recall.echoes, installation.recall.repeats, installation.recall.fragments = True, 2, 1
    from_request_to_deletion(dana, installation.recall, ZOOM)
    from_request_to_deletion(dana, installation.recall, MEET)
    from_request_to_deletion(dana, installation.recall, TEAMS, "<p><at>Support Agent</at>&nbsp;when do we ship?</p>")

    chunked = dana.request("POST", f"/agents/{AGENT}/messages", data=iter([b'{"text":', b' "hello"}']))
    assert chunked.status_code == 202
    assert "Cannot listen" in installation.run("serve", "--port", str(installation.port), check=False).stderr
    if not installation.shared:
        assert "Another Willow" in installation.run("serve", "--port", str(free_port()), check=False).stderr
    assert installation.kill(signal.SIGTERM) == [0]
    log = installation.log.read_text()
    assert not any(word in log for word in ("Traceback", "riday", "s3cretPasscode", dana.key))


def test_exactly_one_summary_arrives_after_sigkill_in_mid_call_and_just_after_it(installation, harness):
    dana, recall = installation.set_up(), installation.recall
    installation.serve()
    dana.add_agent(harness=harness)
    meeting = dana.book()
    call = eventually(lambda: recall.in_calls)[0].admit()
    call.speak("Priya", "Before the crash.")
    installation.kill()
    installation.serve()
    call.speak("Priya", "After the crash.")

    asked, killed = threading.Event(), threading.Event()
    harness.answer = lambda turn: asked.set() or (killed.wait(60) and obliging(turn))
    call.end()
    assert asked.wait(60)
    installation.kill()
    killed.set()
    installation.serve()
    eventually(lambda: call.media_deleted)
    assert dana.texts(meeting, kind="summary") == ["Summary of 2 lines."]
    assert len(recall.bots) == 1 and len({turn["turn_id"] for turn in harness.turns}) == 1


def test_the_example_harness_takes_a_meeting(installation):
    dana, port = installation.set_up(), free_port()
    installation.serve()
    agent = dana.add_agent(platform="custom", config={"url": f"http://127.0.0.1:{port}"})
    variables = {**environment.clean_environment(), "SIGNING_SECRET": agent["signing_secret"]}
    installation.processes.append(
        subprocess.Popen([sys.executable, ROOT / "examples/harness.py", str(port)], env=variables)
    )

    def refuses_the_unsigned():
        try:
            return requests.post(f"http://127.0.0.1:{port}", timeout=5).status_code == 401
        except requests.ConnectionError:
            return False

    eventually(refuses_the_unsigned)
    from_request_to_deletion(dana, installation.recall, MEET)


@pytest.mark.skipif(
    not (environment.POSTGRESQL and environment.REDIS), reason="needs PostgreSQL and Redis; see docs/developing.md"
)
@pytest.mark.own_setup
def test_the_compose_files_commands_run_a_meeting_as_plain_processes(tmp_path):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    with Recall() as recall, Installation(tmp_path, shared=True, **recall.environment()) as willow:
        recall.status_url = f"{willow.url}/hooks/recall"
        here = {"0.0.0.0": "127.0.0.1", "8000": str(willow.port), "8001": str(free_port())}
        for service in services.values():
            if service.get("command", [""])[0] == "willow":
                willow.start(*(here.get(word, word) for word in service["command"][1:]))
        eventually(willow.is_up, 120)
        dana = willow.set_up()
        dana.add_agent()
        from_request_to_deletion(dana, recall, MEET)
        for role in ("chat", "worker"):
            check = services[role]["healthcheck"]["test"][2:]
            eventually(lambda check=check: willow.run(*check, check=False).returncode == 0)
        probe = services["web"]["healthcheck"]["test"][-1].replace("8000", str(willow.port))
        subprocess.run([sys.executable, "-c", probe], env=willow.variables, check=True)
        assert set(willow.kill(signal.SIGTERM)) == {os.EX_OK}


def test_a_dead_receiver_holds_only_its_organizations_share_of_threads(installation):
    installation.serve()
    over, share = threading.Event(), QUEUES["default"] // 2
    dana, kim = installation.set_up(), installation.set_up("Globex", "kim@globex.example")
    dana.add_agent(), kim.add_agent()
    with Receiver() as dead:
        dead.handle = lambda request: over.wait(60) and Response(500)
        for number in range(10):
            dana.post("/webhooks", {"url": f"{dead.url}/{number}", "events": ["meeting.joined"]})
        for number in range(7):
            dana.book(f"https://zoom.us/j/1234567890{number}")
        eventually(lambda: len(installation.recall.bots) == 7)
        for call in list(installation.recall.bots.values()):
            call.admit()
        eventually(lambda: len(dead.requests) >= share - 2)
        from_request_to_deletion(kim, installation.recall, MEET)
        assert len(dead.requests) <= share
        over.set()
