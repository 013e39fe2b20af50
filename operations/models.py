from django.db import models

from willow.orgs.models import Organization

# In US dollars: about what Recall.ai asks for a bot and both of its transcripts.
USUAL_HOUR_PRICE = 1.0


class Retention(models.Model):
    """An organization with no such row keeps its meetings until someone deletes them."""

    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True, related_name="+")
    days = models.PositiveIntegerField()
    applies_from = models.DateTimeField()


class Budget(models.Model):
    """In US dollars. An organization with no such row has no cap, and the usual price."""

    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True, related_name="+")
    monthly_cap = models.FloatField(null=True)
    hour_price = models.FloatField()
    warned_at = models.DateTimeField(null=True)
