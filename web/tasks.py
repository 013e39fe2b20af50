"""This package's Celery tasks."""

from web.invitations import mail_link

__all__ = ["mail_link"]
