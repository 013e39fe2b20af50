from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from willow.errors import Refusal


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
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except OperationalError as error:
            why = str(error).partition("\n")[0]
            raise CommandError(f"The database failed: {why}. Check DATABASE_URL, or WILLOW_DATA_DIR.") from None
