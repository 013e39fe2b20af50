"""The web role's threads. Some are kept from requests that wait on other servers, so webhooks always find one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from willow.errors import Refusal

KEPT_FREE = 8
MAY_WAIT = 32

_waiting = threading.BoundedSemaphore(MAY_WAIT)


class _ThisThread(threading.local):
    serving = False


this_thread = _ThisThread()


class Busy(Refusal):
    status = 503


@contextmanager
def waiting() -> Iterator[None]:
    """Goes round anything slow. It limits nothing in a job, or within another such wait."""
    if not this_thread.serving:
        yield
        return
    if not _waiting.acquire(blocking=False):
        raise Busy("Willow is waiting on too many other servers, so this was not sent. Try again in a moment.")
    this_thread.serving = False
    try:
        yield
    finally:
        this_thread.serving = True
        _waiting.release()
