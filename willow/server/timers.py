"""The one loop for what a process does every so often. Each step is short, and one that fails skips no other."""

import logging
import threading
import time
from collections.abc import Callable, Mapping

from willow.database import disk
from willow.database.connection import release_connection, renew_pool_after

log = logging.getLogger(__name__)


def start(every: Mapping[Callable[[], object], float]) -> None:
    """`every` gives the seconds between each step's runs."""
    due = {step: time.monotonic() + seconds for step, seconds in every.items()}

    def loop() -> None:
        while True:
            step = min(due, key=due.__getitem__)
            time.sleep(max(due[step] - time.monotonic(), 0))
            run(step)
            due[step] = time.monotonic() + every[step]

    threading.Thread(target=loop, name="willow-timers", daemon=True).start()


def run(step: Callable[[], object]) -> None:
    try:
        step()
    except Exception as error:
        log.exception("The timer for %s failed", step.__qualname__)
        renew_pool_after(error)
        if disk.is_cause_of(error):
            disk.refusal()
    release_connection()
