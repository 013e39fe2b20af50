"""This package's Celery tasks."""

from operations.privacy.accounts import delete_account
from operations.privacy.people import erase_person

__all__ = ["delete_account", "erase_person"]
