"""The lines that the agent spoke itself, and their echoes. They are in the transcript, and prove nothing."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from uuid import UUID

from meetings.text.words import words
from meetings.transcript.lines import OWN, Said
from willow.database.connection import select

# A line is timed from when it was sent. Its sound starts later, and the provider's clock is not quite Willow's.
EARLY_SECONDS, LATE_SECONDS = 1, 2.5
SLOWEST_WORDS_A_SECOND = 2
# Of an echo's words, this share are the agent's, in order. The rest were misheard.
ALIKE, ALIKE_UNDER_ITS_NAME = 0.8, 0.6
# Anyone might say fewer words than this, such as "Yes.", while the agent does.
TELLING_WORDS = 3


def own_lines(meeting_id: UUID) -> list[Said]:
    sql = "SELECT id, speaker, text, start, finish FROM meetings_line WHERE meeting_id = %s AND fingerprint LIKE %s"
    return list(map(Said._make, select(sql, [meeting_id, f"{OWN}%"])))


def words_during(line: Said, own: Sequence[Said]) -> list[str]:
    """What the agent was saying meanwhile. Its answer to the line, which may repeat it, is no part of that."""

    def end(each: Said) -> float:
        """A line has no length until it has been played."""
        played = each.finish > each.start
        return each.finish if played else each.start + len(words(each.text)) / SLOWEST_WORDS_A_SECOND

    begun = (each for each in own if each.start < line.finish + (EARLY_SECONDS if each.id < line.id else 0))
    return words(" ".join(each.text for each in sorted(begun) if line.start <= end(each) + LATE_SECONDS))


def is_echo(line: Said, own: Sequence[Said], least_words: int = 1) -> bool:
    """Whether it is the agent's voice, under its own name or through someone's microphone.

    The name alone is not enough, since anyone can take it.
    """
    if not (spoken := words_during(line, own)):
        return False
    heard, alike = words(line.text), ALIKE_UNDER_ITS_NAME if line.speaker == own[0].speaker else ALIKE
    shared = sum(block.size for block in SequenceMatcher(None, heard, spoken, autojunk=False).get_matching_blocks())
    return len(heard) >= least_words and shared >= alike * len(heard)


def said_by_people(meeting_id: UUID, lines: list[Said]) -> list[Said]:
    if not (own := own_lines(meeting_id)):
        return lines
    ids = {line.id for line in own}
    return [line for line in lines if line.id not in ids and not is_echo(line, own, TELLING_WORDS)]
