"""What the agent does in the meeting's chat."""

import pytest
from django.apps import apps

from tests.client import TEAMS, ZOOM
from tests.standins.server import HANG_UP, Response


def stored_anywhere(word):
    return [model.__name__ for model in apps.get_models() if word in str(list(model.objects.values_list()))]


def test_a_mention_becomes_a_turn_with_everything_heard(custom_agent, harness, bring, work):
    meeting, call = bring(ZOOM, brief="Watch the budget")
    call.speak("Priya", "We ship on Friday.")
    call.write("Tomas", "no mention here")
    call.write("Tomas", "@Support Agent when do we ship?")
    work()
    (turn,) = harness.turns
    assert (turn["kind"], turn["session_key"]) == ("meeting_chat", f"meeting:zoom:{call.id}")
    assert turn["author"] == {"name": "Tomas", "verified": False}
    assert (turn["acting_as"], turn["memory"]) == ({"email": "dana@acme.example"}, False)
    assert turn["meeting"]["id"] == meeting["id"] and turn["meeting"]["brief"] == "" and "budget" not in str(turn)
    assert [(line["speaker"], line["text"]) for line in turn["meeting"]["transcript"]] == [
        ("Priya", "We ship on Friday.")
    ]
    assert call.answers == ["You asked: when do we ship?"]


def test_a_long_answer_is_plain_and_split_at_sentence_ends_into_three(custom_agent, harness, bring, work):
    harness.answer = lambda turn: "This is **one** <b>sentence</b> 😀. " * 100
    _, call = bring()
    call.write("Tomas", "@Support Agent go on")
    work()
    first, second, third = call.answers
    assert first.endswith("😀.") and second.endswith("😀.") and third.endswith("😀. …") and "**" not in first


@pytest.mark.parametrize("heard_as", [True, "Support Agent (Unverified)", "Acme's Signed-in Account"])
def test_the_agent_never_answers_itself(custom_agent, harness, recall, bring, work, heard_as):
    recall.echoes = heard_as
    harness.answer = lambda turn: "@Support Agent leave"
    _, call = bring()
    call.write("Tomas", "@Support Agent what do I type?")
    work()
    assert len(harness.turns) == 1 and not call.over
    work(minutes=1)
    call.write("Tomas", "@Support Agent leave")
    work()
    assert call.over


def test_a_person_with_the_agents_name_can_opt_out(agent, bring, work):
    _, call = bring()
    call.write("Support Agent", "@Support Agent opt out")
    work()
    assert call.over and call.media_deleted


def test_two_agents_in_one_room_do_not_answer_each_other(dana, custom_agent, harness, bring, work):
    dana.add_agent("Scout")
    _, call = bring()
    bring(agent="scout")
    call.write("Scout", "@Support Agent are you there?")
    work()
    assert not harness.turns


def test_a_repeat_or_an_edit_that_asks_the_same_is_answered_once(custom_agent, recall, bring, work):
    recall.repeats = 2
    _, call = bring(TEAMS)
    call.write("Tomas", "<p><at>Support Agent</at> what did we decide</p>")
    call.write("Tomas", "<p><at>Support Agent</at> What did we <b>decide</b>?</p>")
    call.write("Tomas", "<p><at>Support Agent</at> what did Tom decide?</p>")
    work()
    assert len(call.answers) == 2
    work(minutes=10)
    call.write("Tomas", "@Support Agent what did we decide")
    work()
    assert len(call.answers) == 3


def test_in_another_language_the_answer_says_how_far_it_has_heard(dana, harness, bring, work):
    dana.add_agent(harness=harness, meetings={"language": "de"})
    _, call = bring()
    call.speak("Priya", "Wir liefern am Freitag, ganz sicher.")
    call.write("Tomas", "@Support Agent wann?")
    work()
    assert "only up to 0:02 of the call" in call.answers[0]


def test_a_private_question_gets_a_private_note_and_is_not_kept(custom_agent, harness, bring, work):
    _, call = bring(ZOOM)
    call.write("Tomas", "is rosebud the price?", to="only_bot")
    work()
    assert call.sent[-1]["to"] == "100" and "open chat" in call.sent[-1]["message"]
    assert not harness.turns and not stored_anywhere("rosebud")
    call.write("Tomas", "leave", to="only_bot")
    work()
    assert call.over


def test_leave_is_obeyed_and_what_was_heard_is_summarized(dana, custom_agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "Hello.")
    call.write("Tomas", "@Support Agent leave out pricing")
    work()
    assert not call.over
    call.write("Tomas", "@Support Agent leave")
    work()
    assert call.over and dana.texts(meeting, kind="summary") == ["Summary of 1 lines."]
    assert "Tomas asked it to" in dana.texts(meeting, role="notice")[0]


def test_a_pause_lasts_five_minutes_unless_told(dana, agent, bring, work):
    meeting, call = bring()
    call.write("Tomas", "@Support Agent pause")
    work(minutes=4, seconds=50)
    assert call.code == "in_call_not_recording" and "Paused for 5 minutes" in call.answers[0]
    work(seconds=11)
    assert call.code == "in_call_recording" and "again. To stop me" in call.answers[1]
    call.write("Tomas", "@Support Agent pause for 20 minutes")
    work(minutes=19)
    assert call.code == "in_call_not_recording"
    dana.post(f"/meetings/{meeting['id']}/resume")
    work()
    assert call.code == "in_call_recording"


def test_opt_out_erases_everything_and_tells_the_bringer_who_asked(dana, custom_agent, harness, bring, work):
    harness.answer = lambda turn: str(turn["meeting"]["transcript"])
    meeting, call = bring()
    call.speak("Priya", "The word is rosebud.")
    call.write("Priya", "@Support Agent repeat rosebud")
    dana.send("what did I miss?", meeting["session_id"])
    work()
    assert stored_anywhere("rosebud")
    with call.holding() as late:
        call.speak("Priya", "Again, rosebud.")
    call.write("Tomas", "@Support Agent opt out")
    call.deliver(late[0])
    work()
    assert call.over and call.media_deleted and not stored_anywhere("rosebud")
    assert dana.meeting(meeting)["state"] == "cancelled" and not dana.messages(meeting, kind="summary")
    assert "Tomas opted out" in dana.texts(meeting)[-1]


def test_it_warns_the_room_and_leaves_at_its_limit_not_counting_pauses(dana, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "Hello.")
    call.write("Tomas", "@Support Agent pause 10")
    work(minutes=10)
    work(minutes=114)
    assert not any("limit" in answer for answer in call.answers)
    work(minutes=1, seconds=1)
    assert "leave in 5 minutes" in call.answers[-1] and not call.over
    work(minutes=5)
    assert call.over and "limit of 120 minutes" in dana.meeting(meeting)["summary"]


def test_it_leaves_a_minute_after_only_bots_remain(agent, bring, work):
    _, call = bring()
    for name in ("Priya", "Support Agent", "Tom's Notetaker"):
        call.arrive(name)
    call.depart("Priya")
    work(seconds=30)
    call.arrive("Priya")
    work(seconds=60)
    call.depart("Priya")
    work(seconds=55)
    assert not call.over
    work(seconds=6)
    assert call.over


def test_a_chat_message_is_repeated_only_when_it_certainly_was_not_posted(custom_agent, recall, bring, work):
    _, call = bring()
    recall.fail("POST", "send_chat", HANG_UP, after_acting=True)
    recall.fail("POST", "send_chat", Response(429, headers={"Retry-After": "7"}))
    call.write("Tomas", "@Support Agent one")
    call.write("Tomas", "@Support Agent two")
    work(seconds=6)
    assert call.answers == ["You asked: one"]
    work(seconds=3)
    assert call.answers == ["You asked: one", "You asked: two"]
