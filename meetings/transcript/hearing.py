"""Stores live speech. A transcriber may send it word by word, so a fragment joins the line that it goes on from."""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from meetings.text.words import is_finished
from meetings.transcript.lines import Speech
from willow.database.connection import execute

# A longer silence begins a new line. Without punctuation, that is the only sign of a sentence's end.
PAUSE_SECONDS = 0.8
LINE_CHARS = 200
# How long an unfinished line waits for more, and how long a provider may go on repeating an event.
GROWS_SECONDS = 3
REPEATS_SECONDS = 300

FOLLOWED = """(SELECT m.id FROM meetings_bot b JOIN meetings_meeting m ON m.id = b.meeting_id
               WHERE b.id = %s AND m.followed)"""
OFFSET = """(SELECT "offset" FROM meetings_bot WHERE id = %s)"""
# The outer conditions are those that PostgreSQL checks again after waiting for a repeat of the same fragment.
# Its statistics say that no line grows by now. Given a join, or the bare column, it would read every meeting's.
EXTEND = f"""
UPDATE meetings_line SET text = text || ' ' || %s, finish = %s + {OFFSET}, grows_until = %s
WHERE coalesce(grows_until, 0) > %s AND finish < %s + {OFFSET} AND id = (
    SELECT (SELECT max(line.id) FROM meetings_line line
            WHERE line.meeting_id = bot.meeting_id AND grows_until > %s AND speaker = %s AND length(text) < {LINE_CHARS}
              AND %s + "offset" - finish BETWEEN -0.1 AND {PAUSE_SECONDS})
    FROM meetings_bot bot WHERE id = %s AND {{bot}})
RETURNING fingerprint, {FOLLOWED}"""
# A repeat of a fragment that has joined a line is known by its time and its words. The last value makes it give way to
# a line that grows beyond that time.
BEGIN = f"""
INSERT INTO meetings_line (meeting_id, fingerprint, speaker, text, start, finish, grows_until)
SELECT meeting_id, %s, %s, %s, %s + "offset", %s + "offset", %s FROM meetings_bot bot
WHERE id = %s AND {{bot}} AND 0 = (
    SELECT count(*) FROM meetings_line line WHERE line.meeting_id = bot.meeting_id AND grows_until > %s AND speaker = %s
      AND (start <= %s + "offset" AND finish >= %s + "offset"
           AND replace(' ' || text || ' ', %s, '') <> ' ' || text || ' ' OR grows_until > %s))
ON CONFLICT DO NOTHING RETURNING fingerprint, {FOLLOWED}"""


class Heard(NamedTuple):
    fingerprint: str
    # The meeting's id, if anyone follows it.
    followed: UUID | None


def store(
    bot_id: UUID, speech: Speech, fingerprint: str, only_if: str = "true", values: Sequence[object] = ()
) -> Heard | None:
    """None for a repeat, or if the bot does not meet the SQL condition `only_if`. It needs no lock."""
    speaker, text, start, now = speech.speaker, speech.text, speech.start or 0, time.time()
    finish, finished = max(speech.finish or 0, start), is_finished(text)
    extending = [text, finish, bot_id, now if finished else now + GROWS_SECONDS, now, finish, bot_id]

    def begin(unless_growing_at: float) -> list[tuple[Any, ...]]:
        line = [fingerprint, speaker, text, start, finish, None if finished else now + GROWS_SECONDS]
        repeat = [now - REPEATS_SECONDS, speaker, start, finish, f" {text} ", unless_growing_at]
        return execute(BEGIN.format(bot=only_if), [*line, bot_id, *values, *repeat, bot_id])

    # The likelier statement goes first, so that a whole sentence and a fragment each take one.
    stored = (
        (finished and " " in text and begin(now))
        or execute(EXTEND.format(bot=only_if), [*extending, now, speaker, start, bot_id, *values, bot_id])
        or begin(math.inf)
    )
    return next((Heard(line, followed and UUID(str(followed))) for line, followed in stored), None)


def finish_lines(meeting_id: UUID) -> None:
    """Whatever is said next begins a new line."""
    now = time.time()
    sql = "UPDATE meetings_line SET grows_until = %s WHERE meeting_id = %s AND grows_until > %s"
    execute(sql, [now - GROWS_SECONDS, meeting_id, now])
