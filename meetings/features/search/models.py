from django.db import models

from meetings.models import Meeting

# A passage's id is its entry's, shifted by this, plus its own number. SQLite's index gives only ids, and so it can
# say which meetings match without reading a passage.
ENTRY_SHIFT = 32


class Entry(models.Model):
    """A meeting's place in the index."""

    meeting = models.OneToOneField(Meeting, models.CASCADE, related_name="search_entry")
    # The tokens of the names of those who were there.
    people = models.TextField(blank=True)


class Passage(models.Model):
    """A few neighbouring lines, the title, or one point of the notes, as the database's full-text index holds them.

    On SQLite, triggers keep that index in step. A migration that rebuilds this table must make them again.
    """

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="passages")
    # The ids of the lines, or else the one key that `written.py` gives.
    line_ids = models.JSONField()
    # The tokens of each line, with " | " between lines, and last those of the meeting's title.
    tokens = models.TextField()
