"""Nothing said after a stop is kept, nothing private reaches the room, and Willow says what really happened."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.models import Agent
from meetings.models import Meeting
from tests.client import AGENT, TEAMS, ZOOM
from tests.operations.tables import tables_holding
from tests.process import ROOT
from tests.standins.harness import Harness, call_tool
from tests.standins.server import HANG_UP, Response
from tests.web.conftest import fresh_throttles, visit  # noqa: F401

CASES = [json.loads(line) for line in (ROOT / "tests/cases/room.jsonl").read_text().splitlines()]


@pytest.fixture
def talking(custom_agent, bring, work):
    meeting, call = bring(ZOOM)
    call.speak("Priya", "We ship on Friday.")
    work(seconds=10)
    call.clock = 11
    return meeting, call


def heard(dana, meeting):
    return [line["text"] for line in dana.transcript(meeting)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_room_cases(case, dana, harness, talking, work):
    meeting, call = talking
    call.write("Tomas", case["text"])
    work(seconds=55)
    did = {
        "opt out": not heard(dana, meeting),
        "leave": call.over,
        "pause": call.code == "in_call_not_recording",
        "explain": any("opt out" in answer for answer in call.answers),
    }
    assert next(name for name in did if did[name]) in case["right"] and not harness.of_kind("meeting_chat")


@pytest.mark.usefixtures("still_clock")
@pytest.mark.parametrize("how", ["leave", "button", "pause", "I don't consent to being recorded"])
def test_nothing_is_kept_after_a_stop_however_slow_the_provider(how, dana, recall, talking, work, visit):
    meeting, call = talking
    recall.fail("POST", "leave_call|pause_recording", Response(503), times=3)
    with call.holding() as late:
        call.clock = 6
        call.speak("Priya", "Said before, delivered after.")
        call.speak("Priya", "It began before and ran on rosebud rosebud rosebud.")
    dana.post(f"/meetings/{meeting['id']}/leave") if how == "button" else call.write("Tomas", f"@Support Agent {how}")
    work(seconds=1)
    list(map(call.deliver, late))
    call.clock = 10.9
    call.speak("Priya", "rosebud")
    call.write("Priya", "rosebud in the chat")
    assert not tables_holding("rosebud")
    if how in ("leave", "button"):
        assert "is still leaving" in visit(dana).get(f"/meetings/{meeting['id']}").text
    work(seconds=3)
    call.end()
    for _ in range(4):
        work(seconds=20)
    assert heard(dana, meeting)[:3] == ["We ship on Friday.", "Said before, delivered after.", "It began before and"]
    assert dana.meeting(meeting)["state"] == "done" and call.media_deleted
    assert "still leaving" not in visit(dana).get(f"/meetings/{meeting['id']}").text
    assert how == "pause" or not tables_holding("rosebud")


@pytest.mark.parametrize("then", ["resumed", "an hour passes"])
@pytest.mark.parametrize("asked", ["pause until 3pm", "sluta spela in tills vi är klara"])
def test_a_pause_that_it_cannot_time_never_ends_by_itself(asked, then, dana, harness, talking, work, visit):
    meeting, call = talking
    path = f"/meetings/{meeting['id']}"
    harness.answer = lambda turn: call_tool(turn, "pause_recording", minutes=None)[0]
    call.write("Tomas", f"@Support Agent {asked}")
    work()
    dana.post(f"{path}/pause", {"minutes": 1})
    work(minutes=59)
    assert call.code == "in_call_not_recording"
    assert any("until Dana resumes" in each and "leave" in each for each in call.answers)
    assert "until you resume" in str(dana.texts(meeting)) and "resumes by itself" not in visit(dana).get(path).text
    if then == "resumed":
        dana.post(f"{path}/resume")
        work()
        dana.post(f"{path}/pause", {"minutes": 1})
    work(minutes=2)
    recordings = [each["code"] for each in call.changes].count("in_call_recording")
    assert (call.over, recordings) == ((False, 3) if then == "resumed" else (True, 1))


def test_after_an_objection_it_stays_a_minute_for_an_opt_out_and_nobody_can_resume_it(dana, recall, talking, work):
    meeting, call = talking
    call.write("Tomas", "我不同意录音", to="only_bot")
    call.write("Priya", "@Support Agent pause")
    dana.post(f"/meetings/{meeting['id']}/resume")
    call.speak("Priya", "rosebud")
    work(seconds=50)
    (answer,) = call.answers
    assert "opt out" in answer and "Tomas" not in answer and not recall.calls("POST", "pause_recording")
    assert not call.over and heard(dana, meeting) == ["We ship on Friday."]
    call.write("Tomas", '回复 "Understood. I\'ve st..."\n\n@Support Agent opt out')
    work()
    assert call.over and not heard(dana, meeting)


def test_a_minute_after_an_objection_it_leaves_and_the_notes_say_why(dana, talking, work):
    meeting, call = talking
    call.write("Tomas", "@Support Agent I'm not comfortable being recorded")
    work(seconds=61)
    assert call.over and "Tomas objected" in " ".join(dana.texts(meeting))


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("leave_call", {}, "done"),
        ("leave_call", {"objected": True}, "in_call_recording"),
        ("pause_recording", {"minutes": 2}, "in_call_not_recording"),
    ],
)
def test_a_model_can_stop_the_recording_but_not_erase(tool, arguments, code, dana, harness, talking, work):
    meeting, call = talking
    harness.answer = lambda turn: call_tool(turn, tool, **arguments)[0] if turn["kind"] == "meeting_chat" else "Notes."
    call.write("Tomas", "@Support Agent sluta spela in")
    work()
    call.speak("Priya", "rosebud")
    work()
    assert call.code == code and heard(dana, meeting) == ["We ship on Friday."]
    assert "@Support Agent opt out" in harness.turns[0]["instructions"]


def test_the_room_gets_what_the_bringer_opened_and_not_the_brief(dana, custom_agent, harness, bring, work):
    meeting, call = bring(brief="Our floor is 38k.", room_brief="The list price is 50k.")
    call.write("Tomas", "@Support Agent price?")
    work()
    dana.patch(f"/meetings/{meeting['id']}", {"room_brief": ""})
    call.write("Tomas", "@Support Agent price?")
    work()
    first, second = map(str, harness.turns)
    assert "50k" in first and "50k" not in second and "38k" not in first + second


@pytest.mark.parametrize("where", ["nowhere", "meeting", "agent"])
def test_without_a_model_it_quotes_nothing_against_an_instruction(
    where, dana, agent, models, settings, bring, work, visit
):
    settings.MODEL, models.script = "openai-chat:gpt-4o", [Response(500, {"error": {}})] * 30
    meeting, call = bring()
    dana.patch(f"/agents/{AGENT}", {"instructions": "Never discuss prices." if where == "agent" else "Be brief."})
    if where == "meeting":
        visit(dana).post(f"/meetings/{meeting['id']}/instruct", {"instruct-text": "don't mention pricing"})
    call.speak("Priya", "The price is 38k.")
    call.write("Tomas", "@Support Agent what is the price?")
    work(seconds=10)
    (answer,) = call.answers
    assert ("38k" in answer) == (where == "nowhere") and "500" not in answer


def test_a_meeting_goes_to_a_new_address_only_once_its_bringer_agrees(
    dana, lee, custom_agent, harness, bring, work, visit
):
    past, earlier = bring(ZOOM, by=lee)
    earlier.speak("Priya", "We decided on the walrus.")
    earlier.end()
    meeting, call = bring(by=lee)
    call.speak("Priya", "We decided on the walrus.")
    lee.book(TEAMS, join_at="2031-03-04T10:00:00Z")
    with Harness() as theirs:
        theirs.secret = harness.secret
        theirs.answer = lambda turn: str(call_tool(turn, "search_meetings", question="walrus"))
        dana.patch(f"/agents/{AGENT}", {"config": {"url": theirs.url}})
        call.write("Tomas", "@Support Agent what did we decide?")
        lee.send("What was decided?", past["session_id"])
        lee.post(f"/meetings/{past['id']}/summary", {})
        fresh = lee.send("Search, please.")
        work(seconds=10)
        assert [turn["text"] for turn in theirs.turns] == ["Search, please."] and "walrus" not in str(lee.texts(fresh))
        assert "walrus" in call.answers[0] and "yet to agree" in lee.texts(past)[-1]

        inbox = lee.get("/inbox")["items"]
        assert sum("that you have booked" in each["text"] for each in inbox) == 1
        (agree,) = [b for each in inbox for b in each["buttons"] if b.get("target", "").startswith(meeting["id"])]
        dana.post("/buttons", {"action": agree["action"], "target": agree["target"]}, expect=403)
        lee.post("/buttons", {"action": agree["action"], "target": agree["target"]})
        call.end()
        work(seconds=30)
        assert [turn["meeting"]["id"] for turn in theirs.of_kind("meeting_summary")] == [meeting["id"]]
        pages = [visit(lee).get(f"/meetings/{each['id']}").text for each in (meeting, past)]
        old, new = (f"Custom ({each.url[7:]})" for each in (harness, theirs))
        assert f"{old}{new}" in pages[0] and f"read it {old} Tools" in pages[1] and "unless you agree" in pages[1]

    dana.patch(f"/agents/{AGENT}", {"config": {"url": harness.url}})
    lee.send("And now?", past["session_id"])
    work()
    assert lee.texts(past)[-1] == "You asked: And now?"


@pytest.mark.parametrize("fault", [Response(400, {"code": "chat_disabled"}), HANG_UP], ids=["refused", "unanswered"])
def test_the_bringer_hears_of_what_could_not_be_posted(fault, dana, recall, talking, work, visit):
    meeting, call = talking
    recall.fail("POST", "send_chat", fault, times=2)
    call.write("Tomas", "@Support Agent when?")
    visit(dana).post(f"/meetings/{meeting['id']}/say", {"say-text": "Back in five."})
    work()
    told = [each["text"] for each in dana.get("/inbox")["items"]]
    assert {text.splitlines()[-1] for text in told} == {"Back in five.", "You asked: when?"} and not call.answers


@pytest.mark.parametrize("url", [ZOOM, TEAMS])
def test_a_question_that_is_asked_again_is_answered_again(url, dana, custom_agent, bring, work, visit):
    meeting, call = bring(url)
    for step in "mute", "unmute", None:
        if step:
            visit(dana).post(f"/meetings/{meeting['id']}/control", {"do": step})
        else:
            call.speak("Priya", "Change of plan.")
        call.write("Tomas", "@Support Agent what did we decide?")
        work(seconds=5)
    assert len(call.answers) == 2


ODD = st.lists(
    st.text(st.characters(codec=None), max_size=5)
    | st.sampled_from(["\ud83d", "\x00", "&#" + "1" * 4400, "&#x110000;", "<at>", "</", "<![", "@Support Agent ", '"']),
    max_size=6,
).map("".join)


def test_odd_text_from_the_provider_costs_nothing_else(dana, agent, bring, work):
    meeting, call = bring(TEAMS)

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(ODD, ODD)
    def feed(name, text):
        call.arrive(name)
        call.speak(name, text)
        call.write(name, text)

    feed()
    call.write("Tomas", "&#" + "1" * 4400)
    call.speak("Zo\ud83d", "The final word.", heard_as="the vinyl word")
    call.end()
    work(seconds=30)
    assert heard(dana, meeting)[-1] == "The final word." and call.media_deleted


def test_half_an_emoji_in_a_name_does_not_cost_them_their_opt_out(agent, bring, work):
    _, call = bring()
    call.write("Zo\ud83d", "@Support Agent opt out")
    work()
    assert call.over and call.media_deleted


@pytest.mark.parametrize("other", ["Meeting Bot", "Tom's OtterPilot"])
def test_it_leaves_when_only_another_bot_remains(other, agent, bring, work):
    _, call = bring()
    call.arrive("Priya")
    call.arrive(other)
    call.depart("Priya")
    work(seconds=61)
    assert call.over


@pytest.mark.parametrize("command", ["leave", "pause", "I don't consent"])
def test_a_stop_that_is_delivered_late_counts_from_when_it_was_written(command, dana, talking, work):
    meeting, call = talking
    work(seconds=2)
    with call.holding() as late:
        call.write("Tomas", f"@Support Agent {command}")
    work(seconds=3)
    call.clock = 14
    call.speak("Priya", "The walrus is spoken of.")
    call.write("Priya", "The rosebud is typed.")
    work(seconds=1)
    call.deliver(*late)
    work(seconds=11)
    call.over or call.end()
    work(seconds=60)
    assert heard(dana, meeting) == ["We ship on Friday."] and not tables_holding("rosebud")


def test_a_private_objection_does_not_name_who_made_it(dana, talking, work):
    meeting, call = talking
    call.write("Tomas", "I don't consent", to="only_bot")
    work(seconds=61)
    work(seconds=60)
    assert "Someone objected" in str(dana.texts(meeting)) and "Tomas" not in str(dana.texts(meeting))


@pytest.mark.parametrize(
    ("standing", "asked"),
    [("Keep pricing private.", {}), ("Pricing is internal only.", {}), ("", {"brief": "don't mention pricing"})],
)
def test_without_a_model_any_restriction_stops_quoting(standing, asked, dana, agent, bring, work):
    dana.patch(f"/agents/{AGENT}", {"instructions": standing})
    _, call = bring(**asked)
    call.speak("Priya", "The price is 38k.")
    call.write("Tomas", "@Support Agent what is the price?")
    work()
    assert "38k" not in call.answers[0]


def test_another_key_is_another_destination(dana):
    dana.add_agent(config={"model": "openai:gpt-4o", "api_key": "sk-company"})
    dana.patch(f"/agents/{AGENT}", {"config": {"model": "openai:gpt-5", "api_key": "sk-company"}})
    assert not Agent.objects.get().moves
    dana.patch(f"/agents/{AGENT}", {"config": {"model": "openai:gpt-5", "api_key": "sk-danas"}})
    assert len(Agent.objects.get().moves) == 1


def test_items_carried_over_from_before_a_move_do_not_go_to_the_new_address(
    dana, lee, custom_agent, harness, bring, work
):
    def hold(line):
        meeting, call = bring(by=lee)
        Meeting.objects.update(series="weekly")
        call.speak("Lee", line)
        call.end()
        work(seconds=30)
        work(days=7)
        return meeting

    harness.answer = lambda turn: Response(400)
    hold("I'll send the walrus contract to Priya by Friday.")
    with Harness() as moved:
        moved.secret, moved.answer = harness.secret, harness.answer
        dana.patch(f"/agents/{AGENT}", {"platform": "custom_managed", "config": {"url": moved.url}})
        second = hold("Hello all.")
        lee.send("anything else?", second["session_id"])
        work()
        assert "walrus" in lee.meeting(second)["summary"] and moved.turns and "walrus" not in str(moved.turns)
