"""What harness authors build on: the schema, the run gateway and `willow rehearse --agent`."""

import io
import threading

import jsonschema
import pytest
import requests
from django.core.management import CommandError, call_command

from tests.client import AGENT, MEET
from tests.standins.harness import Harness, rpc, writing
from tests.standins.server import Response
from willow.database.connection import release_connection
from willow.outbox.scheduler import drain


def closed(schema):
    """So that a field which the schema does not describe fails the test."""
    if not isinstance(schema, dict):
        return schema
    inner = {name: closed(value) for name, value in schema.items()}
    return {**inner, "additionalProperties": False} if "properties" in schema else inner


def test_real_turns_fit_the_published_schema(dana, harness, recall, work, site):
    agent = dana.add_agent(platform="custom_managed", config={"url": harness.url})
    harness.secret = agent["signing_secret"]
    dana.post(f"/agents/{AGENT}/test")
    session = dana.send(f"join {MEET}")
    work()
    recall.bot.admit().speak("Priya", "Hello.")
    recall.bot.write("Tomas", "@Support Agent well?")
    work()
    plan = {"agenda": ["Hello (1 min)"], "minutes": 30, "keep_time": True}
    dana.patch(f"/meetings/{dana.get('/meetings')['items'][0]['id']}/plan", plan)
    dana.post("/steps", {"text": "Draft a mail.", "template": "general"})
    work(minutes=2.5)
    harness.answer = writing({"overview": "Hi."})
    recall.bot.end()
    work()
    dana.send("who spoke?", session)
    work()

    schema = requests.get(f"{site}/static/turn.schema.json", timeout=30).json()
    jsonschema.Draft202012Validator.check_schema(schema)
    for turn in harness.turns:
        jsonschema.validate(turn, closed(schema), format_checker=jsonschema.FormatChecker())
    assert {turn["kind"] for turn in harness.turns} == set(schema["properties"]["kind"]["examples"])
    assert set().union(*harness.turns) == schema["properties"].keys()
    (summary,) = harness.of_kind("meeting_summary")
    assert summary["fresh"] and summary["history"] == []
    assert harness.turns[-1]["history"][0] == {"role": "user", "author": "Dana", "text": f"join {MEET}"}


def test_a_run_gateway_gets_no_tools_and_no_meetings_and_can_reply_late(dana, custom_agent, harness, bring, work):
    _, call = bring()
    with Harness() as gateway:
        gateway.secret, gateway.answer = harness.secret, lambda turn: Response(202)
        dana.patch(f"/agents/{AGENT}", {"config": {"url": harness.url, "gateway_url": gateway.url}})
        session, _ = dana.send("one"), dana.send("two")
        work()
    turn, other = sorted(gateway.turns, key=lambda turn: turn["text"])
    assert "tools" not in turn and not harness.turns and call.over
    assert "run gateway" in dana.put(f"/agents/{AGENT}/triggers/meetings", {}, expect=409)["detail"]
    as_tools = {"tools": {"mcp_url": f"{dana.base_url}/mcp", "token": turn["reply_token"]}}
    assert rpc(as_tools, "tools/list").status_code == 401

    def reply(token):
        headers = {"Authorization": f"Bearer {token}"}
        return requests.post(turn["reply_url"], json={"text": "Late."}, headers=headers, timeout=30).status_code

    assert [reply(other["reply_token"]), reply(turn["reply_token"]), reply(turn["reply_token"])] == [401, 200, 401]
    assert dana.texts(session, role="agent") == ["Late."]


@pytest.fixture
def rehearse(dana, custom_agent, monkeypatch):
    """The command, against this Willow with a worker running."""
    monkeypatch.setenv("WILLOW_API_KEY", dana.key)
    done = threading.Event()

    def keep_working():
        while not done.wait(0.02):
            drain()
        release_connection()

    def rehearse(*arguments):
        call_command("rehearse", *arguments, stdout=(printed := io.StringIO()))
        return printed.getvalue()

    (worker := threading.Thread(target=keep_working)).start()
    yield rehearse
    done.set()
    worker.join()


def test_a_meeting_is_replayed_against_a_harness(rehearse, harness, recall, tmp_path):
    (file := tmp_path / "call.txt").write_text("Priya: One.\nTomas (chat): @Support Agent so far?\nPriya: Two.\n")
    printed = rehearse(str(file), "--agent", AGENT, "--ask", "and now?")
    assert "Support Agent: You asked: and now?" in printed and printed.endswith("Summary of 2 lines.\n")
    assert [len(turn["meeting"]["transcript"]) for turn in harness.turns] == [1, 2, 2] and not recall.requests


def test_a_rehearsal_fails_when_the_harness_does_or_cannot_start(rehearse, harness, monkeypatch):
    harness.answer = lambda turn: Response(400) if turn["kind"] == "meeting_summary" else "Fine."
    with pytest.raises(CommandError, match=r"meeting_summary.*answered 400"):
        rehearse("--agent", AGENT)
    with pytest.raises(CommandError, match="no such agent"):
        rehearse("--agent", "nobody")
    monkeypatch.delenv("WILLOW_API_KEY")
    with pytest.raises(CommandError, match="WILLOW_API_KEY"):
        rehearse("--agent", AGENT)


def test_only_its_own_rehearsal_can_be_played_by_a_member(dana, lee, outsider, agent, bring, work):
    real, _ = bring()
    rehearsal = dana.post("/rehearsals", {"agent": AGENT})
    work(seconds=1)
    cues = {"cues": [{"speaker": "Priya", "text": "Never said."}]}
    for member, meeting in [(dana, real), (lee, rehearsal), (outsider, rehearsal)]:
        member.post(f"/rehearsals/{meeting['id']}/cues", cues, expect=404)
        member.get(f"/rehearsals/{meeting['id']}", expect=404)
    dana.post(f"/rehearsals/{rehearsal['id']}/cues", cues)
    assert [line["text"] for line in dana.transcript(rehearsal)] == ["Never said."]
