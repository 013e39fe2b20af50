import sys
from typing import Any, TextIO

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from willow.errors import Refusal
from willow.terminal import printable


class Printable:
    """Output that cannot send the terminal a control code, whoever wrote the text."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.flush = stream, stream.flush

    def write(self, text: str) -> None:
        self.stream.write(printable(text))


class WillowCommand(BaseCommand):
    """Shows a refusal as one line rather than a traceback, and keeps Django's own options out of `--help`."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        options["stdout"] = Printable(options.get("stdout") or sys.stdout)
        try:
            return super().execute(*args, **options)
        except (Refusal, CommandError) as refusal:
            raise CommandError(printable(str(refusal))) from None
        except OperationalError as error:
            why = str(error).partition("\n")[0]
            raise CommandError(f"The database failed: {why}. Check DATABASE_URL, or WILLOW_DATA_DIR.") from None
