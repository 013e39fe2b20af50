from django.db import models

from meetings.models import Meeting


class Passage(models.Model):
    """A few neighbouring lines, as the database's full-text index holds them.

    On SQLite, triggers keep that index in step. A migration that rebuilds this table must make them again.
    """

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="passages")
    line_ids = models.JSONField()
    # The tokens of each line, with " | " between lines, and last those of the members who may read it.
    tokens = models.TextField()
