"""Recall's traps, and events that come late, twice or never."""

import json
import random
import time
from datetime import UTC, datetime, timedelta

import pytest
import requests

from tests.client import ZOOM
from tests.standins.recall_call import signed_headers
from tests.standins.server import HANG_UP, Response
from willow.server import outage


def post_webhook(recall, body, **signing):
    headers = signed_headers(signing.pop("secret", recall.secret), body, **signing)
    return requests.post(recall.status_url, data=body, headers=headers, timeout=10)


def test_the_stand_in_signs_as_recalls_own_example_does(recall):
    headers = signed_headers(recall.secret, b'{"event":"bot.done"}', message_id="msg_willow0001", timestamp=1799000000)
    assert headers["webhook-signature"] == "v1,BJxvUfXGowQhb/LD62GDiVU2G4bMQ5g6/ZEXbLk6y60="


def test_webhooks_must_be_signed_fresh_and_sound(recall):
    body = b'{"event": "something.new", "data": 1}'
    assert post_webhook(recall, body).status_code == 200
    assert requests.post(recall.status_url, data=body, timeout=10).status_code == 401
    assert post_webhook(recall, body, secret="whsec_AAAA").status_code == 401
    assert post_webhook(recall, body, timestamp=int(time.time()) - 600).status_code == 401
    assert post_webhook(recall, b"{nope").status_code == 400
    assert post_webhook(recall, b"[" * 5000).status_code == 400
    assert post_webhook(recall, b" " * (1024 * 1024 + 1)).status_code == 413


@pytest.mark.parametrize(
    "data", [None, [], "x", {"words": 3}, {"words": [None, {"text": []}], "participant": 1}, {"data": {"text": {}}}]
)
def test_a_signed_event_of_any_shape_gets_200(agent, recall, bring, data):
    _, call = bring()
    for event in ("transcript.data", "participant_events.chat_message", "participant_events.join", "bot.done"):
        body = {"event": event, "data": {"data": data, "bot": {"id": call.id, "metadata": call.metadata}}}
        assert post_webhook(recall, json.dumps(body).encode()).status_code == 200


def test_an_older_account_signs_status_webhooks_as_svix_with_its_own_secret(dana, agent, recall, bring, settings):
    recall.status_secret, recall.status_family = "whsec_" + "b3RoZXI" * 4, "svix"
    settings.RECALL_WEBHOOK_SECRETS = [recall.secret, recall.status_secret]
    meeting, call = bring()
    assert dana.meeting(meeting)["state"] == "live"
    call.speak("Pri\0ya", "NUL\0 loses nothing.")
    assert [(line["speaker"], line["text"]) for line in dana.transcript(meeting)] == [("Priya", "NUL loses nothing.")]


def test_507_is_retried_after_30_seconds_with_a_new_key(dana, agent, recall, work):
    recall.no_bots_free = 1
    dana.book()
    work(seconds=29)
    assert not recall.bots
    work(seconds=7)
    assert len(recall.bots) == 1


def test_a_provider_with_no_bot_for_ten_minutes_fails_the_meeting(dana, agent, recall, work):
    recall.no_bots_free = 99
    meeting = dana.book()
    work(minutes=11)
    assert "could not supply a bot" in dana.texts(meeting)[-1]


def test_a_lost_create_answer_makes_no_second_bot_even_after_its_key_expires(dana, agent, recall, work):
    recall.fail("POST", "/bot/$", HANG_UP, after_acting=True)
    meeting = dana.book()
    work()
    recall._kept.clear()
    work(seconds=5)
    recall.bot.admit()
    assert dana.meeting(meeting)["state"] == "live"


def test_cancelling_after_a_lost_answer_finds_the_bot_and_waits_out_the_gap(dana, agent, recall, work):
    recall.fail("POST", "/bot/$", HANG_UP, after_acting=True)
    meeting = dana.book()
    work()
    assert dana.post(f"/meetings/{meeting['id']}/leave")["state"] == "cancelled"
    work(seconds=5)
    assert recall.calls("DELETE", "/bot/") and not recall.bot.over
    recall.bot.knock()
    work(seconds=5)
    assert recall.bot.over and dana.meeting(meeting)["state"] == "cancelled"


def test_a_second_bot_from_one_order_is_dismissed(dana, agent, recall, bring, work):
    meeting, call = bring()
    twin = recall.bots[recall._create(call.order).body["id"]]
    twin.knock()
    work()
    assert twin.over and not call.over and dana.meeting(meeting)["state"] == "live"


@pytest.mark.parametrize(
    ("status", "words"),
    [(401, "RECALL_API_KEY"), (402, "out of credit"), (403, "firewall"), (400, "did not accept the order")],
)
def test_a_refused_order_is_explained_and_not_repeated(dana, agent, recall, work, status, words):
    recall.fail("POST", "/bot/$", Response(status, b"<html>"))
    meeting = dana.book()
    work(minutes=5)
    assert words in dana.meeting(meeting)["reason"] and len(recall.requests) == 1


def test_the_bringer_is_told_once_after_30_seconds_in_the_waiting_room(dana, agent, recall, work):
    meeting = dana.book()
    work()
    recall.bot.knock()
    work(seconds=28)
    assert dana.meeting(meeting)["state"] == "waiting" and not dana.messages(meeting)
    work(seconds=3)
    work(minutes=2)
    assert ["Admit" in text for text in dana.texts(meeting)] == [True]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([("in_waiting_room",), ("call_ended", "timeout_exceeded_waiting_room")], "Nobody admitted"),
        (
            [("recording_permission_denied", "zoom_local_recording_denied"), ("call_ended", "bot_kicked_from_call")],
            "did not allow recording",
        ),
        ([("fatal", "zoom_web_disallowed")], "end-to-end encryption"),
        ([("fatal", "zoom_sso_login_required")], "company account"),
        ([("fatal", "meeting_password_incorrect")], "passcode was wrong"),
        ([("in_call_not_recording",), ("call_ended", "bot_kicked_from_call")], "was removed"),
        ([("fatal", "brand_new_code")], "does not know (brand_new_code)"),
    ],
)
def test_each_way_of_failing_gives_one_plain_sentence(dana, custom_agent, harness, recall, work, steps, words):
    meeting = dana.book(ZOOM)
    work()
    for step in steps:
        recall.bot.status(*step)
    work()
    assert dana.meeting(meeting)["state"] == "failed" and not harness.turns
    (told,) = dana.texts(meeting)
    assert words in told and told.count(". ") == 0


def test_an_empty_call_gets_no_summary_and_its_recording_is_deleted(dana, custom_agent, harness, bring, work):
    meeting, call = bring()
    call.end()
    work()
    assert "Nothing was heard" in dana.meeting(meeting)["reason"] and not harness.turns and call.media_deleted


def test_a_bot_that_was_launched_late_is_ordered_again(dana, agent, recall, work):
    meeting = dana.book()
    work()
    recall.bot.end("failed_to_launch_in_time", "fatal")
    work()
    recall.in_calls[0].admit()
    assert dana.meeting(meeting)["state"] == "live"


def test_a_booked_bot_that_never_starts_is_given_up(dana, agent, recall, work):
    meeting = dana.book(join_at=(datetime.now(UTC) + timedelta(hours=1)).isoformat())
    work(hours=1)
    work(minutes=36)
    assert "did not start a bot" in dana.meeting(meeting)["reason"]


def test_without_status_webhooks_willow_asks(dana, agent, recall, work):
    recall.status_url = None
    meeting = dana.book()
    work()
    recall.bot.knock()
    work(seconds=6)
    assert dana.meeting(meeting)["state"] == "waiting"
    recall.bot.admit().speak("Priya", "Hello.")
    assert dana.meeting(meeting)["state"] == "live"
    recall.bot.end()
    work(seconds=11)
    assert dana.meeting(meeting)["state"] == "done"


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_events_with_repeats_and_losses_gives_one_whole_summary(dana, custom_agent, recall, work, seed):
    chance = random.Random(seed)
    meeting = dana.book()
    work()
    call = recall.bot
    said = [f"Line number {number}." for number in range(5)]
    with call.holding() as events:
        call.knock()
        call.admit()
        for text in said:
            call.speak("Priya", text)
        call.end()
    for event in chance.choices(events, k=len(events)):
        call.deliver(event)
        if chance.random() < 0.3:
            work()
    work(minutes=6)
    assert dana.texts(meeting, kind="summary") == ["Summary of 5 lines."]
    assert [line["text"] for line in dana.transcript(meeting)] == said and call.media_deleted


def test_the_final_transcript_corrects_and_fills_in_and_keeps_line_ids(dana, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "We ship on Friday.", heard_as="We sip on Friday")
    with call.holding():
        call.speak("Tom", "This line was lost.")
    call.speak("Priya", "Yes.")
    work(seconds=4)
    before = dana.transcript(meeting)
    call.end()
    work()
    after = dana.transcript(meeting)
    assert [line["text"] for line in after] == ["We ship on Friday.", "This line was lost.", "Yes."]
    assert [after[0]["id"], after[2]["id"]] == [line["id"] for line in before]


def test_the_summary_waits_20_seconds_and_the_deletion_waits_for_the_final_transcript(dana, agent, recall, bring, work):
    recall.transcribes_at_once = False
    meeting, call = bring()
    call.speak("Priya", "We ship on Friday.", heard_as="We sip")
    call.end()
    work(seconds=18)
    assert dana.meeting(meeting)["state"] == "ended"
    work(seconds=3)
    work(hours=1)
    assert dana.meeting(meeting)["state"] == "done" and not call.media_deleted

    recall.fail("POST", "delete_media", Response(409))
    recall.fail("POST", "delete_media", Response(400))
    call.finish_transcript()
    for _ in range(3):
        work(minutes=1)
    assert call.media_deleted and dana.transcript(meeting)[0]["text"] == "We ship on Friday."
    assert len(dana.messages(meeting, kind="summary")) == 1


def test_a_lagging_transcript_is_waited_for_15_minutes_and_then_called_partial(dana, recall, bring, work):
    recall.transcribes_at_once = False
    dana.add_agent(meetings={"language": "de"})
    meeting, call = bring()
    call.speak("Priya", "Hallo.")
    call.end()
    work(minutes=14)
    assert dana.meeting(meeting)["state"] == "ended"
    work(minutes=2)
    assert "may be partial" in dana.meeting(meeting)["summary"]


def test_a_failed_transcription_is_redone_from_the_audio(dana, agent, recall, bring, work):
    recall.transcribes_at_once = False
    meeting, call = bring()
    with call.holding():
        call.speak("Priya", "We decided to ship.")
    call.end()
    call.finish_transcript("failed")
    work(seconds=5)
    assert "decided to ship" in dana.meeting(meeting)["summary"]


def test_what_was_heard_before_a_crash_is_summarized(dana, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "We decided to ship.")
    call.end("bot_errored", "fatal")
    work()
    assert "decided to ship" in dana.meeting(meeting)["summary"] and "dropped out" in dana.meeting(meeting)["summary"]


def test_a_bot_whose_feed_failed_is_replaced_and_both_parts_are_summarized(dana, agent, recall, bring, work):
    meeting, first = bring()
    first.speak("Priya", "First part.")
    first.notify("realtime_endpoint.failed", {"code": "failed"})
    work(minutes=1)
    (second,) = recall.in_calls
    assert first.over and "no longer hear" in dana.texts(meeting)[0]
    second.admit().speak("Priya", "Second part.")
    second.end()
    work()
    assert [(line["text"], line["start"] > 59) for line in dana.transcript(meeting)] == [
        ("First part.", False),
        ("Second part.", True),
    ]
    assert "part of it was missed" in dana.meeting(meeting)["summary"] and first.media_deleted and second.media_deleted


@pytest.mark.parametrize("call_ended", [False, True])
def test_an_opt_out_that_was_missed_in_an_outage_is_applied_before_any_summary(
    dana, agent, recall, bring, work, call_ended
):
    meeting, call = bring()
    call.speak("Priya", "We decided to ship.")
    outage.beat()
    work(minutes=2)
    with call.holding():
        call.write("Tomas", "@Support Agent opt out")
        if call_ended:
            call.end()
    outage.beat()
    work()
    assert not recall.in_calls and call.media_deleted and not dana.transcript(meeting)
    assert not dana.messages(meeting, kind="summary") and "Tomas opted out" in dana.texts(meeting)[-1]
