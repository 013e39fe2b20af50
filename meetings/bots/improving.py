"""Has the audio transcribed again after the call, which is far more accurate than the live transcript."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils import timezone

from meetings.bots.events import lock_bot
from meetings.models import Bot, Collection, Meeting, State
from meetings.providers.base import Provider, ProviderRefused
from meetings.summary import vocabulary, writing
from meetings.transcript.lines import collected
from meetings.transcript.merging import Merge
from willow.outbox.transactions import atomic

# The recording is kept until then.
PATIENCE = timedelta(minutes=15)
MAX_TERMS = 200

log = logging.getLogger(__name__)


def improve(bot: Bot, provider: Provider) -> datetime:
    now, meeting = timezone.now(), bot.meeting
    later = now + timedelta(seconds=10) + min((now - bot.stage_at) / 20, timedelta(seconds=30))
    in_time, ordered = now < bot.stage_at + PATIENCE, bool(bot.redone_transcript)
    if in_time and ordered and _is_being_quoted(meeting):
        return later
    try:
        better = provider.better_transcript(bot, [] if ordered else _terms(meeting)) if in_time else None
    except ProviderRefused as why:
        log.warning("Bot %s keeps its live transcript: %s", bot.pk, why)
        better = None
    if better and better.pending:
        return later
    merge = Merge(bot, better.passages) if better and better.passages else None
    with atomic():
        if not (current := lock_bot(bot.pk)) or current.meeting.erased:
            return now
        if merge and _is_being_quoted(current.meeting):
            return later
        if merge:
            merge.store(current, keep=set(_cited([current.meeting.notes, current.meeting.left_out])))
            collected.send(None, meeting=current.meeting)
        current.set(collection=Collection.ALL)
    return now


def _is_being_quoted(meeting: Meeting) -> bool:
    """The notes' quotes must be checked against the words that they were taken from."""
    return meeting.state == State.ENDED or writing.under_way(meeting).exists()


def _terms(meeting: Meeting) -> list[str]:
    people = {*meeting.presence.values_list("name", flat=True), *meeting.lines.values_list("speaker", flat=True)}
    names = sorted(name for name in people if not name.startswith("Participant"))
    return list(dict.fromkeys([meeting.agent.name, *names, *vocabulary.terms_of(meeting.organization_id)]))[:MAX_TERMS]


def _cited(stored: object) -> Iterator[int]:
    """The lines that any part of the notes points at."""
    if isinstance(stored, dict):
        yield from filter(None, [stored.get("line_id")])
        stored = list(stored.values())
    for inner in stored if isinstance(stored, list) else ():
        yield from _cited(inner)
