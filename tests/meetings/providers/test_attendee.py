"""What is particular to Attendee, above all that it loses webhooks."""

from datetime import timedelta

import pytest
import requests
from django.db import transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from meetings.providers.attendee import payloads
from tests.client import AGENT, MEET, TEAMS, ZOOM
from tests.standins.server import Response
from willow.server import outage

on_attendee = pytest.mark.parametrize("provider", ["attendee"], indirect=True)


def said(dana, meeting):
    return [line["text"] for line in dana.transcript(meeting)]


def test_the_signature_is_of_the_sorted_body_and_secrets_can_overlap(attendee, site, settings):
    settings.ATTENDEE_WEBHOOK_SECRETS = ["A" * 44, attendee.secret]
    headers = {"X-Webhook-Signature": "kHv1soSIUVsrZFJUGio47rj2KZUSNEzX4ZvZk70QX88="}
    body = {"trigger": "chat_messages.update", "data": {"text": "Zoë"}, "bot_id": "bot_Demo000000000001"}

    def status(**options):
        return requests.post(f"{site}/hooks/attendee", headers=headers, timeout=30, **options).status_code

    assert [status(json=body), status(json=body | {"bot_id": "other"})] == [200, 401]
    assert status(data='{"a":' * 1000 + "1" + "}" * 1000) in (400, 401)


@on_attendee
def test_lost_lines_and_questions_are_read_and_count_once(dana, provider, bring, work):
    meeting, call = bring()
    with call.holding() as held:
        call.speak("Priya", "Hello.")
        for number in range(3):
            call.write("Tomas", f"@Support Agent {number}?")
    work(seconds=11)
    assert said(dana, meeting) == ["Hello."] and len(call.answers) == 3
    for delivery in held:
        call.deliver(delivery)
    work(seconds=11)
    assert said(dana, meeting) == ["Hello."] and len(call.answers) == 3


@on_attendee
def test_a_question_that_overtakes_the_news_of_joining_is_answered_at_once(dana, provider, work):
    dana.book()
    work()
    with provider.bot.holding():
        provider.bot.admit()
    provider.bot.write("Tomas", "@Support Agent hello?")
    work()
    assert provider.bot.answers == ["You asked: hello?"]


@on_attendee
def test_after_an_outage_the_same_bot_stays_and_stale_questions_are_let_go(dana, provider, bring, work):
    meeting, call = bring()
    provider.fail("GET", "", Response(503), times=2)
    with call.holding():
        call.speak("Priya", "Hello.")
        call.write("Tomas", "@Support Agent still there?")
    work(minutes=5)
    with transaction.atomic():
        outage.ended.send(None, length=timedelta(minutes=5))
    work(seconds=20)
    assert provider.in_calls == [call] and said(dana, meeting) == ["Hello."] and not call.answers


@on_attendee
@pytest.mark.parametrize("command", ["pause", "leave", "opt out"])
def test_a_lost_command_is_obeyed_and_what_was_overheard_stays_out(dana, provider, bring, work, command):
    meeting, call = bring()
    call.speak("Priya", "Before.")
    work(seconds=2)
    with call.holding():
        call.write("Priya", f"@Support Agent {command}")
    call.speak("Priya", "Overheard.")
    work(seconds=11)
    assert call.state == ("joined_recording_paused" if command == "pause" else "data_deleted")
    if command == "pause":
        work(minutes=5)
        call.speak("Priya", "After.")
        call.end()
        work()
    assert said(dana, meeting) == {"pause": ["Before.", "After."], "leave": ["Before."], "opt out": []}[command]


@on_attendee
def test_an_edited_question_is_answered_once_and_fits_what_teams_can_be_sent(provider, bring, harness, work):
    harness.answer = lambda turn: f"{turn['text']}\nYes 👍 ✅"
    _, call = bring(TEAMS)
    message = call.write("Tomas", "Support Agent&nbsp;R&amp;D?")
    call.write("Tomas", "Who invited Support Agent?")
    call.edit(message, "Support Agent&nbsp;R&amp;D, please?")
    work(seconds=11)
    assert call.answers == ["R&D? Yes  ✅"]


@on_attendee
def test_the_order_asks_for_audio_its_own_webhook_and_the_language(dana, provider, work, settings):
    dana.put(f"/agents/{AGENT}/triggers/meetings", {"language": "de"})
    settings.BASE_URL = "https://willow.example"
    for url in (MEET, TEAMS, ZOOM):
        dana.book(url, join_at=(timezone.now() + timedelta(hours=1)).isoformat())
        work()
    assert [call.order["transcription_settings"] for call in provider.bots.values()] == [
        {"meeting_closed_captions": {"google_meet_language": "de-DE"}},
        {"meeting_closed_captions": {"teams_language": "de-de"}},
        {"deepgram": {"language": "de"}},
    ]
    order = next(iter(provider.bots.values())).order
    assert order["recording_settings"] == {"format": "mp3", "record_chat_messages_when_paused": True}
    assert order["webhooks"][0]["url"] == "https://willow.example/hooks/attendee"


@on_attendee
def test_a_start_too_close_to_book_is_ordered_when_it_comes(dana, provider, work):
    dana.book(join_at=(timezone.now() + timedelta(seconds=90)).isoformat())
    work(seconds=30)
    assert not provider.bots
    work(seconds=60)
    assert provider.bot.state == "joining"


@on_attendee
def test_links_that_attendee_would_refuse_or_damage_are_declined(dana, provider):
    for url in (
        "https://zoom.us/my/dana.lee",
        "https://acme.zoomgov.com/j/1601234567",
        "https://zoom.us/j/85288040723?pwd=abc-def",
        "https://teams.microsoft.com/meet/9857762668694",
    ):
        assert "Attendee" in dana.book(url, expect=422)["detail"]


@on_attendee
@pytest.mark.parametrize(
    ("sub_type", "reason"), [("request_to_join_denied", "turned the agent away"), ("brand_new", "(brand_new)")]
)
def test_a_failure_to_join_is_explained(dana, provider, work, sub_type, reason):
    meeting = dana.book()
    work()
    provider.bot.end("could_not_join_meeting", sub_type)
    work(seconds=30)
    assert reason in dana.meeting(meeting)["reason"] and provider.bot.media_deleted


@on_attendee
def test_its_own_faults_are_tried_again_and_a_lack_of_credit_is_not(dana, provider, work):
    provider.fail("POST", "/bots$", Response(400, {"error": "An error occurred. Error ID: 1"}))
    provider.fail("POST", "/bots$", Response(400, {"error": "Organization has run out of credits."}))
    meeting = dana.book()
    work(seconds=5)
    assert "out of credit" in dana.meeting(meeting)["reason"]


FIELDS = ("event_type", "event_sub_type", "created_at", "timestamp_ms", "duration_ms", "transcription", "to", "text")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from([*payloads.EVENTS, 2e12]),
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"transcript": inner}),
    max_leaves=3,
)


@given(
    st.sampled_from(["transcript.update", "chat_messages.update", "participant_events.join_leave", "bot.state_change"]),
    st.dictionaries(st.sampled_from(FIELDS), VALUES) | VALUES,
)
def test_any_payload_gives_an_event_of_its_bot_or_none(trigger, data):
    event = payloads.event({"trigger": trigger, "bot_id": "bot_1", "data": data})
    assert event is None or event.remote_id == "bot_1"
