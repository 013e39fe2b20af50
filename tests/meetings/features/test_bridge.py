import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from agents.models import Message
from meetings.features.bridge.models import Attachment, BridgeRequest
from meetings.features.watching.tail import Change, Tail
from meetings.models import Line, Meeting
from tests.client import ZOOM
from tests.process import eventually
from tests.standins.server import Response

CARD = {"kind": "correction", "text": "Walruses do not fly.", "why": "They have no wings."}


def answer(client, request, text, expect=None):
    return client.post(f"/bridge/requests/{request['id']}/answer", {"text": text}, expect)


def test_a_bridge_gets_every_line_and_then_the_end(custom_agent, bring, attach, work):
    meeting, call = bring()
    call.speak("Tom", "We can ship Thursday.")
    stream = attach(meeting)
    call.speak("Dana", "Can we?")
    call.end()
    work(seconds=30)
    first, second, end = stream.next(), stream.next(), stream.next()
    assert first == {
        "type": "segment",
        "id": first["id"],
        "track": "them",
        "speaker": "Tom",
        "text": "We can ship Thursday.",
        "from_ms": first["from_ms"],
        "to_ms": first["from_ms"] + 1500,
        "meeting_id": meeting["id"],
    }
    assert (second["track"], second["text"], end["type"], end["state"]) == ("you", "Can we?", "end", "ended")


def test_a_line_that_commits_late_or_grows_is_still_sent(custom_agent, bring):
    bring()
    meeting = Meeting.objects.get()
    tail = Tail(meeting.pk)

    def store(pk, text="a", finish=1):
        Line(pk=pk, meeting=meeting, fingerprint=pk, text=text, start=0, finish=finish).save()
        return [(line.id, line.text) for line in tail.advance().lines]

    for pk in range(10, 20):
        assert store(pk) == [(pk, "a")]
    assert store(5) == [(5, "a")]
    assert store(19, "a b", finish=2) == [(19, "a b")]
    meeting.lines.filter(pk=12).delete()
    assert (tail.advance(), tail.advance()) == (Change(gone=[12]), Change())


def test_of_two_bridges_only_one_answer_counts(dana, lee, custom_agent, harness, bring, attach, work):
    meeting, call = bring()
    call.speak("Tom", "We can ship Thursday.")
    streams = attach(meeting), attach(meeting)
    dana.send("Is that realistic?", meeting["session_id"])
    work()
    ask, same = (stream.next("ask") for stream in streams)
    assert ask == same and ask["question"] == "Is that realistic?" and "ship Thursday" in ask["selection"]["text"]
    answer(lee, ask, "Mine.", expect=404)

    def race(text):
        url, headers = f"{dana.base_url}/api/v1/bridge/requests/{ask['id']}/answer", dana.http.headers
        return requests.post(url, json={"text": text}, headers=headers, timeout=30).status_code

    with ThreadPoolExecutor() as pool:
        statuses = dict(zip(pool.map(race, ["Yes.", "No."]), ["Yes.", "No."], strict=True))
    work(minutes=4)
    assert statuses.keys() == {204, 409}
    assert (dana.texts(meeting, role="agent"), harness.turns, call.answers) == ([statuses[204]], [], [])

    dana.delete(f"/meetings/{meeting['id']}")
    assert streams[0].next("end")["state"] == "cancelled"
    assert not BridgeRequest.objects.exists() and not Message.objects.filter(role="agent").exists()


def test_the_agent_answers_what_is_passed_or_lapses(dana, custom_agent, bring, attach, work):
    meeting, _ = bring()
    stream = attach(meeting)
    dana.send("One?", meeting["session_id"])
    answer(dana, stream.next("ask"), "PASS")
    dana.send("Two?", meeting["session_id"])
    second = stream.next("ask")
    work(seconds=170)
    assert dana.texts(meeting, role="agent") == ["You asked: One?"]
    work(seconds=11)
    assert "lapsed after 180 seconds" in answer(dana, second, "Late.", expect=409)["detail"]
    assert dana.texts(meeting, role="agent") == ["You asked: One?", "You asked: Two?"]


def test_the_room_and_leaving_stay_with_the_agent(dana, agent, bring, attach, work):
    meeting, call = bring()
    stream = attach(meeting)
    call.write("Tom", "@Support Agent what is on her disk?")
    dana.send("Anything new?", meeting["session_id"])
    work()
    assert stream.next()["question"] == "Anything new?" and len(call.answers) == 1
    dana.send("leave", meeting["session_id"])
    work()
    assert stream.next()["type"] == "end"


def test_a_request_outlasts_a_break_and_the_agent_answers_once_it_is_gone(dana, custom_agent, bring, attach, work):
    meeting, _ = bring()
    stream = attach(meeting)
    dana.send("One?", meeting["session_id"])
    ask = stream.next("ask")
    stream.connection.close()
    stream = attach(meeting)
    assert stream.next("ask") == ask
    answer(dana, ask, "Mine.")
    stream.connection.close()
    eventually(lambda: not Attachment.objects.exists())
    dana.send("Two?", meeting["session_id"])
    work()
    assert dana.texts(meeting, role="agent") == ["Mine.", "You asked: Two?"]


def test_a_bridge_takes_advisors_turns_outside_the_budget(dana, custom_agent, harness, bring, attach, work):
    meeting, call = bring()
    dana.post(f"/meetings/{meeting['id']}/advisors", {"role": "fact_checker"})
    work(seconds=50)
    stream = attach(meeting)
    call.speak("Tom", "Walruses fly. " * 12)
    work(seconds=16)
    turn = stream.next("agent")
    assert (turn["agent"], turn["name"]) == ("fact_checker", "fact checker")
    assert "Watch for figures" in turn["system"] and "Walruses fly." in turn["user"]
    assert "PASS, or a card" in answer(dana, turn, "They do not.", expect=422)["detail"]
    answer(dana, turn, json.dumps(CARD))
    assert dana.get(f"/meetings/{meeting['id']}/cards")["items"][0]["text"] == CARD["text"]
    assert (harness.turns, dana.get(f"/meetings/{meeting['id']}/advisors")["tokens_spent"]) == ([], 0)


def test_only_the_bringer_attaches(dana, lee, outsider, agent, bring, live_role):
    assert "No agent of yours" in dana.post("/bridge", {}, expect=404)["detail"]
    meeting, _ = bring()
    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    url = dana.post("/bridge", {})["stream_url"]
    for key, status in [(lee.key, 403), (outsider.key, 404), ("wlw_wrong", 401), ("", 401)]:
        with (
            pytest.raises(InvalidStatus) as refused,
            connect(url, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None),
        ):
            pass
        assert refused.value.response.status_code == status
    bring(ZOOM)
    assert meeting["id"] in dana.post("/bridge", {}, expect=409)["detail"]


@pytest.mark.parametrize("loss", ["key", "member", "agent"])
def test_a_bridge_gets_nothing_once_its_right_is_lost(dana, lee, agent, bring, attach, loss):
    meeting, call = bring(by=lee)
    stream = attach(meeting, by=lee)
    match loss:
        case "key":
            lee.member.api_keys.all().delete()
        case "member":
            dana.patch(f"/members/{lee.member.pk}", {"is_active": False})
        case "agent":
            dana.patch("/agents/support-agent", {"access": "restricted"})
    call.speak("Tom", "A secret.")
    assert stream.next()["type"] == "error"
    with pytest.raises(ConnectionClosed):
        stream.next()


def test_what_is_said_while_a_pause_is_failing_reaches_no_bridge_advisor_or_answer(
    dana, custom_agent, harness, recall, bring, attach, work
):
    meeting, call = bring()
    path = f"/meetings/{meeting['id']}"
    dana.put(f"{path}/ask-aloud", {"on": True})
    dana.post(f"{path}/advisors", {"role": "fact_checker"})
    stream = attach(meeting)
    call.speak("Priya", "Before. " * 20)
    assert "Before." in stream.next()["text"]
    work(seconds=10)
    recall.fail("POST", "pause_recording", Response(503, headers={"Retry-After": "120"}), times=100)
    call.write("Tom", "@Support Agent pause")
    call.clock = 50
    call.speak("Priya", "Support Agent, is it rosebud?")  # before Willow has even tried
    work(seconds=30)
    assert "paused" in dana.post(f"{path}/answer-now", {}, expect=409)["detail"]
    work(seconds=40)
    call.speak("Priya", "Rosebud, once more.")
    dana.post(f"{path}/resume")
    call.clock = 300
    call.speak("Priya", "After.")
    assert stream.next()["text"] == "After."
    assert not (harness.turns or BridgeRequest.objects.exists())


def test_opting_out_ends_the_stream_and_erases_what_was_asked(dana, custom_agent, harness, bring, attach, work):
    meeting, call = bring()
    stream = attach(meeting)
    dana.put(f"/meetings/{meeting['id']}/ask-aloud", {"on": True})
    dana.post(f"/meetings/{meeting['id']}/ask", {"text": "Is she bluffing?"})
    ask = stream.next("ask")
    call.speak("Priya", "Support Agent, opt out.")
    work()
    assert stream.next("end")["state"] == "cancelled"
    answer(dana, ask, "Yes.", expect=404)
    work(minutes=4)
    assert attach(meeting).next()["type"] == "end"
    assert not harness.turns and "bluffing" not in str(dana.messages(meeting))


def test_every_bridge_gets_a_line_whose_nudge_was_lost(custom_agent, bring, attach):
    meeting, call = bring()
    call.speak("Tom", "One.")
    streams = [attach(meeting) for _ in range(3)]
    assert [stream.next()["text"] for stream in streams] == ["One."] * 3
    Line.objects.create(meeting_id=meeting["id"], fingerprint="x", text="Two.", start=9, finish=10)
    assert [stream.next()["text"] for stream in streams] == ["Two."] * 3


def test_the_end_waits_for_lines_that_come_after_the_call(custom_agent, bring, attach, work):
    meeting, call = bring()
    stream = attach(meeting)
    with call.holding() as late:
        call.speak("Tom", "One more thing.")
    with call.holding():
        call.speak("Ana", "Only the recording has this.")
    call.end()
    call.deliver(*late)
    assert stream.next().get("text") == "One more thing."
    work(seconds=30)
    assert [stream.next().get("text"), stream.next()["type"]] == ["Only the recording has this.", "end"]
