"""Asking the bringer, or whoever is in the conversation, before a call runs."""

import json
import unicodedata

import pytest
from django.apps import apps
from hypothesis import given
from hypothesis import strategies as st

from agents.tools.approvals.wording import exact
from agents.tools.models import Call
from tests.client import AGENT, MEET, ZOOM
from tests.standins.harness import call_tool
from tests.standins.mcp_server import Called
from tests.standins.server import Response
from tests.web.conftest import fresh_throttles, visit  # noqa: F401

CREATE, FIND = "tracker__create_ticket", "tracker__find_ticket"
ASKING = "I'm asking Dana privately to approve that. I'll answer here when I hear back."


@pytest.fixture
def meeting(script, connect, bring):
    connect()
    meeting, room = bring()
    room.speak("Priya", "The login page is broken.")
    return meeting, room


@pytest.fixture
def room(meeting):
    return meeting[1]


def inbox(member):
    return member.get("/inbox")["items"]


def stored_anywhere(word):
    return [model.__name__ for model in apps.get_models() if word in str(list(model.objects.values_list()))]


def end(room, work):
    room.end()
    room.finish_transcript()
    work(seconds=30)


def test_the_bringer_allows_a_call_from_their_phone_and_the_room_gets_the_answer(dana, script, room, tracker, work):
    script.call_in(room, CREATE, title="Fix login")
    assert room.answers == [ASKING] and not tracker.calls
    (notice,) = inbox(dana)
    assert '"title": "Fix login"' in notice["text"] and '"Tomas"' in notice["text"] and CREATE in notice["text"]
    allow, refuse, page = notice["buttons"]
    assert (allow["label"], refuse["label"], page["label"]) == ("Allow once", "Refuse", "Open")

    room.write("Priya", "@Support Agent meanwhile")
    work()
    press = {"action": allow["action"], "target": allow["target"]}
    dana.post("/buttons", press)
    dana.post("/buttons", press, expect=409)
    work(days=2)
    assert tracker.calls == [Called("create_ticket", {"title": "Fix login"}, "team")]
    assert room.answers[:3] == [ASKING, "meanwhile", "Filed as ticket 1."]
    follow_up = script.harness.of_kind("meeting_chat")[-1]
    assert (follow_up["author"], follow_up["memory"]) == ({"name": "Tomas", "verified": False}, False)
    assert not any(allow["target"] in json.dumps(seen) for seen in (script.harness.turns, room.answers))


def test_nobody_else_sees_or_decides_it(dana, lee, outsider, script, connect, bring, tracker, work):
    connect()
    _, room = bring(by=lee)
    script.call_in(room, CREATE, asker="Lee", title="A")
    (approval,) = lee.get("/approvals")["items"]
    for words in ("approve", "allow once", f"allow_once {approval['id']}"):
        room.write("Lee", f"@Support Agent {words}")
    for other in (dana, outsider):
        other.get(f"/approvals/{approval['id']}", expect=404)
        other.post(f"/approvals/{approval['id']}", {"decision": "allow_once"}, expect=404)
        other.post("/buttons", {"action": "allow_once", "target": approval["id"]}, expect=404)
        assert not other.get("/approvals")["items"] and not inbox(other)
    work()
    assert not tracker.calls and lee.get("/approvals")["items"][0]["state"] == "open"


def test_in_a_meeting_a_tool_runs_unasked_only_if_it_is_safe_and_needs_no_approval(dana, script, room, tracker):
    for number, (needs_approval, safe) in enumerate([(False, False), (True, False), (True, True), (False, True)]):
        dana.patch(
            "/connections/tracker/tools/find_ticket", {"needs_approval": needs_approval, "safe_for_meetings": safe}
        )
        script.call_in(room, FIND, number=number)
    assert [call.arguments for call in tracker.calls] == [{"number": 3}] and len(inbox(dana)) == 3


def test_a_read_only_tool_can_be_allowed_for_the_rest_of_that_meeting_alone(dana, script, room, bring, decide):
    script.call_in(room, CREATE, title="A")
    (approval,) = dana.get("/approvals")["items"]
    dana.post(f"/approvals/{approval['id']}", {"decision": "allow_for_meeting"}, expect=409)
    assert dana.get("/approvals")["items"][0]["decisions"] == ["allow_once", "refuse"]

    script.call_in(room, FIND, number=1)
    decide("allow_once")
    assert script.call_in(room, FIND, number=2)[1]
    decide("allow_for_meeting")
    assert script.call_in(room, FIND, number=3) == ("Ticket 3 is open.", False)
    assert script.call_in(room, "tracker__echo", text="another tool")[1]
    assert script.call_in(bring(ZOOM)[1], FIND, number=3)[1]


def test_a_refusal_is_told_to_the_room_and_nothing_runs(script, room, tracker, decide):
    script.call_in(room, CREATE, title="A")
    assert decide("refuse")["state"] == "refused"
    assert room.answers == [ASKING, "Dana did not approve Tomas's request “question 0?”, so I haven't done it."]
    assert not tracker.calls


def test_allowing_a_tool_for_the_meeting_runs_its_other_waiting_calls(dana, script, room, tracker, decide):
    script.call_in(room, CREATE, title="A")
    for number in 1, 2:
        script.call_in(room, FIND, number=number)
    decide("allow_for_meeting")
    assert sorted(call.arguments["number"] for call in tracker.calls) == [1, 2]
    assert len(dana.get("/approvals?state=open")["items"]) == 1


def test_a_result_that_the_room_was_not_told_is_in_no_notes_and_no_receipt(dana, script, meeting, decide, work, visit):
    meeting, room = meeting
    script.call_in(room, FIND, number=7)
    script.harness.answer = lambda turn: Response(200, {"output": {"overview": "A call."}, "text": "It is in hand."})
    decide("allow_once")
    room.end()
    work(seconds=30)
    shown = dana.meeting(meeting)
    assert [(each["question"], each["answer"]) for each in shown["notes"]["chat"]] == [
        ("question 0?", "Support Agent: It is in hand.")
    ]
    receipt = visit(dana).get(f"/meetings/{meeting['id']}").html.partition('id="receipt"')[2].partition("</dl>")[0]
    assert receipt.count("question 0?") == 1 and "From Willow" not in receipt + str(shown)


def test_those_still_open_come_with_the_summary_and_then_expire(dana, script, meeting, tracker, work, decide):
    meeting, room = meeting
    script.call_in(room, FIND, number=1)
    script.call_in(room, CREATE, asker="Priya", title="A")
    end(room, work)
    assert dana.messages(meeting, kind="summary") and "tracker__" not in str(dana.messages(meeting))
    listed = inbox(dana)[0]["text"]
    assert f'{FIND}, asked for by "Tomas"' in listed and f'{CREATE}, asked for by "Priya"' in listed

    turns = len(script.harness.turns)
    decide("allow_once")
    assert "Filed as ticket 1." in inbox(dana)[0]["text"] and len(script.harness.turns) == turns
    (left,) = dana.get(f"/approvals?state=open&meeting_id={meeting['id']}")["items"]
    assert left["decisions"] == ["allow_once", "refuse"]
    work(hours=24)
    assert "expired" in dana.post(f"/approvals/{left['id']}", {"decision": "allow_once"}, expect=409)["detail"]
    assert "expired" in inbox(dana)[0]["text"] and len(tracker.calls) == 1


def test_a_room_cannot_flood_the_bringer(dana, script, room):
    for title in ["same"] * 2 + [str(number) for number in range(10)]:
        text, _ = script.call_in(room, CREATE, title=title)
    assert len(inbox(dana)) == 10 and "10 calls from here to approve already" in text
    assert "must fit in 10,000" in script.call_in(room, CREATE, title="x" * 10_000)[0]


def test_the_same_serves_a_conversation_and_a_repeat_gets_the_first_result(dana, script, connect, tracker, decide):
    connect()
    script.call(dana, CREATE, title="A")
    assert dana.texts(script.started)[-1].startswith("I need your approval") and not tracker.calls
    script.next = lambda turn: call_tool(turn, CREATE, title="A")
    assert decide("allow_once")["result"] == "Filed as ticket 1."
    assert script.results == [("Filed as ticket 1.", False)] and len(tracker.calls) == 1
    assert dana.texts(script.started, role="user") == ["Please."]


def test_a_link_in_an_allowed_calls_result_cannot_be_joined(dana, script, connect, decide):
    connect()
    dana.patch("/connections/tracker/tools/echo", {"needs_approval": True})
    script.call(dana, "tracker__echo", text=MEET)
    script.next = lambda turn: call_tool(turn, "join_meeting", url=MEET)
    decide("allow_once")
    assert script.results[0][1] and not dana.get("/meetings")["items"]


def test_with_no_model_left_the_result_is_not_taken_for_a_request_or_shown_to_the_room(dana, script, room, decide):
    script.call_in(room, FIND, number=1)
    dana.patch(f"/agents/{AGENT}", {"platform": "willow"})
    assert decide("allow_once")["result"] == "Ticket 1 is open."
    assert room.answers[-1].startswith("Dana allowed the call, and it ran.") and "Ticket" not in room.answers[-1]


def test_rights_are_checked_again_when_an_allowed_call_runs(dana, script, room, tracker, decide):
    script.call_in(room, CREATE, title="A")
    dana.delete(f"/connections/tracker/grants/agents/{AGENT}")
    assert "no longer available" in decide("allow_once")["result"] and not tracker.calls


def test_an_approval_does_not_pass_to_another_server_of_the_same_name(dana, script, room, connect, tracker, decide):
    script.call_in(room, CREATE, title="A")
    dana.delete("/connections/tracker")
    connect()
    assert decide("allow_once")["failed"] and not tracker.calls


def test_a_retried_turn_does_not_repeat_a_change(dana, script, connect, harness, tracker, work):
    connect()
    dana.patch("/connections/tracker/tools/create_ticket", {"needs_approval": False})
    titles, results = ["Fix login", "Fix login", "Fix the login"], []

    def calls_then_fails(turn):
        results.append(call_tool(turn, CREATE, title=titles.pop(0)))
        return Response(503)

    harness.answer = calls_then_fails
    dana.send("File it")
    work(seconds=1)
    work(seconds=2)
    assert results[:2] == [("Filed as ticket 1.", False)] * 2 and len(tracker.calls) == 1
    assert "not a repeat" in inbox(dana)[0]["text"]


def test_a_conversation_that_read_a_transcript_asks_before_any_change(dana, script, meeting, tracker, work):
    meeting, room = meeting
    dana.patch("/connections/tracker/tools/create_ticket", {"needs_approval": False})
    end(room, work)
    assert not script.call(dana, FIND, meeting["session_id"], number=1)[1]
    assert not script.call(dana, CREATE, title="Elsewhere")[1]
    assert script.call(dana, CREATE, meeting["session_id"], title="A")[1] and len(tracker.calls) == 2
    assert "has read a meeting's transcript" in inbox(dana)[0]["text"]


def test_erasing_a_meeting_erases_its_approvals_and_those_that_may_quote_it(dana, script, meeting, decide, work):
    meeting, room = meeting
    for _ in range(2):
        script.call_in(room, CREATE, title=f"walrus {len(room.answers)}")
        script.call(dana, CREATE, meeting["session_id"], title=f"walrus {len(room.answers)}")
        decide("allow_once")
    decide("allow_once")
    assert {"Call", "Notice", "Turn"} <= set(stored_anywhere("walrus"))
    room.write("Priya", "@Support Agent opt out")
    work(days=2)
    assert not stored_anywhere("walrus") and not Call.objects.exists()


def test_a_servers_own_sign_in_link_is_kept_from_the_room(dana, script, room):
    dana.post("/connections/tracker/mark-read-only-safe")
    links = "https://t.example/ticket/7 https://t.example/oauth/start?u=1 https://id.example/x?client_id=1"
    shown = script.call_in(room, "tracker__echo", text=links)[0]
    assert shown == "https://t.example/ticket/7 (link withheld) (link withheld)"
    assert "t.example" not in script.call_in(room, "tracker__echo", text="Go to https://t.example/k/1", fail=True)[0]
    assert script.call(dana, "tracker__echo", text=links)[0] == links


@given(st.dictionaries(st.text(), st.text() | st.lists(st.text(), max_size=2), max_size=3))
def test_the_arguments_shown_are_the_arguments_with_nothing_unseen(arguments):
    shown = exact(arguments)
    assert json.loads(shown) == arguments
    assert not any(unicodedata.category(char).startswith("C") for char in shown.replace("\n", ""))
