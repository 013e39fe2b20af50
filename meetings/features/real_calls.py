from meetings.models import Meeting
from meetings.providers.rehearsal import RehearsalProvider


def is_real_call(meeting: Meeting) -> bool:
    """Only after a call that a bot really sat in does anything happen unasked."""
    return meeting.provider != RehearsalProvider.name and meeting.bots.exists()
