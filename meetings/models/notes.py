from django.db import models

from agents.models import Agent
from willow.orgs.models import Member, Organization


class Term(models.Model):
    """A name or a word that the organization spells in its own way."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="terms", db_index=False)
    text = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "text"], name="one_term_per_spelling")]


class OwnTemplate(models.Model):
    """A template for notes that an organization wrote."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="templates", db_index=False)
    slug = models.SlugField(max_length=60, db_index=False)
    name = models.CharField(max_length=60)
    sections = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "slug"], name="one_template_per_slug")]


class Series(models.Model):
    """What a member chose for every meeting of a recurring event that they bring an agent to."""

    key = models.CharField(max_length=64)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    bringer = models.ForeignKey(Member, models.CASCADE, related_name="+")
    template = models.CharField(max_length=60, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "agent", "bringer"], name="one_choice_per_series")]
