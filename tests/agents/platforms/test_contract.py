"""What holds on every platform."""

import json

from agents.models import Turn
from tests.client import AGENT, MEET
from tests.standins.mcp_server import Tracker
from tests.standins.models import UseTool
from tests.standins.remote_agent import BREAK, NEVER
from willow.outbox.models import Job

SORRY = "Sorry, I couldn't answer that. Please try again."
SUMMARY = {
    "overview": "The launch was discussed.",
    "decisions": [{"text": "Ship on Friday", "quote": "ship on Friday"}],
}


def knew(platform):
    """All that the last turn could see."""
    if hasattr(platform, "runs"):
        return platform.runs[-1].knows
    return platform.requests[-1].body.decode()


def test_from_asking_to_join_to_a_follow_up(platform, dana, lee, recall, settle):
    platform.script = [UseTool("join_meeting", {"url": MEET})]
    session = lee.send(f"My locker code is rosebud. Please join {MEET}")
    settle()
    assert "I'm joining" in lee.texts(session, role="agent")[0]

    call = recall.bot.admit()
    call.speak("Priya", "We decided to ship on Friday.")
    platform.script = ["On Friday."]
    call.write("Tomas", "@Support Agent when do we ship?")
    settle()
    assert call.answers == ["On Friday."]
    assert "ship on Friday" in knew(platform) and "rosebud" not in knew(platform)

    platform.script = [json.dumps(SUMMARY)]
    if platform.name in ("custom", "custom_managed", "agentcore runtime"):
        platform.script = ["Ship on Friday, they said."]
    call.end()
    settle()
    (summary,) = lee.texts(session, kind="summary")
    assert "Ship on Friday" in summary and "because" not in summary
    assert "ship on Friday" in knew(platform) and "rosebud" not in knew(platform)
    assert Turn.objects.get(kind="meeting_summary").session.key == f"api:{session}"

    platform.script = ["Priya did."]
    lee.send("Who said so?", session)
    settle()
    assert lee.texts(session)[-1] == "Priya did."
    assert "ship on Friday" in knew(platform)
    if platform.name != "custom":  # which keeps its own history
        assert "rosebud" in knew(platform) and "Ship on Friday" in knew(platform)


def test_a_tool_runs_as_the_bringer_and_waits_for_their_approval(platform, dana, lee, bring, settle):
    with Tracker() as tracker:
        dana.put("/connections/tracker", {"name": "Tracker", "url": tracker.url, "auth": "token"})
        dana.put(f"/connections/tracker/grants/agents/{AGENT}", {})
        dana.put("/connections/tracker/grants/members/everyone", {})
        dana.put("/connections/tracker/credential", {"token": "dana-token"})
        lee.put("/connections/tracker/credential", {"token": "lee-token"})
        dana.post("/connections/tracker/mark-read-only-safe")
        _, call = bring(by=lee)
        for use in (UseTool("tracker__find_ticket", {"number": 7}), UseTool("tracker__create_ticket", {"title": "A"})):
            platform.script = [use]
            call.write("Dana", f"@Support Agent please use {use.name}")
            settle()
        assert call.answers[0] == "Ticket 7 is open." and "asking Lee" in call.answers[1] and len(tracker.calls) == 1

        platform.script = ["It is filed."]
        (approval,) = lee.get("/approvals")["items"]
        lee.post(f"/approvals/{approval['id']}", {"decision": "allow_once"})
        settle()
    assert [(each.tool, each.by) for each in tracker.calls] == [("find_ticket", "lee"), ("create_ticket", "lee")]
    assert call.answers[2:] == ["It is filed."] and "Filed as ticket" in knew(platform)


def test_a_slow_answer_says_so_holds_no_worker_and_times_out(platform, impatient, bring, work, settle):
    _, call = bring()
    platform.script = [NEVER]
    call.write("Tomas", "@Support Agent well?")
    work(seconds=6)
    if platform.name == "willow":
        work(seconds=10)
        assert "can't reach my model" in call.answers[0]
        return
    work(seconds=6)
    assert [each["message"] for each in call.sent[1:]] == ["On it. This one will take me a moment."]
    assert Turn.objects.get().state == "waiting" and not Job.objects.exclude(lease=None).exists()
    work(minutes=2)
    assert call.answers == [SORRY]


def test_a_failure_is_told_and_the_next_turn_works(platform, dana, settle):
    platform.script = [BREAK, "Better now."]
    session = dana.send("hello")
    dana.send("hello again", session)
    settle()
    failure, answer = dana.texts(session)[-2:]
    assert "failed" in failure and answer == "Better now."


def test_the_connection_can_be_tested(platform, dana, lee, outsider):
    assert dana.post(f"/agents/{AGENT}/test")["ok"]
    lee.post(f"/agents/{AGENT}/test", expect=403)
    outsider.post(f"/agents/{AGENT}/test", expect=404)

    secrets = {name: "wrong" for name in ("api_key", "secret_access_key") if name in platform.config()}
    assert not secrets.keys() & dana.get(f"/agents/{AGENT}")["config"].keys()
    dana.patch(f"/agents/{AGENT}", {"config": platform.config() | secrets})
    platform.script = [BREAK]
    verdict = dana.post(f"/agents/{AGENT}/test")
    assert not verdict["ok"] and "it answered 40" in verdict["detail"]
    assert not Turn.objects.exists()
