"""The limits on bots, questions and transcripts. docs/limits.md lists them."""

import time
from collections import Counter
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from meetings import lifecycle
from meetings.chat.outgoing import say_if_possible
from meetings.models import Bot, ChatLine, Meeting, State
from willow import rows
from willow.errors import TooMany
from willow.outbox.jobs import job
from willow.outbox.leases import atomic

# Meetings that start this close together are taken to overlap.
OVERLAP = timedelta(hours=1)
LONGEST_MEETING = timedelta(days=1)
# A transcript is measured each time that one process has heard this share of the limit, which no real meeting fills.
MEASURES = 20
# Meetings a second: far more than one organization can book.
FASTEST_BOOKING = 10_000
RECOUNT_SECONDS = 0.25

_room_until: dict[tuple[UUID, int], float] = {}
_unmeasured: Counter[UUID] = Counter()


@rows.prepared
def _open(organization_id: UUID) -> QuerySet[Meeting, int]:
    """Read from an index alone, which is all that an organization below the limit pays."""
    meetings = Meeting.objects.filter(organization_id=organization_id, state__in=Meeting.OPEN)
    return meetings.values("organization_id").annotate(count=Count("*")).values_list("count", flat=True)


@rows.prepared
def _open_between(organization_id: UUID, since: datetime, until: datetime) -> QuerySet[Meeting, int]:
    meetings = Meeting.objects.filter(
        organization_id=organization_id, state__in=Meeting.OPEN, starts_at__gte=since, starts_at__lte=until
    )
    return meetings.values("organization_id").annotate(count=Count("*")).values_list("count", flat=True)


def _has_room(organization_id: UUID, limit: int) -> bool:
    """Counting takes longer the more is booked, so it is not repeated before the room left could have been used up."""
    now = time.monotonic()
    if now < _room_until.get((organization_id, limit), 0):
        return True
    room = limit - (_open.first(organization_id) or 0)
    _room_until[organization_id, limit] = now + min((room - 1) / FASTEST_BOOKING, RECOUNT_SECONDS)
    return room > 0


def require_free_bot(organization_id: UUID, starts_at: datetime) -> None:
    """Refuses when the booking is made, which is while the member can still do something about it."""
    if not (limit := settings.LIMIT_LIVE_BOTS) or _has_room(organization_id, limit):
        return
    since = starts_at - (LONGEST_MEETING if starts_at < timezone.now() + OVERLAP else OVERLAP)
    if (_open_between.first(organization_id, since, starts_at + OVERLAP) or 0) >= limit:
        raise TooMany(
            f"Your organization is at its limit of {limit:,} agents in calls at that time. "
            "Take one out, or ask the operator to raise WILLOW_LIMIT_LIVE_BOTS."
        )


@rows.prepared
def _questions(meeting_id: UUID) -> QuerySet[ChatLine, tuple[str, int]]:
    asked = ChatLine.objects.filter(meeting_id=meeting_id, from_agent=False, gist__gt="")
    return asked.values("sender").annotate(count=Count("*")).values_list("sender", "count")


def admit_question(bot: Bot, sender: str) -> bool:
    """Called once the question is stored. The room is told of a refusal once."""
    each, in_all = settings.LIMIT_PARTICIPANT_QUESTIONS, settings.LIMIT_MEETING_QUESTIONS
    if not each and not in_all:
        return True
    asked = dict(_questions(bot.meeting_id))
    # Refused questions do not count, so one person cannot use up the room's.
    if 0 < each < asked.get(sender, 0):
        refuse_questions.enqueue(f"{bot.pk}:participant:{_first_line(bot, sender)}")
    elif 0 < in_all < sum(min(count, each or count) for count in asked.values()):
        refuse_questions.enqueue(f"{bot.pk}:meeting:")
    else:
        return True
    return False


def _first_line(bot: Bot, sender: str) -> int | None:
    """Stands for a person in a job's key, which is logged."""
    return bot.meeting.chat.filter(sender=sender).order_by("pk").values_list("pk", flat=True).first()


@job("meetings.refuse_questions", queue="chat", max_pause=10)
def refuse_questions(argument: str) -> None:
    bot_id, scope, _ = argument.split(":")
    if bot := Bot.objects.select_related("meeting").filter(pk=bot_id, wanted=True, meeting__state=State.LIVE).first():
        limit = (
            f"{settings.LIMIT_PARTICIPANT_QUESTIONS:,} questions from one person, so I can't answer more of yours"
            if scope == "participant"
            else f"{settings.LIMIT_MEETING_QUESTIONS:,} questions in one meeting, so I can't answer more"
        )
        say_if_possible(bot, argument, f"I've reached my limit of {limit}. Leave, pause and opt out still work.")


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
