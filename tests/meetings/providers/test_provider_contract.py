"""What holds with every provider."""

import random
from datetime import timedelta

import pytest
import requests
from django.utils import timezone

from meetings.checks import check_provider
from tests.client import MEET, TEAMS, ZOOM
from tests.standins.server import HANG_UP, Response

CREATE = r"/bots?/?$"


def said(dana, meeting):
    return [line["text"] for line in dana.transcript(meeting)]


@pytest.mark.parametrize("url", [MEET, ZOOM, TEAMS])
def test_a_meeting_from_joining_to_the_deleted_recording(dana, provider, bring, work, url):
    provider.echoes, provider.repeats = True, 2
    meeting, call = bring(url)
    assert dana.meeting(meeting)["state"] == "live" and "I'm recording" in call.sent[0]["message"]
    call.speak("Zoë", "We ship on Friday.", heard_as="We shop on Friday.")
    (live,) = dana.transcript(meeting)
    call.write("Tomas", "@Support Agent when?")
    work()
    assert call.answers == ["You asked: when?"] and not call.media_deleted
    call.end()
    work()
    assert dana.texts(meeting, kind="summary") == ["Summary of 1 lines."]
    assert dana.transcript(meeting) == [{**live, "speaker": "Zoë", "text": "We ship on Friday."}]
    assert call.media_deleted


def test_events_in_any_order_give_one_summary(dana, provider, work):
    meeting = dana.book()
    work()
    with (call := provider.bot).holding() as held:
        call.admit()
        for number in range(4):
            call.speak("Priya", f"This is sentence number {number}.")
        call.end()
    for delivery in random.Random(8).sample(held * 2, len(held) * 2):
        call.deliver(delivery)
    work(seconds=30)
    assert said(dana, meeting) == [f"This is sentence number {number}." for number in range(4)]
    assert dana.texts(meeting, kind="summary") == ["Summary of 4 lines."] and call.media_deleted


def test_a_call_of_which_no_webhook_came_is_still_summarized(dana, provider, work):
    meeting = dana.book()
    work()
    with (call := provider.bot).holding():
        call.admit().speak("Priya", "Hello.")
        call.end()
    work(seconds=61)
    assert dana.texts(meeting, kind="summary") == ["Summary of 1 lines."] and call.media_deleted


@pytest.mark.parametrize("failure", [HANG_UP, Response(500), Response(429)])
def test_an_order_that_fails_ends_in_one_bot(dana, provider, work, failure):
    provider.status_url = None
    provider.fail("POST", CREATE, failure, after_acting=failure.status != 429)
    meeting = dana.book()
    work(seconds=5)
    provider.bot.admit()
    work(seconds=15)
    assert dana.meeting(meeting)["state"] == "live"


@pytest.mark.parametrize("minutes_ahead", [60, 4])
def test_a_cancelled_booking_leaves_no_bot_even_when_it_is_too_late_to_delete(dana, provider, work, minutes_ahead):
    meeting = dana.book(join_at=(timezone.now() + timedelta(minutes=minutes_ahead)).isoformat())
    work()
    assert provider.bot.join_at
    dana.post(f"/meetings/{meeting['id']}/leave")
    work(minutes=4)
    if minutes_ahead == 4:
        provider.bot.knock()
        work(seconds=5)
    assert not provider.in_calls and dana.meeting(meeting)["state"] == "cancelled"


def test_the_room_can_pause_and_dismiss_it(dana, provider, bring, work):
    meeting, call = bring()
    call.speak("Priya", "Before.")
    call.write("Priya", "@Support Agent pause")
    work()
    call.speak("Priya", "In private.")
    work(minutes=6)
    call.speak("Priya", "After.")
    call.write("Priya", "@Support Agent leave")
    work(seconds=5)
    assert said(dana, meeting) == ["Before.", "After."] and call.over and call.media_deleted


def test_an_opt_out_that_was_never_delivered_is_applied_before_any_summary(dana, provider, bring, harness, work):
    meeting, call = bring()
    call.speak("Priya", "Hello.")
    with call.holding():
        call.write("Priya", "@Support Agent opt out")
    call.end()
    work(seconds=30)
    assert not harness.turns and not said(dana, meeting) and call.media_deleted


def test_the_recording_is_deleted_only_after_all_of_it_is_stored_and_until_that_works(dana, provider, bring, work):
    provider.transcribes_at_once = False
    meeting, call = bring()
    call.speak("Priya", "The first thing that was said.")
    work(seconds=3)
    with call.holding():
        call.speak("Tomas", "The last thing.")
    call.end()
    work(minutes=16)
    assert dana.meeting(meeting)["state"] == "done" and not call.media_deleted
    provider.fail("POST", "/delete_", Response(503))
    provider.fail("POST", "/delete_", HANG_UP, after_acting=True)
    call.finish_transcript()
    for _ in range(3):
        work(minutes=1)
    assert call.media_deleted and len(provider.calls("POST", "/delete_")) == 3
    assert said(dana, meeting) == ["The first thing that was said.", "The last thing."]


@pytest.mark.parametrize(("url", "notes"), [(ZOOM, 1), (MEET, 0)])
def test_a_private_question_is_never_answered_in_the_open(provider, bring, harness, work, url, notes):
    _, call = bring(url)
    call.write("Tomas", "@Support Agent between us?", to="only_bot")
    work()
    assert not call.answers and not harness.turns and len(call.sent[1:]) == notes


def test_an_unsigned_webhook_is_refused_and_the_doctor_tries_the_key(dana, provider, bring, site):
    meeting, call = bring()
    with call.holding() as held:
        call.speak("Priya", "Forged.")
    assert requests.post(f"{site}/hooks/{provider.name}", data=held[0][-1], timeout=30).status_code == 401
    assert not said(dana, meeting) and check_provider().state == "ok"
    provider.key = "another"
    assert f"{provider.name.upper()}_API_KEY" in check_provider().detail
