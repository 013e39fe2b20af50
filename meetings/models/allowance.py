from django.db import models


class Allowance(models.Model):
    """The last minute's calls of one kind to one provider, from every process."""

    name = models.CharField(primary_key=True, max_length=50)
    calls = models.JSONField(default=list)  # Unix seconds, oldest first
