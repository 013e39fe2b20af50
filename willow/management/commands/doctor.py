from typing import Any

from django.core.management import CommandError
from django.db import DatabaseError

from willow.command import WillowCommand
from willow.doctor import Finding, checks


class Command(WillowCommand):
    help = "Checks each configured service and says how to mend what is wrong."

    def handle(self, *args: Any, **options: Any) -> None:
        broken = []
        for check in checks:
            try:
                finding = check.run()
            except DatabaseError:
                finding = Finding("broken", "It needs the database.", "Run `willow serve` once, to migrate it.")
            self.stdout.write(f"{finding.state:<7}{check.name}: {finding.detail} {finding.next_step}".rstrip())
            if finding.state == "broken":
                broken.append(check.name)
            if broken == ["Database"]:
                raise CommandError("Needs mending: Database. The other checks need it.")
        if broken:
            raise CommandError(f"Needs mending: {', '.join(broken)}.")
