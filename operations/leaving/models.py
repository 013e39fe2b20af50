import uuid

from django.db import models

from agents.models import Agent
from meetings.models import Meeting
from triggers.calendar.models import Invitation
from willow.orgs.models import Member


class Offer(models.Model):
    """A series, or one coming meeting, for a colleague to take over. The agent would act as them, so they decide."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    giver = models.ForeignKey(Member, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    # Those that were booked when it was made.
    meetings = models.ManyToManyField(Meeting, related_name="offers")
    invitation = models.ForeignKey(Invitation, models.SET_NULL, null=True, related_name="offers")
    series = models.CharField(max_length=64, blank=True)
    title = models.CharField(max_length=300, blank=True)
    # The ids of the members who may take it.
    people = models.JSONField()
    # As `offers.called_off` gave them when it was made, since a giver who leaves takes their calendar along.
    called_off = models.JSONField(default=dict)
    expires_at = models.DateTimeField()
