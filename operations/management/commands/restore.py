import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from operations import backup
from willow.errors import Refusal
from willow.management.base import WillowCommand


class Command(WillowCommand):
    help = "Fills an empty database, SQLite or PostgreSQL, from a backup of either, and migrates it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="made by `willow backup`, or - for standard input")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        try:
            with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as saved:
                self.stdout.write(f"Restored {backup.restore(saved):,} rows.")
        except OSError as error:
            raise Refusal(f"Cannot read {file}: {error.strerror}.") from None
