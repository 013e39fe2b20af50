"""What Recall's documentation leaves open, and what happens while it is down."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import requests

from meetings.bots import quiet
from tests.client import ZOOM
from tests.standins.harness import call_tool
from tests.standins.recall_call import signed_headers
from tests.standins.server import HANG_UP, Response

SAID = [
    ("Priya", "We will ship the beta on Friday."),
    ("Priya", "The budget for it is forty thousand."),
    ("Tom", "Yes."),
    ("Tom", "I can send the contract by Monday."),
    ("Priya", "Then that is all for today."),
]


def retimed(change):
    def apply(passages):
        for word in (word for passage in passages for word in passage["words"]):
            for stamp in ("start_timestamp", "end_timestamp"):
                word[stamp] = {"relative": change(word[stamp]["relative"])}

    return apply


def one_passage_a_turn(passages):
    for at in range(len(passages) - 1, 0, -1):
        if passages[at]["participant"] == passages[at - 1]["participant"]:
            passages[at - 1]["words"] += passages.pop(at)["words"]


def one_passage_a_word(passages):
    passages[:] = [{**passage, "words": [word]} for passage in passages for word in passage["words"]]


@pytest.mark.parametrize(
    "changes",
    [
        [retimed(lambda at: at + 3)],
        [retimed(lambda at: at + 600), one_passage_a_turn],
        [retimed(lambda at: at + 2), one_passage_a_word],
        [retimed(lambda at: None)],
        [retimed(lambda at: None), one_passage_a_turn],
    ],
)
def test_a_final_transcript_that_is_timed_or_split_differently_keeps_each_line(dana, agent, bring, work, changes):
    meeting, call = bring()
    for speaker, text in SAID:
        call.speak(speaker, text, heard_as=text.replace("forty", "fourteen"))
    before = dana.transcript(meeting)
    for change in changes:
        change(call.passages)
    call.end()
    work()
    after = dana.transcript(meeting)
    assert [(line["speaker"], line["text"]) for line in after] == SAID
    assert [line["id"] for line in after] == [line["id"] for line in before]


def change_recordings(call, change):
    as_json = call.as_json
    call.as_json = lambda: (bot := as_json()) | {"recordings": change(bot["recordings"])}


def test_a_transcript_that_is_not_listed_is_waited_for_and_read_by_its_id(dana, agent, recall, bring, work):
    meeting, call = bring()
    change_recordings(call, lambda recordings: [each | {"media_shortcuts": None} for each in recordings])
    call.speak("Priya", "We ship on Friday.", heard_as="We sip")
    call.end()
    work(seconds=21)
    work(minutes=5)
    assert dana.meeting(meeting)["state"] == "done" and not call.media_deleted
    data = {"transcript": {"id": f"transcript_{call.id}"}, "bot": {"id": call.id}}
    body = json.dumps({"event": "transcript.done", "data": data}).encode()
    requests.post(recall.status_url, data=body, headers=signed_headers(recall.secret, body), timeout=10)
    work(seconds=41)
    assert call.media_deleted and [line["text"] for line in dana.transcript(meeting)] == ["We ship on Friday."]


def test_every_recording_of_a_bot_is_stored(dana, agent, bring, work):
    meeting, call = bring()
    empty = {"id": "rec_0", "status": {"code": "failed"}, "started_at": "2031-03-04T10:00:00Z"}
    change_recordings(call, lambda found: [empty, *(each | {"started_at": "2031-03-04T10:01:00Z"} for each in found)])
    with call.holding():
        call.speak("Priya", "We ship on Friday.")
    call.end()
    work()
    assert [(line["text"], line["start"]) for line in dana.transcript(meeting)] == [("We ship on Friday.", 60)]


def test_an_overload_that_is_replayed_for_its_key_is_got_round(dana, agent, recall, work):
    create, overloaded = recall._create, [Response(503)]
    recall._create = lambda body: overloaded.pop() if overloaded else create(body)
    dana.book()
    for _ in range(3):
        work(seconds=5)
    assert len(recall.bots) == 1


def test_the_bringer_is_told_while_the_provider_is_still_down(dana, agent, recall, work):
    recall.fail("POST", "/bot/$", HANG_UP)
    recall.fail("GET", "/bot/$", Response(503), times=50)
    meeting = dana.book()
    work(minutes=11)
    assert "could not supply a bot" in dana.texts(meeting)[-1]


def test_a_call_that_ends_unannounced_during_a_pause_is_summarized(dana, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "We decided to ship.")
    call.write("Tomas", "@Support Agent pause 1")
    work()
    with call.holding():
        call.end()
    work(minutes=1, seconds=1)
    work(minutes=5)
    assert dana.meeting(meeting)["state"] == "done"


def test_what_is_said_while_a_pause_is_failing_is_not_kept(dana, agent, recall, bring, work):
    meeting, call = bring()
    call.speak("Priya", "Before.")
    work(seconds=10)
    recall.fail("POST", "pause_recording", Response(503, headers={"Retry-After": "60"}))
    call.write("Tomas", "@Support Agent pause")
    work(seconds=30)
    call.clock = 50
    call.speak("Priya", "The word is rosebud.")
    work(seconds=31)
    assert call.code == "in_call_not_recording" and len(dana.transcript(meeting)) == 1
    call.end()
    work()
    assert [line["text"] for line in dana.transcript(meeting)] == ["Before."]


def test_it_stays_with_someone_who_was_there_first_and_is_only_quiet(agent, bring, work):
    _, call = bring()
    call.speak("Priya", "Let us read in silence.")
    work(seconds=30)
    call.arrive("Tom")
    call.depart("Tom")
    work(seconds=61)
    assert not call.over
    call.depart("Priya")
    work(seconds=61)
    assert call.over


def test_a_call_that_ends_while_the_agent_waits_outside_is_explained_as_that(dana, agent, recall, work):
    meeting = dana.book()
    work()
    recall.bot.knock()
    recall.bot.end("call_ended_by_host")
    work()
    assert "before the agent was let in" in dana.meeting(meeting)["reason"]


def test_an_answer_that_the_firewall_blocks_is_sent_in_a_form_that_passes(custom_agent, harness, recall, bring, work):
    harness.answer = lambda turn: "Try 10.0.0.7 or localhost."
    _, call = bring()
    recall.fail("POST", "send_chat", Response(403, {"code": "request_blocked"}))
    call.write("Tomas", "@Support Agent which server?")
    work()
    assert call.answers == ["Try 10[.]0[.]0[.]7 or local host."]


def test_a_question_that_could_not_be_answered_can_be_asked_again(custom_agent, harness, bring, work):
    _, call = bring()
    harness.fail("POST", "", Response(400))
    for _ in range(2):
        call.write("Tomas", "@Support Agent when?")
        work()
    assert call.answers == ["Sorry, I couldn't answer that. Please try again.", "You asked: when?"]


def test_english_of_any_region_is_heard_at_once(dana, bring):
    dana.add_agent(meetings={"language": "en-GB"})
    streaming = bring()[1].order["recording_config"]["transcript"]["provider"]["recallai_streaming"]
    assert streaming == {"mode": "prioritize_low_latency", "language_code": "en"}


def test_asking_again_with_the_passcode_corrects_a_booking(dana, agent, recall, work):
    join_at = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    for url in (ZOOM.partition("?")[0], ZOOM, ZOOM.partition("?")[0]):
        dana.book(url, join_at=join_at)
        work()
    assert [call.order["meeting_url"] for call in recall.in_calls] == [ZOOM]


@pytest.mark.parametrize("arrives", [True, False])
def test_a_very_late_transcript_is_waited_for_and_the_bringer_is_told(dana, agent, recall, bring, work, arrives):
    recall.transcribes_at_once = False
    meeting, call = bring()
    with call.holding():
        call.speak("Priya", "We ship on Friday.")
    call.end()
    work(minutes=16)
    work(minutes=16)
    assert sum("transcript is late" in text for text in dana.texts(meeting)) == 1
    if arrives:
        call.finish_transcript()
    work(hours=0 if arrives else 72)
    (outcome,) = dana.messages(meeting, kind="summary") + dana.messages(meeting, kind="failure")
    assert ("ship on Friday" if arrives else "never delivered the transcript") in outcome["text"]
    assert call.media_deleted


def test_an_ending_that_is_never_announced_is_noticed_once_the_feed_is_quiet(dana, agent, recall, bring, work):
    meeting, call = bring()
    quiet.on_starting()
    work()
    for _ in range(6):
        call.speak("Priya", "We decided to ship.")
        call.clock += 20 - 2.6
        work(seconds=21)
    assert not recall.calls("GET", call.id)
    with call.holding():
        call.end()
    work(seconds=21)
    assert dana.meeting(meeting)["state"] == "done" and call.media_deleted


def test_quiet_calls_take_turns_within_the_providers_limit(agent, recall, bring, work):
    recall.limits_rates = False
    calls = [bring(f"https://zoom.us/j/{10**10 + number}")[1] for number in range(35)]
    quiet.on_starting()
    work(seconds=21)
    assert len(recall.calls("GET", "/bot/.")) == 33
    work(seconds=21)
    assert len(recall.calls("GET", "/bot/.")) == 66 and all(recall.calls("GET", call.id) for call in calls)


def test_a_pause_that_ends_before_its_lost_answer_is_retried_is_undone(dana, agent, recall, bring, work):
    meeting, call = bring()
    recall.fail("POST", "pause_recording", HANG_UP, after_acting=True)
    call.write("Tomas", "@Support Agent pause")
    work()
    assert call.code == "in_call_not_recording"
    dana.post(f"/meetings/{meeting['id']}/resume")
    work(seconds=5)
    assert call.code == "in_call_recording"


def test_a_pause_that_follows_a_lost_answer_to_resuming_is_obeyed(dana, agent, recall, bring, work):
    meeting, call = bring()
    call.write("Tomas", "@Support Agent pause")
    work()
    recall.fail("POST", "resume_recording", HANG_UP, after_acting=True)
    dana.post(f"/meetings/{meeting['id']}/resume")
    work()
    call.write("Tomas", "@Support Agent pause 10")
    work(seconds=5)
    assert call.code == "in_call_not_recording"


def test_a_harness_that_repeats_its_call_does_not_send_the_agent_back(dana, custom_agent, harness, recall, work):
    harness.answer = lambda turn: Response(202)
    dana.send(f"join {ZOOM} now, and tomorrow")
    work()
    call_tool(turn := harness.turns[0], "join_meeting", url=ZOOM)
    work()
    recall.bot.admit().write("Tomas", "@Support Agent opt out")
    call_tool(turn, "join_meeting", url=ZOOM)
    work()
    assert len(recall.bots) == len(dana.get("/meetings")["items"]) == 1
    call_tool(turn, "join_meeting", url=ZOOM, join_at=(datetime.now(UTC) + timedelta(days=1)).isoformat())
    assert [each["state"] for each in dana.get("/meetings")["items"]] == ["scheduled", "cancelled"]


def test_a_turn_that_runs_again_does_not_send_the_agent_back(dana, custom_agent, harness, recall, work):
    harness.fail("POST", "", HANG_UP, after_acting=True)
    session = dana.send(f"join {ZOOM}")
    work()
    recall.bot.admit().write("Tomas", "@Support Agent opt out")
    work(seconds=2)
    assert len(harness.of_kind("message")) == 2 and len(recall.bots) == 1
    dana.send("join it again", session)
    harness.answer = lambda turn: call_tool(turn, "join_meeting", url=ZOOM)[0]
    work()
    assert len(recall.bots) == 2
