from django.db import models


class Job(models.Model):
    """Work that is owed. Times are Unix seconds."""

    # "<task>:<argument>". One row per key, so work on one thing runs once at a time however often it is asked for.
    key = models.CharField(primary_key=True, max_length=300)
    queue = models.CharField(max_length=20)
    # Whose share of a worker it takes: usually an organization's id.
    owner = models.CharField(max_length=36, db_default="")
    due_at = models.FloatField()
    # When the sweep should next send it to Celery; null once it has been given up.
    wake_at = models.FloatField(null=True, db_index=True)
    # Set when it is asked for while running, so that the request is not lost when that run ends.
    again_at = models.FloatField(null=True)
    lease = models.UUIDField(null=True)
    leased_until = models.FloatField(default=0)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(default="")
