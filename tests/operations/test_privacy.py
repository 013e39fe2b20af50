"""Erasing a person, exporting a member's data, and deleting a member."""

import io
import json
import random
import tracemalloc
import zipfile

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection, models

from agents.models import Agent, Notice
from agents.platforms.erasure import forget_deleted_agents_keys
from meetings.models import Meeting
from operations import backup, erasures
from operations.privacy import export, listing
from operations.privacy.models import PrivacyRequest
from tests.client import AGENT, MEET, TEAMS, ZOOM
from tests.operations.history import PASSCODE, WORDS
from tests.operations.tables import tables_holding
from tests.standins.calendars import Feeds
from tests.standins.cursor import Cursor
from tests.standins.post import hold_meeting, soon
from tests.standins.server import Response
from willow.orgs.models import Member

HERS, HIS = "I'll send the walrus contract by Friday.", "I'll book the otter room tomorrow."
# Tables with a member's key that the export leaves out, and why.
NOT_EXPORTED = {
    "what others set up": "agents.Agent_members agents.Trigger tools.Connection tools.Grant",
    "copies of what it has": "account.EmailAddress actions.Listing agents.Turn meetings.Meeting",
    "bookkeeping": "aloud.Listening email.Copy email.Incoming email.Letter leaving.Offer",
    "counts": "willow_agents.Usage",
}


@pytest.fixture(autouse=True)
def own_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def erase(admin, work, *names):
    admin.post("/erasures", {"names": names, "reference": "DSR-7"}, expect=202)
    work()


def said(client, meeting):
    return [(line["speaker"], line["text"]) for line in client.transcript(meeting)]


def traces(*words):
    return {word: tables for word in words if (tables := tables_holding(word))}


def files_of(client):
    archive = zipfile.ZipFile(io.BytesIO(client.request("GET", "/me/export").content))
    return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.fixture
def held(lee, custom_agent, harness, bring, work):
    """Lee's private meeting. What its notes say of Tom's task comes partly from Zoë."""
    items = [
        {"text": "Send the walrus contract", "quote": HERS},
        {"text": "Book the room for the walrus signing", "quote": HIS, "owner": "Tom"},
    ]
    notes = {"title": "Walrus deal", "overview": "Zoë wants a walrus.", "action_items": items}
    harness.answer = lambda turn: Response(200, {"output": notes}) if "summary" in turn["kind"] else "A walrus."
    meeting, call = bring(by=lee)
    call.arrive("Zoë Marsh (Guest)")
    call.speak("Zoë Marsh (Guest)", HERS)
    call.speak("Tom", HIS)
    call.speak("Zoë", "I am somebody else.")
    call.write("Tom", "@Support Agent what did she want?")
    call.write("Zoë Marsh (Guest)", "pelican")
    work()
    call.end()
    call.finish_transcript()
    work(seconds=30)
    return meeting


def test_no_table_keeps_a_persons_words_or_what_was_drawn_from_them(history):
    dana, hers = history.dana, [WORDS[each] for each in ("speech", "chat", "name")]
    assert len(traces(*hers)) == 3
    erase(dana, history.work, "ottoline")
    history.work(minutes=20)
    # Her address is among those whom the bringer expected.
    assert traces(*hers) == {"Ottoline": {"preparation_plan"}}
    assert not dana.get("/search?q=walrus")["items"] and dana.get("/search?q=launch")["items"]
    assert {speaker for speaker, _ in said(dana, history.meeting)} == {"Tom"}
    assert history.browser.get(history.path).status == 200


def test_an_admin_erases_by_name_without_reading_and_what_others_said_stays(held, dana, lee, outsider, work, visit):
    item = next(each for each in lee.get("/action-items")["items"] if "room" in each["text"])
    lee.patch(f"/action-items/{item['id']}", {"state": "done"})
    lee.post("/erasures", {"names": ["Tom"]}, expect=403)
    dana.post("/erasures", {"names": [" "]}, expect=422)
    erase(outsider, work, "Tom")

    browser, typed = visit(dana), {"names": " zoe  MARSH\r\n", "reference": "DSR-7"}
    page = browser.post("/settings/privacy-requests", typed | {"erase": "other names"})
    assert "Zoë Marsh (Guest)2 lines in 1 meeting" in page.text and "walrus" not in page.html
    assert len(said(lee, held)) == 3
    browser.post("/settings/privacy-requests", typed | {"erase": page.html.split('name="erase" value="')[1][:32]})
    work()

    assert not traces("walrus", "pelican", "Marsh")
    assert said(lee, held) == [("Tom", HIS), ("Zoë", "I am somebody else.")]
    assert [(each["id"], each["text"]) for each in lee.get("/action-items?state=done")["items"]] == [(item["id"], HIS)]
    assert "erased from this meeting on request" in lee.meeting(held)["summary"]
    assert lee.texts(held, kind="summary") == [lee.meeting(held)["summary"]]
    (notice,) = lee.member.notices.filter(text__contains="privacy request")
    assert held["id"] in notice.buttons[0]["url"]
    assert [(each["meetings"], bool(each["done_at"])) for each in dana.get("/erasures")["items"]] == [(1, True)]
    assert "Dana had a person's words erased (reference: DSR-7)" in browser.get("/settings/audit-log").text
    dana.get(f"/meetings/{held['id']}/transcript", expect=403)

    lee.post(f"/meetings/{held['id']}/summary", {}, expect=202)
    work()
    assert "on request" not in lee.meeting(held)["summary"]


def test_follow_ups_and_memory_that_drew_on_them_go_too(script, held, dana, lee, harness, work, decide):
    harness.answer = script.answer
    script.call(lee, "remember", text="Lee prefers tea.")
    harness.answer = lambda turn: "About a marmot."
    session = lee.send("Tell me a story.")
    work()
    harness.answer = script.answer
    script.call(lee, "search_meetings", session, question="contract")
    script.call(lee, "remember", session, text="She sends the walrus contract.")
    decide("allow_once", by=lee)
    harness.answer = lambda turn: "In short: a walrus."
    lee.send("Shorter, please.", session)
    work()
    assert {"tools_note", "agents_message"} <= tables_holding("walrus")
    erase(dana, work, "Zoë Marsh")
    assert not traces("walrus") and "About a marmot." in lee.texts(session)
    assert [each["text"] for each in lee.get("/memory")["items"]] == ["Lee prefers tea."]


def test_a_later_room_that_heard_of_them_loses_the_agents_answers(held, dana, lee, harness, work, bring):
    lee.patch(f"/meetings/{held['id']}/plan", {"series": "Zoo"})
    later, call = bring(ZOOM, by=lee)
    call.speak("Tom", "Where do we stand?")
    for opened in True, False:
        lee.patch(f"/meetings/{later['id']}/plan", {"series": "Zoo", "open_last_time": opened})
        call.write("Tom", f"@Support Agent is it {opened} that something is still open?")
        work(seconds=40)
    harness.answer = lambda turn: Response(200, {"output": {"overview": "A short call."}})
    call.end()
    work(seconds=30)
    assert "walrus" in lee.meeting(later)["summary"] and len(call.answers) == 2
    erase(dana, work, "Zoë Marsh")
    assert not traces("walrus")
    assert said(lee, later) == [("Tom", "Where do we stand?")] and "A short call." in lee.meeting(later)["summary"]


@pytest.mark.parametrize("when", ["live", "ended", "summarized"])
def test_a_later_transcript_brings_nothing_back(when, dana, lee, agent, recall, bring, work):
    recall.transcribes_at_once = False
    meeting, call = bring(by=lee)
    call.speak("Speaker 2", "We decided on the walrus.")
    call.speak("Tom", HIS)
    name = "Speaker 2"
    if when != "live":
        call.end()
        work(seconds=30 if when == "summarized" else 1)
    if when == "summarized":
        lee.post(f"/meetings/{meeting['id']}/corrections", {"speaker": name, "name": (name := "Priya")})
        assert dana.post("/erasures/preview", {"names": ["Speaker 2"]})["other_names"] == ["Priya"]
    erase(dana, work, name)
    assert said(lee, meeting) == [("Tom", HIS)]
    if when == "live":
        assert not dana.get("/erasures")["items"][0]["done_at"]
        call.speak(name, "And a second walrus.")
        call.write(name, "@Support Agent please leave")
        work()
    call.finish_transcript()
    for _ in range(4):
        work(minutes=6)
        assert not traces("walrus", "Priya", "Speaker 2")
    assert call.media_deleted and "otter" in lee.meeting(meeting)["summary"]
    assert ("on request" in lee.meeting(meeting)["summary"]) == (when == "summarized")
    assert dana.get("/erasures")["items"][0]["done_at"]
    assert lee.member.notices.filter(text__contains="privacy request").count() == 1

    later, call = bring(ZOOM, by=lee)
    call.speak(name, "I am back, and have agreed.")
    call.end()
    work(seconds=30)
    assert len(said(lee, later)) == 1


@pytest.mark.parametrize(
    ("hers", "his", "renamings", "his_now"),
    [
        ("Tom", "Priya", [("Priya", "X"), ("Tom", "Priya"), ("X", "Tom")], "Tom"),
        ("Speaker 1", "Speaker 2", [("Speaker 1", "Tom"), ("Tom", "Priya"), ("Speaker 2", "Tom")], "Tom"),
        ("Tom", "Speaker 2", [("Tom", "Priya"), ("Speaker 2", "Tom"), ("Tom", "Tom Baker")], "Tom Baker"),
        ("Guest", "Guest (2)", [("Guest", "Priya")], "Guest (2)"),
    ],
)
def test_a_label_that_was_once_theirs_costs_nobody_else_a_word(
    hers, his, renamings, his_now, dana, agent, recall, bring, work
):
    recall.transcribes_at_once = False
    meeting, call = bring()
    call.speak(hers, HERS)
    call.speak(his, HIS)
    call.end()
    work(seconds=30)
    rename(dana, meeting, renamings)
    erase(dana, work, "Priya")
    assert said(dana, meeting) == [(his_now, HIS)]
    call.finish_transcript()
    for _ in range(4):
        work(minutes=6)
    assert call.media_deleted and said(dana, meeting) == [(his_now, HIS)] and not traces("walrus")


def rename(client, meeting, renamings):
    for speaker, name in renamings:
        client.post(f"/meetings/{meeting['id']}/corrections", {"speaker": speaker, "name": name})


def test_their_old_label_can_be_given_to_another_before_the_final_transcript(dana, agent, recall, bring, work):
    recall.transcribes_at_once = False
    meeting, call = bring()
    call.speak("Tom", HERS)
    call.speak("Speaker 2", HIS)
    call.speak("Mina", "I saw a pelican.")
    call.end()
    work(seconds=30)
    rename(dana, meeting, [("Tom", "Priya"), ("Mina", "Mina Roy")])
    erase(dana, work, "Priya")
    erase(dana, work, "Mina Roy")
    rename(dana, meeting, [("Speaker 2", "Tom")])
    call.finish_transcript()
    for _ in range(4):
        work(minutes=6)
    assert call.media_deleted and said(dana, meeting) == [("Tom", HIS)] and not traces("walrus", "Priya", "Mina")


@pytest.mark.parametrize(
    ("hers", "his", "renamings"),
    [
        ("Tom", "Priya", [("Priya", "X"), ("Tom", "Priya"), ("X", "Tom")]),
        ("Speaker 1", "Speaker 2", [("Speaker 2", "Priya"), ("Priya", "Tom"), ("Speaker 1", "Priya")]),
    ],
)
def test_a_backup_from_before_names_were_put_right_loses_the_right_persons_words(
    hers, his, renamings, dana, agent, bring, work
):
    meeting, call = bring()
    call.speak(hers, HERS)
    call.speak(his, HIS)
    call.end()
    work(seconds=30)
    backups = []
    for renaming in renamings:
        backup.write(file := io.BytesIO())
        backups.append(file.getvalue())
        rename(dana, meeting, [renaming])
    erase(dana, work, "Priya")
    for each in backups:
        call_command("flush", interactive=False)
        backup.restore(io.BytesIO(each))
        assert [text for _, text in said(dana, meeting)] == [HIS] and not traces("walrus")
        assert "otter" in dana.meeting(meeting)["summary"]


@pytest.mark.parametrize("which", ["theirs", "a later one"])
def test_erasing_gives_a_former_reader_nothing_that_was_written_since(which, held, dana, lee, harness, work, bring):
    lee.patch(f"/meetings/{held['id']}/plan", {"series": "Zoo"})
    meeting, call = bring(ZOOM, by=lee)
    path, asked = f"/meetings/{meeting['id']}", dana.book(ZOOM)
    lee.patch(f"{path}/plan", {"series": "Zoo", "open_last_time": True})
    lee.post(f"{path}/share", {"member_id": str(dana.member.pk)})
    call.speak("Zoë Marsh" if which == "theirs" else "Tom", "Where do we stand?")
    call.write("Tom", "@Support Agent what is still open?")
    work(seconds=40)
    harness.answer = lambda turn: Response(200, {"output": {"overview": "A short call."}})
    call.end()
    work(seconds=30)
    assert "walrus" in str(dana.messages(asked, kind="summary"))
    lee.delete(f"{path}/share/{dana.member.pk}")
    lee.post(f"{path}/points", {"section": "decisions", "text": "Sell the marmot."})
    erase(dana, work, "Zoë Marsh")
    (hers,) = dana.messages(asked, kind="summary")
    assert "marmot" not in str(hers) and "marmot" in lee.meeting(meeting)["summary"] and not traces("walrus")


def test_an_old_call_that_is_imported_later_comes_without_them(dana, lee, agent, work):
    erase(dana, work, "Priya")
    file = f"Priya: {HERS}\nTom: {HIS}\n"
    url = f"{lee.base_url}/api/v1/imports?filename=a.txt&started_at=2020-01-01T10:00:00Z"
    assert said(lee, lee.http.post(url, data=file, timeout=30).json()) == [("Tom", HIS)]


def test_an_import_that_was_dated_ahead_is_erased_from_too(dana, lee, agent, work):
    url = f"{lee.base_url}/api/v1/imports?filename=a.txt&started_at={soon(hours=5):%Y-%m-%dT%H:%M:%SZ}"
    meeting = lee.http.post(url, data=f"Priya: {HERS}\nTom: {HIS}\n", timeout=30).json()
    assert dana.post("/erasures/preview", {"names": ["Priya"]})["meetings"] == 1
    erase(dana, work, "Priya")
    assert said(lee, meeting) == [("Tom", HIS)]


def test_someone_who_opted_out_is_no_longer_named_for_it(dana, lee, agent, bring, work):
    meeting, call = bring(by=lee)
    call.write("Zoë Marsh", "@Support Agent opt out")
    work(seconds=30)
    assert dana.post("/erasures/preview", {"names": ["Zoë Marsh"]})["meetings"] == 1
    erase(dana, work, "Zoë Marsh")
    assert not traces("Marsh") and lee.meeting(meeting)["reason"].startswith("Someone opted out")


def test_someone_who_sent_the_agent_out_is_not_named_by_their_earlier_label(dana, lee, agent, bring, work):
    meeting, call = bring(by=lee)
    call.speak("zmarsh", HERS)
    call.write("zmarsh", "@Support Agent please leave")
    for _ in range(2):
        work(minutes=1)
    lee.post(f"/meetings/{meeting['id']}/corrections", {"speaker": "zmarsh", "name": "Zoë Marsh"})
    erase(dana, work, "Zoë Marsh")
    assert not traces("zmarsh") and lee.meeting(meeting)["reason"].startswith("Someone asked")


@pytest.mark.parametrize("words", ["opt out", "please leave", "I do not consent to being recorded"])
def test_a_deleted_meeting_no_longer_names_whoever_stopped_it(words, lee, agent, bring, work):
    meeting, call = bring(by=lee)
    call.speak("Tom", HIS)
    call.write("Zoë Marsh", f"@Support Agent {words}")
    for _ in range(3):
        work(minutes=1)
    assert "Zoë Marsh" in str(lee.texts(meeting))
    lee.delete(f"/meetings/{meeting['id']}")
    work()
    assert not traces("Marsh")


@pytest.mark.parametrize("asked", ["erasure", "deletion"])
def test_a_meeting_that_fails_holds_up_no_other(asked, dana, lee, agent, bring, work):
    for url in MEET, ZOOM, TEAMS:
        _, call = bring(url, by=lee)
        call.speak("Priya", HERS)
        call.end()
        work(seconds=30)
    Meeting.objects.update(notes=["damaged"])
    Meeting.objects.filter(pk=list(Meeting.objects.order_by("starts_at"))[1].pk).update(notes=None)
    if asked == "erasure":
        dana.post("/erasures", {"names": ["Priya"]}, expect=202)
    else:
        dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    work()
    assert [each.lines.count() for each in Meeting.objects.order_by("starts_at")] == [1, 0, 1]
    assert "2 of its meetings" in str(dana.get("/failures")["items"])
    assert lee.member.notices.filter(text__contains="privacy request").exists() == (asked == "erasure")
    assert PrivacyRequest.objects.get().done_at is None

    Meeting.objects.update(notes=None)
    work(minutes=1)
    assert PrivacyRequest.objects.get().done_at and not traces("walrus")


@pytest.mark.parametrize("told_by", ["list", "database"])
def test_a_restore_erases_and_deletes_again(told_by, held, dana, lee, work, tmp_path):
    if told_by == "database" and connection.vendor != "sqlite":
        pytest.skip("it copies SQLite's file")
    lee.post(f"/meetings/{held['id']}/share", {"member_id": str(dana.member.pk)})
    lee.send("About the marmot.")
    work()
    backup.write(file := io.BytesIO())
    erase(dana, work, "Zoë Marsh")
    dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    work()
    assert "Marsh" not in (tmp_path / listing.LIST).read_text()
    if told_by == "database":
        connection.cursor().execute("VACUUM INTO %s", [str(tmp_path / "old.sqlite3")])
        (tmp_path / listing.LIST).unlink()
    call_command("flush", interactive=False)
    assert backup.restore(io.BytesIO(file.getvalue())).erased_again == 1
    assert not traces("walrus", "pelican", "Marsh", "marmot", "lee@acme.example")
    assert ("Tom", HIS) in said(dana, held) and erasures.erase_again() == 0
    lee.get("/me", expect=401)


def test_a_backup_from_before_they_were_named_brings_no_words_back(dana, agent, recall, bring, work):
    meetings = []
    for url, words in (MEET, HERS), (ZOOM, HIS):
        meeting, call = bring(url)
        call.speak("Speaker 2", words)
        call.end()
        work(seconds=30)
        meetings.append(meeting)
    backup.write(file := io.BytesIO())
    dana.post(f"/meetings/{meetings[0]['id']}/corrections", {"speaker": "Speaker 2", "name": "Priya"})
    erase(dana, work, "Priya")
    call_command("flush", interactive=False)
    backup.restore(io.BytesIO(file.getvalue()))
    assert [said(dana, each) for each in meetings] == [[], [("Speaker 2", HIS)]] and not traces("walrus")


def test_an_older_backup_costs_no_meeting_that_was_handed_over_since(held, dana, lee, work):
    backup.write(older := io.BytesIO())
    lee.post(f"/meetings/{held['id']}/hand-over", {"member_id": str(dana.member.pk)})
    dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    work()
    backup.write(newer := io.BytesIO())
    for file, status in (older, 403), (newer, 200):
        call_command("flush", interactive=False)
        backup.restore(io.BytesIO(file.getvalue()))
        work()
        dana.get(f"/meetings/{held['id']}/transcript", expect=status)
        assert tables_holding("otter")


def test_an_older_backup_costs_no_meeting_that_was_held_and_shared_since(dana, lee, agent, recall, work):
    meeting = lee.book(ZOOM, join_at=soon(hours=1).isoformat(), title="The ibex review")
    work()
    backup.write(older := io.BytesIO())
    work(hours=1)
    hold_meeting(recall.bot, HIS)
    work(seconds=30)
    lee.post(f"/meetings/{meeting['id']}/share", {"member_id": str(dana.member.pk)})
    dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    work()
    backup.write(newer := io.BytesIO())
    for file in older, newer:
        call_command("flush", interactive=False)
        backup.restore(io.BytesIO(file.getvalue()))
        work()
        assert bool(traces("ibex", PASSCODE)) == (file is newer)
    assert said(dana, meeting) == [("Tomas", HIS)]


def test_a_restore_brings_back_no_calendar_that_was_disconnected(dana, lee, agent, recall, work):
    with Feeds() as feeds:
        feeds.add(lee.member.email, soon(hours=3))
        for each in dana, lee:
            asked = {"kind": "feed", "url": feeds.address(each.member.email), "agent": AGENT, "join": "all"}
            calendar = each.post("/calendars", asked)
        work()
        assert Meeting.objects.get().state == "scheduled"
        backup.write(file := io.BytesIO())
        lee.delete(f"/calendars/{calendar['id']}")
        work()
        call_command("flush", interactive=False)
        backup.restore(io.BytesIO(file.getvalue()))
        assert dana.get("/calendars")["items"] and not lee.get("/calendars")["items"]
        assert Meeting.objects.get().state == "cancelled"


def test_every_table_with_a_members_key_is_exported_or_says_why_not():
    keyed = {
        model._meta.label
        for model in apps.get_models(include_auto_created=True)
        for field in model._meta.concrete_fields
        if isinstance(field, models.ForeignKey) and field.related_model is Member
    }
    decided = {label for label, _, _ in export.TABLES.values()} | set(" ".join(NOT_EXPORTED.values()).split())
    assert not keyed - decided


def test_a_member_exports_what_is_theirs_and_is_deleted_from_every_table(history):
    dana, lee, work = history.dana, history.lee, history.work
    files = files_of(dana)
    (meeting,) = (json.loads(text) for name, text in files.items() if name.endswith(f"{history.meeting['id']}.json"))
    assert "walrus" in meeting["transcript"][0]["text"] and meeting["notes"] and meeting["chat"]
    assert "tea ☕" in files["memory.json"] and "marmot" in files["requests.json"]
    secrets = [dana.key, "dana-token", history.harness.secret, history.receiver.secret, "private-0f3a9c", "Any news?"]
    assert not [(each, name) for each in secrets for name, text in files.items() if each in text]
    assert "marmot" not in str(theirs := files_of(lee)) and "Any news?" in theirs["messages.json"]
    assert history.browser.post("/settings/your-data/export").headers["Content-Type"] == "application/zip"

    lee.post(f"/members/{dana.member.pk}/delete", expect=403)
    history.outsider.post(f"/members/{dana.member.pk}/delete", expect=404)
    dana.post(f"/members/{dana.member.pk}/delete", expect=409)
    dana.patch(f"/members/{lee.member.pk}", {"role": "admin", "is_operator": True})
    browser, path = history.visit(lee), f"/settings/members/{dana.member.pk}/delete"
    assert "Type dana@acme.example to delete" in browser.post(path, {"email": "lee@acme.example"}).text
    assert "Dana is deleted" in browser.post(path, {"email": "Dana@acme.example "}).text
    work(minutes=2)
    work(days=31)

    assert not traces("dana@acme.example", "marmot", "prefers tea", "dana-token", "What was decided?")
    left = {
        relation.related_model._meta.label
        for relation in Member._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel)
        and relation.on_delete is models.CASCADE
        and relation.related_model._base_manager.filter(**{relation.field.name: dana.member}).exists()
    }
    assert left == {"meetings.Meeting"}
    kept = Meeting.objects.filter(bringer=dana.member, deleted=False)
    assert [str(each.pk) for each in kept] == [history.meeting["id"]]
    page = history.visit(lee).get(history.path)
    assert "walrus" in page.text and "A deleted member" in page.text
    assert [each["email"] for each in lee.get("/members")["items"]] == ["lee@acme.example"]
    lee.patch(f"/members/{dana.member.pk}", {"is_active": True}, expect=404)
    lee.post("/members", {"email": "dana@acme.example"}, expect=201)


def test_an_export_is_never_whole_in_memory(dana, agent, tmp_path):
    texts = [random.Random(number).randbytes(4000).hex() for number in range(2000)]
    assert json.loads(files_of(dana)["inbox.json"]) == []  # it also loads whatever is imported on first use
    agent_id = Agent.objects.get().pk
    Notice.objects.bulk_create(Notice(member=dana.member, agent_id=agent_id, text=text) for text in texts)
    tracemalloc.start()
    try:
        with dana.request("GET", "/me/export", stream=True) as response, (tmp_path / "export.zip").open("wb") as file:
            file.writelines(response.iter_content(2**16))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "export.zip").stat().st_size / 2
    assert [each["text"] for each in json.loads(zipfile.ZipFile(tmp_path / "export.zip").read("inbox.json"))] == texts


def test_a_deleted_members_calls_end_and_only_the_shared_one_gets_notes(dana, lee, agent, bring, work):
    lee.add_agent("Mine", access="personal", instructions="Mind the marmot.")
    (shared, first), (_, second) = bring(MEET, by=lee), bring(ZOOM, by=lee)
    lee.book(TEAMS, agent=AGENT)
    team = lee.post("/teams", {"name": "Sales", "members": [str(each.member.pk) for each in (dana, lee)]})
    lee.post(f"/meetings/{shared['id']}/share", {"team_id": team["id"]})
    first.speak("Tom", HIS)
    second.speak("Tom", HERS)
    dana.post(f"/members/{lee.member.pk}/delete", expect=202)
    for _ in range(4):
        work(minutes=6)
    assert first.over and second.over and said(dana, shared) == [("Tom", HIS)]
    assert not traces("walrus", "marmot", PASSCODE) and not lee.member.sessions.exists()


@pytest.mark.parametrize("by_an_earlier_version", [False, True])
def test_a_deleted_agent_keeps_no_key(by_an_earlier_version, dana, work):
    with Cursor() as cursor:
        secret = dana.post("/agents", {"name": "Coder", "platform": "cursor", "config": cursor.config()})
        dana.send("Hello.", agent="coder")
        work(seconds=10)
        keys = [cursor.config()["api_key"], Agent.objects.get(slug=secret["slug"]).signing_secret]
        assert "Hello." in cursor.held() and len(traces(*keys)) == 2
        if by_an_earlier_version:
            Agent.objects.update(deleted=True)
            forget_deleted_agents_keys()
        else:
            dana.delete("/agents/coder")
        work(seconds=10)
        assert "Hello." not in cursor.held() and not traces(*keys)
