"""What only a browser shows: kept secrets, focus, reloads, questions, and pages that learn of news."""

import pytest
from django.db import connections
from playwright.sync_api import expect

from tests.client import AGENT
from tests.standins.harness import call_tool
from tests.standins.mcp_server import Tracker
from tests.standins.server import Response
from tests.standins.slack import Slack, error
from tests.web.test_browser import follow, press


@pytest.fixture
def danas(site, dana, custom_agent, visit, page, monkeypatch):
    """Dana's page, on the Willow in this process."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop in this thread
    page.context.add_cookies([{"name": "sessionid", "value": visit(dana).http.cookies["sessionid"], "url": site}])
    page.set_viewport_size({"width": 360, "height": 640})
    yield page
    connections.close_all()


def test_a_refused_form_keeps_its_secrets_and_opens_at_the_fault(danas, site, settings):
    with Slack() as slack:
        settings.SLACK_API_URL = f"{slack.url}/api"
        danas.goto(f"{site}/agents/{AGENT}/triggers/slack")
        danas.get_by_label("Bot token").fill(slack.token)
        press(danas, "Add Slack")
        expect(danas.get_by_role("alert")).to_have_text("Give the “Signing secret”, or an “App token” for Socket Mode.")
        expect(danas.get_by_role("alert")).to_be_in_viewport()
        expect(danas.get_by_label("Signing secret")).to_be_focused()
        danas.keyboard.type(slack.secret)
        slack.fail("POST", "auth.test", Response(500, {}))
        press(danas, "Add Slack")
        expect(danas.get_by_role("alert")).to_contain_text("Slack failed to answer")
        assert slack.token not in danas.content()
        press(danas, "Add Slack")
        block = danas.get_by_role("region", name="Slack")
        expect(block.get_by_role("heading")).to_have_text("Slack On")
        slack.fail("POST", "auth.test", error("token_revoked"))
        danas.reload()
        expect(block.get_by_role("heading")).to_have_text("Slack Not working")
        follow(danas, "Agents")
        expect(danas.get_by_text("Slack: not working")).to_be_visible()

    danas.goto(f"{site}/agents/{AGENT}/triggers/email")
    danas.get_by_label("Mailbox", exact=True).select_option("microsoft")
    expect(danas.get_by_label("Google key")).to_be_hidden()
    expect(danas.get_by_text("Set up Microsoft 365")).to_be_visible()


def test_what_cannot_be_undone_is_asked_about_and_a_reload_repeats_nothing(danas, dana, site):
    danas.goto(f"{site}/agents/{AGENT}/settings")
    press(danas, "Make a new secret")  # Playwright answers no
    danas.once("dialog", lambda dialog: dialog.accept())
    press(danas, "Make a new secret")
    expect(danas.locator("#to-copy")).to_contain_text("whsec_")
    danas.reload()
    expect(danas.get_by_text("It has been shown, and is unchanged.")).to_be_visible()
    assert len(dana.get("/audit?action=agent.secret_rotated")["items"]) == 1
    follow(danas, "Agents")
    follow(danas, "Settings")
    expect(danas.get_by_role("link", name="Organizations")).to_be_in_viewport()


def test_an_approval_shows_on_any_open_page_and_is_answered_where_it_was_asked(danas, dana, site, harness, work):
    harness.answer = lambda turn: (
        "Filed." if "allowed" in turn["text"] else call_tool(turn, "t__create_ticket", title="A")
    )
    with Tracker() as tracker:
        dana.put("/connections/t", {"url": tracker.url, "token": "team-token"})
        dana.put(f"/connections/t/grants/agents/{AGENT}", {})
        danas.goto(f"{site}/agents/{AGENT}/chat")
        danas.get_by_label("Write a message").fill("File it")
        press(danas, "Send")
        expect(danas.get_by_text("is thinking")).to_be_visible()
        other = danas.context.new_page()
        other.clock.install()
        other.goto(f"{site}/search")
        work()
        other.clock.run_for(5000)
        expect(other.get_by_text("is waiting for your approval")).to_be_visible()
        press(danas, "Allow once")
        expect(danas.get_by_text("Allowed once.")).to_be_visible()
        work()
        expect(danas.locator(".said.agent").last).to_contain_text("Filed.")
