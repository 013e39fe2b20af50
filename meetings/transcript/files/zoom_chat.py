"""The chat that Zoom saves. It holds the saver's private messages too, and those enter no meeting."""

import re

from meetings.transcript.files.cues import MAX_NAME, Cue, Transcript, seconds
from meetings.transcript.files.rows import Row, texts

CLOCK = re.compile(r"(\d{4}-\d\d-\d\d )?(\d\d?:\d\d:\d\d(?: [AP]M)?) ")
# "From" and "to", in the language of whoever saved it.
TO = {"From": "[Tt]o", "Von": "an", "De": "para|à|a", "Da": "a", "Van": "aan"}
MESSAGE = re.compile(rf"{CLOCK.pattern}({'|'.join(TO)}) (.{{1,400}}?)(?: ?:$| : |: )(.*)")
ADDRESSED = {opening: re.compile(rf"(.+) (?:{to}) (.+)") for opening, to in TO.items()}
TO_THE_ROOM = re.compile(
    r"Everyone(?: in (?:the )?meeting)?|All panelists and attendees|Alle|Todos|Tout le monde|Tutti|Iedereen", re.I
)
PRIVATE = re.compile(r"\((?:Privately|Direct Message)\)$", re.I)
# These quote someone else.
ECHO = re.compile(r'(?:Replying to|Reacted to|Removed an? .{1,20} reaction from) ["“].*')


def read(rows: list[Row]) -> Transcript | None:
    messages = {at: found for at, row in enumerate(rows) if (found := MESSAGE.fullmatch(row.text))}
    if not any(each[3] == "From" or ADDRESSED[each[3]].fullmatch(each[4]) for each in messages.values()):
        return None
    first, timed = min(messages), [at for at, row in enumerate(rows) if CLOCK.match(row.raw.replace("\t", " ", 1))]
    if len(timed) > 2 * len(messages) or (timed and timed[0] < first):
        return None
    cues, private, speaker, start = [], 0, "", None
    for at, row in enumerate(rows[first:], first):
        text = row.text
        if message := messages.get(at):
            speaker, start, text = _sender_to_the_room(message[3], message[4]), seconds(message[2]), message[5]
            private += not speaker
        if speaker and text and not ECHO.match(text):
            cues.append(Cue(speaker[:MAX_NAME], text, start))
            start = None
    header = texts(rows[:first]) + ([messages[first][1] + messages[first][2]] if messages[first][1] else [])
    remarks = [f"Private messages were left out: {private:,}."] if private else []
    return Transcript(cues, header, remarks, by_the_clock=True)


def _sender_to_the_room(opening: str, people: str) -> str:
    """Empty for a message to anyone else."""
    if addressed := ADDRESSED[opening].fullmatch(people):
        return addressed[1] if TO_THE_ROOM.fullmatch(addressed[2]) else ""
    return "" if PRIVATE.search(people) else people
