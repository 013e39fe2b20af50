"""`willow serve`. Granian runs the web role in a child process, so this one does not load Django as well."""

import argparse
import multiprocessing
import os
import resource
import signal
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from willow.server.health import ROLES

WORK = ("chat", "rest")
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("willow serve", description="Migrates the database and serves.")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--role", choices=ROLES, action="append", help="run only this part, or these; needs REDIS_URL")
    parser.add_argument("--processes", type=int, default=1, help="how many share the port, with --role web")
    parser.add_argument("--work", choices=WORK, help="with --role worker: only meeting chat, or only the rest")
    parser.add_argument("--finish", type=int, default=5, metavar="SECONDS", help="how long work gets at a stop")
    options = parser.parse_args(arguments)
    if options.processes < 1 or (options.processes > 1 and "web" not in (options.role or ())):
        raise SystemExit("--processes must be 1, or more with --role web.")
    if options.work and "worker" not in (options.role or ()):
        raise SystemExit("--work needs --role worker.")
    if options.role and not os.environ.get("REDIS_URL"):
        raise SystemExit("--role needs REDIS_URL, so that the parts can reach each other.")
    if not os.environ.get("WILLOW_BASE_URL"):
        os.environ["WILLOW_BASE_URL"] = f"http://127.0.0.1:{options.port}"

    roles = options.role or ROLES
    if "web" in roles:
        _serve_web(roles, options)
        return
    if options.work == "rest":
        os.nice(10)  # on a machine that it shares, the room's answers go first
    told_to_stop = threading.Event()
    for each in STOP_SIGNALS:  # starting may wait for the broker for ever
        signal.signal(each, lambda *_: os._exit(0))
    stop = _start(roles, options)
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: told_to_stop.set())
    told_to_stop.wait()
    stop()


def _start(roles: Collection[str], options: argparse.Namespace) -> Callable[[], None]:
    import django

    django.setup()
    from willow.server import lifetime

    lifetime.start(roles, options.host, options.port, [options.work] if options.work else WORK)
    return partial(lifetime.stop, options.finish)


def _serve_web(roles: Collection[str], options: argparse.Namespace) -> None:
    from granian import Granian
    from granian.constants import Interfaces, Loops
    from granian.log import LogLevels

    host, port = options.host, options.port
    # Granian shares ports between processes, so it would not notice another server on this one.
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise SystemExit(f"Cannot listen on {host}:{port}: {error}. Choose another --port.") from None
    # Each connection is an open file, and a few hundred stalled ones would use up a shell's usual allowance.
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, most if most > 0 else 10_240), most))
    Granian(
        "willow",
        address=host,
        port=port,
        interface=Interfaces.RSGI,
        loop=Loops.uvloop,
        workers=options.processes,
        backpressure=4096,
        websockets=False,
        log_level=LogLevels.critical,
        workers_kill_timeout=options.finish + 5,
    ).serve(target_loader=partial(_load, roles, options), wrap_loader=False)


def _load(roles: Collection[str], options: argparse.Namespace) -> Any:
    """Runs in the child."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    stop = _start(roles, options)
    from willow.server.rsgi import application

    # Granian calls the second once it has stopped taking requests.
    return SimpleNamespace(__rsgi__=application, __rsgi_del__=lambda *_: stop())


def _exit_with_parent() -> None:
    """After a SIGKILL of the parent, the child would otherwise keep the port and the work."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
