import json
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from django.core.cache import cache

from agents.models import Agent, Trigger
from tests.standins.server import HANG_UP
from tests.standins.slack import ALL_SCOPES
from tests.web.visitor import PASSWORD, Visitor
from triggers.slack.checks import check_all
from triggers.slack.manifest import creation_link
from triggers.slack.models import Event

PATH = "/agents/support-agent/triggers/slack"


def manifest_in(link):
    return json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0])


def test_the_manifest_points_at_the_events_url_and_asks_for_what_is_used(workspace, dana, agent):
    manifest = manifest_in(creation_link(Agent.objects.get()))
    saved = workspace.connect(dana)
    assert manifest["display_information"]["name"] == "Support Agent"
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == ALL_SCOPES
    for part in ("event_subscriptions", "interactivity"):
        assert manifest["settings"][part]["request_url"] == saved["events_url"]
    assert "request_url" not in str(manifest_in(creation_link(Agent.objects.get(), socket_mode=True)))
    assert workspace.token not in str(saved) and workspace.secret not in str(saved)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"bot_token": "xoxb-wrong"}, "bot_token: Slack does not accept it (invalid_auth)"),
        ({"bot_token": "xoxp-of-a-user"}, "must start with xoxb-"),
        ({"bot_token": "xoxb-12…"}, "stray character"),
        ({"signing_secret": "xoxb-1"}, "is a token"),
        ({"signing_secret": ""}, "Give the signing_secret"),
        ({"app_token": "xapp-wrong"}, "app_token: Slack does not accept it"),
    ],
)
def test_wrong_values_are_named_and_not_saved(workspace, dana, agent, change, says):
    values = {"bot_token": f" {workspace.token}\n", "signing_secret": workspace.secret}
    assert says in dana.put(PATH, values | change, expect=422)["detail"]
    assert not Trigger.objects.filter(kind="slack")


def test_saving_needs_slack_to_answer_and_an_app_of_the_agents_own(slack, dana):
    dana.add_agent("Second")
    values = {"bot_token": slack.token, "signing_secret": slack.secret}
    assert "Each agent needs its own" in dana.put("/agents/second/triggers/slack", values, expect=409)["detail"]
    slack.fail("POST", "auth.test", HANG_UP)
    assert "Nothing was saved" in dana.put(PATH, values, expect=409)["detail"]


def test_only_signed_and_fresh_requests_for_this_workspace_are_taken(slack, dana):
    challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
    assert slack.send(challenge).json() == {"challenge": "abc"}
    event = slack.write("@agent hello")[0]
    body = json.dumps(slack.callback(event))
    assert slack.send(body, secret="other").status_code == 401
    assert slack.send(body, age=400).status_code == 401
    for headers in ({}, {"X-Slack-Signature": "v0=é", "X-Slack-Request-Timestamp": "soon"}):
        assert requests.post(slack.events_url, body, headers=headers).status_code == 401
    for malformed in ("{", '{"event": 1}'):
        assert slack.send(malformed).status_code == 400
    assert slack.send(json.dumps(slack.callback(event, team="T0OTHER"))).status_code == 200
    slack.tell({"type": "reaction_added", "user": "U0DANA"})
    dana.delete(PATH)
    assert slack.send(body).status_code == 404
    assert not Event.objects.exists()


def test_the_check_says_how_far_the_set_up_has_come(workspace, dana, agent):
    assert check_all().state == "off"
    workspace.connect(dana)
    assert "No event has arrived yet" in check_all().detail
    workspace.send("{}", secret="what Slack really signs with")
    assert (check_all().state, "signature" in check_all().detail) == ("broken", True)
    workspace.say("@agent hello")
    assert check_all().detail == "Support Agent: Connected to Acme, and Slack's events arrive."
    workspace.scopes.remove("groups:history")
    assert "lacks the scopes groups:history" in check_all().detail
    workspace.installed = False
    assert "was removed" in check_all().detail


def test_an_admin_connects_from_the_block_and_sees_what_broke(workspace, site, dana, agent):
    dana.member.set_password(PASSWORD)
    dana.member.save(update_fields=["password"])
    cache.clear()  # sign-ins are throttled
    browser = Visitor(site)
    browser.sign_in(dana.member.email)
    assert "manifest_json=" in browser.get(PATH).html
    page = browser.post(PATH, {"slack-bot_token": workspace.token, "slack-signing_secret": workspace.secret})
    assert "Connected to Acme. No event has arrived yet." in page.text
    assert workspace.token not in page.html and workspace.secret not in page.html
    workspace.events_url, workspace.installed = dana.get(PATH)["events_url"], False
    workspace.tell({"type": "app_uninstalled"})
    assert browser.get(PATH).text.count("The Slack app was removed") == 1
