"""Log lines, as text or as JSON. They hold ids, and never speech, chat, a passcode or a token."""

import errno
import logging
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson
from django.conf import settings

log = logging.getLogger(__name__)


def _message(record: logging.LogRecord) -> str:
    if (record.name or "").partition(".")[0] in settings.OWN_PACKAGES:
        return record.getMessage()
    if request := getattr(record, "request", None):
        # The route rather than the path, which in an invitation link is the token.
        route = getattr(getattr(request, "resolver_match", None), "route", "")
        return f"{getattr(request, 'method', '')} /{route} answered {getattr(record, 'status_code', '')}"
    # Libraries log the addresses and bodies that they handle, so their blanks are left unfilled.
    return str(record.msg) if record.args else f"See {record.filename}:{record.lineno}"


def _code(error: BaseException | None) -> str:
    """The database's or the system's own name for what went wrong, such as SQLITE_FULL."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0, "")
    cause = error and (error.__cause__ or error)
    return getattr(cause, "sqlite_errorname", "") or getattr(cause, "sqlstate", "")


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
        **getattr(record, "ids", {}),
    }
    if record.exc_info and (kind := record.exc_info[0]):
        # Where it happened, but not its message, which may quote anything.
        fields["error"] = f"{kind.__module__}.{kind.__qualname__}"
        if code := _code(record.exc_info[1]):
            fields["error"] += f" ({code})"
        fields["traceback"] = "".join(traceback.format_tb(record.exc_info[2]))
    return fields


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        ids = "".join(f" {name}={value}" for name, value in getattr(record, "ids", {}).items())
        trace = f"\n{fields['traceback']}{fields['error']}" if "error" in fields else ""
        return f"{fields['time']} {record.levelname} {record.name} {fields['message']}{ids}{trace}"


class Json(logging.Formatter):
    """A call's `extra={"ids": {...}}` become keys of their own."""

    def format(self, record: logging.LogRecord) -> str:
        return orjson.dumps({**_fields(record), "pid": record.process}, default=str).decode()


def catch_stray_errors() -> None:
    """Python would print a warning, or a dying thread's error, with its message."""

    def on_error(died: threading.ExceptHookArgs) -> None:
        if not isinstance(died.exc_value, SystemExit):
            log.error("The thread %s died", died.thread and died.thread.name, exc_info=died.exc_value)

    threading.excepthook = on_error
    logging.captureWarnings(True)
