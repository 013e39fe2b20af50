"""The chat that Zoom saves. It holds the saver's private messages too, and those enter no meeting."""

import re

from meetings.transcript.files.cues import MAX_NAME, Cue, Transcript, seconds
from meetings.transcript.files.rows import Row, texts

MESSAGE = re.compile(r"(\d{4}-\d\d-\d\d )?(\d\d:\d\d:\d\d) From (.{1,400}?)(?: ?:$| : |: )(.*)")
ADDRESSED = re.compile(r"(.+) [Tt]o (.+)")
TO_THE_ROOM = re.compile(r"Everyone(?: in (?:the )?meeting)?|All panelists and attendees", re.I)
# These quote someone else.
ECHO = re.compile(r'(?:Replying to|Reacted to|Removed an? .{1,20} reaction from) ["“].*')


def read(rows: list[Row]) -> Transcript | None:
    messages = {at: found for at, row in enumerate(rows) if (found := MESSAGE.fullmatch(row.text))}
    if not messages or sum(row.text[2:3] == ":" for row in rows if not row.raw[0].isspace()) > 2 * len(messages):
        return None
    first = min(messages)
    cues, private, speaker, start = [], 0, "", None
    for at, row in enumerate(rows[first:], first):
        text = row.text
        if message := messages.get(at):
            speaker, start, text = message[3], seconds(message[2]), message[4]
            if addressed := ADDRESSED.fullmatch(speaker):
                speaker = addressed[1] if TO_THE_ROOM.fullmatch(addressed[2]) else ""
                private += not speaker
        if speaker and text and not ECHO.match(text):
            cues.append(Cue(speaker[:MAX_NAME], text, start))
            start = None
    header = texts(rows[:first]) + ([messages[first][1] + messages[first][2]] if messages[first][1] else [])
    remarks = [f"Private messages were left out: {private:,}."] if private else []
    return Transcript(cues, header, remarks, by_the_clock=True)
