import io
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from meetings.features.reminders.models import Reminder
from meetings.models import Line, Meeting
from operations import backup
from tests.client import AGENT, Client
from tests.meetings.transcript import saved
from tests.operations.history import known_key  # noqa: F401
from tests.standins.harness import Harness
from tests.standins.receiver import Receiver
from tests.standins.server import Response
from tests.web.conftest import page  # noqa: F401

TASK = "I'll send the walrus contract tomorrow."
TURNS = [("Mara Quist", 4, "We decided to ship on Friday."), ("3M - Karen Olsen", 15, TASK)]
TEAMS = saved.word(saved.teams_text(TURNS))


def send(client, content=TEAMS, expect=201, headers=None, **query):
    response = client.request("POST", "/imports", params=query, data=content, headers=headers)
    assert response.status_code == expect, response.text
    return response.json()


def test_a_file_becomes_a_private_searchable_meeting_and_nothing_else_happens(custom_agent, harness, dana, lee, work):
    with Receiver() as receiver:
        receiver.secret = lee.post("/webhooks", {"url": receiver.url})["secret"]
        meeting = send(lee, agent=AGENT, filename="call.docx")
        work()
        assert not receiver.requests and not harness.requests
    assert (meeting["title"], meeting["starts_at"]) == ("Weekly sync", "2031-03-04T15:00:00Z")
    assert (meeting["state"], meeting["summary"], meeting["platform"]) == ("done", None, "imported")
    assert meeting["speakers"] == {"Mara Quist": 1, "3M - Karen Olsen": 1}
    assert [(line["speaker"], line["start"], line["text"]) for line in lee.transcript(meeting)] == TURNS
    assert lee.get("/search?q=walrus")["items"] and not dana.get("/search?q=walrus")["items"]
    assert dana.meeting(meeting)["title"] is None
    dana.get(f"/meetings/{meeting['id']}/transcript", expect=403)
    lee.post(f"/meetings/{meeting['id']}/summary/send", expect=409)
    assert dana.get("/usage?month=2031-03")["items"][0]["meetings"] == 0


def test_notes_are_written_on_request_as_of_the_meetings_own_day(custom_agent, harness, dana, work):
    meeting = send(dana, title="Globex", started_at="2020-05-06T10:00:00+02:00")
    notes = {"overview": "It ships.", "action_items": [{"text": TASK, "quote": TASK, "due": "tomorrow"}]}
    harness.answer = lambda turn: Response(200, {"output": notes})
    dana.post(f"/meetings/{meeting['id']}/corrections", {"speaker": "3M - Karen Olsen", "name": "Karen"})
    dana.post(f"/meetings/{meeting['id']}/summary", {}, expect=202)
    assert dana.meeting(meeting)["writing"]
    work()
    done = dana.meeting(meeting)
    assert (done["state"], done["title"], done["starts_at"]) == ("done", "Globex", "2020-05-06T08:00:00Z")
    assert done["notes"]["action_items"][0]["due_on"] == "2020-05-07"
    assert dana.texts(meeting, kind="summary") == [done["summary"]]


def test_its_notes_set_off_no_step_and_no_reminder(custom_agent, harness, dana, work):
    dana.post("/steps", {"text": "file each action item", "template": "general"})
    meeting = send(dana, saved.otter([(dana.member.display_name, 1, TASK)]).encode())
    item = {"text": TASK, "quote": TASK, "owner": dana.member.display_name, "due": "tomorrow"}
    harness.answer = lambda turn: Response(200, {"output": {"overview": "It ships.", "action_items": [item]}})
    dana.post(f"/meetings/{meeting['id']}/summary", {}, expect=202)
    work()
    assert dana.meeting(meeting)["notes"]["action_items"][0]["owner"] and not Reminder.objects.exists()
    assert "meeting_step" not in {each.json["kind"] for each in harness.requests}


def test_copies_make_one_meeting_for_each_member_until_it_is_deleted(agent, dana, lee, work):
    with ThreadPoolExecutor(3) as pool:
        copies = list(pool.map(lambda _: send(Client(dana.base_url, dana.key)), range(3)))
    copies.append(send(dana, saved.teams_text(TURNS).replace("\n", "\r\n").encode(), filename="other.txt"))
    assert len({copy["id"] for copy in copies}) == sum(copy["new"] for copy in copies) == 1
    assert send(lee)["new"] and send(dana, saved.teams_text(TURNS).replace("March 4", "March 5").encode())["new"]
    work()
    for meeting in Meeting.objects.filter(bringer=dana.member):
        dana.delete(f"/meetings/{meeting.pk}")
    assert not dana.get("/search?q=walrus")["items"] and Line.objects.count() == len(TURNS)
    assert send(dana)["new"]


def test_refusals_name_the_cause_and_store_nothing(agent, dana, lee, outsider):
    dana.add_agent("Mine", access="personal")
    assert "mine, support-agent" in send(dana, expect=422)["detail"]
    send(lee, agent="mine", expect=404)
    send(outsider, agent=AGENT, expect=404)
    assert "No speech" in send(lee, b"", 422)["detail"]
    assert "started_at" in send(lee, started_at="9999-12-31T23:59:59Z", expect=422)["detail"]
    assert not Meeting.objects.exists()


def test_a_file_may_be_larger_than_other_bodies(agent, dana):
    large, once = b"Ann: Hello.\n" + b" " * 2**21, {"Idempotency-Key": "one"}
    assert send(dana, large, headers=once) == send(dana, large, headers=once)
    send(dana, large, 409, once, title="Another")


def test_retention_goes_by_the_meetings_own_date(agent, dana, work):
    old = (timezone.now() - timedelta(days=40)).isoformat()
    meeting = send(dana, started_at=old)
    dana.put("/retention", {"days": 30})
    work(hours=2)
    dana.get(f"/meetings/{meeting['id']}", expect=404)
    assert "keeps meetings for 30 days" in send(dana, started_at=old, expect=409)["detail"]
    assert not Line.objects.exists()


def test_it_comes_back_from_a_backup_and_is_still_known(known_key, agent, dana, work):
    meeting = send(dana)
    work()
    backup.write(file := io.BytesIO())
    call_command("flush", interactive=False)
    backup.restore(io.BytesIO(file.getvalue()))
    assert len(dana.transcript(meeting)) == len(TURNS) and dana.get("/search?q=walrus")["items"]
    assert send(dana)["id"] == meeting["id"]


@pytest.mark.parametrize("year", [2020, 2090])
def test_it_goes_only_where_the_agent_ran_when_it_was_imported(year, custom_agent, dana, lee, work):
    before = send(lee, started_at=f"{year}-01-01T00:00:00Z")
    work(seconds=1)
    with Harness() as elsewhere:
        dana.patch(f"/agents/{AGENT}", {"config": {"url": elsewhere.url}})
        elsewhere.secret = dana.post(f"/agents/{AGENT}/signing-secret", {})["signing_secret"]
        work(seconds=1)
        after = send(lee, b"Ann: We decided on the pelican.", started_at=f"{year}-01-01T00:00:00Z")
        for meeting in before, after:
            lee.post(f"/meetings/{meeting['id']}/summary", {})
        work()
        assert {each.json["meeting"]["id"] for each in elsewhere.requests} == {after["id"]}
    assert "walrus" in lee.meeting(before)["summary"]


@pytest.fixture
def folder(tmp_path):
    files = {
        "bad.txt": b"\xff",
        "call.docx": TEAMS,
        "2020-05-06 10.00.00 Sales 85288040723/meeting_saved_closed_caption.txt": saved.zoom_captions(TURNS).encode(),
        "undated.vtt": saved.zoom([("<b>Ann</b> & Co", 1, "Hello.")]).encode(),
        "video.mp4": b"\xff",
        "~$call.docx": b"\xff",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    os.utime(tmp_path / "undated.vtt", (1.6e9, 1.6e9))
    return tmp_path


def test_the_command_takes_a_folder_and_a_bad_file_costs_only_itself(agent, dana, folder, monkeypatch):
    def run(*flags):
        with pytest.raises(CommandError, match="1 of 4 could not"):
            call_command("import", str(folder), *flags, stdout=(out := io.StringIO()))
        return out.getvalue()

    monkeypatch.setenv("WILLOW_API_KEY", dana.key)
    assert "Speakers: Mara Quist (1), 3M - Karen Olsen (1)" in run("--dry-run") and not Meeting.objects.exists()
    printed = run("--yes")
    assert "[2/4]" in printed and "not UTF-8" in printed and printed.endswith("3 imported, 1 refused.\n")
    listed = [(each["title"], each["starts_at"][:10]) for each in dana.get("/meetings")["items"]]
    assert listed == [("Weekly sync", "2031-03-04"), ("undated", "2020-09-13"), ("Sales", "2020-05-06")]
    assert run("--yes").endswith("3 already there, 1 refused.\n")
    monkeypatch.setenv("WILLOW_API_KEY", "wrong")
    with pytest.raises(CommandError, match="valid key"):
        call_command("import", str(folder), "--yes")


def test_the_page_works_without_its_script(agent, dana, lee, visit, work):
    member, files = visit(lee), [("files", ("call.docx", TEAMS)), ("files", ("<i>.txt", b"\xff"))]
    shown = member.post("/meetings/import", {"do": "preview"}, files=files)
    assert "3M - Karen Olsen 1 line" in shown.text and "<i>" not in shown.html and not Meeting.objects.exists()
    assert "Imported" in member.post("/meetings/import", {"do": "import", "agent": AGENT}, files=files).text
    path = f"/meetings/{Meeting.objects.get().pk}"
    assert "has no notes yet" in member.get(path).text and "Weekly sync" in member.get("/meetings?place=imported").text
    assert visit(dana).post(f"{path}/notes/write").status == 403
    assert "is writing the summary" in member.post(f"{path}/notes/write").text
    work()
    assert "Action items" in member.get(path).text and "has no notes yet" not in member.get(path).text


@pytest.fixture
def signed_in(dana, visit):
    """Made before the browser starts, whose event loop would keep the test from the database."""
    return [{"name": each.name, "value": each.value, "url": dana.base_url} for each in visit(dana).http.cookies]


def test_in_a_browser_the_speakers_are_shown_before_anything_is_imported(agent, dana, signed_in, folder, page):
    from playwright.sync_api import expect

    page.context.add_cookies(signed_in)
    page.goto(f"{dana.base_url}/meetings/import")
    page.get_by_label("Or a whole folder").set_input_files(folder)
    expect(page.locator("#found > li")).to_have_count(4)
    expect(page.locator("#found")).to_contain_text("3M - Karen Olsen 1 line")
    assert not dana.get("/meetings")["items"]
    undated = page.locator("#found > li", has_text="undated.vtt")
    undated.get_by_label("Title").fill("Globex")
    undated.get_by_label("Date of").fill("2021-02-03T04:05")
    page.locator("#found > li", has_text="call.docx").get_by_label("Include").uncheck()
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#tally")).to_contain_text("2 imported")
    listed = [(each["title"], each["starts_at"]) for each in dana.get("/meetings")["items"]]
    assert listed == [("Globex", "2021-02-03T04:05:00Z"), ("Sales", "2020-05-06T10:00:00Z")]
