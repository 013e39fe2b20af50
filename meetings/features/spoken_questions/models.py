from django.db import models

from meetings.models import Meeting
from willow.orgs.models import Member


class Listening(models.Model):
    """Whether spoken questions are answered in a meeting. Without a row, the trigger decides as the agent gets in."""

    meeting = models.OneToOneField(Meeting, models.CASCADE, primary_key=True, related_name="listening")
    on = models.BooleanField()
    # The ids of lines that began a question. Revising or continuing one asks nothing new.
    asked = models.JSONField(default=list)
    # An answer that was begun before its question was known to be over. See `guessing`.
    guess = models.JSONField(default=dict)
    # The agent came in with a voice, so it answers aloud and may hear itself.
    voiced = models.BooleanField(default=False)
    # It answers to this member's name too, for as long as they are its bringer.
    stands_in_for = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
