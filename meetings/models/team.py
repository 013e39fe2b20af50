import uuid

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from willow.orgs.models import Member, Organization


class Team(models.Model):
    """Whoever is in it reads all that is shared with it, however long ago that was."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="teams", db_index=False)
    name = models.CharField(max_length=60)
    members = models.ManyToManyField(Member, related_name="teams")
    # They read nothing until one of its members agrees.
    waiting = models.ManyToManyField(Member, related_name="awaited_teams")

    class Meta:
        constraints = [models.UniqueConstraint("organization", Lower("name"), name="one_team_per_name")]

    @property
    def page_url(self) -> str:
        return f"{settings.BASE_URL}/teams/{self.pk}"


class Calls(models.TextChoices):
    EXTERNAL = "external", "My calls with people from outside"
    ALL = "all", "All my calls"


class StandingChoice(models.Model):
    """Which of a member's own calls are shared with a team as they end."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="standing_choices", db_index=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="standing_choices")
    calls = models.CharField(max_length=10, choices=Calls.choices)
    # A call that had ended by then is left alone, even if its notes are written again.
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "team"], name="one_choice_per_team")]
