"""Notices when no web process was answering, since senders give up on webhooks after a while."""

import logging
import threading
import time
from datetime import timedelta

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from willow.database import release_connection
from willow.models import Mark

BEAT = timedelta(seconds=5)

log = logging.getLogger(__name__)

# Sent with `length`, a timedelta that overstates the outage by at most one beat.
ended = Signal()


def beat() -> None:
    with transaction.atomic():
        last = Mark.objects.select_for_update().filter(name="web").first()
        Mark.touch("web")
        if last and (length := timezone.now() - last.at) > 2 * BEAT:
            ended.send(None, length=length)


def keep_watch() -> None:
    def watch() -> None:
        while True:
            time.sleep(BEAT.total_seconds())
            try:
                beat()
            except Exception:
                log.exception("Could not record a heartbeat")
            release_connection()

    beat()
    threading.Thread(target=watch, name="willow-heartbeat", daemon=True).start()
