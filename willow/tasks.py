"""This package's Celery tasks."""

from willow.outbox.scheduler import do_chore, do_chores
from willow.server import celery_command

__all__ = ["celery_command", "do_chore", "do_chores"]
