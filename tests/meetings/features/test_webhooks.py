import pytest

from tests.standins.receiver import Receiver
from tests.standins.server import HANG_UP, Response

TALK = "Priya: We decided to keep the walrus."


@pytest.fixture
def receiver():
    with Receiver() as standin:
        yield standin


def subscribe(client, receiver, **fields):
    endpoint = client.post("/webhooks", {"url": f"{receiver.url}/in", **fields}, expect=201)
    receiver.secret = endpoint["secret"]
    return f"/webhooks/{endpoint['id']}"


def test_each_event_arrives_once_and_signed(dana, agent, receiver, recall, hold, work):
    subscribe(dana, receiver)
    meeting = hold(TALK)
    dana.book()
    work()
    list(recall.bots.values())[-1].end("meeting_not_found", "fatal")
    work(minutes=1)
    joined, summarized, failed = receiver.events
    assert [each["type"] for each in receiver.events] == ["meeting.joined", "meeting.summarized", "meeting.failed"]
    assert joined["data"]["id"] == meeting["id"] and failed["data"]["reason"]
    assert summarized["data"]["summary"] == dana.meeting(meeting)["summary"]
    assert "whsec" not in str(dana.get("/webhooks"))


def test_an_endpoint_learns_no_more_than_its_member_may(dana, lee, outsider, agent, receiver, hold):
    path = subscribe(dana, receiver, events=["meeting.summarized"])
    outsider.post("/webhooks", {"url": f"{receiver.url}/other"})
    hold(TALK, by=lee, title="walrus")
    assert len(receiver.requests) == 1 and "walrus" not in str(receiver.events)
    lee.get(f"{path}/deliveries", expect=404)
    lee.delete(path, expect=404)
    dana.delete(path)
    subscribe(lee, receiver)
    hold(TALK)
    assert len(receiver.requests) == 1


def test_failures_are_retried_under_one_id_and_shown(dana, agent, receiver, bring, work):
    path = subscribe(dana, receiver, events=["meeting.joined"])
    receiver.fail("POST", "/in", Response(500))
    receiver.fail("POST", "/in", HANG_UP)
    bring()
    work(seconds=6)
    assert len(receiver.requests) == 2 and not receiver.events
    work(seconds=61)
    (delivery,) = dana.get(f"{path}/deliveries")["items"]
    assert delivery["state"] == "delivered" and [each["status"] for each in delivery["attempts"]] == [500, None, 200]
    assert {request.headers["webhook-id"] for request in receiver.requests} == {delivery["id"]}


def test_trying_ends_and_can_be_taken_up_again(dana, agent, receiver, hold, work):
    path = subscribe(dana, receiver, events=["meeting.summarized"])
    receiver.fail("POST", "/in", Response(503), times=8)
    hold(TALK)
    for _ in range(9):
        work(hours=16)
    (delivery,) = dana.get(f"{path}/deliveries")["items"]
    assert (delivery["state"], len(delivery["attempts"]), receiver.events) == ("failed", 8, [])
    dana.post(f"{path}/deliveries/{delivery['id']}/retry")
    work()
    assert len(receiver.events) == 1


def test_an_erased_meeting_is_not_sent(dana, agent, receiver, hold, work):
    path = subscribe(dana, receiver, events=["meeting.summarized"])
    receiver.fail("POST", "/in", Response(503), times=2)
    meeting = hold(TALK)
    dana.delete(f"/meetings/{meeting['id']}")
    work(hours=1)
    assert not receiver.events and not dana.get(f"{path}/deliveries")["items"]


def test_a_private_address_is_refused_when_saved_and_when_sent_to(dana, agent, receiver, settings, bring):
    path = subscribe(dana, receiver)
    settings.ALLOW_PRIVATE_HOSTS = []
    assert "private address" in dana.post("/webhooks", {"url": receiver.url}, expect=422)["detail"]
    bring()
    (delivery,) = dana.get(f"{path}/deliveries")["items"]
    assert not receiver.requests and delivery["state"] == "failed" and "private" in delivery["attempts"][0]["error"]


def test_the_pages_add_a_webhook_and_show_its_attempts(dana, agent, receiver, visit, bring):
    browser = visit(dana)
    assert browser.post("/settings/webhooks", {"url": "ftp://x", "events": "meeting.joined"}).error("url")
    receiver.secret = browser.post("/settings/webhooks", {"url": receiver.url, "events": "meeting.joined"}).to_copy
    receiver.fail("POST", "", Response(410))
    bring()
    path = f"/settings/webhooks/{dana.get('/webhooks')['items'][0]['id']}"
    assert "meeting.joined Failed" in browser.get(path).text and "it answered 410" in browser.get(path).text
    assert "No webhooks yet" in browser.post(f"{path}/remove").text
