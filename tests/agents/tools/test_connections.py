"""Connecting servers, giving their tools out, and calling them."""

import re

import pytest
from django.db import connection as database
from hypothesis import given
from hypothesis import strategies as st

from agents.tools.connections.listing import model_name
from tests.client import AGENT
from tests.standins.mcp_server import READ_ONLY, Called, Tracker
from tests.standins.models import UseTool
from willow.orgs.models import AuditEntry

TOOLS = "/connections/tracker/tools"


def settings_of(member):
    return {tool["name"]: (tool["needs_approval"], tool["safe_for_meetings"]) for tool in member.get(TOOLS)["items"]}


def connected(names):
    return {name.removeprefix("tracker__") for name in names if "__" in name}


@pytest.mark.parametrize("options", [{}, {"handshake": True}, {"handshake": True, "json_response": True}])
def test_a_call_reaches_the_server_with_the_shared_token_and_is_audited(lee, script, connect, options):
    with Tracker(**options) as server:
        connect(server, token=" Bearer team-token\n")
        assert script.call(lee, "tracker__find_ticket", number=4711) == ("Ticket 4711 is open.", False)
    assert server.calls == [Called("find_ticket", {"number": 4711}, "team")]
    entry = AuditEntry.objects.get(action="tool.called")
    assert (entry.actor, entry.detail["tool"], entry.detail["agent"]) == (lee.member, "tracker__find_ticket", AGENT)
    assert entry.detail.keys() == {"tool", "agent", "turn"}


@pytest.mark.parametrize("token", ["Basic ZGFuYUBhY21lLmV4YW1wbGU6czNjcmV0", " basic  dana@acme.example:s3cret\n"])
def test_a_server_that_wants_basic_gets_it(dana, script, connect, tracker, caplog, token):
    tracker.basic = b"Basic ZGFuYUBhY21lLmV4YW1wbGU6czNjcmV0"
    connect(url=f"{tracker.url}?tools=all", auth="token")
    dana.put("/connections/tracker/credential", {"token": "s3cret"}, expect=422)
    assert "The tool server tracker refused a request with 401" in caplog.text
    dana.put("/connections/tracker/credential", {"token": token})
    assert script.call(dana, "tracker__find_ticket", number=1) == ("Ticket 1 is open.", False)


def test_the_two_settings_start_cautious_and_one_click_marks_read_only_tools(dana, agent, connect):
    connect()
    asks, runs = (True, False), (False, False)
    assert settings_of(dana) == {"create_ticket": asks, "hang": asks, "echo": runs, "find_ticket": runs}
    dana.post("/connections/tracker/mark-read-only-safe")
    assert settings_of(dana) == {
        "create_ticket": asks,
        "hang": asks,
        "echo": (False, True),
        "find_ticket": (False, True),
    }


def test_listing_again_keeps_settings_unless_a_tool_stops_being_read_only(dana, agent, connect, tracker, work):
    from willow.outbox.scheduler import do_chores

    connect()
    dana.post("/connections/tracker/mark-read-only-safe")
    dana.patch(f"{TOOLS}/create_ticket", {"needs_approval": False})
    for name in ("hang", "echo"):
        tracker.mcp.remove_tool(name)
    tracker.mcp.add_tool(lambda: "", "echo")
    tracker.mcp.add_tool(lambda: "", "new.tool", annotations=READ_ONLY)
    work(hours=7)
    do_chores.enqueue("all")
    work()
    assert settings_of(dana) == {
        "create_ticket": (False, False),
        "find_ticket": (False, True),
        "echo": (True, False),
        "new.tool": (False, False),
    }


def test_a_turn_has_only_what_both_its_agent_and_its_member_were_given(dana, lee, script, tracker):
    grants = "/connections/tracker/grants"
    dana.put("/connections/tracker", {"url": tracker.url, "token": "team-token"})
    assert not connected(script.offered(lambda: dana.send("hi")))
    dana.put(f"{grants}/agents/{AGENT}", {"tools": ["find_ticket", "echo"]})
    assert connected(script.offered(lambda: dana.send("hi"))) == {"find_ticket", "echo"}
    assert script.call(lee, "tracker__find_ticket", number=1) == ("This turn has no such tool.", True)
    dana.put(f"{grants}/members/{lee.member.pk}", {"tools": ["echo", "hang"]})
    assert connected(script.offered(lambda: lee.send("hi"))) == {"echo"}
    assert settings_of(lee).keys() == {"echo", "hang"}
    dana.delete(f"{grants}/members/{lee.member.pk}")
    assert script.call(lee, "tracker__echo", text="a")[1] and not tracker.calls
    assert "no tool named ecko" in dana.put(f"{grants}/members/everyone", {"tools": ["ecko"]}, expect=422)["detail"]


def test_only_the_organizations_admins_manage_a_connection(dana, lee, outsider, agent, connect, tracker):
    connect()
    for method, path, body in [
        ("DELETE", "", None),
        ("PUT", "/tools", None),
        ("PATCH", "/tools/hang", {"needs_approval": False}),
        ("POST", "/mark-read-only-safe", None),
        ("PUT", "/grants/members/everyone", {}),
        ("DELETE", f"/grants/agents/{AGENT}", None),
    ]:
        lee.call(method, f"/connections/tracker{path}", body, expect=403)
        outsider.call(method, f"/connections/tracker{path}", body, expect=404)
    lee.put("/connections/mine", {"url": tracker.url}, expect=403)
    dana.put(f"/connections/tracker/grants/members/{outsider.member.pk}", {}, expect=404)
    assert lee.get("/connections/tracker")["url"] is None and not outsider.get("/connections")["items"]


def test_each_member_calls_with_their_own_token_and_is_asked_privately_for_it(dana, lee, script, connect, tracker):
    connect(auth="token")
    assert "did not accept" in dana.put("/connections/tracker/credential", {"token": "wrong"}, expect=422)["detail"]
    dana.put("/connections/tracker/credential", {"token": "dana-token"})
    for _ in range(2):
        text, failed = script.call(lee, "tracker__find_ticket", number=1)
        assert failed and "has to connect" in text and "http" not in text and not tracker.calls
    (notice,) = lee.get("/inbox")["items"]
    assert notice["buttons"][0]["url"].endswith("/tools/tracker")

    lee.put("/connections/tracker/credential", {"token": "lee-token"})
    script.call(lee, "tracker__find_ticket", number=1)
    script.call(dana, "tracker__find_ticket", number=1)
    assert [call.by for call in tracker.calls] == ["lee", "dana"] and not lee.get("/inbox")["items"]
    with database.cursor() as cursor:
        cursor.execute("SELECT * FROM tools_credential")
        assert "lee-token" not in str(cursor.fetchall()) + str(lee.get("/connections"))


def test_a_member_can_remove_their_token_after_losing_the_tools(dana, lee, agent, connect):
    connect(auth="token")
    lee.put("/connections/tracker/credential", {"token": "lee-token"})
    dana.delete("/connections/tracker/grants/members/everyone")
    assert not settings_of(lee)
    lee.delete("/connections/tracker/credential")
    assert not lee.get("/connections")["items"]


def test_members_tokens_cannot_be_pointed_at_another_server(dana, agent, connect, tracker):
    connect(auth="token")
    dana.put("/connections/tracker", {"url": f"{tracker.url}/other", "auth": "token"}, expect=409)


def test_a_server_that_cannot_be_used_is_not_saved(dana, tracker, settings):
    def refusal(**body):
        return dana.put("/connections/tracker", {"url": tracker.url, **body}, expect=422)["detail"]

    assert "did not accept the token" in refusal()
    assert "it answered 404" in refusal(url=f"{tracker.url}/wrong")
    assert "token" in refusal(token="two\nlines")
    tracker.instead["/mcp"] = 200, {"content-type": "text/html"}, b"<h1>Welcome</h1>"
    assert "not MCP" in refusal()
    settings.ALLOW_PRIVATE_HOSTS = []
    assert "private address" in refusal() and not dana.get("/connections")["items"]


def test_the_private_address_guard_holds_at_each_call(dana, script, connect, settings, harness):
    from tests.standins.harness import call_tool

    def once_forbidden(turn):
        settings.ALLOW_PRIVATE_HOSTS = []
        return call_tool(turn, "tracker__find_ticket", number=1)

    with Tracker() as server:
        connect(server)
        for open_connection in list(server.server.server_state.connections):
            open_connection.loop.call_soon_threadsafe(open_connection.transport.close)
        text, failed = script.run(once_forbidden, lambda: dana.send("hi"))
    assert failed and "private address" in text and not server.calls


@pytest.mark.parametrize("handshake", [False, True])
def test_a_slow_broken_or_oversized_result_is_a_clear_error(dana, script, connect, settings, handshake):
    def error(tool="echo", **arguments):
        text, failed = script.call(dana, f"tracker__{tool}", **arguments)
        assert failed and dana.texts(script.started)[-1] == "The model's own words."
        return text

    with Tracker(handshake=handshake) as server:
        connect(server)
        assert "No such project" in error(text="No such project", fail=True)
        assert "text" in error(times=2)
        assert "over the limit of 60,000 characters" in error(text="x", times=60_001)
        assert "over 4 MB" in error(text="x", times=5_000_000)
        assert "over the limit of 100,000 bytes" in error(text="x" * 100_001)
        for answer, why in [
            ((502, {}, b"<html>"), "it answered 502"),
            ((307, {"location": "http://127.0.0.1:1/"}, b""), "it answered 307"),
            ((200, {}, b"{half"), "not MCP"),
            ((200, {"content-encoding": "gzip"}, b""), "compressed"),
            ((401, {}, b""), "did not accept the token"),
        ]:
            server.instead["/mcp"] = answer
            assert why in error(text="a")
        server.instead.clear()
        dana.patch(f"{TOOLS}/hang", {"needs_approval": False})
        settings.TOOL_SECONDS = 1
        assert "did not answer within 1 s" in error("hang")


def test_willow_agents_call_through_the_same_gateway(dana, agent, connect, tracker, models, settings, work, decide):
    connect()
    settings.MODEL = "openai-chat:gpt-4o"
    models.script = [UseTool("tracker__find_ticket", {"number": 7}), UseTool("tracker__create_ticket", {"title": "A"})]
    session = dana.send("Look at 7 and file another")
    work()
    assert len(models.requests) == 2 and "Ticket 7 is open." in models.prompt()
    assert "I need your approval" in dana.texts(session)[-1] and len(tracker.calls) == 1
    models.script = ["It is filed."]
    decide("allow_once")
    assert "Filed as ticket 2." in models.prompt() and dana.texts(session)[-1] == "It is filed."


@given(st.text(min_size=1), st.text(min_size=1))
def test_every_tool_gets_its_own_name_that_vendors_accept(one, other):
    assert re.fullmatch(r"tracker__[A-Za-z0-9_-]{1,41}", model_name("tracker", one))
    assert (model_name("tracker", one) == model_name("tracker", other)) == (one == other)
