"""Takes a request through many meetings, so that one which fails holds up no other."""

import logging
from collections.abc import Callable, Iterable
from uuid import UUID

from agents.messages import PASSING
from meetings.core import lifecycle
from meetings.models import Meeting
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic

log = logging.getLogger(__name__)


def in_each(meeting_ids: Iterable[UUID], act: Callable[[Meeting], object]) -> Retry | None:
    """Each under its lock, in a transaction of its own. Returns what to raise if any failed."""
    failed = 0
    for meeting_id in list(meeting_ids):
        try:
            with atomic():
                act(lifecycle.lock(meeting_id))
        except PASSING:
            raise
        except Exception:
            log.exception("A privacy request failed in meeting %s", meeting_id)
            failed += 1
    return Retry(f"A privacy request failed in {failed} of its meetings. Willow's log says why.") if failed else None
