"""Handing meetings over, and what becomes of them when their bringer leaves."""

from datetime import timedelta

import pytest

from meetings.models import Meeting
from tests.client import AGENT, MEET, ZOOM, Client
from tests.standins.calendars import Feeds
from tests.standins.letters import DANA, LEE
from tests.standins.post import booked, hold_meeting, soon
from tests.triggers.email.test_series import EVERY, WEEKLY, attend, starts
from tests.triggers.own_calendar.helpers import notices, press
from willow.orgs.actions import NewMember, add_member
from willow.orgs.keys import create_key

TAKE, WEEK = "Take it over", timedelta(weeks=1)


@pytest.fixture
def sam(site, dana):
    member = add_member(dana.member, NewMember(email="sam@acme.example", name="Sam"))
    return Client(site, create_key(member), member)


@pytest.fixture
def past(lee, sam, agent, bring, work):
    """Two of Lee's meetings. The first is shared with Sam."""
    meetings = []
    for url in (MEET, ZOOM):
        meeting, call = bring(url, by=lee, brief="Watch the marmot.")
        call.speak("Tom", "We decided to buy it. I'll order the walrus by Friday.")
        call.end()
        work(seconds=30)
        meetings.append(meeting)
    lee.post(f"/meetings/{meetings[0]['id']}/share", to(sam))
    return meetings


def to(client):
    return {"member_id": str(client.member.pk)}


def deactivate(admin, client, work):
    admin.patch(f"/members/{client.member.pk}", {"is_active": False})
    work()


def bringers():
    return list(Meeting.objects.filter(state="scheduled").values_list("bringer__email", flat=True))


def test_what_they_shared_stays_readable_and_the_rest_private(past, dana, lee, sam, work, visit):
    deactivate(dana, lee, work)
    shared, private = past
    assert "walrus" in visit(sam).get(f"/meetings/{shared['id']}").text
    assert {each["meeting_id"] for each in sam.get("/search?q=walrus")["items"]} == {shared["id"]}
    for who, status in (dana, 403), (sam, 404):
        who.get(f"/meetings/{private['id']}/transcript", expect=status)
        who.post(f"/meetings/{private['id']}/hand-over", to(sam), expect=status)


def test_past_meetings_pass_and_private_ones_only_if_asked(past, dana, lee, sam, outsider, work, visit):
    shared, private = past
    for nobody in lee, outsider:
        lee.post("/me/hand-over", to(nobody), expect=422)
    assert lee.post("/me/hand-over", to(dana)) == {"handed_over": 1, "offered": 0, "kept": []}
    dana.get(f"/meetings/{private['id']}/transcript", expect=403)
    assert "Handed over" in visit(lee).post(f"/meetings/{private['id']}/hand-over", to(sam)).text
    lee.post(f"/meetings/{private['id']}/summary", {}, expect=403)
    assert lee.transcript(private) and "Lee handed you a past meeting" in notices(dana)[0]

    dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    work()
    assert "walrus" in visit(dana).get(f"/meetings/{shared['id']}").text
    assert [each.brief for each in dana.member.requests.all()] == [""]
    assert len(dana.get("/action-items")["items"]) == 1 and len(sam.get("/action-items")["items"]) == 2
    assert dana.get("/search?q=walrus")["items"]
    sam.post(f"/meetings/{private['id']}/summary", {}, expect=202)
    work()
    assert sam.meeting(private)["bringer"] == "sam@acme.example" and "walrus" in sam.meeting(private)["summary"]


@pytest.mark.parametrize("why", ["personal", "deleted"])
def test_an_agent_that_the_colleague_cannot_use_keeps_only_its_own_meetings(why, past, lee, sam):
    lee.add_agent("Mine", access="personal")
    url = f"{lee.base_url}/api/v1/imports?agent=mine&filename=a.txt&started_at=2020-01-01T10:00:00Z"
    old = lee.http.post(url, data="Priya: Shall we begin?\nTom: Yes, we shall.\n", timeout=30).json()
    if why == "deleted":
        lee.delete("/agents/mine")
    lee.book(ZOOM, join_at=soon(days=1).isoformat())
    handed = lee.post("/me/hand-over", to(sam) | {"private": True})
    assert (handed["handed_over"], handed["offered"]) == (2, 1) and "Sam cannot use Mine" in handed["kept"][0]
    assert lee.meeting(old)["bringer"] == LEE
    lee.post(f"/meetings/{old['id']}/hand-over", to(sam), expect=409)


def test_a_coming_meeting_stays_theirs_until_the_colleague_accepts(dana, lee, sam, agent, recall, work, visit):
    start = soon(days=1)
    meeting = lee.book(ZOOM, join_at=start.isoformat(), title="Board", brief="Watch the marmot.")
    page = visit(lee).post("/settings/your-data", to(sam) | {"upcoming": "on"})
    assert "offered: 1" in page.text and bringers() == [LEE]
    (offer,) = sam.get("/offers")["items"]
    assert "Board" in visit(sam).get("/settings/your-data").text and not dana.get("/offers")["items"]
    dana.post(f"/offers/{offer['id']}/accept", expect=409)
    sam.post(f"/offers/{offer['id']}/accept")
    sam.post(f"/offers/{offer['id']}/accept", expect=409)
    work()
    assert booked(recall) == [(start, ZOOM)] and bringers() == ["sam@acme.example"]
    assert lee.meeting(meeting)["state"] == "cancelled" and "Sam took over" in notices(lee)[-1]
    assert not sam.member.requests.exclude(brief="").exists()


@pytest.mark.parametrize("how", ["handed over", "deleted"])
def test_an_invited_series_goes_on_under_whoever_takes_it_over(how, dana, lee, sam, post, recall, work):
    start = soon(hours=1)
    confirmation = post.invite(start, WEEKLY, by=LEE, organizer=LEE, also_to=[sam.member.email])[0]
    post.press(confirmation, EVERY)
    attend(recall, work, start)
    if how == "handed over":
        assert lee.post("/me/hand-over", to(sam) | {"shared": False})["offered"] == 1
    else:
        dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    work(hours=1)
    assert any(mail.recipients == [sam.member.email] and TAKE in mail.text for mail in post.news())
    assert not notices(dana)

    assert "every occurrence" in press(sam, TAKE)
    work()
    assert starts(recall) == [start + WEEK] and bringers() == [sam.member.email]
    attend(recall, work, start + WEEK)
    assert starts(recall) == [start + 2 * WEEK]
    done = Meeting.objects.filter(state="done").order_by("starts_at")
    assert [each.bringer_id for each in done] == [lee.member.pk, sam.member.pk] and done[0].series == done[1].series
    assert sam.member.email in {mail.recipients[0] for mail in post.news() if str(done[1].pk) in mail.text}
    assert sam.member.sessions.get().messages.filter(kind="summary", delivery="sent").count() == 1


@pytest.mark.parametrize("how", ["opted out", "turned away"])
def test_taking_over_sends_no_bot_back_into_a_call_that_said_no(how, dana, lee, sam, post, recall, work):
    start = soon(hours=1)
    post.press(post.invite(start, WEEKLY, by=LEE, organizer=LEE)[0], EVERY)
    work(hours=1)
    call = next(iter(recall.bots.values()))
    if how == "opted out":
        call.admit().write("Guest", "@Support Agent opt out")
    else:
        call.knock()
        call.end("bot_kicked_from_waiting_room")
    for _ in range(3):
        work(minutes=1)
    lee.post("/me/hand-over", to(sam))
    (offer,) = sam.get("/offers")["items"]
    assert "Take it over after" in sam.post(f"/offers/{offer['id']}/accept", expect=409)["detail"]
    work(hours=1)
    sam.post(f"/offers/{offer['id']}/accept")
    work()
    assert starts(recall) == [start + WEEK] and bringers() == [sam.member.email]


@pytest.mark.parametrize("then", ["they leave", "they offer it to another"])
def test_an_offer_follows_its_series_past_a_call(then, dana, lee, sam, post, recall, work):
    start = soon(hours=1)
    post.press(post.invite(start, WEEKLY, by=LEE, organizer=LEE)[0], EVERY)
    assert lee.post("/me/hand-over", to(sam))["offered"] == 1
    attend(recall, work, start)
    work(hours=1)
    if then == "they leave":
        deactivate(dana, lee, work)
    else:
        lee.post("/me/hand-over", to(dana))
    taker, other = (sam, dana) if then == "they leave" else (dana, sam)
    assert not other.get("/offers")["items"]
    (offer,) = taker.get("/offers")["items"]
    taker.post(f"/offers/{offer['id']}/accept")
    work()
    assert starts(recall) == [start + WEEK] and bringers() == [taker.member.email]


@pytest.mark.parametrize("how", ["opted out", "deleted"])
def test_an_offer_of_a_series_outlives_a_call_that_is_erased(how, lee, sam, post, recall, work):
    start = soon(hours=1)
    post.press(post.invite(start, WEEKLY, by=LEE, organizer=LEE)[0], EVERY)
    lee.post("/me/hand-over", to(sam))
    meeting, call = Meeting.objects.get(), recall.bot
    work(hours=1)
    if how == "opted out":
        call.admit().write("Guest", "@Support Agent opt out")
    else:
        hold_meeting(call)
        work(seconds=30)
        lee.delete(f"/meetings/{meeting.pk}")
    work(hours=1)
    (offer,) = sam.get("/offers")["items"]
    sam.post(f"/offers/{offer['id']}/accept")
    work()
    assert starts(recall) == [start + WEEK] and bringers() == [sam.member.email]


def call_off_the_next(client, work):
    (meeting,) = client.get("/meetings?state=scheduled")["items"]
    client.post(f"/meetings/{meeting['id']}/leave")
    work(seconds=10)


@pytest.mark.parametrize("how", ["handed over", "deleted"])
def test_an_invited_call_that_was_called_off_stays_off(how, dana, lee, sam, post, recall, work):
    start = soon(hours=1)
    post.press(post.invite(start, WEEKLY, by=LEE, organizer=LEE, also_to=[sam.member.email])[0], EVERY)
    call_off_the_next(lee, work)
    lee.post("/me/hand-over", to(sam)) if how == "handed over" else deactivate(dana, lee, work)
    press(sam, TAKE)
    if how == "deleted":
        dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    mails = post.news()
    assert starts(recall) == [start + WEEK] and bringers() == [sam.member.email]
    post.press(next(mail for mail in mails if "called off from Lee" in mail.text), "Join after all")
    assert starts(recall) == [start]


@pytest.fixture
def in_both_calendars(dana, lee, agent, work):
    """The start of a weekly series, to which Lee's calendar brings the agent and Dana's does not."""
    with Feeds() as feeds:
        start = soon(hours=3)
        for at in start, start + WEEK:
            feeds.copy(DANA, feeds.add(LEE, at, uid="weekly", slot=at, organizer=LEE, guests=(DANA,)))
        for client, join in (lee, "all"), (dana, "none"):
            url = feeds.address(client.member.email)
            client.post("/calendars", {"kind": "feed", "url": url, "agent": AGENT, "join": join})
        work()
        yield start


@pytest.mark.parametrize("how", ["handed over", "deactivated"])
def test_a_series_from_a_calendar_is_switched_on_in_the_takers_own(how, in_both_calendars, dana, lee, recall, work):
    start = in_both_calendars
    lee.post("/me/hand-over", to(dana)) if how == "handed over" else deactivate(dana, lee, work)
    assert "switched on" in press(dana, TAKE)
    work(seconds=10)
    assert starts(recall) == [start] and bringers() == [DANA]
    attend(recall, work, start)
    assert starts(recall) == [start + WEEK] and bringers() == [DANA]


@pytest.mark.parametrize("rule", ["none", "all"])
@pytest.mark.parametrize("how", ["handed over", "deactivated"])
def test_a_call_from_a_calendar_that_was_called_off_stays_off(how, rule, in_both_calendars, dana, lee, recall, work):
    dana.patch(f"/calendars/{dana.get('/calendars')['items'][0]['id']}", {"join": rule})
    work()
    call_off_the_next(lee, work)
    lee.post("/me/hand-over", to(dana)) if how == "handed over" else deactivate(dana, lee, work)
    press(dana, TAKE)
    work(seconds=10)
    assert starts(recall) == [in_both_calendars + WEEK] and bringers() == [DANA]
    press(dana, "Bring it yourself")
    work()
    assert in_both_calendars in starts(recall)


def test_taking_over_a_series_from_a_calendar_cuts_no_call_short(in_both_calendars, dana, lee, recall, work):
    lee.post("/me/hand-over", to(dana))
    (offer,), call = dana.get("/offers")["items"], recall.bot
    work(hours=3)
    call.admit().speak("Tom", "Shall we begin?")
    work(minutes=1)
    assert "under way" in dana.post(f"/offers/{offer['id']}/accept", expect=409)["detail"]
    work(seconds=30)
    assert not call.over
    call.end()
    work(seconds=30)
    dana.post(f"/offers/{offer['id']}/accept")
    work(seconds=10)
    assert starts(recall) == [in_both_calendars + WEEK] and bringers() == [DANA]


def test_a_reader_of_earlier_notes_is_told_but_cannot_send_a_bot_into_the_call(dana, lee, sam, agent, bring, work):
    first, call = bring(by=lee)
    coming = lee.book(MEET, join_at=soon(days=7).isoformat())
    lee.book(ZOOM, join_at=soon(days=1).isoformat(), title="Doctor")
    for each in first, coming:
        lee.patch(f"/meetings/{each['id']}/plan", {"series": "Weekly"})
    hold_meeting(call)
    work(seconds=30)
    lee.post(f"/meetings/{first['id']}/share", to(sam))
    lee.post(f"/meetings/{coming['id']}/share", to(dana))
    deactivate(dana, lee, work)
    assert "Lee has left" in notices(sam)[-1] and not sam.get("/offers")["items"]
    assert len(dana.get("/offers")["items"]) == 1 and "Doctor" not in str(notices(dana))
    work(days=31)
    assert not dana.get("/offers")["items"]
