from meetings.models.allowance import Allowance
from meetings.models.bot import Bot, Stage
from meetings.models.content import ChatLine, Line, Presence
from meetings.models.meeting import Consent, Meeting, Request, State
from meetings.models.notes import OwnTemplate, Series, Term

__all__ = [
    "Allowance",
    "Bot",
    "ChatLine",
    "Consent",
    "Line",
    "Meeting",
    "OwnTemplate",
    "Presence",
    "Request",
    "Series",
    "Stage",
    "State",
    "Term",
]
