"""The limit on a member's API calls. Each web process counts for itself, so that counting costs no query."""

import math
import threading
import time

from django.conf import settings

from willow.errors import TooMany

_lock = threading.Lock()
# For each member, when the calls that they have made would be paid off at the allowed pace.
_paid_off_at: dict[object, float] = {}


def count_call(member_id: object) -> None:
    """A whole minute's calls may come at once."""
    if not (limit := settings.LIMIT_API_CALLS_PER_MINUTE):
        return
    with _lock:
        now = time.monotonic()
        owed = max(_paid_off_at.get(member_id, now) - now, 0) + 60 / limit
        if owed > 60:
            wait = math.ceil(owed - 60)
            raise TooMany(f"You are over the limit of {limit:,} API calls a minute. Try again in {wait} s.", wait)
        _paid_off_at[member_id] = now + owed
