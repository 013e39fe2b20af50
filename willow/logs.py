import logging
import traceback
from typing import Any


class Formatter(logging.Formatter):
    """Shows where an error happened, but not its message, which may quote speech, a link or a token."""

    def formatException(self, ei: Any) -> str:
        kind, _, trace = ei
        return f"{''.join(traceback.format_tb(trace))}{kind.__module__}.{kind.__qualname__}"
