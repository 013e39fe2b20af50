from django.db import models

from meetings.models import Meeting


class TrialCall(models.Model):
    meeting = models.OneToOneField(Meeting, models.CASCADE, primary_key=True, related_name="trial")
    # One `{read_as, shape}` for each sort of webhook that came with a sound signature.
    webhooks = models.JSONField(default=list)
