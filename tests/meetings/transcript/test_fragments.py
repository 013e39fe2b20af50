"""Recall's live transcript comes in fragments, in lower case, with names misheard. A second one replaces it."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meetings.models import Bot, Line
from meetings.transcript import hearing
from meetings.transcript.lines import Speech
from meetings.transcript.merging import Merge
from tests.client import AGENT
from tests.operations.tables import tables_holding

DECIDED = "We decided to launch Kestrel billing on Friday."
PROMISED = "I'll send the contract to Priya tomorrow."


@pytest.fixture(autouse=True)
def harsh(recall):
    recall.fragments, recall.mishears = 1, {"kestrel": "castrol", "priya": "prior"}


def heard(dana, meeting):
    return [line["text"] for line in dana.transcript(meeting)]


def test_words_are_joined_into_turns_and_quoted_whole(dana, agent, recall, bring, work):
    recall.repeats = 2
    meeting, call = bring()
    call.speak("Priya", DECIDED), call.speak("Tom", PROMISED)
    call.write("Kim", "@Support Agent what did we decide?")
    work(seconds=4)
    said = ["we decided to launch castrol billing on friday", "i'll send the contract to prior tomorrow"]
    assert heard(dana, meeting) == said and said[0] in call.answers[0]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["Priya", "Tom"]), st.integers(1, 50)), min_size=1, max_size=3), st.data())
def test_a_reader_that_goes_on_from_its_last_line_gets_each_word_once(dana, talking, work, turns, data):
    meeting, call = talking
    Line.objects.all().delete()
    said, read = [], []
    with call.holding() as events:
        for speaker, count in turns:
            call.speak(speaker, " ".join(words := [f"w{len(said) + number}" for number in range(count)]))
            said += words

    def poll():
        after = f"?after={read[-1]['id']}" if read else data.draw(st.sampled_from(["", "?after=0"]))
        read.extend(dana.get(f"/meetings/{meeting['id']}/transcript{after}")["items"])

    for number, event in enumerate(events):
        call.deliver(event)
        step = data.draw(st.sampled_from(["", "", "", "poll", "repeat", "wait"]))
        if step == "poll":
            poll()
        elif step == "repeat":
            call.deliver(events[number // 2])
        elif step == "wait":
            work(seconds=4)
    work(seconds=4)
    poll()
    assert " ".join(line["text"] for line in read).split() == said


@pytest.fixture
def talking(agent, bring):
    return bring()


def test_a_spoken_question_is_answered_once_and_whole(dana, harness, bring, work):
    dana.add_agent(harness=harness, meetings={"ask_aloud": True})
    _, call = bring()
    call.speak("Tom", "Support Agent, what did we decide about the price of the large plan?")
    work(seconds=2), work(seconds=3), work(seconds=5)
    assert [turn["text"] for turn in harness.turns] == ["what did we decide about the price of the large plan"]


def test_the_second_transcript_replaces_the_first_after_the_summary_and_citations_hold(dana, agent, bring, work):
    dana.put("/vocabulary", {"terms": ["Kestrel"]})
    meeting, call = bring()
    call.speak("Priya", DECIDED), call.speak("Tom", PROMISED)
    call.second_state = "processing"
    call.end()
    work(seconds=30)
    dana.post(f"/meetings/{meeting['id']}/corrections", {"find": "contract", "replace": "offer"})
    ids = [line["id"] for line in dana.transcript(meeting)]
    assert len(dana.texts(meeting, kind="summary")) == 1 and not call.media_deleted
    assert call.second_order["provider"]["recallai_async"]["key_terms"] == ["Support Agent", "Priya", "Tom", "Kestrel"]
    assert call.second_order["diarization"] == call.order["recording_config"]["transcript"]["diarization"] != {}

    call.second_state = "done"
    work(minutes=6), work(minutes=6)
    assert heard(dana, meeting) == [DECIDED, PROMISED.replace("contract", "offer")] and call.media_deleted
    assert [line["id"] for line in dana.transcript(meeting)] == ids
    assert dana.meeting(meeting)["notes"]["decisions"][0]["evidence"]["line_id"] == ids[0]
    assert dana.get("/search?q=kestrel")["items"] and len(dana.texts(meeting, kind="summary")) == 1


def test_what_the_room_wanted_dropped_stays_out_of_the_second_transcript(dana, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", DECIDED)
    work(seconds=10)
    call.write("Tom", "@Support Agent I don't consent")
    call.clock = 12
    call.speak("Tom", "The walrus is a secret of ours.")
    work(seconds=61), work(seconds=30), work(seconds=30)
    assert heard(dana, meeting) == [DECIDED] and not tables_holding("walrus")


@pytest.mark.parametrize("how", ["off", "failed", "never"])
def test_without_a_second_transcript_the_first_stands_and_the_recording_still_goes(dana, agent, bring, work, how):
    dana.put(f"/agents/{AGENT}/triggers/meetings", {"transcribe_again": how != "off"})
    meeting, call = bring()
    call.speak("Priya", DECIDED)
    call.second_state = "failed" if how == "failed" else "processing"
    call.end()
    work(seconds=30), work(minutes=15 * (how == "never"))
    assert call.media_deleted and "castrol" in heard(dana, meeting)[0] and bool(call.second_order) == (how != "off")


def test_a_late_word_is_not_mistaken_for_a_repeat_of_a_longer_one(agent, bring):
    bring()
    bot = Bot.objects.get()
    for text, start in [("another", 1), ("ship", 1.6), ("ship", 1.6), ("not", 1.3)]:
        hearing.store(bot.pk, Speech("Priya", text, start, start + 0.2), f"{text}{start}")
    assert sorted(" ".join(bot.meeting.lines.values_list("text", flat=True)).split()) == ["another", "not", "ship"]


def test_a_cursor_holds_when_an_earlier_line_is_still_growing(dana, agent, bring):
    meeting, _ = bring()
    bot = Bot.objects.get()
    hearing.store(bot.pk, Speech("Tom", "Yeah.", 5, 5.3), "first")
    (line,) = dana.transcript(meeting)
    hearing.store(bot.pk, Speech("Priya", "so we", 4, 6), "second")
    assert dana.get(f"/meetings/{meeting['id']}/transcript?after={line['id']}")["items"] == []
    assert heard(dana, meeting) == ["so we", "Yeah."]


def test_nothing_is_kept_of_talk_that_runs_on_after_a_spoken_stop(dana, agent, bring, work):
    meeting, call = bring()
    dana.put(f"/meetings/{meeting['id']}/ask-aloud", {"on": True})
    call.speak("Tom", "We ship on Friday.")
    call.clock += 2
    call.speak("Priya", "Support Agent stop recording so the walrus is a secret")
    call.speak("Tom", "And so is the pelican")
    work(seconds=5), work(seconds=30)
    assert call.over and heard(dana, meeting) == ["We ship on Friday."]


def test_a_cited_line_that_another_person_said_is_not_doubled(agent, bring):
    bring()
    bot = Bot.objects.get()
    hearing.store(bot.pk, Speech("Priya", "we ship on friday", 1, 3), "first")
    words = [Speech("Kim", word, 1 + at / 2, 1.4 + at / 2) for at, word in enumerate(["We", "ship", "on", "Friday."])]
    cited = Line.objects.get().pk
    Merge(bot, [words]).store(bot, keep=[cited])
    assert list(Line.objects.values_list("pk", "speaker", "text")) == [(cited, "Kim", "We ship on Friday.")]
