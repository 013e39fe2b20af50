"""The meeting services that Willow knows, and what each allows."""

from django.db import models


class Service(models.TextChoices):
    ZOOM = "zoom", "Zoom"
    GOOGLE_MEET = "google_meet", "Google Meet"
    MICROSOFT_TEAMS = "microsoft_teams", "Teams"
    WEBEX = "webex", "Webex"


# The longest chat message, in UTF-16 units. A service that is missing has no chat at the providers.
CHAT_LIMITS: dict[str, int] = {Service.ZOOM: 4096, Service.GOOGLE_MEET: 500, Service.MICROSOFT_TEAMS: 4096}
