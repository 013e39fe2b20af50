from meetings.models.allowance import Allowance
from meetings.models.bot import Bot, Collection, Orders, Stage
from meetings.models.content import ChatLine, Line, Presence
from meetings.models.meeting import Audience, Consent, Meeting, Request, State
from meetings.models.notes import OwnTemplate, Series, Term
from meetings.models.team import Calls, StandingChoice, Team

__all__ = [
    "Allowance",
    "Audience",
    "Bot",
    "Calls",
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
    "StandingChoice",
    "State",
    "Team",
    "Term",
]
