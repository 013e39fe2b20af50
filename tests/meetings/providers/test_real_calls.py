"""Both providers where they are least kind: admission, the notice, languages and links."""

import base64
import logging
from datetime import UTC, datetime, timedelta

import pytest

from meetings.checks import check_provider
from meetings.text.wishes import read_wish
from tests.client import AGENT, MEET, TEAMS, ZOOM
from tests.operations.tables import tables_holding
from tests.standins.server import Response

CONTEXT = "context=%7b%22Oid%22%3a%22o1%22%2c%22Tid%22%3a%22t1%22%7d"
LONG_TEAMS = f"https://teams.microsoft.com/l/meetup-join/19%3ameeting_abc%40thread.v2/0?{CONTEXT}"
recall_only = pytest.mark.parametrize("provider", ["recall"], indirect=True)
attendee_only = pytest.mark.parametrize("provider", ["attendee"], indirect=True)


def ordered(dana, provider, work, url=MEET, **fields):
    meeting = dana.book(url, **fields)
    work()
    return meeting, list(provider.bots.values())[-1]


def notices(call):
    return [each["message"] for each in call.sent if "I'm recording this call" in each["message"]]


def test_the_bot_has_a_camera_tile(dana, provider, work):
    order = ordered(dana, provider, work)[1].order
    picture = order.get("bot_image") or order["automatic_video_output"]["in_call_recording"]
    assert base64.b64decode(picture.get("data") or picture["b64_data"]).startswith(b"\xff\xd8")


def test_latecomers_get_the_notice_again_without_flooding_the_chat(bring, work):
    _, call = bring()
    call.arrive("Early")
    work(seconds=60)
    assert len(notices(call)) == 1
    call.arrive("Priya"), call.arrive("Tom"), call.arrive("Tom's OtterPilot")
    work(seconds=16)
    assert len(notices(call)) == 2 and "opt out" in notices(call)[1]
    call.arrive("Kim")
    work(seconds=60)
    assert len(notices(call)) == 2
    work(minutes=2)
    call.depart("Kim"), call.arrive("Kim")
    work(minutes=4)
    assert len(notices(call)) == 3


def test_where_the_room_cannot_be_told_nothing_is_kept_and_the_bringer_hears_why(dana, provider, work):
    meeting, call = ordered(dana, provider, work, TEAMS)
    call.chat_is_open = False
    call.admit().speak("Priya", "The walrus is a secret.")
    work(seconds=50)
    assert call.over and "could not post its recording notice" in dana.texts(meeting)[-1]
    work(minutes=1)
    assert not tables_holding("walrus") and call.media_deleted


@pytest.mark.parametrize("statuses", [(502, 502), (429,), (502, 400)])
def test_a_brief_fault_at_the_provider_only_delays_the_notice(dana, provider, work, statuses):
    meeting, call = ordered(dana, provider, work, TEAMS)
    for status in statuses:
        provider.fail("POST", "send_chat_message", Response(status, {}))
    call.admit().speak("Priya", "We keep the walrus.")
    for _ in range(4):
        work(seconds=15)
    assert len(notices(call)) == 1 and dana.meeting(meeting)["state"] == "live" and tables_holding("walrus")


def test_a_call_that_ends_before_the_room_was_told_is_not_kept(dana, provider, work):
    meeting, call = ordered(dana, provider, work, TEAMS)
    call.chat_is_open = False
    call.admit().speak("Priya", "The walrus is a secret.")
    work(seconds=10)
    call.end()
    work(seconds=30), work(minutes=1)
    assert not tables_holding("walrus") and "could not post" in dana.texts(meeting)[-1]


def test_a_latecomers_notice_that_is_refused_is_tried_again(provider, bring, work):
    _, call = bring()
    work(seconds=60)
    call.arrive("Priya")
    provider.fail("POST", "send_chat_message", Response(429, {}))
    work(seconds=16), work(seconds=16)
    assert len(notices(call)) == 2


@attendee_only
@pytest.mark.parametrize("asked", [("pause 20", "pause"), ("pause", "pause until we are done")])
def test_of_two_pauses_the_longer_holds(asked, bring, work):
    _, call = bring()
    for each in asked:
        call.write("Priya", f"@Support Agent {each}")
        work(seconds=2)
    work(minutes=10)
    assert call.state == "joined_recording_paused"
    assert ("until Dana resumes" in call.answers[-1]) == ("until" in asked[-1])


@attendee_only
def test_chat_from_a_pause_is_not_kept_when_it_is_read_late(bring, work):
    _, call = bring()
    call.write("Priya", "@Support Agent pause 1 minute")
    work(seconds=55)
    with call.holding():
        call.write("Priya", "The walrus is a secret.")
    work(seconds=6), work(seconds=11)
    assert not tables_holding("walrus")


@pytest.mark.parametrize(
    ("words", "language"),
    [
        ("in five minutes, it's in German", "de"),
        ("in German and send me the notes", "de"),
        ("in Brazilian Portuguese", "pt"),
        ("it's in Mandarin", "zh"),
        ("and write the notes in German", ""),
    ],
)
def test_the_language_is_found_among_other_words(words, language):
    assert read_wish(f"join {MEET} {words}", datetime.now(UTC)).language == language


def test_in_teams_the_notice_is_posted_once(bring, work):
    _, call = bring(TEAMS)
    work(minutes=2)
    assert len(notices(call)) == 1 and not call.over


def test_a_host_who_refuses_recording_is_obeyed_within_a_minute(dana, provider, work):
    meeting, call = ordered(dana, provider, work, ZOOM)
    call.status("joined_meeting" if provider.name == "attendee" else "in_call_not_recording")
    call.status("recording_permission_denied")
    work(seconds=35)
    assert call.over and "did not allow recording" in dana.texts(meeting)[-1]


def test_a_host_who_stops_the_recording_ends_it_and_the_notes_say_so(dana, bring, work):
    meeting, call = bring(ZOOM)
    call.speak("Priya", "We ship on Friday.")
    work(seconds=10)
    call.status("recording_permission_denied")
    work(seconds=30)
    assert call.over and "withdrew permission" in str(dana.texts(meeting)[-2:])


@recall_only
@pytest.mark.parametrize(("url", "advice"), [(ZOOM, "Participants"), (MEET, "Deny"), (TEAMS, "lobby")])
def test_the_waiting_room_advice_fits_the_service(dana, provider, work, url, advice):
    meeting, call = ordered(dana, provider, work, url)
    call.knock()
    work(seconds=31)
    assert advice in dana.texts(meeting)[-1] and "Admit" in dana.texts(meeting)[-1]


@pytest.mark.parametrize(
    ("provider", "url", "why"),
    [
        *((each, LONG_TEAMS.replace("thread.v2", "thread.tacv2"), "channel") for each in ("recall", "attendee")),
        ("recall", "https://meet.google.com/lookup/standup", "nickname"),
        ("recall", TEAMS.replace(".com", ".us"), "teams.microsoft.us"),
        *(("attendee", f"https://zoom.us/j/85288040723?pwd={pwd}", "passcode") for pwd in ("a%2Bb", "ab==", "a.1x")),
        ("attendee", LONG_TEAMS.partition("?")[0], "context"),
    ],
    indirect=["provider"],
)
def test_a_link_that_cannot_work_is_refused_with_the_reason(dana, provider, url, why):
    assert why in dana.post("/meetings", {"agent": AGENT, "url": url}, expect=422)["detail"]


@pytest.mark.parametrize("url", [LONG_TEAMS, TEAMS.replace("?", "?anon=true&")])
def test_a_teams_link_joins_however_its_parameters_are_ordered(dana, provider, work, url):
    dana.book(url)
    work()
    assert provider.bots


@pytest.mark.parametrize(
    ("provider", "url", "language", "spelt"),
    [
        *(("recall", MEET, *pair) for pair in [("pt-BR", "pt"), ("zh-CN", "zh"), ("nb", "no"), ("en-GB", "en")]),
        *(("attendee", MEET, *pair) for pair in [("zh", "cmn-Hans-CN"), ("he", "iw-IL"), ("de-AT", "de-DE")]),
        *(("attendee", TEAMS, *pair) for pair in [("zh-Hant", "zh-tw"), ("da", "da-dk"), ("de-CH", "de-ch")]),
    ],
    indirect=["provider"],
)
def test_a_language_maps_to_the_providers_nearest(dana, provider, work, url, language, spelt):
    assert f"'{spelt}'" in str(ordered(dana, provider, work, url, language=language)[1].order)


def test_a_language_that_the_provider_lacks_is_refused(dana, provider):
    lacked = {"recall": "ar", "attendee": "da"}[provider.name]
    asked = {"agent": AGENT, "url": MEET, "language": lacked}
    assert "cannot transcribe" in dana.post("/meetings", asked, expect=422)["detail"]
    dana.put(f"/agents/{AGENT}/triggers/meetings", {"language": "tlh"}, expect=422)


@recall_only
def test_the_language_can_be_said_when_asking(dana, provider, work):
    dana.patch(f"/agents/{AGENT}", {"platform": "willow"})
    session = dana.send(f"join {MEET}, it's in German")
    work()
    assert "'de'" in str(provider.bot.order) and "German" in dana.texts(session, role="agent")[-1]


@recall_only
def test_another_transcriber_hears_other_languages_at_once(dana, provider, settings, bring, work):
    settings.RECALL_TRANSCRIBER, provider.transcribers = "deepgram_streaming", {"deepgram_streaming"}
    settings.RECALL_TRANSCRIBER_OPTIONS = {"model": "nova-3", "language": "{language}"}
    call = ordered(dana, provider, work, language="ar")[1].admit()
    call.write("Tom", "@Support Agent well?")
    work()
    assert call.order["recording_config"]["transcript"]["provider"]["deepgram_streaming"]["language"] == "ar"
    assert "behind" not in call.answers[0]


@pytest.mark.parametrize(
    ("provider", "url", "setting", "value", "sent"),
    [
        ("recall", MEET, "RECALL_GOOGLE_LOGIN_GROUP_ID", "g1", {"google_meet": {"google_login_group_id": "g1"}}),
        ("recall", ZOOM, "RECALL_ZOOM_ZAK_URL", "https://z.example", {"zoom": {"zak_url": "https://z.example"}}),
        ("attendee", MEET, "ATTENDEE_SIGN_IN", ["google_meet"], {"google_meet_settings": {"use_login": True}}),
        ("attendee", TEAMS, "ATTENDEE_SIGN_IN", ["teams"], {"teams_settings": {"use_login": True}}),
        (
            "attendee",
            ZOOM,
            "ATTENDEE_ZOOM_USER_ID",
            "u1",
            {"zoom_settings": {"onbehalf_token": {"zoom_oauth_connection_user_id": "u1"}}},
        ),
    ],
    indirect=["provider"],
)
def test_a_bot_can_sign_in(dana, provider, settings, work, url, setting, value, sent):
    setattr(settings, setting, value)
    assert sent.items() <= ordered(dana, provider, work, url)[1].order.items()


def test_a_refusal_is_told_and_logged_by_its_fields_and_never_its_words(dana, provider, work, caplog):
    provider.fail("POST", "/bots?/?$", Response(400, {"chat": {"message": ["“walrus” is too long"]}}))
    with caplog.at_level(logging.WARNING):
        meeting = dana.book()
        work()
    assert "chat.message" in dana.texts(meeting)[-1] and "chat.message" in caplog.text and "walrus" not in caplog.text


@attendee_only
def test_opt_out_works_during_a_pause_and_other_chat_is_not_kept(dana, bring, work):
    meeting, call = bring()
    call.write("Tom", "@Support Agent pause")
    work(seconds=2)
    call.write("Tom", "The walrus is a secret.")
    assert call.state == "joined_recording_paused" and not tables_holding("walrus")
    call.write("Tom", "@Support Agent opt out")
    work()
    assert call.over and "opted out" in dana.meeting(meeting)["reason"]


@attendee_only
def test_an_answer_waits_while_the_bot_moves_to_a_breakout_room(harness, bring, work):
    _, call = bring()
    call.write("Tom", "@Support Agent well?")
    call.status("began_joining_breakout_room")
    work()
    call.status("joined_breakout_room")
    work(seconds=5)
    assert len(call.answers) == 1


@attendee_only
def test_in_teams_a_comparison_is_not_taken_for_html(harness, bring, work):
    harness.answer = lambda turn: "It holds if a < b and c is 3."
    _, call = bring(TEAMS)
    call.write("Tom", "@Support Agent when does it hold?")
    work()
    assert call.answers[0].endswith("b and c is 3.")


@attendee_only
def test_a_failed_transcription_is_explained_by_its_code(dana, provider, bring, work):
    provider.transcribes_at_once = False
    meeting, call = bring(ZOOM)
    call.end()
    call.finish_transcript(transcription_errors=["credentials_not_found"])
    work(seconds=30)
    assert "credentials_not_found" in dana.meeting(meeting)["reason"]


@attendee_only
@pytest.mark.parametrize(
    ("kind", "code", "why"),
    [
        ("fatal_error", "out_of_credits", "credit"),
        ("could_not_join_meeting", "zoom_sdk_internal_error", "failed at the provider"),
        ("could_not_join_meeting", "zoom_meeting_status_failed", "failed at the provider"),
        ("leave_requested", "auto_leave_could_not_enable_closed_captions", "captions"),
    ],
)
def test_attendees_rarer_endings(dana, provider, work, kind, code, why):
    meeting, call = ordered(dana, provider, work)
    call.status(kind, code)
    call.over or call.end("left_meeting")
    work(seconds=30)
    assert why in dana.meeting(meeting)["reason"]


@attendee_only
def test_a_start_too_far_ahead_for_attendee_is_ordered_later(dana, provider, work):
    meeting = dana.book(join_at=(datetime.now(UTC) + timedelta(days=4 * 365)).isoformat())
    work()
    assert not provider.bots and dana.meeting(meeting)["state"] == "scheduled"
    work(days=2 * 365 + 1)
    assert provider.bots


@attendee_only
def test_doctor_notices_a_wrong_secret_a_redirect_and_takes_any_api_address(provider, settings, bring):
    _, call = bring()
    settings.ATTENDEE_BASE_URL += "/api/v1/bots"
    assert check_provider().state == "ok"
    settings.ATTENDEE_WEBHOOK_SECRETS = [base64.b64encode(b"another-secret-of-32-bytes-here!").decode()]
    with pytest.raises(AssertionError, match="401"):
        call.status("recording_paused")
    assert check_provider().state == "broken"
    provider.fail("GET", "/bots", Response(301, b"", {"Location": provider.url.replace("http", "https")}))
    assert "DJANGO_SSL_REQUIRE" in check_provider().detail
