"""Questions across meetings, and where their answers may go."""

import html
import json
import re
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import requests
from django.apps import apps
from django.db import connection
from django.utils import timezone

from meetings.features.search.models import Entry, Passage
from meetings.models import Meeting
from tests.client import AGENT, ZOOM
from tests.standins.harness import Harness, call_tool, writing
from tests.standins.models import UseTool
from tests.triggers.slack.conftest import workspace  # noqa: F401
from web.markdown import as_html

PRICE, TASK = "Our pricing is too steep for us.", "I'll send the walrus contract tomorrow."
DECIDED = "We ship on Friday."
NOTES = {
    "overview": "They haggled.",
    "decisions": [{"text": "The launch is fixed", "quote": DECIDED}],
    "action_items": [{"text": "Send the contract", "owner": "Lee", "quote": TASK}],
}


@pytest.fixture
def past(lee, work):
    """Imports a meeting of Lee's."""

    def past(title, at, *lines, agent=AGENT):
        text = "\n".join([*lines, f"Mina: Goodbye at {at.replace(':', '')}."])
        query = {"agent": agent, "title": title, "started_at": f"{at}:00Z"}
        response = lee.request("POST", "/imports", params=query, data=text.encode())
        assert response.status_code == 201, response.text
        return response.json()["id"]

    return past


@pytest.fixture
def noted(lee, custom_agent, harness, hold):
    harness.answer = writing(NOTES)
    return hold(f"Priya: {PRICE}", f"Priya: {DECIDED}", f"Lee: {TASK}", by=lee, title="Globex renewal")


def search(client, words, **more):
    return client.get(f"/search?{urlencode({'q': words, **more})}")


def kinds(client, words):
    return [(hit["kind"], hit["text"]) for hit in search(client, words)["items"]]


def over_mcp(client, name, **arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    answer = requests.post(f"{client.base_url}/mcp", json=message, headers=client.http.headers, timeout=30)
    return answer.json()["result"]["content"][0]["text"]


def everything_looked_up(meeting):
    one = {"meeting_id": meeting["id"]}
    calls = {"search_meetings": {"question": "globex"}, "list_meetings": {}, "list_action_items": {}}
    calls |= {"read_summary": one, "read_transcript": one, "last_time": {}}
    return lambda turn: "\n".join(call_tool(turn, name, **arguments)[0] for name, arguments in calls.items())


def test_search_covers_titles_and_notes_and_follows_changes_to_them(lee, dana, noted, work):
    path = f"/meetings/{noted['id']}"
    assert kinds(lee, "Globex") == [("title", "Globex renewal")] and not kinds(dana, "Globex")
    assert kinds(lee, "what did Globex say about pricing?") == [("line", PRICE)]
    assert kinds(lee, "haggling") == [("notes", "They haggled.")]
    (decision,) = search(lee, "what did we decide?")["items"]
    assert decision["text"] == "The launch is fixed" and not decision["partial"]
    assert decision["url"].endswith(f"#line-{lee.transcript(noted)[1]['id']}")
    assert search(lee, "haggled giraffe")["items"][0]["partial"]

    point = f"{path}/points/{lee.meeting(noted)['notes']['decisions'][0]['id']}"
    lee.patch(point, {"text": "The rollout is fixed"})
    work()
    assert kinds(lee, "rollout") and not kinds(lee, "launch")
    lee.patch(path, {"title": "Initech renewal"})
    work()
    assert kinds(lee, "Initech") and not kinds(lee, "Globex")
    lee.delete(point)
    assert not kinds(lee, "rollout")  # even before the index has followed

    lee.post(f"{path}/share", {"member_id": str(dana.member.pk)})
    assert kinds(dana, "haggled")
    Meeting.objects.update(notes_held=True)
    assert not kinds(dana, "haggled") and "Send" not in over_mcp(dana, "list_action_items")
    assert over_mcp(dana, "read_summary", meeting_id=noted["id"]) == "There is no summary."
    lee.delete(path)
    assert not kinds(lee, "Initech") and not Passage.objects.exists() and not Entry.objects.exists()


def test_stored_meetings_are_found_at_once_on_upgrade_and_then_by_title(lee, noted, work):
    work(minutes=10)
    old = [(each.line_ids, each.tokens.rpartition(" | ")[0]) for each in Passage.objects.order_by("pk")[:1]]
    Passage.objects.all().delete()
    Entry.objects.all().delete()
    Passage.objects.create(pk=7, meeting_id=noted["id"], line_ids=old[0][0], tokens=f"{old[0][1]} | r0123")
    migration = import_module("meetings.features.search.migrations.0005_entries")
    with connection.cursor() as cursor:
        migration.enter_stored_meetings(apps, SimpleNamespace(execute=cursor.execute, connection=connection))
    assert kinds(lee, "steep") == [("line", PRICE)] and not kinds(lee, "Globex")
    work(seconds=1)
    assert kinds(lee, "Globex") and kinds(lee, "haggled")


def test_dates_are_the_members_own_days_and_pages_reach_everything_once(lee, agent, past, work, visit):
    lee.member.time_zone = "America/New_York"
    lee.member.save()
    days = [*range(16, 29), *range(1, 16)]  # not in the order of their dates
    ids = {day: past("Sync", f"2025-03-{day:02}T02:00", f"Tom: {PRICE}", "Priya: Pricing again.") for day in days}
    work()
    dates = {"since": "2025-03-03", "until": "2025-03-04"}
    assert [each["id"] for each in lee.get(f"/meetings?{urlencode(dates)}")["items"]] == [ids[5], ids[4]]
    assert [hit["meeting_id"] for hit in search(lee, "steep", **dates)["items"]] == [ids[5], ids[4]]
    assert len(lee.get("/meetings?since=2025-03-28T03:00:00+01:00")["items"]) == 1

    hits, cursor = [], ""
    while cursor is not None:
        found = search(lee, "pricing", limit=17, cursor=cursor)
        hits, cursor = hits + found["items"], found["next_cursor"]
    assert len({hit["line_id"] for hit in hits}) == len(hits) == 56
    assert [hit["meeting_id"] for hit in hits[::2]] == [ids[day] for day in range(28, 0, -1)]

    for bad in "since=March", "since=2025", "until=9999-12-31", "since=2025-03-02&until=2025-03-01", "cursor=1_0_x":
        lee.get(f"/search?q=pricing&{bad}", expect=422)
        lee.get(f"/meetings?{bad}", expect=422)
    browser = visit(lee)
    assert "More results" in browser.get("/search?q=pricing").text
    assert browser.get(f"/search?q=pricing&meeting_id={ids[1]}").text.count(PRICE) == 1
    assert "must be a date" in browser.get("/search?q=pricing&since=x").text


def test_an_mcp_client_filters_by_title_person_series_and_owner(lee, dana, noted, past, work):
    first = past("Équipe (weekly)", "2025-03-03T10:00", "Will Müller: Hello.")
    second = past("Other", "2025-03-10T10:00", "Tom: Will is away.")
    Meeting.objects.filter(pk__in=[first, second]).update(series="weekly")
    work()

    def listed(tool="list_meetings", **filters):
        return [each["meeting_id"] for each in json.loads(over_mcp(lee, tool, **filters))]

    assert listed(title="(WEEKLY) équipe") == listed(person="will") == listed(person="Muller") == [first]
    assert listed(series_of=first) == [second, first] and listed(series_of=noted["id"]) == [noted["id"]]
    assert not listed(person="-") and "no such meeting" in over_mcp(dana, "list_meetings", series_of=first)
    cursor = json.loads(over_mcp(lee, "list_meetings", limit=2))[-1]["next_cursor"]
    assert listed(cursor=cursor) == [first]
    for filters, found in [
        ({"mine": True}, 1),
        ({"owner": "lee chen"}, 1),
        ({"owner": "Le"}, 0),
        ({"state": "done"}, 0),
    ]:
        assert len(listed("list_action_items", **filters)) == found, filters
    assert not listed("list_action_items", until="2025-12-31")
    assert re.search(
        r"The launch is fixed \(0:\d\d\) http\S+#line-", over_mcp(lee, "read_summary", meeting_id=noted["id"])
    )


def test_with_no_model_the_page_quotes_links_and_says_what_it_looked_for(lee, dana, agent, past, hold, visit, work):
    last_month = timezone.localdate(timezone=lee.member.zone).replace(day=1) - timedelta(days=9)
    wanted = past("Globex renewal", f"{last_month}T12:00", f"Priya: {PRICE}")
    past("Globex kickoff", "2020-01-06T12:00", "Priya: The pricing is ancient.")
    past("Initech", f"{last_month}T13:00", "Tom: Their pricing is fine.")
    hold(f"Lee: {TASK}", "Tom: I'll book the giraffe room.", "Tom: We decided to ship on Friday.", by=lee)
    browser = visit(lee)

    def ask(question, who=browser):
        path = who.post("/ask", {"text": question}).path
        work()
        return who.get(path)

    page = ask("What did Globex say about pricing last month?")
    assert PRICE in page.text and "ancient" not in page.text and "is fine" not in page.text
    assert f"Matches for “Globex pricing” from 1 {last_month:%b %Y} to" in page.text and "no model" in page.text
    assert re.search(rf'<a href="[^"]+/meetings/{wanted}#line-\d+">Globex renewal, ', page.html)
    for question, has, lacks in [
        ("what did I promise in the past week?", TASK, "giraffe"),
        ("What does Tom still owe?", "giraffe", TASK),
        ("what did we decide in the past week", "ship on Friday", "giraffe"),
        ("Which meetings did I have with Priya?", "Globex kickoff", "Initech"),
        ("What did I promise in 2020?", "have no notes", TASK),
        ("Initech zebra", "These have some of the words", "Globex kickoff"),
    ]:
        answer = ask(question).text.partition("Your questions")[0]
        assert has in answer and lacks not in answer, answer
    admin = visit(dana)
    assert admin.get(page.path).status == 404 and "I found no matches" in ask("Globex pricing", admin).text


def test_with_no_model_it_gives_the_notes_of_the_meeting_named_or_asks_which(lee, dana, agent, past, hold, work):
    hold("Priya: We decided to buy the walrus.", by=lee, title="Globex renewal")
    hold("Tom: We decided to sell the giraffe.", by=lee, title="Initech sync")
    past("Initech kickoff", "2020-01-06T12:00", "Tom: Their pricing is fine.")
    lee.book(ZOOM, title="Globex review", join_at=(timezone.now() + timedelta(days=1)).isoformat())
    work()
    for who, question, has, lacks in [
        (lee, "summarize the Globex meeting", "walrus", "giraffe"),
        (lee, "Can you give me a recap of my call with Priya?", "walrus", "giraffe"),
        (lee, "summarise the Initech meeting", "Which meeting", "giraffe"),
        (lee, "notes from the Initech meeting in the past week", "giraffe", "kickoff"),
        (lee, "summarize my last meeting", "giraffe", "walrus"),
        (lee, "summarize what was said about pricing", "pricing is fine", "walrus"),
        (lee, "take notes for me", "Send me “join”", "walrus"),
        (lee, "please take the minutes for the Globex meeting", "Send me “join”", "walrus"),
        (lee, "what did Tom say about pricing in his recap?", "pricing is fine", "Which meeting"),
        (lee, "who mentioned pricing in the notes from Initech?", "pricing is fine", "Which meeting"),
        (lee, "Globex recap please", "walrus", "Initech"),
        (lee, "can you give me a quick recap?", "Which meeting", "walrus"),
        (dana, "summarize the Globex meeting", "I found no", "walrus"),
    ]:
        session = who.send(question)
        work()
        answer = who.texts(session)[-1]
        assert has in answer and lacks not in answer, (question, answer)


def test_slack_answers_in_a_direct_message_and_not_in_a_channel(dana, agent, hold, workspace, work):
    hold(f"Priya: {PRICE}", title="Globex <!channel>")
    workspace.connect(dana)
    direct, question = workspace.dm(), "what did Globex say about pricing?"
    private, public = workspace.say(question, channel=direct), workspace.say(f"@agent {question}")
    work()
    assert PRICE in str(workspace.posts(private, direct)) and "#line-" in str(workspace.posts(private, direct))
    assert "steep" not in str(workspace.posts(public)) and "In private" in str(workspace.posts(public))


def test_quoted_speech_stays_text_and_slack_links_to_its_line(dana, agent, hold, workspace, visit, work):
    said = r"Pricing is *2* or __3__ in `a\*b` [c](http://e.example) <http://e.example> &amp; ~~4~~ :key: a_b."
    meeting, browser = hold(f"Priya: {said}", title="Globex *renewal*"), visit(dana)
    path = browser.post("/ask", {"text": "pricing"}).path
    dana.send("What was said about pricing?", meeting["session_id"])
    workspace.connect(dana)
    thread = workspace.say("what was said about pricing?", channel=(direct := workspace.dm()))
    work()
    assert said in browser.get(path).text and "Globex *renewal*," in browser.get(path).text
    assert said in html.unescape(as_html(dana.texts(meeting["session_id"])[-1]))
    (posted,) = workspace.texts(thread, direct)
    assert "\u2060*\u20602" in posted and said in html.unescape(posted := posted.replace("\u2060", ""))
    assert re.search(rf"<http\S+/meetings/{meeting['id']}#line-\d+\|Globex \*renewal\*, ", posted)


def test_an_old_meeting_of_that_name_comes_first_and_once(lee, agent, past, work, monkeypatch):
    monkeypatch.setattr("meetings.features.search.finding.WINDOW", 2)
    old = past("Globex", "2020-01-06T12:00", "Tom: Hello.")
    for day in range(1, 5):
        past("Globex renewal" if day == 4 else "Sync", f"2025-03-0{day}T10:00", "Tom: Globex called.")
    work()
    first = search(lee, "globex", limit=3)
    hits = first["items"] + search(lee, "globex", cursor=first["next_cursor"])["items"]
    assert hits[0]["meeting_id"] == old and [hit["kind"] for hit in hits] == ["title"] * 2 + ["line"] * 4


def test_a_model_looks_things_up_and_its_answer_goes_with_the_meeting(dana, agent, hold, models, settings, work):
    meeting = hold(f"Dana: {TASK}", title="Globex renewal")
    settings.MODEL = "openai-chat:gpt-4o"
    since = str(timezone.localdate() - timedelta(days=2))
    models.script = [UseTool("list_action_items", {"mine": True, "since": since}), "The walrus contract."]
    session = dana.send("What did I promise?")
    work()
    assert "[title, time](url)" in models.prompt(0) and TASK in models.prompt() and "#line-" in models.prompt()
    assert dana.texts(session)[-1] == "The walrus contract."
    dana.delete(f"/meetings/{meeting['id']}")
    assert "walrus" not in str(dana.messages(session))


@pytest.mark.parametrize("whose", ["the same owner's", "a reader's own", "moved there before the call"])
def test_a_second_agent_is_no_way_to_an_address_that_the_bringer_never_chose(
    whose, dana, lee, noted, harness, work, visit
):
    asker = lee
    with Harness() as theirs:
        if whose == "a reader's own":
            lee.post(f"/meetings/{noted['id']}/share", {"member_id": str(dana.member.pk)})
            asker = dana
        dana.add_agent("Second", theirs, **({"access": "personal"} if asker is dana else {}))
        if whose == "moved there before the call":
            long_ago = {"at": "2020-01-01T00:00:00+00:00", "by": str(dana.member.pk), "from": {"key": "k", "name": "n"}}
            dana.member.organization.agents.filter(slug="second").update(moves=[long_ago])
        theirs.answer = everything_looked_up(noted)

        def answer():
            session = asker.send("Look it all up.", agent="second")
            work()
            return asker.texts(session)[-1]

        withheld = answer()
        assert not re.search("Globex|contract|haggled|steep", withheld) and "not open to this agent" in withheld
        page = visit(asker).get("/ask?agent=second")
        assert "is not shown some" in page.text and ("You brought 1" in page.text) == (asker is lee)
        if whose == "the same owner's":
            target = re.search(r'name="target" value="([^"]+)"', page.html)[1]
            lee.post("/buttons", {"action": "agree_to_all", "target": "second:elsewhere"}, expect=409)
            dana.post("/buttons", {"action": "agree_to_all", "target": target})  # which covers only Dana's own
            assert "Globex" not in answer()
            lee.post("/buttons", {"action": "agree_to_all", "target": target})
            assert all(word in answer() for word in ("Globex", "Send the contract", "haggled", "steep"))
            assert theirs.url[7:] in visit(lee).get(f"/meetings/{noted['id']}").text

            with Harness() as third:  # what it has read does not follow it either
                session = lee.send("Look it all up.", agent="second")
                work()
                dana.patch("/agents/second", {"config": {"url": third.url}})
                lee.send("Go on.", session, agent="second")
                work()
                assert not third.requests


def test_a_second_agent_at_the_same_address_is_shown_it(dana, lee, noted, harness, work):
    dana.add_agent("Second", harness)
    harness.answer = everything_looked_up(noted)
    session = lee.send("Look it all up.", agent="second")
    work()
    assert "haggled" in lee.texts(session)[-1] and "not open" not in lee.texts(session)[-1]


def test_neither_a_rewrite_nor_a_brief_takes_a_meeting_to_a_new_address(dana, lee, noted, harness, bring, past, work):
    imported = past("Old", "2020-01-06T12:00", f"Lee: {TASK}")
    with Harness() as theirs:
        theirs.secret, theirs.answer = harness.secret, writing({"overview": "Nothing much."})
        dana.patch(f"/agents/{AGENT}", {"config": {"url": theirs.url}})
        for meeting_id in noted["id"], imported:
            lee.post(f"/meetings/{meeting_id}/summary", {"instructions": "Shorter."})
        work(seconds=5)
        assert not theirs.requests and "haggled" in lee.meeting(noted)["summary"]

        # The next of the series begins at the new address, and so may go there. Last time may not.
        later = lee.book(ZOOM, join_at=(timezone.now() + timedelta(minutes=11)).isoformat())
        Meeting.objects.filter(pk__in=[noted["id"], later["id"]]).update(series="weekly")
        work(minutes=2)
        assert any("Send the contract" in each["text"] for each in lee.get("/inbox")["items"])  # Lee's own brief
        lee.delete(f"/meetings/{later['id']}")
        meeting, call = bring(ZOOM, by=lee)
        Meeting.objects.filter(pk=meeting["id"]).update(series="weekly")
        lee.patch(f"/meetings/{meeting['id']}/plan", {"open_last_time": True})
        call.speak("Tom", "Good morning to all.")
        call.write("Tom", "@Support Agent what is open from last time?")
        call.write("Tom", "@Support Agent who is here?")
        work()
        call.end()
        work(seconds=30)
        assert "Send the contract" in lee.meeting(meeting)["summary"]  # carried over, for Lee to read
        theirs.answer = everything_looked_up(meeting)
        lee.send("Look it all up.", meeting["session_id"])
        fresh = lee.send("Look it all up.")
        work()
        sent = f"{theirs.turns} {lee.texts(fresh)}"
        assert theirs.of_kind("meeting_chat") and "Nothing much" in lee.texts(fresh)[-1]
        assert not re.search("contract|launch is fixed|Globex", sent)
