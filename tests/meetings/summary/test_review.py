"""The second reading: what it is given, and what becomes of its verdicts."""

import json

import pytest
from django.db import transaction

from benchmarks.labelled_notes import as_output, read_case, score
from meetings.core import lifecycle
from tests.operations.tables import tables_holding
from tests.process import ROOT
from tests.standins.harness import reply_later, rpc, writing
from tests.standins.letters import PRIYA
from tests.standins.models import reviewing, structured
from tests.standins.post import soon
from tests.standins.receiver import Receiver
from tests.standins.server import Response
from tests.triggers.email.conftest import *  # noqa: F403
from tests.triggers.slack.conftest import *  # noqa: F403

SHIP = "We decided to ship on Friday."
NOTES = {
    "title": "Ship date",
    "overview": "The release goes out on Friday. The walrus floor is 38k.",
    "decisions": [{"text": "Ship on Friday.", "quote": "ship on Friday"}],
    "action_items": [{"text": "Feed the walrus.", "quote": "We decided to", "owner": "Tomas"}],
    "topics": [{"heading": "Timing", "points": [{"text": "Friday suits all.", "quote": "ship on Friday"}]}],
}
EVERYTHING = [""]


@pytest.mark.parametrize("path", sorted((ROOT / "tests/cases/notes").glob("*.json")), ids=lambda path: path.stem)
def test_true_notes_arrive_as_written_and_those_that_a_review_names_do_not(path, dana, custom_agent, harness, hold):
    case = read_case(path)
    false = [each["text"] for each in [*case["false_items"], *case["false_overview"]]]
    harness.answer = writing(as_output(case), false)
    meeting = dana.meeting(hold(*map(": ".join, case["lines"])))
    counts = score(case, meeting["notes"])
    assert all(counts[name, sum] == counts[name, len] > 0 for name, _ in counts)
    assert not any(text in json.dumps(meeting, ensure_ascii=False) for text in false)


def test_what_fails_is_shown_to_the_bringer_alone_who_can_put_it_back(dana, lee, custom_agent, harness, hold, visit):
    harness.answer = writing(NOTES, ["walrus"])
    with Receiver() as receiver:
        receiver.secret = dana.post("/webhooks", {"url": receiver.url})["secret"]
        meeting = hold(f"Tomas: {SHIP}", brief="Our walrus floor is 38k.")
        hooks = [request.json for request in receiver.requests]
    path, (review,) = f"/meetings/{meeting['id']}", harness.of_kind("meeting_review")
    assert (review["session_key"], review["fresh"], review["memory"]) == (f"review:{meeting['id']}", True, False)
    assert "walrus" not in json.dumps({**review, "claims": None})
    assert [claim["section"] for claim in review["claims"]].count("overview") == 2

    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    shown = dana.meeting(meeting)
    assert shown["title"] == "Ship date" and "Timing\n- Friday suits all. (0:00)" in shown["summary"]
    assert "Ship on Friday" in str(hooks) and not dana.get("/action-items")["items"]
    assert "walrus" not in str([shown, hooks, dana.messages(meeting)]) + visit(lee).get(path).html
    lee.get(f"{path}/points", expect=403)

    browser = visit(dana)
    assert "Only you see these. The walrus floor is 38k. Nobody said so." in browser.get(path).text
    *_, task = dana.get(f"{path}/points")["items"]
    browser.post(f"{path}/points/{task['id']}/move", {"do": "restore"})
    assert "Tomas: Feed the walrus. · edited" in lee.meeting(meeting)["summary"]
    assert len(lee.get("/action-items")["items"]) == len(dana.messages(meeting, kind="summary")) == 1


def test_a_review_has_no_tools_and_may_come_late(dana, custom_agent, harness, hold, work):
    answer = writing(NOTES, ["walrus"])
    harness.answer = lambda turn: Response(202) if turn["kind"] == "meeting_review" else answer(turn)
    meeting = hold(f"Tomas: {SHIP}")
    (turn,) = harness.of_kind("meeting_review")
    assert rpc(turn, "tools/list").json()["result"]["tools"] == [] and dana.meeting(meeting)["writing"]
    assert reply_later(turn, answer(turn).body).ok
    work()
    assert dana.meeting(meeting)["notes"]["basis"] == "reviewed"


@pytest.mark.parametrize(
    "answer",
    ["Looks like a zebra.", None, Response(500), Response(202), Response(200, {"output": NOTES})]
    + [Response(200, {"output": {"verdicts": verdicts}}) for verdicts in ([], [{"id": 1, "holds": True}])],
)
def test_with_no_whole_review_the_notes_go_out_and_say_so(answer, dana, custom_agent, harness, hold, work):
    harness.answer = lambda turn: answer if turn["kind"] == "meeting_review" else Response(200, {"output": NOTES})
    meeting = hold(f"Tomas: {SHIP}")
    work(minutes=6)
    (summary,) = dana.texts(meeting)
    assert summary.startswith(NOTES["overview"]) and summary.endswith("the meaning was not reviewed.")


def test_an_opt_out_takes_the_title_and_what_was_left_out_too(dana, custom_agent, harness, hold):
    harness.answer = writing(NOTES, ["walrus"])
    meeting = hold(f"Tomas: {SHIP}")
    with transaction.atomic():
        lifecycle.erase(lifecycle.lock(meeting["id"]), "Tomas opted out.")
    assert not tables_holding("walrus") and not tables_holding("Ship date")


def test_doubted_notes_reach_the_bringer_alone_until_they_send_them(
    dana, lee, harness, slack, attend, end, work, visit
):
    thread, call = attend()
    harness.answer = writing(NOTES, EVERYTHING)
    path = f"/meetings/{dana.get('/meetings')['items'][0]['id']}"
    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    end(call)
    assert "only Dana has them" in str(slack.texts(thread)) and "Ship on Friday" not in str(slack.texts(thread))
    (notice,) = [each for each in dana.get("/inbox")["items"] if each["kind"] == "summary"]
    assert "Ship on Friday" in notice["text"] and "unreliable" in notice["text"]
    seen = [lee.get(path), lee.get("/meetings"), lee.get("/action-items")]
    assert "walrus" not in str(seen) + visit(lee).get(path).html + visit(lee).get(f"{path}/download.json").html

    for _ in range(2):
        dana.post("/buttons", {name: notice["buttons"][-1][name] for name in ("action", "target")})
    work(seconds=5)
    assert sum("Ship on Friday" in text for text in slack.texts(thread)) == 1
    assert "unreliable" not in lee.get(path)["summary"] and lee.get("/action-items")["items"]


@pytest.mark.parametrize(
    ("answer", "released"),
    [
        (writing(NOTES, ["walrus"]), True),
        (writing(NOTES, EVERYTHING), False),
        (lambda turn: Response(200, {"output": NOTES}), False),
        (lambda turn: "The walrus floor is 38k.", False),
    ],
    ids=["reviewed", "doubted", "unreviewed", "plain text"],
)
def test_release_always_lets_only_reviewed_notes_reach_an_outsider(answer, released, post, dana, recall, harness, work):
    dana.put("/mail-policy", {"release_always": True})
    harness.answer = answer
    post.invite(soon(minutes=5), also_to=[PRIYA])
    work(minutes=5)
    call = recall.bot.admit()
    call.speak("Tomas", SHIP)
    call.end()
    work(seconds=30)
    theirs = [mail.text + mail.html for mail in post.news() if PRIYA in mail.recipients]
    assert len(theirs) == released and not any("walrus" in mail or "did not pass" in mail for mail in theirs)

    if released:
        path = f"/meetings/{dana.get('/meetings')['items'][0]['id']}"
        dana.post(f"{path}/summary/send")
        assert sum(PRIYA in mail.recipients for mail in post.news()) == 1
        harness.answer = lambda turn: Response(200, {"output": NOTES})
        dana.post(f"{path}/summary", {})
        work()
        dana.post(f"{path}/summary/send")
        assert not any(PRIYA in mail.recipients for mail in post.news()) and dana.get(f"{path}/recaps")["waiting"]


@pytest.mark.parametrize("name", ["anthropic:claude-sonnet-5-6", "openai-chat:gpt-4o"])
def test_the_review_begins_with_the_summarys_prompt_and_never_sees_the_brief(name, dana, model, settings, bring, work):
    settings.MODEL = name
    dana.put("/vocabulary", {"terms": ["Quillon"]})
    model.script = ["The marmot is in the CRM.", structured(**NOTES), reviewing("walrus")]
    _, call = bring(brief="Watch for the marmot.", title="Weekly sync")
    call.speak("Tomas", SHIP)
    call.write("Tomas", "@Support Agent what is in the CRM?")
    work(minutes=3)
    call.arrive("Ingrid")
    call.end()
    work(seconds=30)
    _, summary, review = (request.json for request in model.requests)
    assert {**summary, "messages": None} == {**review, "messages": None}
    first, second = (json.dumps(each["messages"]) for each in (summary, review))
    shared = first[: first.index(SHIP)]
    assert second.startswith(shared) and "marmot" in first and "marmot" not in second
    assert all(fact in shared for fact in ("Title: Weekly sync", "Ingrid (from 3:", "Vocabulary: Quillon"))
    assert "anthropic" not in name or "cache_control" in second[: second.index("Claims:")]
