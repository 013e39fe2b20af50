import json
from typing import Any

from django.core.management import CommandParser

from willow.command import WillowCommand
from willow.orgs.actions import NewOrganization, create_organization
from willow.orgs.keys import create_key
from willow.orgs.links import link_for
from willow.server.migrate import migrate
from willow.validation import validate


class Command(WillowCommand):
    help = "Makes an organization, with the Meetings beta on, and its admin. Prints the admin's API key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--org", required=True, metavar="NAME")
        parser.add_argument("--admin", required=True, metavar="EMAIL")
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *args: Any, org: str, admin: str, **options: Any) -> None:
        new = validate(NewOrganization, {"name": org, "admin": admin})
        migrate()
        member = create_organization(new)
        key = create_key(member, "setup")
        if options["json"]:
            ids = {"organization_id": str(member.organization_id), "member_id": str(member.pk)}
            self.stdout.write(json.dumps({**ids, "email": member.email, "api_key": key}))
        else:
            self.stdout.write(f"Made {new.name}, with {member.email} as its admin.\nAPI key (shown once): {key}")
            self.stdout.write(f"Choose a password for the web app: {link_for(member, 'password')}")
