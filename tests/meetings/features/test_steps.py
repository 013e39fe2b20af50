import re

import pytest

from agents.tools.models import Call
from meetings.features.steps import changes
from tests.agents.tools.conftest import connect, tracker  # noqa: F401
from tests.client import ZOOM
from tests.operations.tables import tables_holding
from tests.standins.harness import call_tool, obliging, rpc, writing
from tests.standins.models import UseTool, reviewing, structured
from tests.standins.server import Response
from tests.triggers.slack.conftest import slack, workspace  # noqa: F401

TASK = "I'll feed the walrus."
FILE, LOG = "file each action item in the tracker", "log the call"
NOTES = {"overview": "A call.", "action_items": [{"text": "Feed the walrus.", "quote": TASK, "owner": "Tom"}]}


@pytest.fixture
def filing(custom_agent, harness, connect):
    """Each step looks a ticket up, and then files those that `filing` lists for it."""
    connect()
    titles = {FILE: ["Feed the walrus", "Wash the walrus"], LOG: ["The walrus call"]}

    def answer(turn):
        if turn["kind"] != "meeting_step":
            return writing(NOTES)(turn)
        call_tool(turn, "tracker__find_ticket", number=1)
        for title in titles[turn["text"]] * 2:
            call_tool(turn, "tracker__create_ticket", title=title)
        return "All filed!"

    harness.answer = answer
    return titles


def add(client, text, expect=None, **fields):
    return client.post("/steps", {"text": text, "template": "general", **fields}, expect)


def filed(tracker):
    return [call.arguments["title"] for call in tracker.calls if call.tool == "create_ticket"]


def approvals(client):
    return [each for each in client.get("/inbox")["items"] if each["kind"] == "approval"]


def allow_all(client, meeting, expect=None):
    return client.post("/buttons", {"action": "allow_steps", "target": meeting["id"]}, expect)


def test_all_changes_wait_for_one_approval_and_none_runs_twice(dana, lee, filing, harness, tracker, hold, work):
    dana.patch("/connections/tracker/tools/create_ticket", {"needs_approval": False})
    filing[LOG].append("Feed the walrus")
    add(dana, FILE), add(dana, LOG), add(dana, "never", template="interview"), add(lee, "not for Dana's meetings")
    meeting = hold(f"Tom: {TASK}", brief="Our floor is 38k.")
    first, second = harness.of_kind("meeting_step")
    assert (first["session_key"], first["fresh"], first["memory"]) == (f"api:{meeting['session_id']}", True, False)
    assert second["meeting"]["notes"]["action_items"][0]["text"] == "Feed the walrus." and "38k" not in str(first)
    (approval,) = approvals(dana)
    assert re.findall(r'"title": "(.*)"', approval["text"]) == [*filing[FILE], "The walrus call"]
    assert not filed(tracker) and "All filed!\n\n- Not done yet: 2 changes wait" in dana.texts(meeting)[-1]

    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    lee.get(f"/meetings/{meeting['id']}/steps", expect=403)
    allow_all(lee, meeting, expect=403)
    allow_all(dana, meeting)
    allow_all(dana, meeting, expect=409)
    work()
    assert "3. tracker__create_ticket: Filed as ticket 5." in dana.get("/inbox")["items"][0]["text"]
    dana.post(f"/meetings/{meeting['id']}/summary", {})
    work()
    dana.post("/buttons", {"action": "send_notes", "target": meeting["id"]})
    work(days=2)
    assert filed(tracker) == [*filing[FILE], "The walrus call"] and len(harness.of_kind("meeting_step")) == 2
    dana.delete(f"/meetings/{meeting['id']}")
    assert not tables_holding("walrus")


def test_a_tool_is_allowed_for_one_step_alone(dana, filing, tracker, hold, work, connect):
    add(dana, FILE, allowed_tools=["tracker__nothing"], expect=422)
    step = add(dana, FILE, allowed_tools=["tracker__create_ticket"])
    add(dana, LOG)
    meeting = hold(f"Tom: {TASK}")
    assert filed(tracker) == filing[FILE] and "- Ran tracker__create_ticket: Filed" in dana.texts(meeting)[-1]
    work(hours=25)
    allow_all(dana, meeting, expect=409)
    assert filed(tracker) == filing[FILE] and "expired" in dana.get("/inbox")["items"][0]["text"]
    assert [each["state"] for each in dana.get(f"/meetings/{meeting['id']}/steps")["changes"]] == ["not run"]

    dana.delete("/connections/tracker")
    connect()  # it may be another server now
    assert dana.get("/steps")["items"][0] == step | {"allowed_tools": []}


def test_the_pages_set_a_step_for_a_series_and_allow_some_changes(dana, lee, filing, tracker, hold, work, visit):
    browser, first = visit(dana), hold(f"Tom: {TASK}", title="Zoo")
    assert "not part of a series" in browser.post(f"/meetings/{first['id']}/new-step", {"text": FILE}).text
    browser.post(f"/meetings/{first['id']}/plan", {"series": "Zoo"})
    assert "The series of “Zoo”" in browser.post(f"/meetings/{first['id']}/new-step", {"text": FILE}).text
    hold(f"Tom: {TASK}", url=ZOOM)
    assert not approvals(dana)

    dana.patch(f"/meetings/{dana.book()['id']}/plan", {"series": "Zoo"})
    path = f"/meetings/{hold(f'Tom: {TASK}')['id']}"
    feed, _ = re.findall(r'name="allow" value="(\d+)"', browser.get(path).html)
    assert "Allowed 1 of 2" in browser.post(f"{path}/steps", {"allow": feed}).text
    work()
    assert filed(tracker) == ["Feed the walrus"] and "Not run" in browser.get(path).text

    page = f"/settings/before-and-after/steps/{dana.get('/steps')['items'][0]['id']}"
    assert visit(lee).post(page, {"allowed_tools": "tracker__echo"}).status == 404
    assert "without asking: tracker__echo" in browser.post(page, {"allowed_tools": "tracker__echo"}).text
    browser.post(page, {"remove": "yes"})
    assert not dana.get("/steps")["items"]


def test_a_step_that_starts_over_repeats_nothing(dana, filing, harness, tracker, hold, work):
    add(dana, FILE, allowed_tools=["tracker__create_ticket"]), add(dana, LOG)
    working = harness.answer

    def fail_once(turn):
        answer = working(turn)
        if turn["kind"] != "meeting_step" or filing[turn["text"]][0].endswith("!"):
            return answer
        filing[turn["text"]] = [f"{title}!" for title in filing[turn["text"]]]
        return Response(503, {})

    harness.answer = fail_once
    hold(f"Tom: {TASK}")
    work(seconds=5), work(seconds=5)
    assert filed(tracker) == ["Feed the walrus", "Wash the walrus"]
    asked = re.findall(r'"title": "(.*)"', (text := approvals(dana)[0]["text"]))
    assert asked == ["Feed the walrus!", "Wash the walrus!", "The walrus call!"] and text.count("may be a repeat") == 2


def test_a_change_that_a_crash_cut_short_is_not_made_again(dana, filing, tracker, hold, work):
    add(dana, FILE)
    meeting = hold(f"Tom: {TASK}")
    allow_all(dana, meeting)
    Call.objects.filter(pk=Call.objects.earliest("pk").pk).update(started=True)
    work()
    assert filed(tracker) == ["Wash the walrus"] and "outcome is unknown" in dana.get("/inbox")["items"][0]["text"]
    assert "failed" not in dana.get("/inbox")["items"][0]["text"]
    assert [each["state"] for each in dana.get(f"/meetings/{meeting['id']}/steps")["changes"]] == ["unknown", "done"]


def test_a_held_call_that_a_later_step_may_make_is_not_made_again(dana, filing, tracker, hold, work):
    filing[LOG] = ["Feed the walrus"]
    add(dana, FILE), add(dana, LOG, allowed_tools=["tracker__create_ticket"])
    allow_all(dana, hold(f"Tom: {TASK}"))
    work()
    assert filed(tracker) == filing[FILE]


def test_the_same_words_are_one_step(dana, filing, harness, hold):
    add(dana, FILE)
    add(dana, FILE.capitalize(), expect=409)
    dana.patch(f"/meetings/{(meeting := dana.book())['id']}/plan", {"series": "Zoo"})
    add(dana, FILE, template="", meeting_id=meeting["id"])
    hold(f"Tom: {TASK}")
    assert len(harness.of_kind("meeting_step")) == 1


def test_a_step_has_only_connected_tools_and_a_limit(dana, filing, harness, hold, monkeypatch):
    monkeypatch.setattr(changes, "MAX_CHANGES", 1)
    working, offered = harness.answer, set()

    def answer(turn):
        if turn["kind"] == "meeting_step":
            offered.update(tool["name"] for tool in rpc(turn, "tools/list").json()["result"]["tools"])
        return working(turn)

    harness.answer = answer
    add(dana, FILE)
    meeting = hold(f"Tom: {TASK}")
    assert offered and all(name.startswith("tracker__") for name in offered)
    assert len(dana.get(f"/meetings/{meeting['id']}/steps")["changes"]) == 1


def test_steps_wait_for_notes_that_are_held_and_answer_no_channel(dana, slack, harness, recall, work):
    add(dana, "draft a follow-up mail")
    harness.answer = obliging
    slack.say(f"@agent join {ZOOM}")
    work()
    harness.answer = writing({**NOTES, "decisions": [{"text": f"No {n}.", "quote": TASK} for n in range(4)]}, [""])
    call = recall.bot.admit()
    call.speak("Tom", TASK)
    call.end()
    work(seconds=30)
    (meeting,) = dana.get("/meetings")["items"]
    assert dana.get(f"/meetings/{meeting['id']}/steps")["state"] == "held" and not harness.of_kind("meeting_step")
    harness.answer = lambda turn: "Dear heron"
    dana.post("/buttons", {"action": "send_notes", "target": meeting["id"]})
    work()
    assert "Dear heron" in dana.get("/inbox")["items"][0]["text"] and "heron" not in str(dana.messages(meeting))


def test_willows_own_agent_goes_on_after_a_call_is_held(dana, model, connect, tracker, hold, work):
    connect()
    add(dana, FILE)
    tickets = [UseTool("tracker__create_ticket", {"title": title}) for title in ("One", "Two")]
    model.script = [structured(**NOTES), reviewing(), *tickets, "Two tickets await you."]
    meeting = hold(f"Tom: {TASK}")
    assert "Tom: Feed the walrus." in str(model.requests[-1].json) and "await you" in dana.texts(meeting)[-1]
    held = dana.get(f"/meetings/{meeting['id']}/steps")["changes"]
    dana.post(f"/meetings/{meeting['id']}/steps/decision", {"allow": [0]}, expect=422)
    dana.post(f"/meetings/{meeting['id']}/steps/decision", {"allow": [held[1]["id"]]})
    work()
    assert filed(tracker) == ["Two"]


def test_with_no_model_it_says_so_and_a_rehearsal_runs_no_step(dana, agent, hold, visit, work):
    add(dana, FILE)
    assert dana.texts(hold(f"Tom: {TASK}"))[-1].endswith("I couldn't finish this, because no model is set up.")
    browser = visit(dana)
    path = browser.post("/meetings/rehearse", {"agent": "support-agent"}).path
    work()
    browser.post(f"{path}/play", {"sample": "1"})
    work(minutes=5)
    browser.post(f"{path}/end")
    work(minutes=1)
    assert dana.get(path)["state"] == "done"
    dana.get(f"{path}/steps", expect=404)
