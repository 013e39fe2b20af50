"""Speech under a line of times: WebVTT, SubRip, Meet's SubViewer, and Teams' older Word files."""

import re
from collections import Counter
from itertools import pairwise

from meetings.transcript.files.cues import MAX_NAME, TIME, UNKNOWN, Cue, Transcript, is_sentence, seconds
from meetings.transcript.files.names import Labelled, is_name, label_of, may_name_a_speaker, speakers_in
from meetings.transcript.files.rows import MAX_LINES, Row, in_doubt, texts
from willow.errors import Refusal
from willow.text import one_line, unescape

TIMES = re.compile(rf"({TIME})(?: ?--> ?|(?<=\.\d{{3}}),)({TIME})(?: [\w-]+:\S+)*")  # SubViewer has the comma
BROKEN_TIMES = re.compile(r"-?\d{1,3}[:.,;][\d:.,; ]{2,20}[-–—]{1,3} ?>")
ON_ONE_LINE = re.compile(rf"\[?({TIME}) ?--> ?({TIME})\]? ?(.*)")
TEAMS_ID = re.compile(r"[0-9a-f-]+/\d+-\d+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:-\d+)?")
COMMENT = re.compile(r"(?:WEBVTT|NOTE)(?: |$)|(?:STYLE|REGION)$")
VOICE = re.compile(r"(?:- )?<v[\w.]* ([^>]*)>")
TAG = re.compile(r"</?(?:[vcibu]|lang|font)\b[^<>]*>|<\d[\d:.]*>")
# Meet puts each name on a line of its own, and a dash between two speakers.
IN_BRACKETS = re.compile(r"(?:\A|\n-\n)\((.{0,200})\)$", re.M)
NEXT_TURN = re.compile(r"\n(?=<v[ .]|- )|(?<=</v>) ?(?=<v[ .])")


def read(rows: list[Row]) -> Transcript | None:
    starts = [at for at, row in enumerate(rows) if TIMES.fullmatch(row.text)]
    if not starts or sum(is_sentence(row.text) and bool(label_of(row.text)) for row in rows[: starts[0]]) > len(starts):
        return None
    for row in rows[:-1]:
        if BROKEN_TIMES.match(row.text) and not TIMES.fullmatch(row.text):
            raise Refusal(f"The times on line {row.number} cannot be read. Write 00:01:02.000 --> 00:01:05.000.")
    above = texts(rows[: starts[0]])
    numbered = bool(above) and above[-1].isdecimal()
    blocks = [_block(rows, at, until, numbered) for at, until in pairwise([*starts, len(rows)])]
    names_above = _has_names_above(blocks, rows[starts[0]].text)
    turns: list[tuple[Row, Cue]] = []
    for at, block in zip(starts, blocks, strict=True):
        start, finish = map(seconds, TIMES.findall(rows[at].text)[0])
        if len(block) > 1 and IN_BRACKETS.match(text := "\n".join(block)):
            block = IN_BRACKETS.sub(r"\n<v \1>", text).strip().split("\n")
        elif names_above and block:
            block = [f"<v {block[0].rstrip(':')}>", *block[1:]] if block[1:] or is_name(block[0]) else ["<v >", *block]
        # Two people who speak at once share a cue, and here its time.
        said = NEXT_TURN.split("\n".join(block))
        if len(turns) + len(said) > MAX_LINES:
            raise Refusal(f"The transcript is over the limit of {MAX_LINES:,} lines.")
        share = (finish - start) / len(said)
        shares = (Cue("", each, start + n * share, start + (n + 1) * share) for n, each in enumerate(said) if each)
        turns += [(rows[at + 1], each) for each in shares]
    transcript = _with_speakers(turns)
    transcript.header = [line for line in above[: -1 if numbered else None] if line != "WEBVTT"]
    return transcript


def read_whisper_console(rows: list[Row]) -> Transcript | None:
    """The times and the words share a line. Whisper's own messages stand above and below them."""
    found = {at: each for at, row in enumerate(rows) if "-->" in row.text and (each := ON_ONE_LINE.fullmatch(row.text))}
    if 2 * sum(bool(each[3]) and not TIMES.fullmatch(each[0]) for each in found.values()) <= len(found):
        return None
    if sum(map(is_sentence, texts(rows))) > 2 * len(found):
        return None
    turns = []
    for at, until in pairwise([*found, max(found) + 1]):
        words = " ".join([found[at][3], *texts(rows[at + 1 : until])])
        turns.append((rows[at], Cue("", words, seconds(found[at][1]), seconds(found[at][2]))))
    transcript = _with_speakers(turns)
    if below := rows[max(found) + 1 :]:
        transcript.remarks.append(f"Line {below[0].number} and what follows it have no times, and were left out.")
    return transcript


def _block(rows: list[Row], at: int, until: int, numbered: bool) -> list[str]:
    """Without comments or the next cue's name. Blank lines prove little, since editors add and drop them."""
    block, in_comment = [], False
    for row in rows[at + 1 : until]:
        in_comment = bool(COMMENT.match(row.text)) if row.after_blank else in_comment
        if not in_comment and row.text != "WEBVTT":
            block.append(row)
    if block and until < len(rows) and (last := block[-1]) is rows[until - 1]:
        set_apart = last.after_blank and not rows[until].after_blank and not is_sentence(last.text)
        is_all_it_says = not block[1:] and " " in last.text
        if (set_apart and not is_all_it_says) or TEAMS_ID.fullmatch(last.text) or (numbered and last.text.isdecimal()):
            block.pop()
    return texts(block)


def _has_names_above(blocks: list[list[str]], first_times: str) -> bool:
    """Teams puts the name on a line of its own. Wrapped captions have two lines too, but begin anew each time."""
    if any(line.startswith("<v") for block in blocks for line in block):
        return False
    if re.match(r"\d:\d:", first_times):  # only Teams leaves its times unpadded
        return True
    firsts = Counter(block[0] for block in blocks if block[1:] and not label_of(block[0]))
    names = sum(n for first, n in firsts.items() if is_name(first) or (n > 1 and not is_sentence(first)))
    sentences = sum(n for first, n in firsts.items() if is_sentence(first) and n == 1)
    return names - sentences > len(blocks) / 2


def _with_speakers(turns: list[tuple[Row, Cue]]) -> Transcript:
    voices = [VOICE.match(turn.text) for _, turn in turns]
    words = [one_line(unescape(TAG.sub("", turn.text))) for _, turn in turns]
    labels: list[Labelled | None] = [None] * len(turns)
    if 2 * sum(map(bool, voices)) <= len(turns):
        labels = speakers_in(words)
    for at, voice in enumerate(voices):
        if voice:
            labels[at] = Labelled(one_line(unescape(voice[1]))[:MAX_NAME] or UNKNOWN, words[at])
    # Some files name a speaker only when another takes over. Where each cue has a name, one without is nobody's.
    repeats = any(one and other and one.name == other.name for one, other in pairwise(labels))
    mostly_named = sum(map(bool, labels)) > len(labels) / 2
    cues, doubts, speaker = [], [], UNKNOWN
    for (row, turn), text, label in zip(turns, words, labels, strict=True):
        if not label and mostly_named and may_name_a_speaker(text):
            doubts.append(row._replace(text=text))
        speaker, text = label or (UNKNOWN if repeats and mostly_named else speaker, text)
        cues.append(Cue(speaker, text, turn.start, turn.finish))
    return Transcript(cues, remarks=in_doubt(doubts))
