"""The contract with a custom harness, and the limits of what its turns can do."""

import asyncio

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.client import AGENT, MEET, ZOOM
from tests.standins.harness import call_tool, reply_later, rpc
from tests.standins.server import Response


def test_the_official_mcp_client_lists_and_calls_the_tools(dana, custom_agent, harness, recall, work):
    async def join(turn):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {turn['tools']['token']}"})
        async with http, Client(streamable_http_client(turn["tools"]["mcp_url"], http_client=http)) as client:
            assert "join_meeting" in [tool.name for tool in (await client.list_tools()).tools]
            return (await client.call_tool("join_meeting", {"url": MEET})).content[0].text

    harness.answer = lambda turn: asyncio.run(join(turn))
    session = dana.send(f"go to {MEET}")
    work()
    assert "I'm joining" in dana.texts(session)[-1] and recall.bot


def test_the_summary_and_follow_ups_run_on_the_key_that_asked(dana, custom_agent, harness, recall, work):
    session = dana.send(f"join {MEET}")
    work()
    recall.bot.admit().speak("Priya", "Hello.")
    recall.bot.end()
    work()
    dana.send("who spoke?", session)
    work()
    assert [(turn["kind"], turn["session_key"], turn["memory"]) for turn in harness.turns] == [
        ("message", f"api:{session}", True),
        ("meeting_summary", f"api:{session}", False),
        ("message", f"api:{session}", False),  # it has met a transcript
    ]
    assert harness.turns[-1]["meeting"]["transcript"][0]["speaker"] == "Priya"


def test_only_a_link_that_the_member_gave_is_joined_and_as_they_spelt_it(dana, custom_agent, harness, recall, work):
    results = []
    harness.answer = lambda turn: results.extend(
        call_tool(turn, "join_meeting", url=url) for url in (MEET, "https://zoom.us/j/85288040723?pwd=invented")
    )
    dana.send(f"join {ZOOM}")
    work()
    assert [is_error for _, is_error in results] == [True, False]
    assert recall.bot.order["meeting_url"] == ZOOM


def test_meeting_turns_can_only_read_their_own_meeting(dana, custom_agent, harness, bring, work):
    other, _ = bring(ZOOM)
    seen = []

    def try_everything(turn):
        seen.append(
            [
                call_tool(turn, "join_meeting", url=ZOOM)[1],
                call_tool(turn, "leave_meeting")[1],
                call_tool(turn, "read_transcript", meeting_id=other["id"])[1],
                call_tool(turn, "read_transcript"),
            ]
        )
        return "Done."

    harness.answer = try_everything
    _, call = bring(session_id=other["session_id"])
    call.speak("Priya", "Hello.")
    call.write("Dana", f"@Support Agent join {ZOOM}")
    work()
    call.end()
    work()
    assert seen == [[True, True, True, ("[0:00] Priya: Hello.", False)]] * 2
    assert [rpc(turn, "tools/list").status_code for turn in harness.turns] == [401, 401]


def test_a_late_reply_counts_once_and_turns_wait_their_turn(dana, custom_agent, harness, work):
    harness.answer = lambda turn: Response(202) if turn["text"] == "one" else None
    session = dana.send("one")
    dana.send("two", session)
    work(minutes=1)
    (turn,) = harness.turns
    assert reply_later(turn, {"text": 5}).status_code == 422
    assert [reply_later(turn, {"text": "Late."}).status_code for _ in range(2)] == [200, 401]
    work()
    assert len(harness.turns) == 2 and dana.texts(session, role="agent") == ["Late."]


def test_a_retry_keeps_its_turn_id_and_a_dead_harness_is_reported(dana, custom_agent, harness, work):
    harness.answer = lambda turn: Response(503)
    session = dana.send("hello")
    for _ in range(3):
        work(seconds=2)
    assert len(harness.turns) > 1 and len({turn["turn_id"] for turn in harness.turns}) == 1
    assert dana.texts(session, role="notice") == [
        "Support Agent could not answer. Its harness failed: it answered 503."
    ]


def test_a_harness_that_never_replies_times_out_and_the_summary_quotes(dana, custom_agent, harness, bring, work):
    harness.answer = lambda turn: Response(202)
    meeting, call = bring()
    call.speak("Priya", "We decided to ship.")
    call.write("Tomas", "@Support Agent well?")
    work(minutes=3)
    assert call.answers == ["Sorry, I couldn't answer that. Please try again."]
    call.end()
    work(minutes=11)
    summary = dana.meeting(meeting)["summary"]
    assert "decided to ship" in summary and "quote the transcript, because the harness failed" in summary


def test_a_private_address_is_refused_when_saved_and_when_connecting(dana, custom_agent, harness, settings, work):
    settings.ALLOW_PRIVATE_HOSTS = []
    for url in (harness.url, "http://localhost/", "http://[::ffff:127.0.0.1]/", "http://2130706433/"):
        assert "private address" in dana.patch(f"/agents/{AGENT}", {"config": {"url": url}}, expect=422)["detail"]
    session = dana.send("hello")
    work()
    assert not harness.requests and "private address" in dana.texts(session)[-1]


def test_a_redirect_or_a_huge_answer_is_an_error(dana, custom_agent, harness, work):
    for answer, why in [(Response(307, headers={"Location": "/x"}), "307"), (Response(200, b" " * 2**21), "over 1 MB")]:
        harness.answer = lambda turn, answer=answer: answer
        session = dana.send("hello")
        work(seconds=10)
        assert why in dana.texts(session)[-1]
    assert not harness.calls("POST", "/x")
