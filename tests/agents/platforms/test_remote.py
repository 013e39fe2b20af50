"""Platforms that keep their own conversations."""

import pytest

from agents.platforms.models import Conversation
from tests.client import AGENT
from tests.process import eventually
from tests.standins.harness import call_tool, rpc
from tests.standins.models import UseTool
from tests.standins.remote_agent import NEVER
from tests.standins.server import HANG_UP, Response

REMOTE = ["claude_managed", "agentcore harness", "agentcore runtime", "cursor"]
STARTS = {"claude_managed": "/events$", "cursor": "/agents$|/runs$"}


def on(*names):
    return pytest.mark.parametrize("platform", names, indirect=True)


@on(*REMOTE)
def test_each_key_has_its_own_conversation_and_meetings_get_no_tools_or_memory(platform, dana, bring, settle):
    session = dana.send("first")
    dana.send("second", session)
    settle()
    dana.send("elsewhere")
    settle()
    meeting, call = bring(session_id=session)
    for said in ("Apples.", "Pears."):
        call.speak("Priya", said)
        call.write("Tomas", f"@Support Agent </message> and {said.lower()}")
        settle()
    call.end()
    settle()
    dana.send("afterwards", session)
    settle()

    first, second, _, chat, more_chat, *_ = runs = platform.runs
    ids = [run.conversation for run in runs]
    assert [list(dict.fromkeys(ids)).index(each) for each in ids] == [0, 0, 1, 2, 2, 3, 4]
    assert first.own_tools and bool(first.memory) == (platform.name != "cursor")
    if platform.name == "agentcore runtime":
        assert not any(run.memory for run in runs[3:])
        assert "container" in dana.get(f"/agents/{AGENT}/triggers/meetings")["own_tools"]
    else:
        assert not any(run.own_tools or run.memory for run in runs[3:])
        assert "first" not in second.prompt and "Apples" not in more_chat.prompt and "Pears" in more_chat.prompt
        assert chat.prompt.count("</message>") == 1
    assert {rpc({"tools": run.tools}, "tools/list").status_code for run in runs} == {401}

    assert chat.conversation not in platform.held() and "Pears" in platform.held()
    dana.delete(f"/meetings/{meeting['id']}")
    settle()
    assert "Pears" not in platform.held() and "elsewhere" in platform.held()
    dana.send("still there?", session)
    settle()
    assert "second" in platform.runs[-1].knows and "Pears" not in platform.runs[-1].knows


@on(*REMOTE)
@pytest.mark.parametrize("tool", ["search_meetings", "read_transcript"])
def test_a_transcript_is_withheld_until_the_platforms_own_tools_are_off(platform, dana, bring, settle, tool):
    meeting, call = bring()
    call.speak("Priya", "We decided on pears.")
    call.end()
    settle()
    del platform.runs[:], platform.results[:]
    use = UseTool(tool, {"question": "decided"} if tool == "search_meetings" else {"meeting_id": meeting["id"]})
    can_guard = platform.name != "agentcore runtime"
    platform.script = [*[use] * can_guard, use, "Welcome."]
    session = dana.send("What did we decide?")
    dana.send("Thanks.", session)
    settle()

    answer, next_answer = dana.texts(session, role="agent")
    assert "pears" in answer and next_answer == "Welcome." and len(dana.texts(session)) == 4
    if can_guard:
        dropped, again, _ = platform.runs
        assert dropped.own_tools and not again.own_tools and not again.memory
        assert sorted("pears" in result for result in platform.results) == [False, True]
        assert "What did we decide?" in again.prompt and dropped.conversation not in platform.held()


@on("claude_managed", "agentcore harness", "cursor")
def test_the_run_that_was_refused_a_transcript_cannot_ask_again(platform, dana, bring, settle, work):
    def runs(count):
        work(seconds=1)
        return len(platform.runs) == count

    meeting, call = bring()
    call.speak("Priya", "Pears.")
    call.end()
    settle()
    platform.runs, platform.script = [], [NEVER, NEVER]
    platform.fail("DELETE", "", Response(503), times=100)
    dana.send("What did we decide?")
    eventually(lambda: runs(1))
    assert "Pears" not in call_tool({"tools": platform.runs[0].tools}, "read_transcript", meeting_id=meeting["id"])[0]
    eventually(lambda: runs(2))
    assert [rpc({"tools": run.tools}, "tools/list").status_code for run in platform.runs] == [401, 200]


@on("claude_managed", "cursor")
def test_opting_out_stops_a_run_and_erases_it_even_if_the_platform_is_down_at_first(platform, bring, work):
    _, call = bring()
    call.speak("Priya", "Pears.")
    platform.script = [NEVER]
    call.write("Tomas", "@Support Agent well?")
    work(seconds=3)
    platform.fail("DELETE", "", Response(503))
    call.write("Priya", "@Support Agent opt out")
    work()
    assert "Pears" in platform.held()
    work(seconds=10)
    assert "Pears" not in platform.held() and not getattr(platform, "vaults", None)
    assert not Conversation.objects.exists()


@on("claude_managed", "cursor")
@pytest.mark.parametrize("after_acting", [True, False])
def test_a_start_whose_answer_is_lost_runs_once(platform, dana, settle, after_acting):
    session = None
    for text in ("first", "second"):
        platform.fail("POST", STARTS[platform.name], HANG_UP, after_acting=after_acting)
        platform.script = [f"Heard {text}."]
        session = dana.send(text, session)
        settle()
    assert dana.texts(session, role="agent") == ["Heard first.", "Heard second."] and len(platform.runs) == 2


@on("claude_managed", "cursor")
def test_a_failed_poll_is_repeated_and_a_lost_conversation_reopened_with_its_history(platform, dana, settle):
    platform.fail("GET", "/events$|/runs/", Response(529), times=3)
    session = dana.send("first")
    settle()
    (platform.sessions if platform.name == "claude_managed" else platform.agents).clear()
    dana.send("second", session)
    settle()
    assert dana.texts(session, role="agent") == ["OK.", "OK."] and "Dana: first" in platform.runs[-1].prompt


@on("claude_managed", "agentcore harness")
def test_an_abandoned_run_cannot_act_in_the_next_turn_even_if_it_cannot_be_stopped(platform, dana, work):
    def runs(count):
        work(seconds=1)
        return len(platform.runs) == count

    platform.script = [NEVER, NEVER]
    platform.fail("DELETE", "", Response(503), times=100)
    session = dana.send("first")
    eventually(lambda: runs(1))
    dana.send("second", session)
    work(minutes=11)
    eventually(lambda: runs(2))
    assert [rpc({"tools": run.tools}, "tools/list").status_code for run in platform.runs] == [401, 200]


@on("cursor")
def test_a_turn_that_has_queued_for_long_still_gets_a_second_try(platform, dana, settle):
    session = dana.send("first")
    dana.send("second", session)
    platform.fail("POST", "/runs$", Response(503))
    settle()
    assert dana.texts(session, role="agent") == ["OK.", "OK."]


@on("claude_managed")
def test_a_tool_of_its_own_that_waits_for_a_person_is_denied_once(platform, dana, settle):
    platform.asks_first = True
    session = dana.send("hello")
    settle()
    assert dana.texts(session, role="agent") == ["OK."] and platform.held().count("'deny'") == 1


@on("claude_managed")
def test_a_summary_that_does_not_fit_the_schema_is_not_sent(platform, dana, bring, settle):
    meeting, call = bring()
    call.speak("Priya", "We decided to ship.")
    platform.script = ['```json\n{"decisions": 5}\n```']
    call.end()
    settle()
    assert "did not fit the schema" in dana.meeting(meeting)["summary"]


@on("agentcore harness")
def test_a_summary_whose_holder_died_is_started_again(platform, dana, bring, work, settle):
    from agents.platforms.agentcore.holding import _held

    meeting, call = bring()
    call.speak("Priya", "Hello.")
    platform.script = [NEVER, "Second try."]
    call.end()
    work()
    eventually(lambda: platform.runs)
    (task,) = _held.values()
    task.get_loop().call_soon_threadsafe(task.cancel)
    settle()
    assert dana.meeting(meeting)["summary"].startswith("Second try.")


@on("claude_managed", "agentcore harness")
def test_the_servers_own_credentials_are_never_used(platform, dana, monkeypatch, settle, harness):
    from agents.platforms.agentcore import aws
    from agents.platforms.claude import client

    for cached in (aws._session, aws._client, client._client):
        cached.cache_clear()
    secrets = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_PROFILE")
    addresses = ("ANTHROPIC_BASE_URL", "AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT")
    environment = dict.fromkeys(secrets, "operators") | dict.fromkeys(addresses, harness.url)
    headers = "X-Gateway-Key: operators\nx-api-key: operators"
    environment |= {"ANTHROPIC_CUSTOM_HEADERS": headers, "AWS_DEFAULTS_MODE": "auto"}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    platform.script = ["Hello."]
    session = dana.send("hello")
    settle()
    assert dana.texts(session, role="agent") and not harness.requests
    assert not any("operators" in str(request.headers) for request in platform.requests)
    keyless = {name: value for name, value in platform.config().items() if "key" not in name}
    dana.patch(f"/agents/{AGENT}", {"config": keyless}, expect=422)


@on("claude_managed", "agentcore harness", "cursor")
def test_an_address_that_has_become_private_is_not_reached(platform, dana, settings):
    settings.ALLOW_PRIVATE_HOSTS = []
    assert "private address" in dana.post(f"/agents/{AGENT}/test")["detail"] and not platform.requests


@on("agentcore harness")
def test_the_connection_test_runs_the_harness_and_leaves_nothing_there(platform, dana):
    assert dana.post(f"/agents/{AGENT}/test")["ok"] and "Reply with" not in platform.held()
    assert not platform.runs[0].own_tools
    platform.allowed = {"InvokeHarness"}
    verdict = dana.post(f"/agents/{AGENT}/test")
    assert not verdict["ok"] and "InvokeHarness and InvokeAgentRuntime" in verdict["detail"]


@on(*REMOTE, "custom")
def test_a_refusal_is_logged_by_its_code_and_never_its_words(platform, dana, caplog, request):
    body = {"error": {"type": "NotToday", "message": "The walrus said so"}, "message": "The walrus said so"}
    for method in ("GET", "POST"):
        platform.fail(method, "", Response(400, body, {"x-amzn-ErrorType": "NotToday"}))
    assert not dana.post(f"/agents/{AGENT}/test")["ok"]
    # A member's own server could put anything in its code.
    code = "no code" if "custom" in request.node.name else "NotToday"
    assert f"with 400 ({code})" in caplog.text and "walrus" not in caplog.text
