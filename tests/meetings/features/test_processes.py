"""The whole live seat through `willow serve` and `willow bridge`. On PostgreSQL and Redis, `live` runs on its own."""

import json
import socket
import subprocess
import sys

import pytest

from meetings.features.bridge.models import Attachment
from tests.process import ROOT, eventually, free_port
from tests.standins.harness import Harness
from tests.standins.meet import Meet

CARD = {"kind": "risk", "text": "Thursday leaves no time for review.", "why": "Legal needs a week."}
ANSWERED_NOW = "You asked: Respond to what was just said in the call."
# An advisor's first reading comes a minute after it is armed.
SKIP_A_MINUTE = """
from datetime import timedelta
from django.db.models import F
from meetings.features.advisors.models import Advisor
from meetings.features.advisors.rounds import advise
Advisor.objects.update(read_at=F("read_at") - timedelta(minutes=1))
advise.enqueue(Advisor.objects.get().meeting_id)
"""


def serve(willow):
    """As the compose file has it."""
    if willow.shared:
        willow.start("serve", "--role", "worker", "--role", "scheduler")
    willow.serve(*(["--role", "web", "--role", "live", "--processes", "2"] if willow.shared else []))


def test_a_call_with_a_bridge_an_advisor_and_looped_meet_outlasts_a_crash(installation, tmp_path):
    willow, port, output = installation, free_port(), tmp_path / "meeting.jsonl"
    willow.variables["WILLOW_LIVE_PORT"] = str(port)
    dana = willow.set_up()
    client = {"WILLOW_API_KEY": dana.key, "WILLOW_DATA_DIR": str(tmp_path / "none"), "DATABASE_URL": "unusable"}
    tails = []

    def tail():
        with output.open("ab") as file:
            command = [*willow.command, "bridge", "tail", "--resume", output]
            tails.append(subprocess.Popen(command, stdout=file, env=willow.variables | client))

    def printed(kind):
        events = map(json.loads, output.read_text().split("\n")[:-1])
        return [event for event in events if event["type"] == kind]

    serve(willow)
    with Harness() as harness, Meet() as meet:
        dana.add_agent(harness=harness, meetings={"ask_aloud": True})
        meeting = dana.book()
        call = next(iter(eventually(lambda: willow.recall.bots).values())).admit()
        call.speak("Priya", "Support Agent, what did we decide?")
        eventually(lambda: "You asked: what did we decide?" in call.answers)
        with pytest.raises(ConnectionRefusedError):  # nothing has needed the listener yet
            socket.create_connection(("127.0.0.1", port))
        try:
            tail()
            eventually(lambda: printed("segment"))
            dana.put("/agents/support-agent/triggers/meet", meet.settings())
            eventually(lambda: meet.registrations == 1)

            dana.post(f"/meetings/{meeting['id']}/ask", {"text": "What did I miss?"})
            (ask,) = eventually(lambda: printed("ask"))
            willow.kill()
            serve(willow)
            call.speak("Tom", "Wir können am Donnerstag liefern. " * 6)
            willow.run("bridge", "answer", ask["id"], "-", stdin="@Tom's date.\n", **client)
            again = willow.run("bridge", "answer", ask["id"], "Another.", check=False, **client)
            assert (again.returncode, again.stderr) == (1, "That request has been answered or withdrawn.\n")
            assert dana.texts(meeting, role="agent") == ["@Tom's date."]

            eventually(lambda: meet.registrations == 2)
            assert meet.dial("meet-text-k3f9").ask("Tom: ready?")["reply"] == "You asked: ready?"

            eventually(lambda: len(printed("segment")) == 2)
            dana.post(f"/meetings/{meeting['id']}/advisors", {"role": "risk_spotter"})
            willow.run("shell", "--no-imports", "-c", SKIP_A_MINUTE)
            (turn,) = eventually(lambda: printed("agent"))
            (tmp_path / "card.json").write_text(json.dumps(CARD), encoding="utf-8-sig")
            willow.run("bridge", "answer", turn["id"], "@card.json", **client)
            assert dana.get("/inbox")["items"][0]["data"]["text"] == CARD["text"]

            dana.post(f"/meetings/{meeting['id']}/answer-now", {})
            just_said = eventually(lambda: printed("ask")[1:])[0]
            assert "Donnerstag" in just_said["selection"]["text"]
            willow.run("bridge", "answer", just_said["id"], "PASS", **client)
            eventually(lambda: dana.texts(meeting, role="agent")[1:] == [ANSWERED_NOW])
            assert len(call.answers) == 1
            dana.post(f"/meetings/{meeting['id']}/answer-now", {"in_chat": True})
            eventually(lambda: call.answers[1:])

            tails[0].kill()
            tails[0].wait()
            call.speak("Priya", "Goodbye.")
            tail()
            eventually(lambda: len(printed("segment")) == 3)
            call.end()
            assert tails[1].wait(45) == 0
        finally:
            for process in tails:
                process.kill()
                process.wait()
    assert [event["text"] for event in printed("segment")] == [line["text"] for line in dana.transcript(meeting)]
    assert [len(printed(kind)) for kind in ("ask", "agent", "end")] == [2, 1, 1]
    assert call.answers == ["You asked: what did we decide?", ANSWERED_NOW]
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    ("arguments", "key", "complaint"),
    [
        (["tail"], "", "Set WILLOW_API_KEY"),
        (["tail"], "wlw_wrong", "Send a valid key"),
        (["tail"], None, "No agent of yours is in a call"),
        (["tail", "standup"], None, "meeting_id: Input should be a valid UUID"),
        (["answer", "7", "Yes."], None, "There is no such request"),
        (["answer", "9" * 30, "Yes."], None, "Not found"),
        (["answer", "line-4", "Yes."], None, "ID is the number in an `ask`"),
        (["answer", "7", " "], None, "text: "),
        (["answer", "7", "@Tom said so"], None, "Send text that begins with @ through -"),
    ],
)
def test_the_client_says_what_is_wrong(site, dana, arguments, key, complaint):
    variables = {"WILLOW_BASE_URL": site, "WILLOW_API_KEY": dana.key if key is None else key}
    command = [sys.executable, ROOT / "manage.py", "bridge", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=variables, timeout=60)
    assert done.returncode == 1 and complaint in done.stderr and "Traceback" not in done.stderr


def test_a_tail_that_stays_for_the_final_transcript_loses_and_repeats_nothing(
    site, dana, agent, bring, live_role, work, tmp_path
):
    meeting, call = bring()
    call.speak("Tom", "We can ship on Thursday.")
    call.speak("Tom", "Legal needs a week.")
    call.passages[-1]["participant"] = {**call.passages[-1]["participant"], "name": "Priya"}
    command, output = [sys.executable, ROOT / "manage.py", "bridge", "tail"], tmp_path / "meeting.jsonl"
    with output.open("wb") as file:
        tail = subprocess.Popen(command, stdout=file, env={"WILLOW_BASE_URL": site, "WILLOW_API_KEY": dana.key})
    try:
        eventually(lambda: output.read_text().count("\n") == 2)
        with call.holding():
            call.speak("Ana", "Only the recording has this.")
        call.end()
        work(seconds=30)
        assert tail.wait(45) == 0
    finally:
        tail.kill()
        tail.wait()
    eventually(lambda: not Attachment.objects.exists())
    lines, printed = dana.transcript(meeting), map(json.loads, output.read_text().splitlines())
    assert [line["speaker"] for line in lines] == ["Tom", "Priya", "Ana"]
    assert [event.get("text") for event in printed] == [*(line["text"] for line in lines), None]


def test_a_tail_that_comes_back_after_the_final_transcript_loses_and_repeats_nothing(
    site, dana, agent, bring, attach, work, tmp_path
):
    def resume(*arguments):
        command = [sys.executable, ROOT / "manage.py", "bridge", "tail", *arguments, "--resume", output]
        variables = {"WILLOW_BASE_URL": site, "WILLOW_API_KEY": dana.key}
        with output.open("ab") as file:
            return subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True, env=variables, timeout=60)

    meeting, call = bring()
    stream, output = attach(meeting), tmp_path / "meeting.jsonl"
    call.speak("Tom", "We can ship on Thursday.", heard_as="We can shop on Thursday.")
    call.speak("Tom", "Legal needs a week.")
    call.passages[-1]["participant"] = {**call.passages[-1]["participant"], "name": "Priya"}
    had = [stream.next(), stream.next()]
    output.write_text("".join(f"{json.dumps(event)}\r\n" for event in had), encoding="utf-8-sig")
    call.speak("Tom", "Then\x9b2J Monday.")
    with call.holding():
        call.speak("Ana", "Only the recording has this.")
    call.end()
    work(seconds=30)
    assert [line["speaker"] for line in dana.transcript(meeting)] == ["Tom", "Priya", "Tom", "Ana"]

    assert resume().returncode == resume(meeting["id"]).returncode == 0
    printed = [json.loads(line).get("text") for line in output.read_text("utf-8-sig").splitlines()]
    assert printed == [*(event["text"] for event in had), "Then\x9b2J Monday.", "Only the recording has this.", None]
    assert "\x9b" not in output.read_text("utf-8-sig")

    output.write_text(json.dumps(had[0])[:30])
    assert "is unfinished" in resume().stderr
    output.write_text(f"{json.dumps(had[0])}\n", encoding="utf-16")
    assert "in UTF-8" in resume().stderr
