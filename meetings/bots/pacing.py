"""Keeps Willow within a provider's rate limits, and keeps part of each limit free for calls that start soon."""

import random
from datetime import datetime, timedelta
from typing import Literal

from django.conf import settings
from django.utils import timezone

from meetings.models import Allowance, Meeting
from willow.outbox.transactions import atomic

# Over a minute, since the provider counts a call a little later than Willow does.
WINDOW_SECONDS = 62
# By how far off the start is: the share of the limit up to which it may book, and how widely its retries are spread.
TIERS = ((timedelta(minutes=2), 1.0, 1), (timedelta(hours=1), 0.9, 5), (timedelta.max, 0.6, 60))


def wait_for(call: Literal["create", "find"], meeting: Meeting) -> datetime | None:
    """Counts a call that may be made now, or returns when to ask again."""
    if not (limit := settings.PROVIDER_RATES.get(meeting.provider, {}).get(call)):
        return None
    with atomic():
        allowance, _ = Allowance.objects.select_for_update().get_or_create(name=f"{meeting.provider}:{call}")
        now = timezone.now()
        share, spread = next((share, spread) for lead, share, spread in TIERS if meeting.starts_at - now <= lead)
        allowed = max(int(limit * share), 1)
        recent = [at for at in allowance.calls if at > now.timestamp() - WINDOW_SECONDS]
        if len(recent) >= allowed:
            free_in = recent[-allowed] + WINDOW_SECONDS - now.timestamp()
            return now + timedelta(seconds=free_in + random.uniform(0, spread))
        allowance.calls = [*recent, round(now.timestamp(), 2)]
        allowance.save(update_fields=["calls"])
    return None
