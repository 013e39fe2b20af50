from django.db import models

from agents.models import Agent, Turn
from meetings.models import Meeting


class Voice(models.Model):
    """How the agent's voice stands in one meeting."""

    meeting = models.OneToOneField(Meeting, models.CASCADE, related_name="voice")
    silenced = models.BooleanField(default=False)
    # Someone has heard the whole of its first words.
    introduced = models.BooleanField(default=False)
    # Why it last failed to speak. Empty once it has spoken again.
    problem = models.TextField(blank=True)
    told_bringer = models.BooleanField(default=False)
    # The id of the latest turn that the room has cut off. No more is said of it, or of any before it.
    hushed_turn = models.BigIntegerField(default=0)


class Permit(models.Model):
    """An admin has allowed a personal agent's owner to turn on Speak."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="+")


class Clip(models.Model):
    """A sentence that is to be spoken, or is being spoken. The row goes when its sound has died away."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="clips")
    # Whose answer it is part of.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="+")
    text = models.TextField()
    is_introduction = models.BooleanField(default=False)
    # In base64, as providers take it. Empty until it is made.
    mp3 = models.TextField(blank=True)
    seconds = models.FloatField(default=0)
    # Only what is said after this line of the transcript can interrupt it.
    after_line = models.BigIntegerField(default=0)
    interrupted = models.BooleanField(default=False)
    # In Unix seconds. Null until it is sent.
    ends_at = models.FloatField(null=True)
    wanted_until = models.FloatField()
