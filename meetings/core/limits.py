"""The limits on bots, spending and transcripts. docs/limits.md lists them."""

from collections import Counter
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Sum
from django.db.models.functions import Length
from django.utils import timezone

from meetings.core import lifecycle
from meetings.models import Meeting, State
from willow.database.connection import literals, select
from willow.errors import Conflict, TooMany
from willow.orgs.models import Organization
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

# Meetings that start this close together are taken to overlap.
OVERLAP = timedelta(hours=1)
LONGEST_MEETING = timedelta(days=1)
# A transcript is measured each time that one process has heard this share of the limit, which no real meeting fills.
MEASURES = 20
CAP_REACHED = "Your organization has reached its monthly spending cap. An admin can raise it under Settings, Usage."

_unmeasured: Counter[UUID] = Counter()


def require_free_bot(organization_id: UUID, starts_at: datetime) -> None:
    """Refuses when the booking is made, which is while the member can still do something about it."""
    if not (limit := settings.LIMIT_LIVE_BOTS):
        return
    since = starts_at - (LONGEST_MEETING if starts_at < timezone.now() + OVERLAP else OVERLAP)
    booked = f"""SELECT count(*) FROM meetings_meeting
                 WHERE organization_id = %s AND state IN {literals(Meeting.OPEN)} AND starts_at BETWEEN %s AND %s"""
    if select(booked, [organization_id, since, starts_at + OVERLAP])[0][0] >= limit:
        raise TooMany(
            f"Your organization is at its limit of {limit:,} agents in calls at that time. "
            "Take one out, or ask the operator to raise WILLOW_LIMIT_LIVE_BOTS."
        )


def require_budget(organization: Organization, moment: datetime) -> None:
    if organization.is_capped_at(moment):
        raise Conflict(CAP_REACHED)


def count_speech(bot_id: UUID | None, text: str) -> None:
    """Counts in memory, so that a line stays one statement."""
    if not bot_id or not (limit := settings.LIMIT_TRANSCRIPT_CHARACTERS):
        return
    if len(_unmeasured) > 100_000:
        _unmeasured.clear()  # nearly all have left by now
    _unmeasured[bot_id] += len(text)
    if _unmeasured[bot_id] >= limit / MEASURES:
        _unmeasured.pop(bot_id, None)
        measure_transcript.enqueue(bot_id)


@job("meetings.measure_transcript", max_pause=10)
def measure_transcript(bot_id: str) -> None:
    limit = settings.LIMIT_TRANSCRIPT_CHARACTERS
    meeting = Meeting.objects.filter(bots=UUID(bot_id), state=State.LIVE).first()
    if meeting and 0 < limit <= (meeting.lines.aggregate(size=Sum(Length("text")))["size"] or 0):
        with atomic():
            lifecycle.stop(
                lifecycle.lock(meeting.pk),
                f"The transcript reached its limit of {limit:,} characters.",
                farewell="The transcript has reached its size limit, so I'm leaving now.",
            )
