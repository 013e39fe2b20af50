"""This package's Celery tasks."""

from operations.budget import watch_spending
from operations.erasures import list_calendar, list_erasure
from operations.retention import expire_meetings
from operations.scrubbing import scrub

__all__ = ["expire_meetings", "list_calendar", "list_erasure", "scrub", "watch_spending"]
