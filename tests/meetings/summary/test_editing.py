"""Templates, and putting the notes right afterwards."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meetings.models import Meeting
from meetings.transcript.corrections import swapped
from tests.client import AGENT
from tests.standins.harness import writing
from tests.standins.models import reviewing, structured
from tests.standins.server import Response

TALK = [
    "Speaker 1: We go with quill on for billing.",
    "Tom: I'll sign the quill on contract by Friday.",
    "Elena: And I can tell the customers.",
]
SIGN = {
    "text": "Sign the quill on contract.",
    "quote": "sign the quill on contract",
    "owner": "Tom",
    "due": "by Friday",
}
TELL = {"text": "Tell the customers.", "quote": "I can tell the customers", "owner": "Elena"}
NOTES = {
    "overview": "Speaker 1 chose quill on.",
    "decisions": [{"text": "Billing moves to quill on.", "quote": "We go with quill on"}],
    "action_items": [SIGN, TELL],
}


@pytest.fixture
def path(custom_agent, harness, hold):
    harness.answer = writing(NOTES)
    return f"/meetings/{hold(*TALK)['id']}"


def items(client, query=""):
    return client.get(f"/action-items{query}")["items"]


def test_a_corrected_word_and_speaker_reach_everything_and_nothing_is_sent_again(path, dana, lee, work, visit):
    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    word = {"find": "Quill On", "replace": "Quillon", "add_to_vocabulary": True}
    lee.post(f"{path}/corrections", word, expect=403)
    assert dana.post(f"{path}/corrections", word) == {"lines": 2}
    dana.post(f"{path}/corrections", {"speaker": "Speaker 1", "name": "Priya"})
    dana.patch(path, {"title": "Billing\nvendor"})
    work()
    meeting, download = lee.get(path), visit(lee).get(f"{path}/download.md").html
    everything = str([meeting, items(lee), lee.get(f"{path}/transcript")]) + download
    assert "quill on" not in everything and "Speaker 1" not in everything and download.startswith("# Billing vendor")
    assert meeting["summary"].startswith("Priya chose Quillon.") and "edited" not in meeting["summary"]
    assert lee.get("/search?q=quillon")["items"] and lee.get("/vocabulary") == {"terms": ["Quillon"]}
    assert len(dana.messages(dana.get(path), kind="summary")) == 1
    for wrong in {"find": "zebra", "replace": "z"}, {"speaker": "Zed", "name": "Z"}, {"find": "billing"}, {}:
        dana.post(f"{path}/corrections", wrong, expect=422)


def test_corrections_hold_when_the_final_transcript_comes_late(dana, agent, bring, work):
    meeting, call = bring()
    call.recall.transcribes_at_once = False
    call.speak("Speaker 1", "We go with quill on for billing from next year.")
    call.end()
    work(seconds=30)
    for correction in {"find": "quill on", "replace": "Quillon"}, {"speaker": "Speaker 1", "name": "Priya"}:
        dana.post(f"/meetings/{meeting['id']}/corrections", correction)
    before = dana.transcript(meeting)
    call.finish_transcript()
    work(minutes=11)
    assert dana.transcript(meeting) == before and Meeting.objects.get().bots.get().has_final_transcript


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("Ann met Anna and ann.", "ann", "Anne", "Anne met Anna and Anne."),
        ("Acme Corp bought Acme.", "Acme", "Acme Corp", "Acme Corp bought Acme Corp."),
        ("We use C++ (not C).", "c++", r"\1 Rust", r"We use \1 Rust (not C)."),
        ("資料は山本さんが送る", "山本", "山田", "資料は山田さんが送る"),
    ],
)
def test_a_correction_is_of_whole_words_and_is_plain_text(text, old, new, result):
    assert swapped(text, old, new) == result


@given(st.text(), st.text(min_size=1), st.text(min_size=1))
def test_a_correction_changes_nothing_where_the_word_is_not(text, old, new):
    assert swapped(text, old, new, any_case=False) == text or old in text


def test_points_are_edited_added_removed_and_given_away(path, dana, lee, outsider):
    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    tell, sign = items(dana)
    point = f"{path}/points/{sign['point_id']}"
    lee.patch(point, {"text": "Mine."}, expect=403)
    dana.patch(point, {"owner_id": str(outsider.member.pk)}, expect=422)
    dana.patch(point, {"owner_id": str(lee.member.pk), "due_on": "2031-03-07"})
    dana.delete(f"{path}/points/{tell['point_id']}")
    dana.post(f"{path}/points", {"section": "topics", "topic": "Risks", "text": "The <b>migration</b> may slip."})
    (mine,) = items(lee, "?mine=true")
    assert (mine["id"], mine["due_on"], items(dana)) == (sign["id"], "2031-03-07", [mine])
    summary = lee.get(path)["summary"]
    assert "Lee: Sign the quill on contract. · due Friday 7 March · edited" in summary and "customers" not in summary
    assert summary.endswith("Risks\n- The <b>migration</b> may slip. · edited")
    dana.patch(f"{path}/points/999", {"text": "?"}, expect=404)


def test_a_rewrite_keeps_edits_removals_and_closed_items_and_sends_nothing(path, dana, harness, work):
    tell, sign = items(dana)
    decision = dana.get(path)["notes"]["decisions"][0]["id"]
    dana.patch(f"/action-items/{sign['id']}", {"state": "done"})
    dana.delete(f"{path}/points/{decision}")
    dana.post(f"{path}/points", {"section": "open_questions", "text": "Who pays?"})
    again = {
        "overview": "Neu geschrieben.",
        "decisions": [{"text": "Wechsel.", "quote": "quill on for billing"}],
        "action_items": [{**SIGN, "text": "Unterschreiben."}, {**TELL, "text": "Kunden informieren."}],
    }
    harness.answer = writing(again)
    dana.post(f"{path}/summary", {"template": "nope"}, expect=422)
    dana.post(f"{path}/summary", {"template": "sales-call", "language": "de", "instructions": "Be terse."}, expect=202)
    dana.post(f"{path}/summary", {}, expect=409)
    assert dana.get(path)["writing"]
    work()
    asked, meeting = harness.of_kind("meeting_summary")[-1]["instructions"], dana.get(path)
    assert all(each in asked for each in ("Objections", "language: de", "Be terse.", "- Who pays?"))
    assert meeting["summary"].startswith("Neu geschrieben.\n\nAufgaben") and not meeting["notes"]["decisions"]
    assert "Who pays? · bearbeitet" in meeting["summary"] and not meeting["writing"]
    assert [(each["id"], each["text"]) for each in items(dana)] == [(tell["id"], "Kunden informieren.")]
    assert [(each["id"], each["text"]) for each in items(dana, "?state=done")] == [(sign["id"], SIGN["text"])]
    assert len(dana.messages(meeting, kind="summary")) == 1
    dana.post(f"{path}/summary/send")
    assert dana.texts(meeting, kind="summary")[1] == meeting["summary"]


def test_a_rewrite_loses_no_open_item_without_a_trace(dana, custom_agent, harness, hold, work):
    send, book = (
        {"text": text, "quote": "send the deck and book the room"} for text in ("Send the deck.", "Book the room.")
    )
    harness.answer = writing({"overview": "Plans.", "action_items": [send, book, TELL]})
    path = f"/meetings/{hold('Tom: I will send the deck and book the room.', TALK[2])['id']}"
    _, booking, sending = items(dana)
    dana.patch(f"/action-items/{sending['id']}", {"state": "done"})
    harness.answer = writing({"overview": "Plans.", "action_items": [book]})
    dana.post(f"{path}/summary", {})
    work()
    assert items(dana) == [booking]
    assert [each["point"]["text"] for each in dana.get(f"{path}/points")["items"] if each["left_out"]] == [TELL["text"]]


def test_a_corrected_day_moves_the_deadline(path, dana):
    dana.post(f"{path}/corrections", {"find": "by Friday", "replace": "by 5 March"})
    assert items(dana)[1]["due_on"].endswith("-03-05")


@pytest.mark.parametrize("answer", [lambda turn: Response(400), lambda turn: "Sorry, no.", writing(NOTES, [""])])
def test_a_rewrite_that_fails_leaves_the_notes_and_says_so(answer, path, dana, harness, work):
    before = dana.get(path)
    harness.answer = answer
    dana.post(f"{path}/summary", {})
    work()
    assert dana.get(path) == before and "unchanged" in dana.get("/inbox")["items"][0]["text"]


def test_notes_can_be_written_after_the_model_failed(dana, model, hold, work):
    model.script = [Response(400, {"error": {"message": "No."}})]
    meeting = hold(*TALK)
    assert dana.meeting(meeting)["notes"]["basis"] == "excerpts"
    model.script = [structured(**NOTES), reviewing()]
    dana.post(f"/meetings/{meeting['id']}/summary", {})
    work()
    assert dana.meeting(meeting)["notes"]["basis"] == "reviewed" and len(items(dana)) == 2


def test_notes_that_were_stored_without_ids_can_be_edited(path, dana):
    stored = Meeting.objects.get().notes
    for number, item in enumerate(Meeting.objects.get().action_items.order_by("pk"), 1):
        item.point = number
        item.save()
    for point in [*stored["decisions"], *stored["action_items"]]:
        del point["id"], point["edited"]
    Meeting.objects.update(notes=stored)
    tell, sign = items(dana)
    dana.patch(f"{path}/points/{tell['point_id']}", {"text": "Tell them."})
    assert [(each["id"], each["text"]) for each in items(dana)] == [
        (tell["id"], "Tell them."),
        (sign["id"], SIGN["text"]),
    ]


def test_a_template_is_the_meetings_or_its_series_or_its_agents(dana, lee, custom_agent, harness, bring, work):
    board = {"name": "Board", "sections": [{"name": "Risks", "guidance": "What could slip."}]}
    lee.put("/templates/board", board, expect=403)
    dana.put("/templates/general", board, expect=409)
    dana.put("/templates/board", board)
    dana.put(f"/agents/{AGENT}/triggers/meetings", {"template": "nope"}, expect=422)
    dana.put(f"/agents/{AGENT}/triggers/meetings", {"template": "stand-up"})

    def asked(change=None, **fields):
        meeting, call = bring(**fields)
        Meeting.objects.filter(pk=meeting["id"]).update(series="weekly")
        dana.patch(f"/meetings/{meeting['id']}", change or {})
        call.speak("Tom", "Hello.")
        call.end()
        work(seconds=30)
        return harness.of_kind("meeting_summary")[-1]["instructions"]

    assert "- Blockers" in asked()
    assert "- Risks: What could slip." in asked({"template": "board", "for_series": True})
    assert "- Risks" in asked() and "- Growth" in asked(template="one-to-one")
    dana.delete("/templates/board")
    assert "- Blockers" in asked()


def test_the_same_on_the_pages(path, dana, lee, harness, work, visit):
    browser, notes = visit(dana), f"{path}/notes"
    browser.post("/settings/notes/new-template", {"name": "Board 会議", "sections": "Risks: what: could slip\r\nCash"})
    assert "Risks · Cash" in browser.post("/settings/notes", {"terms": "Acme\r\n\r\nAcme\r\n"}).text
    assert browser.post(notes, {"form": "word", "word-find": "zebra", "word-replace": "Z"}).error("word-find")
    browser.post(notes, {"form": "word", "word-find": "quill on", "word-replace": "Quillon"})
    browser.post(notes, {"form": "speaker", "speaker-speaker": "Tom", "speaker-name": "Tom R"})
    browser.post(notes, {"form": "overview", "overview-overview": "We <i>chose</i>."})
    browser.post(f"{path}/points/new", {"section": "action_items", "text": "Pay.", "owner_id": lee.member.pk})
    sign = next(each for each in items(dana) if each["due"])
    page = browser.post(f"{path}/points/{sign['point_id']}", {"text": "Sign it.", "owner": "Tom R", "due_on": ""})
    assert "Tom R: Sign it. · edited" in page.text and "Lee: Pay. · edited" in page.text
    assert "We <i>chose</i>. (edited)" in page.text and "Tom R: “I'll sign the Quillon contract" in page.text
    assert "writing these notes again" in browser.post(notes, {"form": "rewrite", "rewrite-template": "board"}).text
    work()
    assert "- Risks: what: could slip\n- Cash" in harness.of_kind("meeting_summary")[-1]["instructions"]
    assert dana.get(path)["summary"].startswith("We <i>chose</i>. (edited)")
