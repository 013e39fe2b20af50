from collections.abc import Collection

from django.apps import AppConfig


class OrgsConfig(AppConfig):
    name = "willow.orgs"

    def ready(self) -> None:
        from willow.server import starting

        starting.connect(_point_to_setup)


def _point_to_setup(roles: Collection[str], **_: object) -> None:
    from willow.orgs.models import Organization

    if "web" in roles and not Organization.objects.exists():
        print("Make the first admin with: willow setup --org NAME --admin EMAIL", flush=True)
