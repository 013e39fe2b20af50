from typing import Any

from django.core.management import CommandError, CommandParser

from willow.command import WillowCommand
from willow.orgs.links import link_for
from willow.orgs.models import Member
from willow.server.migrate import migrate


class Command(WillowCommand):
    help = "Prints a link with which a member chooses a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, email: str, **options: Any) -> None:
        migrate()
        if not (member := Member.objects.filter(email=email.strip().lower(), is_active=True).first()):
            raise CommandError(f"No active member has the address {email}.")
        self.stdout.write(link_for(member, "password"))
