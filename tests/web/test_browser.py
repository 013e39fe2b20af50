"""Willow in real Chromium, against `willow serve`."""

import re

import pytest
from playwright.sync_api import expect

from tests.client import MEET, Client
from tests.process import eventually
from tests.standins.openid import OpenId
from tests.web.visitor import PASSWORD, Visitor

MARKUP = "<img src=x onerror=alert(1)>"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


@pytest.fixture
def openid(installation):
    with OpenId() as provider:
        installation.variables.update(provider.environment())
        yield provider


def test_first_run_rehearsal_triggers_a_live_call_and_single_sign_on(installation, openid, harness, page):
    """One story, because starting a server costs more than all of its steps."""
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    installation.serve()
    first_run(installation, page)
    rehearse(page)
    add_the_meetings_trigger(page)
    meet_an_ineligible_agent(page, harness)
    watch_a_call(installation, page)
    assert hosts == {f"127.0.0.1:{installation.port}"}
    sign_in_elsewhere(installation, page, openid)


def first_run(installation, page):
    link = re.search(r"http\S+/start/\w+", installation.log.read_text())[0]
    page.goto(link)
    for label, text in {"Organization": "Acme", "Your name": "Dana", "Email": "Dana@acme.example"}.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Password").fill("short")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Password should have at least 10 characters.")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Berlin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="You play everyone")).to_be_visible()
    assert Visitor(installation.url).get(link).status == 404


def rehearse(page):
    expect(page.locator("#chat")).to_contain_text("I'm an AI, brought by Dana")
    page.get_by_label("As", exact=True).fill(MARKUP)
    page.get_by_label("Words", exact=True).fill("We decided to launch on Thursday.")
    page.keyboard.press("Enter")
    expect(page.locator("#lines b")).to_have_text([MARKUP])
    expect(page.get_by_label("Words", exact=True)).to_be_focused()

    subtitles = b"1\n00:00:01,000 --> 00:00:03,000\n(Elena)\nI'll write the email by Friday.\n"
    page.locator("[type=file]").set_input_files({"name": "call.srt", "mimeType": "text/plain", "buffer": subtitles})
    press(page, "Play file")
    expect(page.locator("#lines b")).to_have_text([MARKUP, "Elena"])

    page.get_by_label("Words", exact=True).fill("@Willow when do we launch?")
    press(page, "Write in chat")
    expect(page.locator("#chat .from-agent").last).to_contain_text("launch on Thursday")

    press(page, "End the call")
    expect(page.locator(".summary")).to_contain_text("launch on Thursday")
    expect(page.locator(".timeline svg")).to_have_count(2)
    expect(page.locator("#receipt")).to_contain_text(f"{MARKUP}: when do we launch?")
    page.get_by_label("Ask about this meeting").fill("Who writes the email?")
    page.keyboard.press("Enter")
    expect(page.locator(".said.agent")).to_contain_text("by Friday")

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator("html").evaluate("html => html.scrollWidth") == 360
    page.set_viewport_size({"width": 1200, "height": 800})


def new_agent(page, name):
    follow(page, "Agents")
    follow(page, "New agent")
    page.get_by_label("Name", exact=True).fill(name)


def add_the_meetings_trigger(page):
    new_agent(page, "Support Agent")
    press(page, "Create agent")
    page.locator("summary", has_text="Add trigger").press("Enter")
    page.locator("details.menu").get_by_text("Meetings", exact=True).click()
    page.get_by_label("Notice").fill("Good morning from Acme.")
    press(page, "Add Meetings")
    expect(page.get_by_role("status")).to_have_text("Meetings added.")
    expect(page.get_by_role("region", name="Meetings").get_by_label("Notice")).to_have_value("Good morning from Acme.")


def meet_an_ineligible_agent(page, harness):
    new_agent(page, "Gateway Agent")
    expect(page.locator("#id-custom-url")).to_be_hidden()
    page.get_by_label("Platform", exact=True).select_option("custom")
    page.locator("#id-custom-url").fill(harness.url)
    page.locator("#id-custom-gateway_url").fill(harness.url)
    press(page, "Create agent")
    expect(page.locator("#to-copy")).to_contain_text("whsec_")
    follow(page, "Continue")
    expect(page.get_by_text("Meetings can't be added")).to_contain_text("customer-hosted run gateway")
    expect(page.locator("a[href$='/triggers/meetings']")).to_have_count(0)


def watch_a_call(installation, page):
    follow(page, "Meetings")
    follow(page, "Join a meeting")
    expect(page.get_by_label("Agent", exact=True).locator("option")).to_have_text(["Support Agent", "Willow"])
    page.get_by_label("Meeting link").fill(MEET)
    press(page, "Send the agent")
    page.get_by_label("Add an instruction").fill("half typed")
    call = eventually(lambda: list(installation.recall.bots.values()))[0].admit()
    call.arrive("Priya")
    call.speak("Priya", "First line.")
    expect(page.locator("#present")).to_contain_text("Priya")
    expect(page.locator("#lines p")).to_have_text(["First line."])
    call.speak("Priya", "Second line.")
    expect(page.locator("#lines p")).to_have_text(["First line.", "Second line."])
    expect(page.locator("#chat")).to_contain_text("Good morning from Acme.")
    expect(page.get_by_label("Add an instruction")).to_have_value("half typed")
    press(page, "Leave")
    eventually(lambda: call.over)

    follow(page, "Settings")
    follow(page, "Set-up")
    expect(page.locator("li", has_text="Set WILLOW_MODEL")).to_contain_text("Not set up")


def sign_in_elsewhere(installation, page, openid):
    follow(page, "API keys")
    page.get_by_label("What is it for?").fill("Scripts")
    press(page, "Create key")
    dana = Client(installation.url, page.locator("#to-copy").inner_text())
    press(page, "Sign out")
    for email, verified in [("stranger@acme.example", True), ("dana@acme.example", False)]:
        openid.person = {"sub": email, "email": email, "email_verified": verified}
        press(page, "Continue with Acme ID")
        expect(page.get_by_role("heading")).to_have_text("No account for that address")
        follow(page, "Back to sign-in")
    openid.person["email_verified"] = True
    press(page, "Continue with Acme ID")
    expect(page.get_by_role("banner")).to_contain_text("Dana")
    assert len(dana.get("/members")["items"]) == 1
    assert Visitor(installation.url).sign_in("dana@acme.example").path == "/meetings"
