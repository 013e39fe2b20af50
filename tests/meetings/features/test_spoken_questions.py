import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meetings.features.spoken_questions.questions import read_speech
from tests.client import TEAMS
from willow.outbox.models import Job

CASES = list(map(json.loads, (Path(__file__).parents[2] / "cases/speech.jsonl").read_text().splitlines()))


@pytest.fixture
def listening(dana, recall, harness):
    return dana.add_agent(harness=harness, meetings={"ask_aloud": True})


def test_talking_to_the_agent_is_told_from_talking_about_it():
    def heard(case):
        return bool(read_speech(case["agent_name"], case["text"], alone=case.get("alone", False)))

    assert [case for case in CASES if heard(case) != case["addressed"]] == []


def test_a_name_that_someone_in_the_call_has_is_theirs():
    assert read_speech("Ava", "Eva, who is next?", others=["Tom"]) == "who is next?"
    assert not read_speech("Ava", "Eva, who is next?", others=["Eva Novak"])
    assert not read_speech("Max", "Max, who is next?", others=["Max Weber"])


@given(st.text(min_size=1, max_size=20), st.lists(st.sampled_from(["Max", ",", "what", "is", "?", ". "]) | st.text()))
def test_any_speech_is_read_for_any_name(name, parts):
    for agent in (name, "Max"):
        question = read_speech(agent, " ".join(parts), alone=True)
        assert question is None or question.strip()


def test_it_is_off_until_turned_on_and_a_line_then_costs_no_job(dana, lee, custom_agent, bring, work):
    meeting, call = bring()
    path, jobs = f"/meetings/{meeting['id']}/ask-aloud", set(Job.objects.values_list("key", "due_at"))
    call.speak("Tom", "Support Agent, what did we decide?")
    assert set(Job.objects.values_list("key", "due_at")) == jobs
    assert dana.get(path) == {"on": False}
    lee.put(path, {"on": True}, expect=404)

    dana.put(path, {"on": True})
    call.speak("Priya", "Support Agent, who owns it?")
    work()
    dana.put(path, {"on": False})
    call.speak("Priya", "Support Agent, and when is it due?")
    work(seconds=10)
    assert call.answers == ["You asked: who owns it?"]


def test_a_spoken_question_is_a_turn_of_the_room(listening, harness, recall, bring, work):
    _, call = bring(TEAMS)
    recall.repeats = 2
    call.speak("Tom", "I asked Support Agent what we decided.")
    call.speak("Priya", "Sport agent, is a <b and c> d?")
    work(seconds=10)
    (turn,) = harness.of_kind("meeting_chat")
    assert turn["text"] == "is a <b and c> d?"
    assert (turn["author"], turn["memory"]) == ({"name": "Priya (aloud)", "verified": False}, False)
    assert len(call.answers) == 1


@pytest.mark.parametrize(
    "pieces",
    [
        ["Support Agent,", "what did we decide about pricing?"],
        ["Support Agent, what did we", "decide about pricing?"],
        ["Support Agent, what did we", "decide", "about pricing?", "I forgot."],
    ],
)
def test_a_question_cut_into_lines_is_asked_whole_and_once(listening, bring, work, pieces):
    _, call = bring()
    for piece in pieces:
        call.speak("Tom", piece)
        work()
    work(seconds=10)
    assert call.answers == ["You asked: what did we decide about pricing?"]


def test_the_only_person_there_needs_no_name(listening, bring, work):
    _, call = bring()
    call.speak("Tom", "Is anybody else here?")  # nobody has been seen to arrive, so nothing says that he is alone
    call.arrive("Tom")
    call.arrive("Priya")
    call.speak("Tom", "When is the review?")
    call.depart("Priya")
    call.speak("Tom", "We ship on Thursday.")
    call.speak("Tom", "What did Priya promise?")
    work(seconds=10)
    call.speak("Ana", "Sorry I'm late.")
    call.speak("Tom", "Did you get my mail?")
    work(seconds=10)
    assert call.answers == ["You asked: What did Priya promise?"]


def test_a_muted_agent_answers_nothing_aloud_but_can_be_told_to_leave(dana, listening, bring, work):
    from meetings.models import Meeting

    meeting, call = bring()
    Meeting.objects.update(muted=True)
    call.speak("Tom", "Support Agent, what did we decide?")
    call.speak("Priya", "Support Agent, please leave.")
    work(seconds=10)
    assert call.answers == ["Leaving now, as asked."]
    assert dana.meeting(meeting)["state"] != "live"


def test_with_no_model_the_question_is_not_quoted_as_its_own_answer(dana, recall, bring, work):
    dana.add_agent(meetings={"ask_aloud": True})
    _, call = bring()
    call.speak("Priya", "The walrus page goes live on Thursday.")
    call.speak("Tom", "Support Agent, when does the walrus page go live?")
    work()
    (answer,) = call.answers
    assert "Thursday" in answer and "when does" not in answer
