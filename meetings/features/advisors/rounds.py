"""Decides when an advisor reads, and what. They take turns, so a meeting never has two readings under way."""

import math
import time
from collections import Counter
from datetime import datetime, timedelta
from itertools import accumulate

from django.conf import settings
from django.utils import timezone

from agents.kinds import turn_kinds
from agents.models import Turn
from agents.turns import start_turn
from meetings.core import lifecycle
from meetings.features.advisors.models import Advisor, Budget
from meetings.features.advisors.turn import AdvisorTurn, is_resting, report
from meetings.features.bridge.attaching import is_attached
from meetings.features.bridge.requests import offer
from meetings.models import Meeting, State
from meetings.text.ranking import search
from meetings.text.words import COMMON, words
from meetings.transcript.lines import Said, growing_since, lines_of
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

LOOK_EVERY = timedelta(seconds=15)
READ_EVERY = timedelta(seconds=60)
MIN_NEW_CHARS = 150
# About six minutes of talk, which covers the rest after a card.
MAX_NEW_CHARS = 6000
EARLIER_WORDS = 200
TOPIC_WORDS = 25  # searching takes time for each
# Willow cannot see what a remote platform spends, so it counts what it sends, on the high side.
BYTES_A_TOKEN = 3
REPLY_TOKENS = 150
ASK = "PASS, or one card?"


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.state == State.LIVE and meeting.advisors.exists():
        advise.enqueue(meeting.pk, at=timezone.now() + LOOK_EVERY, owner=meeting.organization_id)


@job("meetings.advise")
def advise(meeting_id: str) -> datetime | None:
    armed = Advisor.objects.filter(meeting__pk=meeting_id, meeting__state=State.LIVE).select_related(
        "session", "meeting"
    )
    advisors = [each for each in armed.order_by("read_at") if each.session.member_id == each.meeting.bringer_id]
    if not advisors:
        return None
    advisor, now = advisors[0], timezone.now()
    under_way = Turn.objects.filter(subject=meeting_id, kind=AdvisorTurn.name, state__in=Turn.OPEN)
    due = advisor.read_at <= now - READ_EVERY and not advisor.meeting.paused_until
    if due and not is_resting(advisor.meeting) and not under_way.exists():
        _read(advisor)
    return now + LOOK_EVERY


def _read(advisor: Advisor) -> None:
    # Reading goes on from the last id, so it stops before a line that more words may join.
    unfinished = min(growing_since(advisor.meeting, time.time()), default=math.inf)
    lines = [line for line in lines_of(advisor.meeting) if line.id < unfinished]
    new = _latest([line for line in lines if line.id > advisor.read_until])
    if sum(len(line.text) for line in new) < MIN_NEW_CHARS:
        return
    shown = [*_bearing_on(new, [line for line in lines if line.start < new[0].start]), *new]
    data = {
        "role": advisor.role,
        "name": advisor.name,
        "instructions": advisor.instructions,
        "lines": [line.id for line in shown],
        "since": new[0].start,
    }
    draft = Turn(session=advisor.session, member=advisor.session.member, subject=str(advisor.meeting_id), data=data)
    cost = _tokens(draft)
    with atomic():
        meeting = lifecycle.lock(advisor.meeting_id)
        if meeting.state != State.LIVE or meeting.paused_until:
            return
        bridged, budget = is_attached(meeting), Budget.objects.get(meeting=meeting)
        if not bridged and budget.spent + cost > settings.ADVISOR_TOKENS:
            report(meeting, f"They have used this meeting's budget of {settings.ADVISOR_TOKENS:,} tokens.")
        elif rows.update(advisor, read_until=max(line.id for line in lines), read_at=timezone.now()):
            turn = start_turn(advisor.session, AdvisorTurn.name, meeting.bringer, ASK, subject=draft.subject, data=data)
            if bridged:
                offer(turn, meeting)
            else:
                rows.update(budget, spent=budget.spent + cost)


def _latest(lines: list[Said]) -> list[Said]:
    """As many as fit, and the last one in any case."""
    fitting = sum(total <= MAX_NEW_CHARS for total in accumulate(len(line.text) for line in reversed(lines)))
    return lines[-max(fitting, 1) :]


def _bearing_on(new: list[Said], earlier: list[Said]) -> list[Said]:
    """A contradiction can be seen only beside what it contradicts."""
    topics = Counter(word for line in new for word in words(line.text) if word not in COMMON)
    talk = " ".join(word for word, _ in topics.most_common(TOPIC_WORDS))
    return [earlier[index] for index in search([(line.speaker, line.text) for line in earlier], talk, EARLIER_WORDS)]


def _tokens(turn: Turn) -> int:
    briefing = turn_kinds[AdvisorTurn.name].brief(turn)
    prompt = f"{briefing.instructions}{briefing.context and briefing.context.as_text()}{ASK}"
    return len(prompt.encode()) // BYTES_A_TOKEN + REPLY_TOKENS
