import pytest

from meetings.transcript.files import read_transcript
from willow.errors import Refusal

FILES = {
    "Zoom VTT": "WEBVTT\n\n1\n00:00:01.000 --> 00:00:03.000\nZoé Roy: Q&A at 10:30\n\n"
    "2\n00:01:05.000 --> 00:01:06.000\nTom: Yes,\nfine.\n",
    "Teams VTT": "WEBVTT\n\nab-1/9-0\n00:00:01.000 --> 00:00:03.000\n<v Zoé Roy>Q&amp;A at 10:30</v>\n\n"
    "ab-1/10-0\n00:01:05.000 --> 00:01:06.000\n<v Tom>Yes,\nfine.</v>\n",
    "Meet SRT": "1\n00:00:01,000 --> 00:00:03,000\n(Zoé Roy)\nQ&A at 10:30\n\n"
    "2\n00:01:05,000 --> 00:01:06,000\n(Tom)\nYes, fine.\n",
    "timed lines": "Weekly call\n\n[0:01] Zoé Roy: Q&A at 10:30\n00:01:05\nTom: Yes, fine.\n",
    "Meet SBV": "0:00:01.000,0:00:03.000\n(Zoé Roy)\nQ&A at 10:30\n\n0:01:05.000,0:01:06.000\n(Tom)\nYes, fine.\n",
    "Meet text": "Weekly call - Transcript\nDate: 3 March\nAttendees\nZoé Roy, Tom\n00:00:01\nZoé Roy: Q&A at 10:30\n"
    "00:01:05\nTom: Yes, fine.\nMeeting ended after 00:01:10 👋\n"
    "This editable transcript was computer generated and might contain errors.\n",
    "Teams text with stamps": "Tom started transcription\nZoé Roy 0:01\nQ&A at 10:30\nTom 1:05\nYes, fine.\n"
    "Tom stopped transcription\n",
    "Teams text": "Weekly call\n\nZoé Roy   0:01\nQ&A at 10:30\n\nTom   1:05\nYes, fine.\n",
}
SAVED_AS = {
    "as is": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "in colour": lambda text: text.replace("Tom", "\x1b[32mTom\x1b[0m"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").rstrip(),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_speech(name, saved):
    cues = read_transcript(SAVED_AS[saved](FILES[name]).encode())
    assert [(cue.speaker, cue.text, cue.start) for cue in cues] == [
        ("Zoé Roy", "Q&A at 10:30", 1),
        ("Tom", "Yes, fine.", 65),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "No speech"),
        ("Zoé: hi".encode("utf-16"), "UTF-8"),
        ("Zoé: hi".encode("cp1252"), "UTF-8"),
        (b"A: b\n" * 2**21, "limit"),
    ],
    ids=["empty", "UTF-16", "Windows-1252", "huge"],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read_transcript(content)


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("Tom: Hello\n14155550100: Hi\n1415***0101: Hey", ["Tom", "14155550100", "1415***0101"]),
        ("Dr. Roy 0:01\nHello\nTom 0:05\nHi", ["Dr. Roy", "Tom"]),
    ],
)
def test_callers_and_titled_names_are_speakers(text, speakers):
    assert [cue.speaker for cue in read_transcript(text.encode())] == speakers


def test_too_many_lines_are_refused():
    with pytest.raises(Refusal, match="100,000 lines"):
        read_transcript(b"A: b\n" * 100_001)


@pytest.mark.parametrize(
    "text",
    [
        "Tom (00:05): Hi. One more thing: at 11:00\nElena [00:09]: I'll pay.",
        "**Tom** (0:05): Hi. One more thing: at 11:00\n\n**Elena** (0:09): I'll pay.",
        "[12:59:58 PM] Tom: Hi.\nOne more thing: at 11:00\n[1:00:02 PM] Elena: I'll pay.",
        "[23:59:58] Tom: Hi. One more thing: at 11:00\n[00:00:02] Elena: I'll pay.",
        "Tom 0:05\nHi. One more thing:\nat 11:00\nElena 0:09\nI'll pay.",
        "\u200f[0:05] Tom\u200f: Hi. One more thing: at 11:00\n\u202b[0:09] Elena: I'll pay.\u202c",
        "0:0:5.0 --> 0:0:8.20\nTom\nHi. One more thing: at 11:00\n0:0:9.0 --> 0:0:10.0\nElena\nI'll pay.",
        "WEBVTT\n\n00:05.000 --> 00:13.000\n<v Tom>Hi. One more thing: at 11:00</v>\n<v Elena>I'll pay.</v>",
        "1\n00:00:05,000 --> 00:00:13,000\n- Tom: Hi. One more thing: at 11:00\n- Elena: I'll pay.",
    ],
)
def test_words_stay_with_whoever_said_them(text):
    cues = read_transcript(text.encode())
    said = {cue.speaker: " ".join(each.text for each in cues if each.speaker == cue.speaker) for cue in cues}
    assert said == {"Tom": "Hi. One more thing: at 11:00", "Elena": "I'll pay."}
    assert cues[-1].start - cues[0].start == 4
