import io
import sys
from typing import Any

import orjson
from django.core.management import CommandError, CommandParser

from willow.command import WillowCommand
from willow.explain import subjects


class Command(WillowCommand):
    help = "Shows how Willow reads input, as one JSON line for each line of standard input or each file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("subject", choices=[subject.name for subject in subjects])
        parser.add_argument("files", nargs="*", metavar="FILE")

    def handle(self, *args: Any, subject: str, files: list[str], **options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # as JSON is, whatever the locale
        unreadable = 0
        for reading in subjects[subject].read(files):
            unreadable += "error" in reading
            self.stdout.write(orjson.dumps(reading, option=orjson.OPT_UTC_Z).decode())
            self.stdout.flush()
        if unreadable:
            raise CommandError(f"{unreadable} could not be read.")
