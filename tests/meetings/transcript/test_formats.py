import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from django.core.management import CommandError, call_command
from hypothesis import example, given, settings
from hypothesis import strategies as st

from meetings.transcript.files import read_file, read_transcript
from meetings.transcript.files.about import about
from tests.meetings.transcript import saved
from willow.errors import Refusal

CASES = Path(__file__).parents[2] / "cases" / "transcripts"
NAMES = [
    *("Tom", "Zoé Roy", "3M - Karen Olsen", "3rd Floor Boardroom", "Roy, Zoé (she/her)", "omar haddad", "Tom's iPhone"),
    *("María del Carmen de la Cruz y Fernández López", "Dr. A. J. Roy", "1415***0101", "田中 太郎", "R&D Room 2024"),
]
WORDS = [
    *("We ship on Friday.", "Budget: I will send it.", "One more thing: at 11:00", "See you Friday 10:30", "42", "OK"),
    *("Is 3 < 4 & 5?", "March 4, 2031, at noon.", "はい、そうです。", "Note that it is at https://example.com/a"),
]
SAVED_AS = [
    str.encode,
    lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.replace("\n", "\n\n").encode(),
    lambda text: text.replace("\n\n", "\n").encode(),
    lambda text: ("\n \n" + text.replace("\n", " \t\n")).rstrip().encode(),
    saved.word,
]
TURNS = [("Mara Quist", 0, "We agreed to ship on Friday."), ("Owen Tal", 15, "I will send the contract by Monday.")]


@st.composite
def meetings(draw):
    said = draw(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(WORDS)), min_size=1, max_size=8))
    starts = accumulate(draw(st.lists(st.integers(1, 700), min_size=len(said), max_size=len(said))), initial=0)
    return [(who, at, text) for (who, text), at in zip(said, starts, strict=False)]


def turns_in(content):
    return [(cue.speaker, cue.start, cue.text) for cue in read_transcript(content)]


@pytest.mark.parametrize("form", saved.FORMATS)
@settings(max_examples=30)
@given(meetings(), st.sampled_from(SAVED_AS))
@example([("Tom", 0, "See you Friday 10:30"), ("Zoé Roy", 700, "See you Friday 10:30")], str.encode)
def test_what_a_service_saved_is_read_back_however_it_was_saved_again(form, turns, save):
    assert turns_in(save(form(turns))) == turns


@given(st.sampled_from(saved.FORMATS), st.sampled_from(SAVED_AS), st.data())
def test_a_damaged_file_is_read_or_refused(form, save, data):
    content = save(form(TURNS))
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(content))] * 2)))
    filling = data.draw(st.text("\n :0-9>[(*<v{", max_size=8)).encode()
    with suppress(Refusal):
        found = read_file(content[:start] + filling + content[end:])
        assert all(cue.speaker and cue.text and 0 <= cue.start <= cue.finish for cue in found.cues)
        assert about(found.header, "call.txt", UTC, datetime.now(UTC)).title


@pytest.mark.parametrize("file", sorted(set(CASES.iterdir()) - set(CASES.glob("*.json"))), ids=lambda file: file.stem)
def test_the_cases(file):
    call_command("explain", "transcript", str(file), stdout=(out := io.StringIO()))
    right, lines = json.loads(file.with_suffix(".json").read_text()), json.loads(out.getvalue())["lines"]
    assert [(line["speaker"], line["text"]) for line in lines] == [(who, text) for who, _, text in right]
    assert all(at in (None, line["start"]) for line, (_, at, _) in zip(lines, right, strict=True))


def test_explain_gives_a_line_for_a_bad_file_too():
    with pytest.raises(CommandError, match="1 could not be read"):
        call_command(
            "explain", "transcript", "gone.vtt", str(CASES / "otter-footer.txt"), stdout=(out := io.StringIO())
        )
    assert [list(json.loads(line)) for line in out.getvalue().splitlines()] == [["error"], ["lines"]]


def cues(*texts):
    return "".join(f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{text}\n\n" for n, text in enumerate(texts, 1))


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        (cues("Hello.", "Question: who pays?", "We do."), "Speaker Speaker Speaker"),
        (cues("Ann: Hello", "and welcome.", "Bo: Thanks."), "Ann Ann Bo"),
        (cues("Ann: Hello.", "Ann: Who pays?", "I do.", "Bo: Thanks."), "Ann Ann Speaker Bo"),
        (cues("Ann: Hello.", "So the plan is: ship.", "Bo: Yes."), "Ann Ann Bo"),
        (cues("<v Ann>Budget: none.</v>", "<v >Who pays?</v>"), "Ann Speaker"),
        (cues("(Ann)\nWho pays?\n-\n \n(Bo)\nI do.\n(laughs)", "()\nGood."), "Ann Bo Speaker"),
        ("Standup 9:30\nAnn 0:05\nHello.\nBo 0:09\nHi.", "Ann Bo"),
        ("Standup 9:30\nAnn: Hello.\nBo: Hi.", "Ann Bo"),
        ("4. März 2031, 15:00\nAnn 0:05\nHello.\nBo 0:09\nHi.", "Ann Bo"),
        ("Ann   0:05\nBo   0:09\nHi.\n   0:12\nWho is there?", "Bo Speaker"),
        ("0:01\nWho is there?\n\nAnn  0:05\nI am.", "Speaker Ann"),
        ("Intro 0:00\nAnn: Hello.\nBo: Hi.\nPrices 5:00\nAnn: Up.\nBo: Down.", "Ann Bo Bo Ann Bo"),
        ("We have begun.\nAnn: Hello.\nBo: Hi.", "Speaker Ann Bo"),
        ("Ann: Hello.\nAction item: pay.\nBo: Hi.", "Ann Ann Bo"),
        ("ann: one\ntwo\nthree\nfour\nbo: five\nsix", "ann ann ann ann bo bo"),
        ("It was recorded.\nAnn: one\ntwo\nthree\nBo: four", "Speaker Ann Ann Ann Bo"),
        ("Ann:\nHello.\nBo:\nHi.", "Ann Bo"),
        ("Ann: I did these:\n- api\n- docs\n- tests\nBo: Reviews.", "Ann Ann Ann Ann Bo"),
        ("Ann:\nReady?\nBo:\nYes\nAnn:\nSure?\nBo:\nYes\nquite", "Ann Bo Ann Bo Bo"),
        ("Ann: Hi.\nSuggested next steps\nBo: None.", "Ann Ann Bo"),
        ("00:00:01 De Souza: Hi.\n00:00:05 Van Dyke: Hi.", "De Souza|Van Dyke"),
        ("00:00:01 Ann: Hi.\n00:00:05 From Accounts: Hi.", "Ann|From Accounts"),
        ("Ann   0:03\nHi.\nAcme: Bo   0:09\nI pay.\nRoom 3.14.15   0:12\nGood.", "Ann|Acme: Bo|Room 3.14.15"),
        ("".join(f"Ann {each} Roy: Hi.\n" for each in "ABCDEF"), "|".join(f"Ann {each} Roy" for each in "ABCDEF")),
        ("12:31:10 hello there\n12:31:26 and welcome", "Speaker Speaker"),
        ("# Sync\n## Summary\n- Bo: pays\n## Transcript\n**Ann** (0:05): Hello.", "Ann"),
        ('[{"sentence": "Hi.", "startTime": "00:02", "endTime": "00:04", "speaker_name": "Ann"}]', "Ann"),
    ],
)
def test_who_spoke(text, speakers):
    assert [cue.speaker for cue in read_transcript(text.encode())] == speakers.split("|" if "|" in speakers else None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ann  0:03\nOne thing.\nI think Bo left the meeting\nBo  0:20\nNo.", "I think Bo left the meeting"),
        ("Ann  0:03\nI have just started transcription\nBo  0:10\nGood.", "I have just started transcription"),
        (cues("<v Ann>Bo started transcription", "<v Bo>Yes."), "Bo started transcription"),
        (cues("Ann: We go from\n2024 -> 2025.", "Bo: Yes."), "We go from 2024 -> 2025."),
        ("00:01.000 --> 00:03.000\n\nAnn: I pay\n00:04.000 --> 00:05.000\n\nBo: good", "I pay"),
        ("Ann: We meet at\n10:30 tomorrow.\nBo: Yes.", "10:30 tomorrow."),
        ("Ann: I pay.\nBo: Yes.\nPart two - Budget\n00:05:00\nAnn: More.\nBo: No.", "I pay."),
        ("Sync - Transcript\n00:00:00\nBo: It took\nthe runner 01:02:03 in all\nAnn: I pay.", "I pay."),
        ("Ann: Hi.\n" + "(a)" * 60 + " b:1 c 1", "(a)" * 60 + " b:1 c 1"),
        ("**Ann:** 2**8 is it.\n**Bo:** Yes.", "2**8 is it."),
    ],
)
def test_speech_that_looks_like_a_services_own_words_is_kept(text, words):
    assert words in [cue.text for cue in read_transcript(text.encode())]


@pytest.mark.parametrize("name", ["so yeon", "this is bo", "101"])
@pytest.mark.parametrize("form", [cues, lambda *lines: "\n".join(lines)])
def test_a_name_that_was_taken_for_speech_is_pointed_out(name, form):
    (remark,) = read_file(form("Ann: Who pays?", f"{name}: I do.", "Bo: Good.").encode()).remarks
    assert f'("{name}: I do.") may name a speaker' in remark


@pytest.mark.parametrize(
    "text",
    [
        "10:00:01 Von Ann an Alle:\n\tHello.\n10:00:05 Von Bo an Ann(Direktnachricht):\n\tSo slow.",
        "10:00:01 De Ann para Todos:\n\tHello.\n10:00:05 De Bo para Ann(Mensaje directo):\n\tSo slow.",
        "9:00:01 AM From Ann to Everyone:\n\tHello.\n9:00:05 AM From Bo to Ann(Direct Message):\n\tSo slow.",
        "10:00:01\t From Ann : Hello.\n10:00:05\t From Bo (Privately) : So slow.",
        "10:00:01 From Ann to Everyone: Hello.\n10:00:05 From Bo to Ann(Direct Message): At\n" + "11:00 or\n" * 3,
    ],
)
def test_private_messages_are_left_out_of_each_form_of_zooms_chat(text):
    assert turns_in(text.encode()) == [("Ann", 0, "Hello.")]


@pytest.mark.parametrize(
    ("name", "times"),
    [("Karen Olsen who is dialling in", 1), ("The people in the room downstairs", 1), ("this is bo", 2)],
)
def test_where_every_line_has_a_name_it_may_be_any(name, times):
    text = f"Ann: Who pays?\n{name}: I do.\n" * times
    assert [cue.speaker for cue in read_transcript(text.encode())] == ["Ann", name] * times


def test_private_messages_and_quotes_in_zooms_chat_are_left_out():
    found = read_file(
        b"10:00:00 From Ann to Everyone:\n\tHello.\n10:00:05 From Ann to Bo(Direct Message):\n\tHe is\n\tso slow.\n"
        b'10:00:09 From Bo to Everyone:\n\tReplying to "Hello."\n\t\n\tHi.\n10:00:20\t From Bo to A (Privately) : Y'
    )
    assert [(cue.speaker, cue.text, cue.start) for cue in found.cues] == [("Ann", "Hello.", 0), ("Bo", "Hi.", 9)]
    assert found.remarks == ["Private messages were left out: 2."]


def test_lines_keep_their_order_between_the_times_and_in_joined_files():
    fast = "00:00:00\n" + f"Ann: {'word ' * 50}\nBo: Yes.\n" * 3 + "00:00:20\nAnn: Done."
    joined = saved.zoom([("Ann", 5, "One."), ("Bo", 1800, "Two.")]) + "\ufeff" + saved.zoom([("Ann", 5, "Three.")])
    for text, last in (fast, 20), (joined, 1800.5):
        starts = [cue.start for cue in read_transcript(text.encode())]
        assert starts == sorted(set(starts)) and starts[-1] == last


def test_a_document_is_read_whole_however_many_pieces_it_is_unpacked_in():
    turns = [("Zoé Roy", at, "é" * 999) for at in range(1500)]
    assert turns_in(saved.word(saved.otter(turns))) == turns


def test_words_in_a_table_or_a_tracked_change_are_read_and_deleted_ones_are_not():
    runs = "<w:ins><w:r><w:t>Ann: Yes.</w:t></w:r></w:ins><w:del><w:r><w:delText>No.</w:delText></w:r></w:del>"
    runs += "<w:moveFrom><w:r><w:t>Moved away.</w:t></w:r></w:moveFrom>"
    assert turns_in(saved.packed(f"<w:tbl><w:tr><w:tc><w:p>{runs}</w:p></w:tc></w:tr></w:tbl>")) == [("Ann", 0, "Yes.")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7", "a PDF"),
        (saved.word("Ann: Hi.")[:-30], "damaged Word"),
        (saved.packed("<w:t>&a;</w:t>", '<!DOCTYPE a [<!ENTITY a "Ann: Hi.">]>'), "damaged Word"),
        (saved.packed(" " * 2**25), "unpacks to over"),
        (saved.packed("<a>" * 300 + "</a>" * 300), "damaged Word"),
        (saved.packed("".join(f"<a{n}/>" for n in range(6000))), "damaged Word"),
        (saved.packed(f'<a xmlns="{"u" * 2**21}"/>'), "damaged Word"),
        (saved.gemini(TURNS).partition("📖")[0].encode(), "without the transcript"),
        (cues("Ann: Hi.", "Bo: Yes.").replace("02,000 -->", "02,000 ->").encode(), "line 6"),
        (b'{"segments": [{"start": 3600000, "text": "Hi."}]}', "segments.0.start"),
        (b'{"segments": [', "not valid JSON"),
        (b"```json\n" + saved.fireflies(TURNS).encode(), "not valid JSON"),
        (b'{"name": "willow"}', "no transcript"),
        (b"Ann Roy\nHello.\nBo Tal\nHi.\nAnn Roy\nRe: prices.", "lines of their own"),
        (b"# Sync\n**Prices:** up.\n## Later\n- a\n- b\n**Hiring:** one.", "notes or a document"),
        (b"name,price,day\napple,3,Monday", "No speech"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_fits_no_format_is_refused_with_the_reason(content, cause):
    with pytest.raises(Refusal, match=cause):
        read_file(content)


@pytest.mark.parametrize(
    ("form", "filename", "title", "when"),
    [
        (saved.teams_text, "a.docx", "Weekly sync", "2031-03-04 15:00"),
        (saved.fireflies, "a.json", "Weekly sync", "2031-03-04 15:00"),
        (saved.gemini, "a.docx", "Weekly sync", "2031-03-04 11:00"),
        (saved.gemini, "Weekly sync - 2031_03_04 10_00 EST - Notes by Gemini.docx", "Weekly sync", "2031-03-04 15:00"),
        (saved.zoom, "Q3: plan (2031-03-04 20:30 GMT+5:30).vtt", "Q3: plan", "2031-03-04 15:00"),
        (saved.zoom, "GMT20310304-150012_Recording.vtt", "GMT20310304-150012_Recording", "2031-03-04 15:00"),
        (saved.zoom_chat, "2031-03-04 16.00.12 Sales 85288040723/meeting_saved_chat.txt", "Sales", "2031-03-04 15:00"),
        (saved.fathom, "a.txt", "Weekly sync", "2031-03-04 11:00 guessed"),
        (saved.otter, "Downloads/Globex_otter_ai (1).txt", "Globex", "2032-01-01 00:00 guessed"),
        (saved.otter, "Globex 03.04.2031.txt", "Globex 03.04.2031", "2032-01-01 00:00 guessed"),
    ],
)
def test_title_and_date(form, filename, title, when):
    header = read_file(form(TURNS).encode()).header
    found = about(header, filename, ZoneInfo("Europe/Berlin"), datetime(2032, 1, 1, tzinfo=UTC))
    assert found.title == title
    assert f"{found.starts_at.astimezone(UTC):%Y-%m-%d %H:%M}" + " guessed" * bool(found.remarks) == when
