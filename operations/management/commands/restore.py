import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from operations import backup, erasures, scrubbing
from willow.command import WillowCommand
from willow.errors import Refusal
from willow.outbox.jobs import Retry

NOT_FOUND = (
    "Neither the old database nor its data folder was found, so meetings erased since the backup may be back. "
    "If you have either, run `willow restore --erased-in OLD` before you start Willow."
)


class Command(WillowCommand):
    help = "Fills an empty database from a backup, migrates it, and erases again what was erased since."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", metavar="FILE", help="made by `willow backup`, or - for standard input")
        parser.add_argument("--erased-in", metavar="OLD", help="the old data folder, SQLite file or PostgreSQL address")

    def handle(self, *args: Any, file: str | None, erased_in: str | None, **options: Any) -> None:
        if not (file or erased_in):
            raise Refusal("Name the backup's file.")
        try:
            if erased_in:
                erasures.learn_from(erased_in)
            erased = self._restore(file, warn=not erased_in) if file else erasures.erase_again()
        except OSError as error:
            raise Refusal(f"Cannot use {error.filename or file}: {error.strerror}.") from None
        if erased:
            with suppress(Retry):  # it is owed as a job too
                scrubbing.scrub.work("all")
        self.stdout.write(f"Meetings erased again: {erased:,}.")

    def _restore(self, file: str, *, warn: bool) -> int:
        with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as saved:
            restored = backup.restore(saved)
        self.stdout.write(f"Restored {restored.rows:,} rows.")
        if warn and not restored.found_origin:
            self.stderr.write(NOT_FOUND)
        return restored.erased_again
