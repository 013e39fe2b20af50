"""A member's own assistant connects to /mcp by OAuth."""

import asyncio
import html
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from agents.tools.oauth import clients
from tests.client import MEET
from tests.operations.tables import tables_holding
from tests.process import ROOT
from tests.standins.assistant import CALLBACK, Assistant, sent_back
from tests.standins.server import Response, StandIn
from tests.web.visitor import PASSWORD
from willow.errors import Refusal
from willow.orgs import models
from willow.outbox.scheduler import do_chores


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


class Publisher(StandIn):
    """Serves a client's description at the address that is its id."""

    def handle(self, request):
        return Response(200, self.described)


def test_the_official_client_connects_reads_refreshes_and_is_revoked(site, dana, finished, visit, work):
    meeting_id, browser, storage, asked = finished().rpartition("/")[2], visit(dana), Storage(), []

    async def open_in_browser(url):
        page = browser.get(url)
        assert "Let assistant.example read your meetings?" in page.text and "“Claude”" in page.text
        asked.append(sent_back(browser.post(url, {**page.hidden, "decision": "allow"}, allow_redirects=False)))

    async def come_back():
        return AuthorizationCodeResult(**asked[-1])

    async def read():
        described = OAuthClientMetadata(client_name="Claude", redirect_uris=[CALLBACK])
        auth = OAuthClientProvider(f"{site}/mcp", described, storage, open_in_browser, come_back)
        http = httpx2.AsyncClient(auth=auth)
        async with http, Client(streamable_http_client(f"{site}/mcp", http_client=http)) as client:
            assert {tool.annotations.read_only_hint for tool in (await client.list_tools()).tools} == {True}
            assert (await client.call_tool("join_meeting", {"url": MEET})).is_error
            return (await client.call_tool("read_transcript", {"meeting_id": meeting_id})).content[0].text

    assert "walrus" in asyncio.run(read())
    first = storage.tokens
    assert not tables_holding(first.access_token) and not tables_holding(first.refresh_token)
    work(minutes=61)
    assert "walrus" in asyncio.run(read()) and len(asked) == 1 and storage.tokens.refresh_token != first.refresh_token

    assert "ClaudeAt assistant.example · Read-only" in browser.get("/settings/keys").text
    page = browser.post(f"/settings/assistants/{dana.member.assistants.get().pk}/revoke")
    assert "can no longer read" in page.text and "assistant.example" not in page.text
    assert "walrus" in asyncio.run(read()) and len(asked) == 2
    log = browser.get("/settings/audit-log").text
    assert "allowed an assistant at assistant.example" in log and "revoked the access of an assistant" in log


def test_a_stranger_is_told_where_to_ask(site):
    for method in ("GET", "POST"):
        refused = requests.request(method, f"{site}/mcp", timeout=30)
        address = f"{site}/.well-known/oauth-protected-resource/mcp"
        assert refused.status_code == 401 and f'resource_metadata="{address}"' in refused.headers["WWW-Authenticate"]
    assert requests.get(address, timeout=30).json()["resource"] == f"{site}/mcp"
    assert 'error="invalid_token"' in Assistant(site).rpc(token="wlo_x").headers["WWW-Authenticate"]


def test_a_member_signs_in_first_and_may_refuse(site, lee, visit):
    visit(lee)
    assistant, browser = Assistant(site, "<b>Helper</b>"), visit()
    onward = html.unescape(browser.get(assistant.link()).hidden["next"])
    page = browser.post("/sign-in", {"next": onward, "login": lee.member.email, "password": PASSWORD})
    assert page.path == "/oauth/authorize" and "“<b>Helper</b>”" in page.text and "lee@acme.example" in page.text
    assert browser.post(assistant.link(), {"decision": "allow", "csrfmiddlewaretoken": ""}).status == 403
    refused = browser.post(assistant.link(), {"decision": "refuse"}, allow_redirects=False)
    assert sent_back(refused) == {"error": "access_denied", "state": "a b&c", "iss": site}
    assert not models.Assistant.objects.exists()


def test_a_faulty_request_is_explained_and_sends_nobody_anywhere(site, lee, visit):
    assistant, browser = Assistant(site), visit(lee)
    for change, why in [
        ({"redirect_uri": f"{CALLBACK}/other"}, "Mismatching redirect"),
        ({"redirect_uri": [CALLBACK, "https://other.example/"]}, "Duplicate"),
        ({"client_id": "typed by hand é\0"}, "does not know this client"),
        ({"client_id": ""}, "Missing client_id"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"response_type": "code token"}, "unauthorized_client"),
        ({"code_challenge": ""}, "challenge required"),
        ({"code_challenge": "short"}, "S256"),
        ({"code_challenge_method": "plain"}, "S256"),
        ({"code_challenge_method": ""}, "S256"),
        ({"resource": "https://other.example/mcp"}, f"address is {site}/mcp"),
    ]:
        page = browser.post(assistant.link(**change), {"decision": "allow"}, allow_redirects=False)
        assert page.status == 422 and why in page.text, change
    assert not models.Assistant.objects.exists()
    for uri in ("http://assistant.example/", "javascript:alert(1)", "https://a.example\\@b.example", f"{CALLBACK}#x"):
        assert assistant.register(redirect_uris=[uri]).json()["error"] == "invalid_redirect_uri"
    assert assistant.register(redirect_uris=[CALLBACK], client_name=3).json()["error"] == "invalid_client_metadata"


def test_a_code_works_once_briefly_and_only_for_whoever_asked(site, lee, visit, work):
    assistant, browser = Assistant(site), visit(lee)
    code = assistant.get_code(browser, scope="write everything")
    for change, error in [
        ({"code_verifier": "é" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"client_id": Assistant(site, "Other").client_id}, "invalid_grant"),
        ({"client_id": "\0"}, "invalid_client"),
        ({"redirect_uri": "https://other.example/"}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
    ]:
        assert assistant.redeem(code, **change).json()["error"] == error, change
    assert assistant.rpc(token=code).status_code == 401 and not assistant.renew(code).ok

    answer = assistant.redeem(code)
    assert answer.json()["scope"] == "meetings:read offline_access" and answer.headers["Cache-Control"] == "no-store"
    assert assistant.rpc().ok and assistant.rpc(token=assistant.refresh).status_code == 401
    assert not assistant.renew(assistant.access).ok and not assistant.redeem(code, code_verifier="guess").ok
    assert assistant.rpc().ok
    assert assistant.redeem(code).json()["error"] == "invalid_grant" and assistant.rpc().status_code == 401

    late = assistant.get_code(browser)
    work(minutes=6)
    assert not assistant.redeem(late).ok


def test_a_refresh_may_be_repeated_at_once_but_a_later_repeat_disconnects(site, dana, visit, work):
    assistant = Assistant(site).connect(visit(dana))
    first = assistant.refresh
    with ThreadPoolExecutor() as pool:
        twins = list(pool.map(lambda _: Assistant(site).renew(first).json(), range(3)))
    assert all(assistant.rpc(token=each["access_token"]).ok for each in twins)
    work(minutes=61)
    assert assistant.rpc().status_code == 401
    assert assistant.renew(twins[1]["refresh_token"]).ok and assistant.rpc().ok
    work(minutes=2)
    assert assistant.renew(twins[2]["refresh_token"]).json()["error"] == "invalid_grant"
    assert assistant.rpc().status_code == 401 and not assistant.renew().ok
    assert dana.get("/audit?action=assistant.token_reused")["items"]


@pytest.mark.parametrize("ending", ["its own wish", "deactivation", "disuse"])
def test_access_ends_and_leaves_no_row(site, dana, lee, visit, work, ending):
    assistant = Assistant(site).connect(visit(lee))
    assert Assistant(site, "Other").post("revoke", token=assistant.refresh).ok and assistant.rpc().ok
    if ending == "its own wish":
        assert assistant.post("revoke", token=assistant.refresh).ok
    elif ending == "deactivation":
        for is_active in (False, True):
            dana.patch(f"/members/{lee.member.pk}", {"is_active": is_active})
    else:
        do_chores.enqueue("")
        work(days=89)
        assert models.Assistant.objects.exists()
        work(days=2)
    assert assistant.rpc().status_code == 401 and not assistant.renew().ok
    assert not models.Assistant.objects.exists() and not models.AssistantToken.objects.exists()


def test_a_client_may_publish_its_description_and_listen_on_any_port(site, lee, visit, settings):
    browser = visit(lee)
    with Publisher() as publisher:
        assistant = Assistant(site, callback="http://localhost:51234/back", client_id=f"{publisher.url}/client.json")
        publisher.described = {"client_name": "Coder", "redirect_uris": ["coder://back", "http://localhost/back"]}
        settings.ALLOW_PRIVATE_HOSTS = []
        assert "private address" in browser.get(assistant.link()).text and not publisher.requests
        settings.ALLOW_PRIVATE_HOSTS = ["127.0.0.1"]
        assert "does not give that address" in browser.get(assistant.link()).text
        publisher.described["client_id"] = assistant.client_id
        publisher.fail("GET", "client", Response(503))
        assert "it answered 503" in browser.get(assistant.link()).text
        assert "Let a program on this computer read" in browser.get(assistant.link()).text
        assert browser.get(assistant.link(redirect_uri="coder://back")).status == 422
        assistant.connect(browser)
    assert assistant.renew().ok and assistant.rpc().ok


@given(
    st.lists(st.sampled_from([*":/@\\#?.%[]\n ", "80", "localhost", "evil.example", "back"]), max_size=4).map("".join)
)
def test_nothing_added_to_a_local_address_leads_to_another_host(rest):
    uri = f"http://localhost{rest}"
    if clients.Client(redirect_uris=["http://localhost", "http://localhost/back"]).returns_to(uri):
        assert urlsplit(uri).hostname == "localhost" and urlsplit(uri).path in ("", "/back")
    with pytest.raises(Refusal, match="does not know"):
        clients.find(rest)


def test_the_consent_page_leads_back_in_a_browser(site, lee, visit, request):
    visit(lee)
    page = request.getfixturevalue("page")  # after which this thread may not use the database
    with Publisher() as home:
        home.described, assistant = {}, Assistant(site, callback=f"{home.url}/back")
        page.goto(site + assistant.link())
        page.fill("#login", lee.member.email)
        page.fill("#password", PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url(f"{home.url}/back?*")
    assert assistant.redeem(dict(parse_qsl(urlsplit(page.url).query))["code"]).ok


@pytest.mark.own_setup
def test_the_library_is_not_loaded_at_the_start(tmp_path):
    code = "import sys, willow.wsgi, web.urls; sys.exit('oauthlib' in sys.modules)"
    variables = {"WILLOW_DATA_DIR": tmp_path, "DJANGO_SETTINGS_MODULE": "willow.settings"}
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=variables, check=True)
