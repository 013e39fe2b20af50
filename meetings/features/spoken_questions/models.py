from django.db import models

from meetings.models import Meeting


class Listening(models.Model):
    """Whether spoken questions are answered in a meeting. Without a row, the trigger decides as the agent gets in."""

    meeting = models.OneToOneField(Meeting, models.CASCADE, primary_key=True, related_name="listening")
    on = models.BooleanField()
    # The ids of lines that began a question. Revising or continuing one asks nothing new.
    asked = models.JSONField(default=list)
