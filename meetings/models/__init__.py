from meetings.models.allowance import Allowance
from meetings.models.bot import Bot, Collection, Orders, Stage
from meetings.models.content import ChatLine, Line, Presence
from meetings.models.meeting import Consent, Meeting, Request, State
from meetings.models.notes import OwnTemplate, Series, Term

__all__ = [
    "Allowance",
    "Bot",
    "ChatLine",
    "Collection",
    "Consent",
    "Line",
    "Meeting",
    "Orders",
    "OwnTemplate",
    "Presence",
    "Request",
    "Series",
    "Stage",
    "State",
    "Term",
]
