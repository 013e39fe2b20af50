import html
import json
import re

import pytest

from tests.web.conftest import fresh_throttles, page, visit  # noqa: F401
from tests.web.visitor import PASSWORD

# ruff: noqa: F811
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


@pytest.mark.parametrize(
    "change", ["chat", "ending", "signing out", "unsharing", "five minutes", "a new password", "another cookie"]
)
def test_an_open_page_gets_lines_cheaply_until_anything_else_changes(dana, lee, agent, bring, work, visit, change):
    meeting, call = bring()
    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    reader = visit(lee)
    ticket = re.search(r'data-ticket="(.+?)"', reader.get(f"/meetings/{meeting['id']}").html)[1]

    def pulse(after="0"):
        return reader.get("/hooks/pages/pulse", headers={"Willow-Ticket": ticket, "Willow-After": after})

    call.speak("Tom", "a <b")
    assert "a &lt;b" in pulse().html
    assert (pulse(pulse().headers["Willow-After"]).html, pulse("x").status) == ("", 205)
    match change:
        case "chat":
            call.write("Tom", "hello")
        case "ending":
            call.end()
        case "signing out":
            cookies = reader.http.cookies.copy()
            reader.post("/sign-out")
            reader.http.cookies = cookies
        case "unsharing":
            lee.member.shared_meetings.clear()
        case "five minutes":
            work(seconds=301)
        case "a new password":
            lee.member.set_password("another")
            lee.member.save(update_fields=["password"])
        case "another cookie":
            reader = visit(dana)
    assert (pulse().status, pulse().html) == (205, "")


def test_in_a_browser_lines_answers_and_cards_arrive_by_themselves(
    site, dana, custom_agent, harness, bring, work, visit, page, monkeypatch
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
    page.get_by_role("button", name="Add a risk spotter").click()
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    for number in (1, 2):
        with page.expect_response(lambda response: "pulse" in response.url and response.status == 200):
            call.speak("Priya", f"Line {number}. " + "It goes on and on. " * 5)
        expect(page.locator("#lines li")).to_have_count(number)
    page.get_by_role("button", name="Answer now", exact=True).click()
    expect(page.locator("#conversation")).to_contain_text("is thinking")
    work(minutes=2)
    expect(page.locator("#conversation")).to_contain_text("Only for you.")
    expect(page.locator("#cards")).to_contain_text(CARD["text"])
    expect(page.locator("#lines li")).to_have_count(2)
