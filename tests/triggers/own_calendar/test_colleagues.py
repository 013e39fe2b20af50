"""One call in several calendars, or in a calendar and an invitation."""

import pytest

from meetings.models import Meeting
from tests.client import AGENT, MEET, TEAMS, Client
from tests.standins.post import booked, hold_meeting, soon
from tests.triggers.own_calendar.helpers import DANA, LEE, notices, press, switch, upcoming
from willow.orgs.actions import NewMember, add_member
from willow.orgs.keys import create_key

LONG_TEAMS = "https://teams.microsoft.com/l/meetup-join/19%3ameeting_NzQ4@thread.v2/0"


@pytest.fixture
def both(feed, dana, lee, agent, connect):
    """Lee brings the agent to an event that Dana, the admin, has too."""
    item = feed.add(LEE, soon(hours=3))
    items = [item, feed.copy(DANA, item)]
    connect(feed, lee)
    connect(feed, dana)
    return items


def test_ten_colleagues_bring_it_once(feed, google, microsoft, site, dana, lee, agent, recall, connect, poll, work):
    items = [(google, google.add(DANA, soon(minutes=30)))]
    items.append((microsoft, microsoft.copy(LEE, items[0][1])))
    connect(google, dana)
    connect(microsoft, lee)
    others = []
    for number in range(8):
        member = add_member(dana.member, NewMember(email=f"m{number}@acme.example"))
        items.append((feed, feed.copy(member.email, items[0][1])))
        others.append(Client(site, create_key(member), member))
        others[-1].post(
            "/calendars", {"kind": "feed", "url": feed.address(member.email), "agent": AGENT, "join": "all"}
        )
    work()
    assert len(recall.bots) == 1 and not notices(dana)
    assert upcoming(lee)[0]["why"] == "Dana brings it, and gets the notes." and not lee.get("/meetings")["items"]

    start = soon(minutes=50)
    for service, item in items[1:]:
        service.change(item, start=start)
    work(seconds=96)  # the others hear of the move first
    google.change(items[0][1], start=start)
    poll()
    poll()
    meeting = Meeting.objects.get()
    assert booked(recall) == [(start, MEET)] and meeting.bringer == dana.member
    assert all(["Dana is bringing me" in text for text in notices(each)] == [True] for each in [lee, *others])

    assert press(lee, "Ask for the notes") == press(lee, "Ask for the notes")
    assert len(notices(dana)) == 1 and press(dana, "Share the notes") == "Shared with Lee."
    press(others[0], "Ask for the notes")
    work(minutes=45)
    hold_meeting(recall.in_calls[0])
    work(seconds=30)
    assert "ship on Friday" in notices(lee)[-1]
    assert not any("Friday" in text for each in others for text in notices(each))
    others[0].get(f"/meetings/{meeting.pk}/transcript", expect=403)

    work(hours=3)
    press(others[1], "Ask for the notes")
    press(dana, "Share the notes")
    work()
    assert "ship on Friday" in notices(others[1])[-1]


@pytest.mark.parametrize("how", ["declines", "disconnects", "is deactivated", "has a lapse"])
def test_a_colleague_takes_over_when_the_bringer(how, both, feed, dana, lee, recall, poll):
    if how == "declines":
        feed.change(both[0], answer="declined")
    elif how == "disconnects":
        lee.delete(f"/calendars/{lee.get('/calendars')['items'][0]['id']}")
    elif how == "is deactivated":
        dana.patch(f"/members/{lee.member.pk}", {"is_active": False})
    else:
        feed.revoke(LEE)
    poll()
    assert len(booked(recall)) == 1 and Meeting.objects.get(state="scheduled").bringer == dana.member
    assert not notices(dana)


def test_a_cancellation_is_not_passed_from_one_to_the_next(both, feed, dana, recall, poll):
    for item in both:
        feed.change(item, cancelled=True)
    poll()
    assert len(recall.bots) == 1 and not booked(recall) and not notices(dana)


@pytest.mark.parametrize("whose", [0, 1])
def test_when_only_one_calendar_moves_the_agent_comes_at_both_times(whose, both, feed, recall, poll):
    feed.change(both[whose], start=soon(days=1))
    for _ in range(3):
        poll()
    assert booked(recall) == [(item.start, MEET) for item in both]


def test_once_called_off_no_other_calendar_sends_it(both, dana, lee, recall, poll, work):
    lee.post(f"/meetings/{upcoming(lee)[0]['meeting_id']}/leave")
    poll()
    work(minutes=62)
    assert not booked(recall) and ["called off" in each for each in notices(dana)] == [True]
    assert press(dana, "Bring it yourself") == "Support Agent will come. You accepted it."
    work()
    assert len(booked(recall)) == 1


def test_nor_does_one_that_accepts_the_event_afterwards(feed, dana, lee, agent, recall, connect, poll, work):
    hers = feed.copy(DANA, feed.add(LEE, soon(hours=3)), answer="unanswered")
    connect(feed, lee)
    connect(feed, dana)
    lee.post(f"/meetings/{upcoming(lee)[0]['meeting_id']}/leave")
    work()
    feed.change(hers, answer="accepted")
    poll()
    assert not booked(recall)
    assert press(dana, "Bring it yourself") == "Support Agent will come. You accepted it."
    poll()
    assert len(booked(recall)) == 1


@pytest.mark.parametrize("command", ["leave", "opt out"])
def test_once_the_room_has_sent_it_out_no_calendar_sends_it_back(
    command, both, feed, dana, recall, connect, poll, work
):
    work(hours=3)
    recall.bot.admit().write("Tomas", f"@Support Agent {command}")
    poll()
    dana.delete(f"/calendars/{dana.get('/calendars')['items'][0]['id']}")
    connect(feed, dana)
    assert not switch(dana, "Pricing review", on=True)["coming"]
    poll()
    assert len(recall.bots) == 1 and not booked(recall)


@pytest.mark.parametrize(("mailed", "shown"), [(MEET, MEET), (TEAMS, LONG_TEAMS)])
def test_an_invitation_and_an_entry_bring_it_once(mailed, shown, post, feed, dana, recall, connect, poll):
    item = feed.add(DANA, soon(hours=3), answer="organizer", url=shown)
    post.invite(item.start, uid=item.uid, url=mailed)
    connect(feed, dana)
    assert booked(recall) == [(item.start, mailed)] and upcoming(dana)[0]["coming"]
    feed.change(item, start=soon(hours=5))
    poll()
    post.invite(item.start, uid=item.uid, url=mailed, sequence=1)
    poll()
    poll()
    assert booked(recall) == [(item.start, mailed)] and Meeting.objects.get().requests.count() == 1


@pytest.mark.parametrize(("mailed", "shown"), [(MEET, MEET), (TEAMS, LONG_TEAMS)])
def test_so_do_an_entry_and_then_an_invitation(mailed, shown, post, feed, dana, recall, connect, poll):
    item = feed.add(DANA, soon(hours=3), answer="organizer", url=shown)
    connect(feed, dana)
    post.invite(item.start, uid=item.uid, url=mailed)
    poll()
    assert booked(recall) == [(item.start, mailed)]
    feed.change(item, start=soon(hours=3, minutes=12))
    post.invite(item.start, uid=item.uid, url=mailed, sequence=1)
    poll()
    poll()
    assert booked(recall) == [(item.start, mailed)]
