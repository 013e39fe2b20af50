from django.db import models
from django.utils import timezone

from agents.models import Agent
from willow.orgs.models import Member, Organization


class Usage(models.Model):
    """The tokens that one attempt at a turn took, as the vendor counted them. It outlives the turn."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="usage", db_index=False)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="usage")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    turn_id = models.UUIDField()
    kind = models.CharField(max_length=30)
    model = models.CharField(max_length=200)
    # Those read from the cache are among them.
    input_tokens = models.PositiveIntegerField()
    cached_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    # At the list price of the day, as pydantic-ai knows it. Null for a model that it has no price for.
    dollars = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["organization", "created_at"])]
