"""Changing a booking, and taking back what was given."""

from datetime import UTC, datetime, timedelta

from meetings.models import Meeting
from tests.client import AGENT, MEET, ZOOM
from tests.standins.receiver import Receiver
from tests.standins.server import Response

DAY = f"{datetime.now(UTC) + timedelta(days=7):%Y-%m-%d}"


def at(time):
    return f"{DAY}T{time}:00Z"


def booked(recall):
    return [call for call in recall.bots.values() if not (call.over or call.deleted)]


def test_patch_moves_the_one_meeting_and_its_one_bot(dana, lee, agent, recall, work):
    meeting = dana.book(join_at=at("15:00"), brief="Old")
    dana.book(join_at=at("15:00"))
    path = f"/meetings/{meeting['id']}"
    work()
    for time in ("15:10", "17:00", "16:55"):
        assert dana.patch(path, {"join_at": at(time)})["starts_at"] == at(time)
    moved = dana.patch(path, {"url": ZOOM, "title": "Plan", "brief": "New", "language": "de", "template": "general"})
    assert (moved["id"], moved["starts_at"], moved["platform"]) == (meeting["id"], at("16:55"), "zoom")
    work(minutes=3)
    (call,) = booked(recall)
    assert call.order["meeting_url"] == ZOOM and call.order["join_at"].startswith(f"{DAY}T16:55")
    for wrong in ({"url": "no link"}, {"join_at": "2001-01-01T00:00:00Z"}):
        dana.patch(path, {**wrong, "title": "Lost"}, expect=422)
    lee.patch(path, {"brief": "Mine"}, expect=404)
    assert dana.get(path)["title"] == "Plan"


def test_a_call_under_way_keeps_its_time_but_takes_a_new_brief(dana, agent, bring, visit):
    path = f"/meetings/{bring()[0]['id']}"
    dana.patch(path, {"join_at": at("15:00")}, expect=409)
    member = visit(dana)
    assert "Watch the budget" in member.post(f"{path}/edit", {"brief": "Watch the budget"}).text
    for text in ("No prices", "Be brief"):
        member.post(f"{path}/instruct", {"instruct-text": text})
    page = member.post(f"{path}/instruct/remove", {"text": "No prices"})
    assert "Be brief" in page.text and "No prices" not in page.text


def test_a_colleague_moves_a_booking_only_while_they_need_it(dana, lee, agent, work):
    meeting = dana.book(join_at=at("15:00"))
    path = f"/meetings/{meeting['id']}"
    assert lee.book(join_at=at("14:50"))["starts_at"] == at("14:50")
    assert dana.patch(path, {"join_at": at("15:05")})["bringer"] == "dana@acme.example"
    assert lee.post(f"{path}/leave")["starts_at"] == at("15:05")

    lee.book(join_at=at("15:00"))
    moved = dana.patch(path, {"join_at": at("18:00")})
    assert (moved["starts_at"], lee.get(path)["starts_at"]) == (at("18:00"), at("15:00"))
    assert (moved["bringer"], lee.get(path)["bringer"]) == ("dana@acme.example", "lee@acme.example")


def test_a_bot_that_came_early_for_a_colleague_and_was_turned_away_comes_again(dana, lee, agent, recall, work):
    meeting = dana.book(join_at=(datetime.now(UTC) + timedelta(minutes=14)).replace(microsecond=0).isoformat())
    lees = lee.book()
    work()
    call = booked(recall)[-1]
    call.knock()
    call.end("bot_kicked_from_waiting_room")
    work(seconds=30)
    now = dana.meeting(meeting)
    assert (now["state"], now["starts_at"]) == ("scheduled", meeting["starts_at"])
    assert "will not join" in lee.texts(lees)[-1]


def test_booking_the_same_link_again_asks_and_trying_again_keeps_the_time(dana, agent, visit):
    dana.patch(f"/members/{dana.member.pk}", {"time_zone": "Asia/Tokyo"})
    member, form = visit(dana), {"url": MEET, "agent": AGENT}
    page = member.post("/meetings/join", {**form, "join_at": f"{DAY}T15:00", "title": "Plan"})
    assert "15:00 (Asia/Tokyo)" in page.text and MEET in page.text
    asked = member.post("/meetings/join", {**form, "join_at": f"{DAY}T15:15"}).text
    assert "Move the booking" in asked and "Book this one too" not in asked
    moved = member.post("/meetings/join", {**form, "join_at": f"{DAY}T16:00", "earlier": page.path.rpartition("/")[2]})
    assert moved.path == page.path and "16:00" in moved.text and "Plan" in moved.text

    cancelled = member.post(f"{page.path}/control", {"do": "leave"}).text
    assert "cancelled before Support Agent joined" in cancelled and "Nothing was heard" not in cancelled
    assert f'value="{DAY}T16:00"' in member.get(f"/meetings/join?again={page.path.rpartition('/')[2]}").html


def test_a_share_that_is_taken_back_leaves_nothing_to_find(dana, lee, finished, work):
    path = finished(title="Walrus")
    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    work()
    assert lee.get("/search?q=walrus")["items"] and lee.get("/inbox")["items"]
    lee.delete(f"{path}/share/{lee.member.pk}", expect=403)
    dana.delete(f"{path}/share/{lee.member.pk}")
    lee.get(path, expect=404)
    assert not any(lee.get(each)["items"] for each in ("/search?q=walrus", "/inbox", "/action-items"))


def test_downloads_are_in_the_members_own_time(dana, finished, visit):
    dana.patch(f"/members/{dana.member.pk}", {"time_zone": "Asia/Tokyo"})
    path, member = finished(), visit(dana)
    assert "JST" in member.get(f"{path}/download.md").text
    assert member.get(f"{path}/download.json").html.count("+09:00") > 1


def test_a_rehearsals_webhook_is_marked_and_a_failing_one_shows(dana, agent, visit, work):
    member = visit(dana)
    dana.post("/agents", {"name": "Bare", "platform": "willow"})
    assert "Bare: It does not have the Meetings trigger" in member.get("/meetings/rehearse").text
    with Receiver() as receiver:
        receiver.secret = member.post("/settings/webhooks", {"url": receiver.url, "events": "meeting.joined"}).to_copy
        receiver.fail("POST", "", Response(500, {}))
        member.post("/meetings/rehearse", {"agent": AGENT})
        work()
        assert "failed: it answered 500" in member.get("/settings/webhooks").text
        work(seconds=10)
        assert receiver.events[0]["data"]["rehearsal"] is True
        assert "Not working" not in member.get("/settings/webhooks").text


def test_a_far_move_away_from_a_colleague_keeps_the_shares_and_instructions(dana, lee, agent, visit):
    path = f"/meetings/{dana.book(join_at=at('15:00'), title='Grievance')['id']}"
    sam = dana.post("/members", {"email": "sam@acme.example"})
    dana.post(f"{path}/share", {"member_id": sam["id"]})
    member = visit(dana)
    member.post(f"{path}/instruct", {"instruct-text": "No prices"})
    lee.book(join_at=at("15:00"))
    moved = Meeting.objects.get(pk=dana.patch(path, {"join_at": at("18:00")})["id"])
    assert (moved.title, moved.instructions, moved.readers.get().email) == (
        "Grievance",
        "No prices",
        "sam@acme.example",
    )
