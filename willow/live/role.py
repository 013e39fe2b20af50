"""Opens the listener when something first needs it, and says where it is."""

import logging
import socket
import threading
from collections.abc import Collection
from urllib.parse import urlsplit

from django.conf import settings

from willow.live import nudges
from willow.server import processes

NEEDED = "listener"
DEFAULT_PORT = 8001

log = logging.getLogger(__name__)


_opening = threading.Lock()
_listening: socket.socket | None = None


def need() -> None:
    """Asks every process that has the `live` role to listen."""
    nudges.nudge(NEEDED)


def is_served() -> bool:
    """After `need`, whether anything will answer."""
    return bool(_listening or (settings.REDIS_URL and any("live" in each.roles for each in processes.running())))


def address(route: str, subject: object) -> str:
    origin, base = settings.LIVE_URL or settings.BASE_URL, urlsplit(settings.BASE_URL)
    if not settings.LIVE_URL and _is_reached_directly():
        port = _listening.getsockname()[1] if _listening else _usual_port()
        origin = f"http://{base.netloc.rpartition(':')[0]}:{port}"
    return f"ws{origin.removeprefix('http')}/live/{route}/{subject}"


def _is_reached_directly() -> bool:
    """Otherwise a proxy stands in front, and passes /live/ on."""
    base = urlsplit(settings.BASE_URL)
    return base.scheme == "http" and base.port is not None


def _usual_port() -> int:
    return settings.LIVE_PORT or (
        (urlsplit(settings.BASE_URL).port or 0) + 1 if _is_reached_directly() else DEFAULT_PORT
    )


def on_starting(roles: Collection[str], host: str, **_: object) -> None:
    if "live" not in roles:
        return
    # Only a process that hands out the address itself can move to another port.
    may_move = "web" in roles and _is_reached_directly() and not (settings.LIVE_PORT or settings.LIVE_URL)
    shared = "web" in roles and bool(settings.REDIS_URL) and not may_move  # among that role's processes
    nudges.watch(NEEDED, lambda: _listen(host, may_move, shared))
    if settings.REDIS_URL:
        nudges.subscribe()


def _listen(host: str, may_move: bool, shared: bool) -> None:
    global _listening
    with _opening:
        if _listening:
            return
        for port in (_usual_port(), 0) if may_move else (_usual_port(),):
            try:
                family = socket.AF_INET6 if ":" in host else socket.AF_INET
                _listening = socket.create_server((host, port), family=family, backlog=1024, reuse_port=shared)
            except (OSError, OverflowError) as error:
                log.warning("Cannot listen on %s:%s: %s. WILLOW_LIVE_PORT names another port.", host, port, error)
            else:
                threading.Thread(target=_serve, args=[_listening], name="willow-live", daemon=True).start()
                return


def _serve(listening: socket.socket) -> None:
    from willow.live import listener

    listener.serve_forever(listening)
