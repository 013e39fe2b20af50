"""Speech under a heading of name and time: Teams, Otter, Fathom, and Zoom's saved captions."""

import re
from collections import Counter
from typing import NamedTuple

from meetings.transcript.files.cues import MAX_NAME, TIME, UNKNOWN, Cue, Transcript, is_sentence, seconds
from meetings.transcript.files.names import is_name, is_speech, is_stamp, label_of
from meetings.transcript.files.rows import LEFT_OUT_ABOVE, Row, in_doubt, texts

ZOOM = re.compile(rf"\[(?P<name>.{{1,200}})\] (?P<time>{TIME})")
NAME_FIRST = re.compile(rf"(?P<name>(?>\([^()]{{0,80}}\)|[^:]){{1,160}}?)(?: [-|•]|:)? [\[(]?(?P<time>{TIME})[\])]?")
TIME_FIRST = re.compile(rf"@?(?P<time>{TIME}) [-|](?: (?P<name>[^:]{{1,200}}))?")
ANY_NAME = re.compile(rf"(?P<name>.{{1,200}}) (?P<time>{TIME})")
BARE_TIME = re.compile(TIME)
ENDS_IN_A_TIME = re.compile(r"\d(?: ?[AP]M)?[\])]?$")
# As in "March 4, 2031, 3:00PM", in any language.
A_DATE = re.compile(
    r",$|^\W*(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun|Yester|To)day$|(?<!\d)\d\d?\D{1,16}(?:19|20)\d\d(?!\d)|(?<!\d)(?:19|20)\d\d\D{1,3}\d|\d[/.]\d\d?[/.]\d\d"
)
FATHOM = re.compile(r"\[?VIEW RECORDING - ")
# What Fathom adds between the speech, and what Teams does.
ADDED = re.compile(r"[A-Z ]{4,30}: .* - WATCH(?:: \S+)?|(?P<who>[^:]{1,200}) (?:joined|left) the meeting")

SPELT_OUT = r"(?=\d)(?:(\d\d?) hours? ?)?(?:(\d\d?) minutes? ?)?(?:(\d\d?) seconds?)?"
PASTED_CLOCK = re.compile(rf"{SPELT_OUT}(?<=[a-z]){TIME}")
PASTED_HEADING = re.compile(rf"(?:(.{{1,200}}?) )??{SPELT_OUT}")


class Heading(NamedTuple):
    name: str
    start: float
    # Whether its form alone shows that it is no speech.
    sure: bool


def read(rows: list[Row]) -> Transcript | None:
    if any(FATHOM.match(row.text) for row in rows[:10]):
        found = {at: TIME_FIRST.fullmatch(row.text) for at, row in enumerate(rows)}
        headings = {
            at: Heading(each["name"] or UNKNOWN, seconds(each["time"]), True) for at, each in found.items() if each
        }
        return _under(headings, rows) if headings else None
    possible = {at: heading for at, row in enumerate(rows) if (heading := _heading(row))}
    if not (headings := _believed(possible, rows)):
        return None
    # A script may have a title, or sections, that end in a time.
    first, weight = min(headings), 3 if any(each.sure for each in headings.values()) else 1
    labelled = sum(bool(label_of(row.text)) for at, row in enumerate(rows) if at not in headings)
    if labelled >= weight * len(headings) and 2 * labelled > len(rows) - first - len(headings):
        return None
    if sum(map(is_sentence, texts(rows[:first]))) > len(headings):
        return None
    transcript = _under(headings, rows)
    doubts = [rows[at] for at, each in possible.items() if at > first and at not in headings and is_name(each.name)]
    transcript.remarks += in_doubt(doubts)
    transcript.by_the_clock = bool(ZOOM.fullmatch(rows[first].text))
    return transcript


def _heading(row: Row) -> Heading | None:
    if not ENDS_IN_A_TIME.search(row.text[-6:]):
        found = TIME_FIRST.fullmatch(row.text)
        return (
            Heading(found["name"], seconds(found["time"]), False) if found and is_name(found["name"] or "?") else None
        )
    if found := ZOOM.fullmatch(row.text):
        return Heading(found["name"], seconds(found["time"]), True)
    if not (found := NAME_FIRST.fullmatch(row.text) or TIME_FIRST.fullmatch(row.text)) or A_DATE.search(found["name"]):
        return None
    sure = _is_padded(row, found["time"])
    return Heading(found["name"], seconds(found["time"]), sure) if sure or not is_speech(found["name"]) else None


def _is_padded(row: Row, time: str) -> bool:
    """Teams and Otter set the time off with several spaces."""
    padding = row.raw.rstrip().removesuffix(time)[-2:]
    return row.raw.rstrip().endswith(time) and (padding.isspace() or padding.endswith("\t"))


def _believed(possible: dict[int, Heading], rows: list[Row]) -> dict[int, Heading]:
    """Speech can end in a time too. So one that is in doubt must have speech above it, and keep the clock running."""
    sure = {at for at, each in possible.items() if each.sure}
    possible = {at: each for at, each in possible.items() if at in sure or at - 1 not in sure}
    padded = 2 * len(sure) > len(possible)
    counts = Counter(each.name for each in possible.values() if each.sure or not padded)
    known = {at for at, each in possible.items() if each.sure or counts[each.name] > (not padded)}
    next_start, upcoming = {}, float("inf")
    for at in reversed(possible):
        next_start[at], upcoming = upcoming, possible[at].start if at in known else upcoming
    headings: dict[int, Heading] = {}
    latest = 0.0
    for at, row in enumerate(rows):
        if each := possible.get(at):
            is_title = not headings and at + 1 in possible
            fits = at - 1 not in headings and not is_title and latest <= each.start <= next_start[at]
            if at in known or (fits and (not padded or (bool(headings) and is_name(each.name)))):
                headings[at], latest = each, each.start
        elif padded and headings and (odd := ANY_NAME.fullmatch(row.text)) and _is_padded(row, odd["time"]):
            # Among the speech, a name may hold a colon or look like a date.
            headings[at] = Heading(odd["name"], seconds(odd["time"]), True)
        elif headings and at - 1 not in headings and BARE_TIME.fullmatch(row.text):
            # Teams and Otter leave the name out when they do not know it.
            headings[at] = Heading(
                UNKNOWN if padded else headings[next(reversed(headings))].name, seconds(row.text), False
            )
        elif (
            padded
            and not headings
            and BARE_TIME.fullmatch(row.text)
            and is_sentence(rows[min(at + 1, len(rows) - 1)].text)
        ):
            headings[at] = Heading(UNKNOWN, seconds(row.text), False)
    return headings


def _under(headings: dict[int, Heading], rows: list[Row]) -> Transcript:
    first = min(headings)
    cues, speaker, start = [], UNKNOWN, None
    for at, row in enumerate(rows[first:], first):
        if at in headings:
            speaker, start = headings[at].name[:MAX_NAME], headings[at].start
        elif not is_stamp(ADDED, row.text) or at - 1 in headings:
            cues.append(Cue(speaker, row.text, start))
            start = None
    header = texts(rows[:first])
    remarks = [LEFT_OUT_ABOVE] if any(map(is_sentence, header)) else []
    return Transcript(cues, header, remarks)


def read_pasted_from_teams(rows: list[Row]) -> Transcript | None:
    """Copied from Teams' page, a turn opens with initials, a name and a clock. Each entry then has its own heading."""
    if not (clocks := [at for at, row in enumerate(rows) if PASTED_CLOCK.fullmatch(row.text)]):
        return None
    openings, names = set(clocks), set()
    for at in filter(None, clocks):
        names.add(name := rows[at - 1].text)
        openings.add(at - 1)
        if at > 1 and len(initials := rows[at - 2].text) <= 3 and set(initials) <= {w[0] for w in name.upper().split()}:
            openings.add(at - 2)
    rows, headings = [row for at, row in enumerate(rows) if at not in openings], {}
    for at, row in enumerate(rows):
        if (found := PASTED_HEADING.fullmatch(row.text)) and found[1] in names and any(found.groups()[1:]):
            start = sum(int(part or 0) * unit for part, unit in zip(found.groups()[1:], (3600, 60, 1), strict=True))
            headings[at] = Heading(found[1], start, True)
    if not headings:
        return None
    transcript = _under(headings, rows)
    transcript.header, transcript.remarks = [], []  # the page's own buttons and hints
    return transcript
