"""Asking for the agent, through a conversation or the API."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.client import AGENT, MEET, ZOOM
from willow.orgs.actions import set_meetings_beta


def soon(**ahead):
    return (datetime.now(UTC) + timedelta(**ahead)).isoformat()


def test_a_link_in_a_message_leads_to_a_bot_a_summary_and_follow_ups(dana, agent, recall, work):
    session = dana.send(f"join {MEET}")
    work()
    assert "I'm joining the Google Meet call" in dana.texts(session, role="agent")[0]
    call = recall.bot.admit()
    assert call.name == "Support Agent"
    call.speak("Priya", "We decided to ship on Friday.")
    call.speak("Tom", "The budget is forty thousand. I'll send the contract by Monday.")
    dana.send("are you in?", session)
    work()
    assert dana.texts(session)[-1] == "I'm in the Google Meet call."

    call.end()
    work()
    (summary,) = dana.messages(session, kind="summary")
    assert "ship on Friday" in summary["data"]["decisions"][0]["text"]
    assert summary["data"]["action_items"][0]["owner"] == "Tom"
    assert call.media_deleted
    dana.send("what is the budget?", session)
    work()
    assert "forty thousand" in dana.texts(session)[-1]


def test_the_bot_is_ordered_with_audio_only_an_expiry_limits_and_its_notice(dana, agent, recall, work):
    dana.book(ZOOM)
    work()
    order = recall.bot.order
    recording = order["recording_config"]
    assert order["meeting_url"] == ZOOM and "join_at" not in order
    assert (recording["video_mixed_mp4"], recording["audio_mixed_mp3"]) == (None, {})
    assert recording["retention"] == {"type": "timed", "hours": 72}
    assert recording["transcript"]["provider"]["recallai_streaming"]["mode"] == "prioritize_low_latency"
    assert order["automatic_leave"]["in_call_recording_timeout"] == 7200
    assert order["automatic_leave"]["everyone_left_timeout"] == {"timeout": 60}
    for part in ("an AI", "recording", "Dana", "leave", "pause", "opt out"):
        assert part in order["chat"]["on_bot_join"]["message"]


def test_the_notice_keeps_what_it_must_say_whatever_its_wording_and_names(dana, recall, work):
    dana.patch(f"/members/{dana.member.pk}", {"name": "D" * 100})
    dana.add_agent("😀" * 100, slug=AGENT, meetings={"notice": "Welcome. " * 22})
    dana.book()
    work()
    assert "opt out" in recall.bot.admit().sent[0]["message"]


def test_a_time_is_read_in_the_members_zone_and_can_be_moved_and_called_off(dana, agent, recall, work):
    dana.patch(f"/members/{dana.member.pk}", {"time_zone": "Asia/Tokyo"})
    session = dana.send(f"join {MEET} on 4 March 2031 at 3pm")
    work()
    assert "15:00 on Tuesday 4 March (Asia/Tokyo)" in dana.texts(session)[-1]
    assert [call.join_at for call in recall.in_calls] == [datetime(2031, 3, 4, 6, tzinfo=UTC)]
    dana.send("join at 4pm on 4 March 2031", session)
    work()
    assert [call.join_at for call in recall.in_calls] == [datetime(2031, 3, 4, 7, tzinfo=UTC)]
    dana.send("leave", session)
    work()
    assert not recall.in_calls
    assert [meeting["state"] for meeting in dana.get("/meetings")["items"]] == ["cancelled"]


def test_leave_from_the_session_ends_the_call_with_a_summary(dana, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "Hello there.")
    dana.send("please leave", meeting["session_id"])
    work()
    assert call.over and len(dana.messages(meeting, kind="summary")) == 1


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("join", "I need the call's link"),
        ("join 852 8804 0723", "meeting number or code is not enough"),
        ("join https://meet.jit.si/Weekly", "not a link to a call that I can join"),
        ("join https://acme.webex.com/meet/lee", "no chat there"),
        ("join https://www.zoomgov.com/j/1673761036", "Zoom for Government"),
        (f"join {MEET} tomorrow", "At what time?"),
        (f"don't join {MEET}", "none is booked"),
    ],
)
def test_what_cannot_be_joined_is_explained(dana, agent, recall, work, text, reply):
    session = dana.send(text)
    work()
    assert reply in dana.texts(session)[-1]
    assert not recall.bots


@pytest.mark.parametrize(
    ("setting", "value", "advice"),
    [
        ("RECALL_API_KEY", "", "RECALL_API_KEY"),
        ("RECALL_WEBHOOK_SECRETS", [], "RECALL_WEBHOOK_SECRET"),
        ("RECALL_BASE_URL", "", "WILLOW_BASE_URL"),
    ],
)
def test_a_join_that_cannot_work_says_what_to_set(dana, agent, settings, setting, value, advice):
    settings.RECALL_REGION = "us-west-2"
    setattr(settings, setting, value)
    assert advice in dana.book(expect=409)["detail"]


def test_one_call_gets_one_bot_and_the_bringer_can_share_with_one_click(dana, lee, agent, recall, bring, work):
    meeting, call = bring(ZOOM)
    again = dana.book("https://zoom.us/j/85288040723")
    session = lee.send(f"join {ZOOM}")
    work()
    assert again["id"] == meeting["id"] and len(recall.bots) == 1
    assert "Dana is already bringing me" in lee.texts(session)[-1]

    call.speak("Priya", "The secret is rosebud.")
    call.end()
    work()
    assert dana.messages(meeting, kind="summary") and dana.messages(again, kind="summary")
    lee.send("what is the secret?", session)
    work()
    assert "rosebud" not in str(lee.messages(session)) and lee.meeting(meeting)["summary"] is None
    lee.get(f"/meetings/{meeting['id']}/transcript", expect=403)

    (button,) = dana.get("/inbox")["items"][0]["buttons"]
    press = {"action": button["action"], "target": button["target"]}
    lee.post("/buttons", press, expect=403)
    dana.post("/buttons", press)
    dana.post("/buttons", press)
    assert len(lee.messages(session, kind="summary")) == 1 and lee.transcript(meeting)


def test_a_booking_passes_to_the_next_member_when_the_bringer_withdraws(dana, lee, agent, recall, work):
    meeting = dana.book(join_at=soon(hours=2))
    lee.book(join_at=soon(hours=2, minutes=5))
    work()
    assert dana.post(f"/meetings/{meeting['id']}/leave")["bringer"] == "lee@acme.example"
    work()
    (call,) = recall.in_calls
    assert "Lee" in call.order["chat"]["on_bot_join"]["message"]


def test_a_later_booking_on_the_same_link_ends_the_earlier_meeting(dana, agent, recall, bring, work):
    first, call = bring()
    call.speak("Priya", "First meeting.")
    second = dana.book(join_at=soon(minutes=30))
    work(minutes=29)
    assert second["id"] != first["id"] and not call.over
    work(minutes=1)
    assert call.over and dana.meeting(first)["state"] == "done"
    assert dana.meeting(second)["state"] == "joining"


def test_only_those_who_may_use_an_agent_can_bring_it(dana, lee, outsider, recall):
    lee.add_agent("Mine", access="personal")
    dana.add_agent("Chosen", access="restricted")
    dana.book(agent="mine", expect=403)
    lee.book(agent="chosen", expect=404)
    outsider.book(agent="chosen", expect=404)
    dana.patch("/agents/chosen", {"members": [str(lee.member.pk)]})
    assert lee.book(agent="chosen")["id"] != lee.book(agent="mine")["id"]


LOSSES = {
    "deactivated": lambda dana, lee: dana.patch(f"/members/{lee.member.pk}", {"is_active": False}),
    "restricted": lambda dana, lee: dana.patch(f"/agents/{AGENT}", {"access": "restricted"}),
    "trigger removed": lambda dana, lee: dana.delete(f"/agents/{AGENT}/triggers/meetings"),
    "beta off": lambda dana, lee: set_meetings_beta(dana.member.organization, False),
    "run gateway": lambda dana, lee: dana.patch(
        f"/agents/{AGENT}", {"config": {"url": "http://127.0.0.1:9", "gateway_url": "http://127.0.0.1:9"}}
    ),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_any_loss_of_the_right_pulls_live_bots_and_cancels_future_ones(
    dana, lee, custom_agent, recall, bring, work, loss
):
    live, call = bring(by=lee)
    call.speak("Priya", "Hello.")
    future = lee.book(ZOOM, join_at=soon(days=1))
    work()
    LOSSES[loss](dana, lee)
    work()
    assert not recall.in_calls and call.media_deleted
    assert dana.meeting(future)["state"] == "cancelled"
    assert dana.meeting(live)["state"] == ("failed" if loss in ("deactivated", "restricted") else "done")


def test_meetings_is_offered_only_to_an_eligible_agent(dana, recall):
    dana.post("/agents", {"name": "Plain", "platform": "willow"})
    assert "does not have the Meetings trigger" in dana.book(agent="plain", expect=409)["detail"]
    config = {"url": "https://a.example", "gateway_url": "https://b.example"}
    dana.post("/agents", {"name": "Gated", "platform": "custom", "config": config})
    assert "run gateway" in dana.put("/agents/gated/triggers/meetings", {}, expect=409)["detail"]
    set_meetings_beta(dana.member.organization, False)
    assert "beta is off" in dana.put("/agents/plain/triggers/meetings", {}, expect=409)["detail"]


def test_only_an_admin_raises_the_time_limit(lee):
    lee.add_agent("Mine", access="personal", meetings={"limit_minutes": 30})
    lee.put("/agents/mine/triggers/meetings", {"limit_minutes": 300}, expect=403)


def test_an_admin_sees_stops_and_deletes_a_meeting_but_does_not_read_it(dana, lee, outsider, agent, bring, work):
    meeting, call = bring(by=lee)
    path = f"/meetings/{meeting['id']}"
    call.speak("Priya", "We decided on rosebud.")
    for method, suffix in [("GET", ""), ("GET", "/transcript"), ("POST", "/leave"), ("DELETE", "")]:
        outsider.call(method, path + suffix, expect=404)
    dana.post(f"{path}/leave")
    work()
    assert "rosebud" in lee.meeting(meeting)["summary"] and "rosebud" not in str(dana.get("/meetings"))
    dana.get(f"{path}/transcript", expect=403)
    dana.get(f"/sessions/{meeting['session_id']}/messages", expect=404)
    dana.delete(path)
    lee.get(path, expect=404)
    assert "rosebud" not in str(lee.messages(meeting))


def test_the_transcript_pages_and_downloads_as_text(dana, agent, bring, work):
    meeting, call = bring()
    for text in ("One.", "<b>Two</b> --> *2*", "Three."):
        call.speak("A <i>", text)
    work(seconds=4)
    path = f"/meetings/{meeting['id']}/transcript"
    first = dana.get(f"{path}?limit=2")
    assert [line["text"] for line in dana.get(f"{path}?after={first['next_cursor']}")["items"]] == ["Three."]
    assert (
        "00:00:01.400 --> 00:00:02.500\n<v A &lt;i&gt;>&lt;b&gt;Two&lt;/b&gt; --&gt; *2*"
        in dana.request("GET", f"{path}?format=vtt").text
    )
    assert r"\<b\>Two\</b\> --\> \*2\*" in dana.request("GET", f"{path}?format=md").text


def test_a_move_without_a_clear_time_does_not_send_the_agent_in_now(dana, agent, recall, work):
    session = dana.send(f"join {MEET} on 4 March 2031 at 3pm")
    for text in ("push it back a bit", "move it to later", "make that shorter"):
        dana.send(text, session)
        work()
        assert "To what time?" in dana.texts(session)[-1]
    dana.send(f"move {MEET} to 5pm on 4 March 2031", session)
    work()
    assert [call.join_at for call in recall.in_calls] == [datetime(2031, 3, 4, 17, tzinfo=UTC)]


def test_the_link_is_asked_for_before_the_time(dana, agent, work):
    session = dana.send("Can you join our Zoom call later?")
    work()
    assert "I need the call's link" in dana.texts(session)[-1]
