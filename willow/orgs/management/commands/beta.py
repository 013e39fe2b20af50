from typing import Any

from django.core.management import CommandError, CommandParser

from willow.command import WillowCommand
from willow.orgs.actions import set_meetings_beta
from willow.orgs.models import Organization
from willow.server.migrate import migrate


class Command(WillowCommand):
    help = "Switches the Meetings beta for the organization that a member belongs to. Off pulls its bots."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("switch", choices=["on", "off"])
        parser.add_argument("email", help="any member of the organization")

    def handle(self, *args: Any, switch: str, email: str, **options: Any) -> None:
        migrate()
        if not (organization := Organization.objects.filter(members__email=email.strip().lower()).first()):
            raise CommandError(f"No member has the address {email}.")
        set_meetings_beta(organization, switch == "on")
        self.stdout.write(f"Meetings is {switch} for {organization.name}.")
