"""Signing in to a server, against the SDK's own authorization server."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from mcp.shared.auth import OAuthClientInformationFull

from tests.standins.harness import call_tool
from tests.standins.mcp_server import SILENCE, Tracker
from tests.web.conftest import visit  # noqa: F401

METADATA = "/.well-known/oauth-authorization-server"


@pytest.fixture
def browser(visit):
    return visit


@pytest.fixture
def sign_in(browser, tracker):
    def sign_in(member):
        tracker.accounts.at_the_browser = member.member.name.lower()
        return browser(member).post("/tools/tracker", {"do": "sign-in"})

    return sign_in


def setting_out(visitor):
    return visitor.post("/tools/tracker", {"do": "sign-in"}, allow_redirects=False).headers["Location"]


def change_metadata(server, path=METADATA, **changes):
    server.instead.pop(path, None)
    document = requests.get(server.url.removesuffix("/mcp") + path, timeout=30).json()
    server.instead[path] = 200, {}, json.dumps(document | changes).encode()


def test_members_sign_in_and_each_calls_as_themselves(dana, lee, script, connect, tracker, sign_in):
    connect(auth="oauth")
    page = sign_in(dana)
    assert "You are signed in to Tracker." in page.text and "find_ticket" in page.text
    assert script.call(lee, "tracker__find_ticket", number=1)[1]
    sign_in(lee)
    for member in (lee, dana):
        assert script.call(member, "tracker__find_ticket", number=1) == ("Ticket 1 is open.", False)
    assert [call.by for call in tracker.calls] == ["lee", "dana"]
    lee.delete("/connections/tracker/credential")
    assert script.call(lee, "tracker__find_ticket", number=1)[1] and len(tracker.calls) == 2


def test_a_token_is_refreshed_once_when_it_lapses_or_is_turned_down(dana, script, connect, tracker, sign_in, work):
    def four_at_once(turn):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda number: call_tool(turn, "tracker__find_ticket", number=number)[1], range(4)))

    connect(auth="oauth")
    sign_in(dana)
    work(hours=2)
    assert script.run(four_at_once, lambda: dana.send("hi")) == [False] * 4 and tracker.accounts.refreshes == 1
    tracker.accounts.tokens.clear()
    assert not script.call(dana, "tracker__find_ticket", number=9)[1]
    assert tracker.accounts.refreshes == 2 and len(tracker.calls) == 5


@pytest.mark.parametrize("afterwards", [(401, {}, b""), SILENCE])
def test_a_call_that_timed_out_is_not_sent_again(dana, script, connect, tracker, sign_in, settings, afterwards):
    tracker.handshake, tracker.once_stuck = True, {"/mcp": afterwards}
    connect(auth="oauth")
    sign_in(dana)
    dana.patch("/connections/tracker/tools/hang", {"needs_approval": False})
    settings.TOOL_SECONDS = 2
    assert "did not answer within 2 seconds" in script.call(dana, "tracker__hang")[0]
    assert len(tracker.calls) <= 1 and not tracker.accounts.refreshes


def test_an_outage_keeps_the_sign_in_and_a_revocation_asks_for_another(dana, script, connect, tracker, sign_in, work):
    connect(auth="oauth")
    sign_in(dana)
    work(hours=2)
    tracker.instead["/token"] = 503, {}, b""
    assert "it answered 503" in script.call(dana, "tracker__find_ticket", number=1)[0]
    assert dana.get("/connections/tracker")["signed_in"]
    tracker.instead.clear()
    tracker.accounts.refresh_tokens.clear()
    assert "has to connect" in script.call(dana, "tracker__find_ticket", number=1)[0]
    assert not dana.get("/connections/tracker")["signed_in"] and "Tracker" in dana.get("/inbox")["items"][0]["text"]


def test_a_scope_that_the_server_comes_to_want_is_asked_for_next_time(dana, script, connect, tracker, sign_in, browser):
    connect(auth="oauth")
    sign_in(dana)
    tracker.instead["/mcp"] = 403, {"www-authenticate": 'Bearer error="insufficient_scope", scope="write"'}, b""
    assert "has to connect" in script.call(dana, "tracker__find_ticket", number=1)[0]
    assert parse_qs(urlsplit(setting_out(browser(dana))).query)["scope"] == ["tickets write"]


def test_only_the_member_who_set_out_can_finish_and_only_in_time(dana, lee, agent, connect, browser, work):
    connect(auth="oauth")
    danas, lees = browser(dana), browser(lee)
    back = requests.get(setting_out(lees), allow_redirects=False, timeout=30).headers["Location"]
    assert "not started by you" in danas.get(back).text
    assert "not started by you" in lees.get("/oauth/tools?state=é&code=1").text
    assert "did not come from" in lees.get(f"{back}&iss=https://other.example").text
    assert "did not give Willow access" in lees.get(back.replace("code=", "error=")).text
    work(minutes=16)
    assert "has expired" in lees.get(back).text
    assert not dana.get("/connections/tracker")["signed_in"] and not lee.get("/connections/tracker")["signed_in"]


def test_a_client_that_was_registered_by_hand(dana, agent, connect, tracker, sign_in, site):
    change_metadata(tracker, registration_endpoint=None)
    refusal = dana.put("/connections/tracker", {"url": tracker.url, "auth": "oauth"}, expect=422)
    assert f"{site}/oauth/tools" in refusal["detail"]
    tracker.accounts.clients["willow"] = OAuthClientInformationFull(
        client_id="willow",
        client_secret="s3 :cret%",
        redirect_uris=[f"{site}/oauth/tools"],
        token_endpoint_auth_method="client_secret_basic",
        scope="tickets",
    )
    connect(auth="oauth", client_id="willow", client_secret="s3 :cret%")
    assert "You are signed in" in sign_in(dana).text and len(tracker.accounts.clients) == 1


def test_a_server_that_looks_clients_up_is_given_willows_own_document(dana, agent, connect, tracker, site, settings):
    from agents.tools.models import Connection

    change_metadata(tracker, client_id_metadata_document_supported=True)
    settings.BASE_URL = "https://willow.example"
    connect(auth="oauth")
    document = requests.get(f"{site}/hooks/oauth-client.json", timeout=30).json()
    assert Connection.objects.get().oauth["client_id"] == document["client_id"] and not tracker.accounts.clients
    assert document["redirect_uris"] == ["https://willow.example/oauth/tools"]


def test_an_authorization_server_that_breaks_the_rules_is_refused(dana):
    with Tracker() as server:

        def refusal(*path, **changes):
            change_metadata(server, *path, **changes)
            return dana.put("/connections/tracker", {"url": server.url, "auth": "oauth"}, expect=422)["detail"]

        assert "PKCE" in refusal(code_challenge_methods_supported=["plain"])
        assert "another name" in refusal(issuer="https://other.example")
        resource = "/.well-known/oauth-protected-resource/mcp"
        assert "meant for another server" in refusal(resource, resource="https://bank.example/mcp")
