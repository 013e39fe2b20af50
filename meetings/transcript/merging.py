"""Lays the provider's final transcript over the live one. Lines keep their ids, so citations hold."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from django.db import connection

from meetings.models import Bot, Line
from meetings.transcript import corrections, own_voice
from meetings.transcript.aligning import bare_words, locate, remainder
from meetings.transcript.lines import Said, Speech, are_current, lines_of
from willow.text import digest

# The two transcripts time the same word a little differently.
SLACK_SECONDS = 0.75
# Speech that the live feed missed is cut into lines at a pause, or at the first sentence end after this many words.
PAUSE_SECONDS = 2
LINE_WORDS = 40


class Merge:
    """Worked out when it is made, so that the caller can do that before it takes the meeting's lock."""

    def __init__(self, bot: Bot, passages: Sequence[Sequence[Speech]]) -> None:
        self.passages, self.lines, self.span = passages, lines_of(bot.meeting), _span(bot)
        self.unwanted = list(map(tuple, bot.unwanted))
        since, until = self.span
        self.corrections = fixes = list(map(corrections.Correction.model_validate, bot.meeting.corrections))
        if any(each.speaker for each in fixes):
            passages = [
                [word._replace(speaker=corrections.speaker(word.speaker, fixes)) for word in run] for run in passages
            ]
        live = [line for line in self.lines if since <= line.start < until]
        if own := own_voice.own_lines(bot.meeting_id):  # no transcriber knows these better
            ids = {line.id for line in own}
            live = [line for line in live if line.id not in ids]
            passages = [run for run in passages if not _is_own(run, bot, own)]
        self.changes = _compare(live, bot, passages)

    def store(self, bot: Bot, keep: Collection[int] = ()) -> None:
        """Lines in `keep` stay, and take the words of a new line in their place, if there is one."""
        holds = self.span == _span(bot) and are_current(self.lines, bot.meeting)  # a late line may have come meanwhile
        holds &= len(self.corrections) == len(bot.meeting.corrections) and self.unwanted == list(
            map(tuple, bot.unwanted)
        )
        merge = self if holds else Merge(bot, self.passages)
        changed, replaced, added = merge.changes
        changed = [(corrections.speech(text, merge.corrections), pk) for text, pk in changed]
        with connection.cursor() as cursor:  # `bulk_update` takes many times longer to build its statement
            cursor.executemany("UPDATE meetings_line SET text = %s WHERE id = %s", changed)
        added = list(added)
        for line in Line.objects.filter(pk__in=set(replaced) & set(keep)):
            overlapping = (
                run for run in added if (run[0].start or 0) < line.finish and line.start < (run[-1].finish or 0)
            )
            if run := next(overlapping, None):
                added.remove(run)
                text = corrections.speech(" ".join(word.text for word in run), merge.corrections)
                Line.objects.filter(pk=line.pk).update(speaker=run[0].speaker, text=text)
        if replaced:
            Line.objects.filter(pk__in=set(replaced) - set(keep)).delete()
        Line.objects.bulk_create(
            Line(
                meeting_id=bot.meeting_id,
                fingerprint=digest("final", bot.pk, bot.collection, number),
                speaker=run[0].speaker,
                text=corrections.speech(" ".join(word.text for word in run), merge.corrections),
                start=run[0].start or 0,
                finish=run[-1].finish or 0,
            )
            for number, run in enumerate(added)
        )


def _is_own(run: Sequence[Speech], bot: Bot, own: list[Said]) -> bool:
    if not run or run[0].speaker != bot.name:
        return False
    start, finish = (run[0].start or 0) + bot.offset, (run[-1].finish or 0) + bot.offset
    return own_voice.is_echo(Said(0, bot.name, " ".join(word.text for word in run), start, finish), own)


def _span(bot: Bot) -> tuple[float, float]:
    """The part of the meeting that this bot heard."""
    later = Bot.objects.filter(meeting_id=bot.meeting_id, offset__gt=bot.offset)
    return bot.offset, min(later.values_list("offset", flat=True), default=math.inf)


def _compare(
    live: list[Said], bot: Bot, passages: Sequence[Sequence[Speech]]
) -> tuple[list[tuple[str, int]], list[int], list[list[Speech]]]:
    """New texts with their lines' ids, the ids of lines to drop, and the words of lines to add."""
    everything = [word for passage in passages for word in passage]
    if _by_speaker(live) == _by_speaker(everything):  # as when the provider kept what it streamed
        return [], [], []
    found = locate(live, everything)
    timed = [kept for run in remainder(live, passages, found, bot.offset) if (kept := _wanted(run, bot))]
    unmatched, words = _without_identical([line for line in live if line.id not in found], timed)
    heard, missed = _assign(unmatched, words)

    # Two lines with the same words of the final transcript are one event that came twice.
    firsts = {tuple(positions): pk for pk, positions in reversed(found.items())}
    heard |= {pk: [everything[at] for at in positions] for positions, pk in firsts.items()}
    changed, replaced = [], list(found.keys() - heard.keys())
    final_text = f" {_bare(' '.join(word.text for word in words))} "
    spans = sorted((word.start or 0, word.finish or 0) for word in words)
    for line in [*unmatched, *(line for line in live if line.id in found and line.id in heard)]:
        if said := heard.get(line.id):
            if (text := " ".join(word.text for word in said)) != line.text:
                changed.append((text, line.id))
        elif _overlaps(line, spans) or f" {_bare(line.text)} " in final_text:
            replaced.append(line.id)  # its words are in the final transcript, under another speaker or time
    return changed, replaced, list(_into_lines(missed, openers={passage[0] for passage in timed}))


def _wanted(run: list[Speech], bot: Bot) -> list[Speech]:
    """A word counts from its start. A caption is a whole phrase, and goes if any of it came after a stop."""
    spans = ((word, word.start or 0, word.finish if " " in word.text else word.start) for word in run)
    return [word for word, start, finish in spans if not bot.is_unwanted(start, finish or 0)]


def _by_speaker(said: Sequence[Said | Speech]) -> dict[str, str]:
    texts = defaultdict(list)
    for each in said:
        texts[each.speaker].append(each.text)
    return {speaker: " ".join(parts) for speaker, parts in texts.items()}


def _bare(text: str) -> str:
    return " ".join(bare_words(text))


def _without_identical(live: list[Said], passages: list[list[Speech]]) -> tuple[list[Said], list[Speech]]:
    """Sets aside the lines that are a whole passage already, whatever their times say."""
    waiting = defaultdict(list)
    for line in reversed(live):
        waiting[line.speaker, line.text].append(line)
    kept, words = set(), []
    for passage in passages:
        twins = waiting[passage[0].speaker, " ".join(word.text for word in passage)]
        # A short line such as "Yes." proves nothing by its text alone.
        if twins and (len(twins[-1].text) > 20 or abs(twins[-1].start - (passage[0].start or 0)) < 30):
            kept.add(twins.pop().id)
        else:
            words += passage
    return [line for line in live if line.id not in kept], words


def _assign(live: list[Said], words: list[Speech]) -> tuple[dict[int, list[Speech]], list[Speech]]:
    by_speaker = defaultdict(list)
    for line in live:
        by_speaker[line.speaker].append(line)
    heard, missed = defaultdict(list), []
    for word in words:
        lines, start = by_speaker[word.speaker], word.start or 0
        at = bisect_right(lines, start, key=lambda line: line.start)
        near = [
            (max(line.start - start, start - line.finish, 0), -line.start, line.id)
            for line in lines[max(at - 1, 0) : at + 1]
        ]
        if near and min(near)[0] <= SLACK_SECONDS:
            heard[min(near)[2]].append(word)
        else:
            missed.append(word)
    return heard, missed


def _overlaps(line: Said, spans: list[tuple[float, float]]) -> bool:
    before = bisect_right(spans, (line.finish, 0.0))
    return before > 0 and spans[before - 1][1] > line.start


def _into_lines(words: list[Speech], openers: set[Speech]) -> Iterator[list[Speech]]:
    run: list[Speech] = []
    for word in words:
        if run and (word in openers or _ends_line(run, word)):
            yield run
            run = []
        run.append(word)
    if run:
        yield run


def _ends_line(run: list[Speech], following: Speech) -> bool:
    last = run[-1]
    return (
        following.speaker != last.speaker
        or (following.start or 0) - (last.finish or 0) > PAUSE_SECONDS
        or " " in last.text  # captions come a phrase at a time
        or len(run) >= LINE_WORDS * (1 if last.text.endswith((".", "?", "!", "。")) else 3)
    )
