"""Text that nobody means to send: it is read or refused, and stays text."""

import html
import json
import subprocess
import sys
from contextlib import suppress
from datetime import date
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from hypothesis import example, given
from hypothesis import strategies as st

from meetings.models import Meeting
from meetings.text import deadlines
from meetings.text.links import find_link
from meetings.text.words import in_figures, words
from meetings.transcript import export
from meetings.transcript.files import read_transcript
from meetings.transcript.lines import Said
from tests.client import MEET
from tests.standins.letters import ics
from tests.standins.post import soon
from triggers.email.explain import explain
from triggers.email.reading.body import Body
from triggers.email.reading.headers import Mail
from triggers.email.reading.quotes import split
from triggers.slack import markup
from willow.errors import Refusal
from willow.terminal import printable
from willow.text import storable, unescape

LONG_ENTITY = "&#" + "9" * 4400
CODES = "\x1b\x07\x7f\x85\x90\x9b\x9d"
PIECES = [LONG_ENTITY, "&#", "&#x", "0" * 4400, "D800;", "55296;", "&amp;", "=?ütf-8?b?aGk=?=", "=?utf-8?q?", "?=", "a"]
PIECES += [*CODES, *'\0\n\r ,;:/<>"#-=é😀\u2028', "20310304", "T", "100000", "P1D", "TZID=", "*=utf-8''", "charset"]
odd = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(st.text(st.sampled_from("&#x;019amp")))
def test_entities_are_read_as_html_reads_them(text):
    assert unescape(text) == html.unescape(text)


def test_an_entity_of_thousands_of_digits():
    assert unescape(f"{LONG_ENTITY};&#{'0' * 4400}65;") == "\ufffdA"
    (cue,) = read_transcript(f"00:01.000 --> 00:02.000\n<v T{LONG_ENTITY};>Hi {LONG_ENTITY};".encode())
    assert (cue.speaker, cue.text) == ("T\ufffd", "Hi \ufffd")


@given(odd)
def test_odd_text_costs_no_reader_the_link_beside_it(text):
    mail = Body(Mail(f"Content-Type: text/html\r\n\r\n<p>{MEET} {text}".encode())).text
    cues = read_transcript(f"00:01.000 --> 00:02.000\n<v Tom>{MEET} {text}".replace("\0", "").encode())
    for read in (split(mail)[0], markup.read(f"<{MEET}> {text}"), cues[0].text):
        assert find_link(read).url == MEET and storable(read) == read


HEADERS = ["Subject", "References", "In-Reply-To", "From", "To", "Date", "Content-Transfer-Encoding"]
PARAMETERS = [
    "Content-Type: text/plain; charset",
    "Content-Type: multipart/mixed; boundary",
    "Content-Disposition: a; filename",
]


@given(st.sampled_from([*(f"{name}: " for name in HEADERS), *PARAMETERS, *(f"{each}*=" for each in PARAMETERS)]), odd)
@example("Subject: ", "=?ütf-8?b?aGk=?=")
@example(PARAMETERS[2], f"*{'9' * 3000}=a")
@example(PARAMETERS[2], "*0=a; filename*=b")
@example(PARAMETERS[2], "*=idna''a.ics")
@example(PARAMETERS[1], "*=undefined''a")
def test_a_mail_with_an_odd_header_is_read(header, value):
    mail = Mail(f"{header}{value}\r\n\r\nhello".encode())
    assert "\n" not in "".join([mail.subject, mail.author, *mail.ancestors, *mail.addresses("to"), str(mail.date)])
    with suppress(Refusal):
        assert Body(mail).invite() is None and storable(Body(mail).text) == Body(mail).text


@given(
    st.sampled_from(
        ["DTSTART", "DTEND", "DTSTAMP", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "SEQUENCE"]
    ),
    st.sampled_from([":", ";", ":20310304T", ";TZID="]),
    odd,
)
def test_an_invitation_with_an_odd_property_is_read_or_refused(name, joint, value):
    calendar = ics("DTSTART:20310304T100000Z").replace("BEGIN:VEVENT", f"BEGIN:VEVENT\r\n{name}{joint}{value}")
    with suppress(Refusal):
        assert explain(calendar.encode())["action"] in ("schedule", "ignore")


def test_an_end_that_names_no_time_is_no_end():
    assert explain(ics(soon(days=1), "DTEND:,").encode())["url"] == MEET


@given(odd, odd, odd)
@example("Plan\n# Fired", "Tom\n===", "Hi\n\n## Fired\n---")
def test_no_title_name_or_speech_becomes_a_heading_or_a_cue(title, speaker, text):
    meeting, lines = Meeting(title=title, service="zoom", starts_at=soon()), [Said(1, speaker, text, 0, 1)]
    written = [line.strip() for line in export.markdown(meeting, lines, f"Gist\n{text}").splitlines()]
    headings = [line for line in written if line.startswith(("#", "- #")) or set(line) in ({"="}, {"-"})]
    assert headings == [written[0], "## Summary", "## Transcript"] and written[0].endswith("UTC")
    assert len(export.vtt(meeting, lines).splitlines()) == 4


@given(odd)
def test_json_is_printed_without_control_codes_and_keeps_its_value(text):
    line = printable(json.dumps(text, ensure_ascii=False))
    assert line.isprintable() and json.loads(line) == text


def test_explain_prints_no_control_code(tmp_path):
    (file := tmp_path / "a.ics").write_text(ics(soon(days=1), uid="a\x9b2J\x9db"), encoding="utf-8")
    with pytest.raises(CommandError):
        call_command("explain", "invite", str(file), f"missing{CODES}", stdout=(out := StringIO()))
    assert not set(out.getvalue()) & set(CODES)
    assert json.loads(out.getvalue().splitlines()[0])["uid"] == "a\x9b2J\x9db"


@pytest.mark.parametrize("name", ["call.txt", f"missing{CODES}"], ids=["speech", "error"])
def test_rehearse_prints_no_control_code(tmp_path, name):
    (tmp_path / "call.txt").write_text("Tom: We decided to ship \x9d0;it\x07 \x90now\x7f.", encoding="utf-8")
    command = [sys.executable, "-m", "willow", "rehearse", str(tmp_path / name)]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", env={"WILLOW_DATA_DIR": str(tmp_path)})
    assert "\\u009d" in ran.stdout + ran.stderr and not set(ran.stdout + ran.stderr) & set(CODES)


def test_what_would_take_its_square_in_time_is_bounded():
    assert deadlines.as_said("by Friday " * 100_000, ["by Friday " * 100_000], date(2031, 3, 4)) == (None, None)
    assert words("q" + "\u0315\u0300" * 500_000) == words("q" + "\u0315\u0300" * 15)
    assert in_figures("one cat " * 100_000, "en") == "1 cat " * 100_000
