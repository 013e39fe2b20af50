import re
from html import unescape
from itertools import product

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Reading
from benchmarks.action_items import fill_items
from meetings.features.action_items import listing
from meetings.models import Meeting
from tests.client import ZOOM
from tests.standins.harness import call_tool
from tests.standins.server import Response
from willow.database.connection import execute

TALK = ["Dana: I'll send the <b>walrus</b> contract tomorrow.", "Tom: I'll update the sales deck."]


def texts(client, query=""):
    return [item["text"] for item in client.get(f"/action-items{query}")["items"]]


def test_readers_list_and_close_a_meetings_items(dana, lee, outsider, agent, hold):
    meeting = hold(*TALK)
    deck, contract = dana.get("/action-items")["items"]
    assert texts(dana, "?mine=true") == [contract["text"]] and contract["due_on"] and "#line-" in contract["url"]
    for stranger in lee, outsider:
        assert not texts(stranger)
        stranger.patch(f"/action-items/{deck['id']}", {"state": "done"}, expect=404)

    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    lee.patch(f"/action-items/{deck['id']}", {"state": "dismissed"})
    lee.post(f"/action-items/{contract['id']}/do", expect=403)
    dana.post(f"/action-items/{deck['id']}/do", expect=409)
    assert texts(dana) == [contract["text"]] and texts(dana, "?state=dismissed") == [deck["text"]]
    dana.patch(f"/action-items/{10**30}", {"state": "done"}, expect=404)


def test_the_page_closes_an_item_with_one_click(dana, agent, hold, visit, work):
    meeting, browser = hold(*TALK), visit(dana)
    deck, contract = dana.get("/action-items")["items"]
    assert "&lt;b&gt;walrus" in browser.get("/action-items?show=mine").html
    assert "Do it" in browser.get(f"/meetings/{meeting['id']}").text
    browser.post(f"/action-items/{contract['id']}", {"state": "done"})
    assert "walrus" not in browser.get("/action-items").text and "walrus" in browser.get("/action-items?show=done").text
    browser.post(f"/action-items/{deck['id']}/do")
    work()
    assert dana.texts(meeting)[-1] == "I can't do that, because no model is set up."


def test_do_it_runs_in_the_bringers_session_as_a_turn_that_has_read_the_call(dana, custom_agent, harness, hold, work):
    task = f"I'll join the review at {ZOOM} next"
    output = {"overview": "A call.", "action_items": [{"text": task, "quote": task}]}
    harness.answer = lambda turn: Response(200, {"output": output})
    meeting = hold(f"Mallory: {task}")
    (item,) = dana.get("/action-items")["items"]
    harness.answer = lambda turn: call_tool(turn, "join_meeting", url=ZOOM)[0]
    assert dana.post(f"/action-items/{item['id']}/do", expect=202)["session_id"] == meeting["session_id"]
    dana.post(f"/action-items/{item['id']}/do", expect=409)
    work()
    turn = harness.turns[-1]
    assert "join the review" in turn["text"] and turn["session_key"] == f"api:{meeting['session_id']}"
    assert Reading.objects.filter(turn__public_id=turn["turn_id"], subject=meeting["id"]).exists()
    assert len(dana.get("/meetings")["items"]) == 1

    dana.delete(f"/meetings/{meeting['id']}")
    assert not texts(dana) and "join the review" not in str(dana.messages(meeting))


@pytest.fixture
def weekly(dana, agent, bring, work):
    def weekly(*lines, by=dana):
        meeting, call = bring(by=by)
        Meeting.objects.filter(pk=meeting["id"]).update(series="weekly")
        for line in lines:
            call.speak(*line.split(": "))
        call.end()
        work(days=7)
        return meeting

    return weekly


def test_the_next_summary_of_a_series_reports_what_is_still_open(dana, lee, weekly):
    first = weekly(*TALK)
    dana.patch(f"/action-items/{dana.get('/action-items')['items'][0]['id']}", {"state": "done"})
    second = weekly("Priya: Hello.", "Dana: Legal is sitting on that contract, so I couldn't send the walrus one.")
    (carried,) = dana.meeting(second)["notes"]["carried_over"]
    assert carried["text"] == TALK[0][6:] and carried["evidence"]["quote"].startswith("Legal")
    assert len(texts(dana)) == 1 and "walrus" not in lee.meeting(weekly("Lee: Hello.", by=lee))["summary"]

    dana.delete(f"/meetings/{first['id']}")
    assert "<b>walrus" not in str([dana.meeting(second), dana.messages(second)])


def test_a_later_reader_of_a_series_gets_nothing_from_the_meetings_before(dana, lee, weekly):
    first, second = weekly(*TALK), weekly("Priya: Hello.")
    dana.post(f"/meetings/{second['id']}/share", {"member_id": str(lee.member.pk)})
    assert "walrus" not in str(lee.meeting(second)) and "walrus" in str(dana.messages(second))
    dana.delete(f"/meetings/{first['id']}")
    assert "walrus" not in str(dana.messages(second))


def test_items_come_a_page_at_a_time(dana, agent, visit):
    fill_items(6, each=10)
    for query, count in ("", 60), ("&mine=true", 12):
        seen, cursor = [], ""
        while cursor is not None:
            page = dana.get(f"/action-items?limit=7&cursor={cursor}{query}")
            seen, cursor = seen + [item["id"] for item in page["items"]], page["next_cursor"]
        assert seen == sorted(set(seen), reverse=True) and len(seen) == count
    for cursor in "soon", "1e9_", "²":
        dana.get(f"/action-items?cursor={cursor}", expect=422)
    assert len(dana.get(f"/action-items?cursor={10**30}_1")["items"]) == 60
    browser, shown, address = visit(dana), [], ["?show="]
    while address:
        html = browser.get(f"/action-items{unescape(address[0])}").html
        shown += re.findall(r"Task \d+\.", html)
        address = re.findall(r'rel="next" href="([^"]+)"', html)
    assert len(shown) == len(set(shown)) == 60


def _effort(read):
    """How many steps SQLite takes, or how many blocks PostgreSQL reads."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        read()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)
    execute("ANALYZE actions_item, actions_listing, meetings_meeting, meetings_meeting_readers")
    with CaptureQueriesContext(connection) as queries:
        read()
    plans = [execute(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query['sql']}")[0][0][0]["Plan"] for query in queries]
    return sum(plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] for plan in plans)


def test_listing_costs_no_more_with_a_long_history(dana, lee, agent):
    def read():
        for member, state, mine in product([dana.member, lee.member], ["open", "done"], [False, True]):
            list(listing.latest(member, state, mine=mine, count=5))

    fill_items(100, each=5)
    before = _effort(read)
    fill_items(500, each=5)
    assert _effort(read) < 2 * before
