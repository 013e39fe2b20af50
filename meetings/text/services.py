"""The meeting services that Willow knows, and what each allows."""

from django.db import models


class Service(models.TextChoices):
    ZOOM = "zoom", "Zoom"
    GOOGLE_MEET = "google_meet", "Google Meet"
    MICROSOFT_TEAMS = "microsoft_teams", "Teams"
    WEBEX = "webex", "Webex"
    IMPORTED = "imported", "Imported"  # a transcript file need not say where its call was held


# The longest chat message, in UTF-16 units. A service that is missing has no chat at the providers.
CHAT_LIMITS: dict[str, int] = {Service.ZOOM: 4096, Service.GOOGLE_MEET: 500, Service.MICROSOFT_TEAMS: 4096}

HOW_TO_ADMIT: dict[str, str] = {
    Service.ZOOM: "The host opens Participants and presses Admit, and then allows it to record.",
    Service.GOOGLE_MEET: (
        "Meet lists bots apart as a potential risk, with Deny as the default. "
        "The host opens People, and chooses Admit from the menu beside its name."
    ),
    Service.MICROSOFT_TEAMS: (
        "Teams may hold a bot apart from the other guests. The organizer opens People, and presses Admit beside its "
        "name in the lobby. If it is not there, their Teams admin blocks bots."
    ),
}
