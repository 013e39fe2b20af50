import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from operations import backup
from operations.files import private_file
from willow.command import WillowCommand
from willow.errors import Refusal


class Command(WillowCommand):
    help = "Writes the whole database to one file, while Willow runs. The secret key is not in it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a new file, or - for standard output")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        if file != "-" and Path(file).exists():
            raise Refusal(f"{file} exists already. Choose another name.")
        try:
            if file == "-":
                rows = backup.write(sys.stdout.buffer)
            else:
                with private_file(Path(file)) as out:
                    rows = backup.write(out)
        except OSError as error:
            raise Refusal(f"Cannot write {file}: {error.strerror}.") from None
        key = settings.DATA_DIR / "secret.key" if settings.SECRET_KEY_IS_GENERATED else "WILLOW_SECRET_KEY"
        self.stderr.write(f"Saved {rows:,} rows. Restoring them needs {key}; keep a copy of it elsewhere.", str)
