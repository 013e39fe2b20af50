import html
import json
import re
import uuid
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone
from websockets import InvalidStatus
from websockets.sync.client import connect

from meetings.models import Line
from tests.process import eventually
from tests.web.conftest import fresh_throttles, page, visit  # noqa: F401
from tests.web.visitor import PASSWORD
from willow import secrets

CARD = {"kind": "risk", "text": "<b>Thursday</b> is tight.", "why": "Legal needs a week."}


def test_the_bringer_alone_has_the_live_controls(dana, lee, custom_agent, harness, bring, work, visit):
    harness.answer = lambda turn: json.dumps(CARD) if turn["kind"] == "meeting_advisor" else f"{turn['kind']} answer"
    meeting, call = bring()
    path, bringer, reader = f"/meetings/{meeting['id']}", visit(dana), visit(lee)
    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    assert "Nothing has been said yet" in bringer.post(f"{path}/answer-now").text
    assert "what it should watch for" in bringer.post(f"{path}/advisors", {"instructions": " "}).text
    assert "Spoken questions On" in bringer.post(f"{path}/ask-aloud", {"on": "yes"}).text
    bringer.post(f"{path}/advisors", {"role": "risk_spotter"})
    call.speak("Priya", "It goes on and on. " * 10)
    bringer.post(f"{path}/ask", {"ask-text": "is she bluffing?"})
    bringer.post(f"{path}/answer-now")
    work(minutes=2)

    shown = bringer.get(path)
    assert shown.text.count("message answer") == 2 and call.answers == []
    assert html.escape(CARD["text"]) in shown.html and "Post to the chat" in shown.text
    assert not re.search("bluffing|message answer|Thursday|Advisors|Answer now", reader.get(path).text)
    removal = re.search(r'action="(\S+/remove)"', shown.html)[1]
    for action in (f"{path}/answer-now", f"{path}/ask-aloud", removal):
        assert reader.post(action).status == 403
    assert "Remove" not in bringer.post(removal).text
    bringer.post(f"{path}/answer-now", {"in_chat": ""})
    work()
    assert call.answers == ["meeting_chat answer"]


@pytest.fixture
def watched(dana, lee, agent, bring, visit, live_role):
    """A meeting, shared with Lee, who has its page."""
    meeting, call = bring()
    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    call.speak("Tom", "Already on the page.")
    reader = visit(lee)
    shown = reader.get(f"/meetings/{meeting['id']}")
    url, after, ticket = (re.search(f'data-{name}="(.+?)"', shown.html)[1] for name in ("stream", "after", "ticket"))
    assert f"connect-src 'self' {url};" in shown.headers["Content-Security-Policy"]

    def stream(url=url, ticket=ticket):
        return connect(f"{url}?after={after}", subprotocols=[f"bearer.{ticket}"], proxy=None)

    return SimpleNamespace(id=meeting["id"], call=call, reader=reader, url=url, ticket=ticket, stream=stream)


def next_on(stream):
    return json.loads(stream.recv(30))


def test_an_open_page_gets_lines_and_is_told_when_anything_else_changes(dana, watched):
    watched.call.speak("Tom", "a <b")
    with watched.stream() as stream:
        first = next_on(stream)
        assert "a &lt;b" in first["html"] and first["html"].count("<li") == 2  # the page's last, which may have grown
        Line.objects.filter(pk=first["last"]).delete()
        watched.call.speak("Tom", "Next.")
        second = next_on(stream)
        assert second["html"].count("<li") == 1 and second["gone"] == [first["last"]]
        for change in (lambda: watched.call.write("Tom", "hello"), watched.call.end):
            change()
            assert next_on(stream) == {"type": "changed"}


@pytest.mark.parametrize("loss", ["signing out", "unsharing", "a new password", "deactivation", "expiry"])
def test_an_open_page_gets_nothing_once_its_right_is_lost(dana, lee, watched, loss):
    with watched.stream() as stream:
        next_on(stream)
        match loss:
            case "signing out":
                watched.reader.post("/sign-out")
            case "unsharing":
                lee.member.shared_meetings.clear()
            case "a new password":
                lee.member.set_password("another")
                lee.member.save(update_fields=["password"])
            case "deactivation":
                dana.patch(f"/members/{lee.member.pk}", {"is_active": False})
            case "expiry":
                Session.objects.update(expire_date=timezone.now())
        watched.call.speak("Tom", "A secret.")
        assert next_on(stream)["type"] == "error"
    with watched.stream() as again:
        assert next_on(again)["type"] == "error"


def test_a_ticket_opens_one_meeting_for_a_minute(watched, work):
    def status(**changes):
        with pytest.raises(InvalidStatus) as refused, watched.stream(**changes):
            pass
        return refused.value.response.status_code

    assert watched.reader.http.cookies[settings.SESSION_COOKIE_NAME] not in watched.ticket
    assert status(url=watched.url.replace(watched.id, str(uuid.uuid4()))) == 401
    assert status(ticket="wrong") == status(ticket=secrets.encrypt("another secret").rstrip("=")) == 401
    work(seconds=61)
    assert status() == 401


def test_in_a_browser_lines_answers_and_cards_arrive_by_themselves(
    site, dana, custom_agent, harness, bring, work, visit, page, monkeypatch, live_role
):
    from playwright.sync_api import expect

    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop on this thread
    harness.answer = lambda turn: json.dumps(CARD) if turn["kind"] == "meeting_advisor" else "Only for you."
    meeting, call = bring()
    visit(dana)
    page.goto(f"{site}/meetings/{meeting['id']}")
    page.fill("[name=login]", dana.member.email)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    expect(page.locator("#lines")).to_be_attached()
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.get_by_role("button", name="Add a risk spotter").click()
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    eventually(lambda: page.wait_for_timeout(20) or frames)
    for number in (1, 2):
        call.speak("Priya", f"Line {number}. " + "It goes on and on. " * 5)
        expect(page.locator("#lines li")).to_have_count(number)
    eventually(lambda: page.wait_for_timeout(20) or any("Line 2." in frame for frame in frames))
    page.get_by_role("button", name="Answer now", exact=True).click()
    expect(page.locator("#conversation")).to_contain_text("is thinking")
    work(minutes=2)
    expect(page.locator("#conversation")).to_contain_text("Only for you.")
    expect(page.locator("#cards")).to_contain_text(CARD["text"])
    expect(page.locator("#lines li")).to_have_count(2)

    page.route_web_socket(re.compile("/live/"), lambda socket: socket.close())  # as a proxy that does not pass it on
    page.reload()
    call.speak("Priya", "Line 3.")
    expect(page.locator("#lines li")).to_have_count(3)
