import json
import re
from importlib import import_module
from itertools import product
from urllib.parse import quote

import pytest
import requests
from django.apps import apps
from django.db import connection, transaction

from agents.models import Session
from meetings.features.search.finding import Query, at_least, find
from meetings.features.search.models import Passage
from tests.standins.harness import call_tool
from willow.database.connection import execute

PRICING = ["Priya: What do resellers pay for the café plan?", "Tom: Resellers keep their <i>walrus</i> discount."]


def found(client, words):
    return [hit["text"] for hit in client.get(f"/search?q={quote(words)}")["items"]]


def test_a_member_finds_only_what_they_may_read(dana, lee, outsider, agent, hold, work):
    meeting = hold(*PRICING, by=lee, title="Pricing")
    (hit,) = lee.get("/search?q=reseller discounts")["items"]
    assert (hit["meeting_id"], hit["title"], hit["speaker"], hit["time"]) == (meeting["id"], "Pricing", "Tom", "0:04")
    assert hit["url"].endswith(f"/meetings/{meeting['id']}#line-{lee.transcript(meeting)[1]['id']}")
    assert not found(dana, "walrus") and not found(outsider, "walrus")

    lee.post(f"/meetings/{meeting['id']}/share", {"member_id": str(dana.member.pk)})
    work()
    assert found(dana, "walrus")
    dana.member.shared_meetings.clear()
    assert not found(dana, "walrus")
    lee.delete(f"/meetings/{meeting['id']}")
    assert not found(lee, "walrus") and not Passage.objects.exists()


def test_words_are_taken_as_people_type_them(dana, agent, hold, visit):
    hold(*PRICING, "田中: 来週の予算を決めましょう。")
    for words in "CAFE", "what did Tom say about the big discount?", "予算", '"walrus*" OR (NEAR & !:', "walrus'; --":
        assert len(found(dana, words)) == 1, words
    for words in "the", "?", "giraffe", "giraffe zebra lion walrus":
        assert not found(dana, words), words
    dana.get("/search?q=", expect=422)
    dana.get("/search?q=%00", expect=422)
    assert "&lt;i&gt;walrus" in visit(dana).get("/search?q=discount").html


@pytest.mark.parametrize("place", ["private", "shared", "another owner's agent"])
def test_an_agent_searches_only_where_nobody_else_would_see(dana, lee, custom_agent, harness, hold, work, place):
    meeting = hold(*PRICING, by=lee)
    if place == "another owner's agent":
        custom_agent_row = lee.member.brought_meetings.get().agent
        other = dana.add_agent("Other")
        lee.member.brought_meetings.update(agent=custom_agent_row.organization.agents.get(slug=other["slug"]))
        custom_agent_row.organization.agents.filter(slug=other["slug"]).update(owner=lee.member)
    results = []

    def answer(turn):
        results.append(call_tool(turn, "search_meetings", question="discount")[0])
        results.append(call_tool(turn, "read_transcript", meeting_id=meeting["id"])[0])
        return results[0] if place != "shared" else None

    harness.answer = answer
    session = lee.send("what about discounts?")
    if place == "shared":
        Session.objects.filter(pk=session).update(trigger="slack", place={"team": "T1", "channel": "C1", "thread": "1"})
    work()
    assert ["walrus" in result for result in results] == [place == "private"] * 2
    if place == "private":
        lee.delete(f"/meetings/{meeting['id']}")
        assert "walrus" not in str(lee.messages(session))


def test_the_room_cannot_search(custom_agent, harness, bring, work):
    _, call = bring()
    harness.answer = lambda turn: call_tool(turn, "search_meetings", question="discount")[0]
    call.write("Tom", "@Support Agent search")
    work()
    assert "no such tool" in call.answers[0]


def test_an_agent_with_no_model_searches_when_told_to(dana, agent, hold, work):
    hold(*PRICING, title="Pricing")
    session = dana.send("Search my meetings for the discount")
    work()
    assert re.search(r"Tom: “.* discount.” \[Pricing, .*, 0:04\]\(http.*#line-\d+\)", dana.texts(session)[-1])


def test_a_members_own_mcp_client_reads_with_an_api_key(site, dana, lee, agent, hold):
    meeting = hold(*PRICING, "Tom: I'll call the walrus people.")

    def call(client, name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        answer = requests.post(f"{site}/mcp", json=message, headers=client.http.headers, timeout=30)
        return answer.json()["result"]["content"][0]["text"]

    one = {"meeting_id": meeting["id"]}
    for name, arguments in [
        ("search_meetings", {"question": "walrus"}),
        ("read_summary", one),
        ("read_transcript", one),
        ("search_transcript", {**one, "question": "discount"}),
        ("list_action_items", {}),
    ]:
        assert "walrus" in call(dana, name, **arguments) and "walrus" not in call(lee, name, **arguments), name
    assert json.loads(call(dana, "list_meetings"))[0]["meeting_id"] == meeting["id"]
    assert call(lee, "list_meetings") == "[]"


def test_words_are_found_in_scripts_without_spaces_or_vowels(dana, agent, hold):
    japanese, chinese, arabic = "予算を決めましょう。", "我们下周发布新功能。", "حدَّدنا الميزانية عند ٥٠ ألفاً."
    hold(f"田中: {japanese}", "田中: 計算は予定どおりです。", f"李: {chinese}", "李: 发票和布料。", f"سارة: {arabic}")
    for words, line in [
        *[(words, japanese) for words in ("予算", "予算はどうなりましたか")],
        *[(words, chinese) for words in ("发布", "新功能是什么？", "周")],
        *[(words, arabic) for words in ("ميزانية", "50", "حددنا")],
    ]:
        assert found(dana, words) == [line], words
    assert not found(dana, "予約") and not found(dana, "发现")


def test_meetings_in_those_scripts_are_indexed_again_on_upgrade(dana, agent, hold, work):
    hold("田中: 予算を決めましょう。")
    hold(*PRICING)
    work(minutes=10)
    Passage.objects.all().delete()
    import_module("meetings.features.search.migrations.0004_index_again").index_again(apps, None)
    work()
    assert found(dana, "予算") and not found(dana, "walrus")


def test_a_query_for_some_of_the_words_matches_exactly_when_enough_are_there():
    for size in range(1, 9):
        for count, present in product(range(max(size - 2, 1), size + 1), product("01", repeat=size)):
            assert eval(at_least(count, list(present), " & ", " | ")) == (present.count("1") >= count)


def test_each_search_is_planned_for_its_own_words(dana, agent, hold):
    hold(*PRICING)
    with transaction.atomic():
        if postgresql := connection.vendor == "postgresql":
            execute("SET LOCAL plan_cache_mode = force_generic_plan")  # as it chooses to with a large index
        assert all(find(dana.member, Query(q=word)).items for word in ["walrus", "resellers"] * 4)
        kept = "SELECT DISTINCT generic_plans FROM pg_prepared_statements WHERE statement ~ 'vector @{2}'"
        assert not postgresql or execute(kept) == [(0,)]
