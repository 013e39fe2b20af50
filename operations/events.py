"""What is logged at the level `info`."""

import logging
from functools import partial

from django.db import transaction

from meetings.models import Meeting

log = logging.getLogger(__name__)


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if log.isEnabledFor(logging.INFO):
        ids = {"meeting": meeting.pk, "organization": meeting.organization_id, "agent": meeting.agent_id}
        transaction.on_commit(
            partial(log.info, "A meeting changed state", extra={"ids": {**ids, "state": meeting.state}})
        )
