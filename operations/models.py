from django.db import models

from willow.orgs.models import Organization


class Retention(models.Model):
    """An organization with no such row keeps its meetings until someone deletes them."""

    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True, related_name="+")
    days = models.PositiveIntegerField()
    applies_from = models.DateTimeField()
