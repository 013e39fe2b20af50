"""The pages for tools, approvals and memory."""

import re

import pytest

from tests.client import AGENT
from tests.web.conftest import visit  # noqa: F401

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def browser(visit):
    return visit


def test_an_admin_connects_a_server_sets_its_tools_and_gives_them_out(dana, lee, agent, tracker, browser):
    danas, lees = browser(dana), browser(lee)
    form = {"name": "Our Tracker", "url": tracker.url, "auth": "shared"}
    assert "did not accept the token" in danas.post("/tools/_new", form).text
    page = danas.post("/tools/_new", {**form, "token": "team-token"})
    assert page.path == "/tools/our-tracker" and "Looks a ticket up." in page.text and "team-token" not in page.html
    assert "must differ from every other" in danas.post("/tools/_new", form).text and lees.get(page.path).status == 404

    danas.post(page.path, {"do": "give", "to": f"agents:{AGENT}"})
    danas.post(page.path, {"do": "give", "to": "members:everyone", "tools": ["find_ticket"]})
    seen = lees.get(page.path)
    assert "find_ticket" in seen.text and "create_ticket" not in seen.text and tracker.url not in seen.html
    more = danas.post(page.path, {"do": "give", "to": "members:everyone", "tools": ["echo"]})
    assert "They now have echo, find_ticket." in more.text
    for path, fields in [("", {"do": "give", "to": "members:everyone"}), ("", {"do": "change"}), ("/settings", {})]:
        assert lees.post(page.path + path, fields).status == 403

    create = re.search(r'value="(\d+)" aria-label="create_ticket needs', page.html)[1]
    danas.post(f"{page.path}/mark-safe", {"needs_approval-was": create})  # with a tick that was not saved
    danas.post(f"{page.path}/settings", {"needs_approval-was": create, "needs_approval": create})  # an earlier page
    tools = dana.get("/connections/our-tracker/tools")["items"]
    assert [tool["name"] for tool in tools if tool["needs_approval"]] == ["hang"]
    assert [tool["name"] for tool in tools if tool["safe_for_meetings"]] == ["echo", "find_ticket"]
    assert "Renamed" in danas.post(page.path, {"do": "change", "name": "Renamed"}).text
    assert "up to date" in danas.post(f"{page.path}/list").text
    danas.post(f"{page.path}/take-back", {"of": "members:everyone"})
    assert "No tools yet" in lees.get("/tools").text and "No tools yet" in danas.post(f"{page.path}/remove").text


def test_a_member_pastes_and_removes_their_own_token(lee, agent, connect, browser):
    connect(auth="token")
    lees = browser(lee)
    assert "Connect your account" in lees.get("/tools").text
    assert "find_ticket" in lees.post("/tools/tracker", {"do": "token", "own-token": "lee-token"}).text
    assert "Not connected" in lees.post("/tools/tracker/sign-out").text


def test_the_bringer_reads_the_exact_call_and_allows_it(dana, lee, script, connect, bring, browser, work):
    connect()
    meeting, room = bring()
    assert '<div id="approvals" data-live></div>' in browser(dana).get(f"/meetings/{meeting['id']}").html
    script.call_in(room, "tracker__create_ticket", asker=SCRIPT, title=f"{SCRIPT}\u202e")
    danas, approval = browser(dana), dana.get("/approvals")["items"][0]["id"]
    page = danas.get(f"/approvals/{approval}")
    assert f'"title": "{SCRIPT}\\u202e"' in page.text and SCRIPT not in page.html and "not verified" in page.text
    assert "everyone in it reads the answer" in page.text
    assert browser(lee).get(page.path).status == 404 and browser().get(page.path).path == "/sign-in"
    assert all(page.path in danas.get(path).html for path in ("/approvals", "/settings/keys", "/news"))
    assert f"asked by “{SCRIPT}” in your Google Meet call of" in danas.get("/approvals").text
    offering = ("/inbox", f"/meetings/{meeting['id']}")
    assert all("Allow once" in danas.get(path).text for path in offering)
    danas.post("/buttons", {"action": "allow_once", "target": approval})
    assert not any("Allow once" in danas.get(path).text for path in offering)
    work()
    assert "Filed as ticket 1." in danas.get(page.path).text and room.answers[-1] == "Filed as ticket 1."


def test_a_connection_whose_calls_fail_is_not_ready(dana, lee, script, connect, browser, settings):
    connect()
    dana.patch("/connections/tracker/tools/hang", {"needs_approval": False})
    settings.TOOL_SECONDS = 0.3
    script.call(lee, "tracker__hang")
    lees = browser(lee)
    assert re.search("Its last call failed: .*Not working", lees.get("/tools").text)
    settings.TOOL_SECONDS = 30
    script.call(lee, "tracker__find_ticket", number=1)
    assert "Ready" in lees.get("/tools").text


def test_a_member_sees_and_deletes_their_notes(dana, lee, script, browser):
    for text in (SCRIPT, "Lee prefers tea."):
        script.call(lee, "remember", text=text)
    lees, latest = browser(lee), lee.get("/memory")["items"][0]["id"]
    assert browser(dana).post(f"/settings/memory/{latest}/delete").status == 404
    page = lees.post(f"/settings/memory/{latest}/delete")
    assert SCRIPT in page.text and SCRIPT not in page.html and "tea" not in page.text.split()
    assert "Nothing is remembered" in lees.post("/settings/memory/delete").text
