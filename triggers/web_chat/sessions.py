"""The browser has two kinds of conversation: a chat, and the one behind a meeting's page."""

from django.db.models import QuerySet

from agents.models import Agent, Session, Turn
from agents.sessions import own_session
from meetings.models import Meeting
from willow.orgs.models import Member

TRIGGER = "web"


def chats(agent: Agent, member: Member) -> QuerySet[Session]:
    return agent.sessions.filter(member=member, trigger=TRIGGER).exclude(place__has_key="page")


def page_session(agent: Agent, member: Member, *, inbox: bool = False) -> Session:
    """With `inbox`, what it is told about the meeting also reaches the member as a notice."""
    session = own_session(agent, member, TRIGGER, None)
    session.place = {"page": True, "inbox": inbox}
    session.save(update_fields=["place"])
    return session


def page_sessions(meeting: Meeting) -> QuerySet[Session]:
    return Session.objects.filter(requests__meeting=meeting, trigger=TRIGGER, place__has_key="page")


def questions_session(meeting: Meeting, member: Member) -> Session:
    """Where this member asks on the meeting's page."""
    earlier = page_sessions(meeting).filter(member=member).order_by("created_at").first()
    return earlier or page_session(meeting.agent, member)


def erase_questions(meeting: Meeting, **_: object) -> None:
    """Follow-up questions may quote the meeting, and have no page left to show on."""
    Turn.objects.filter(session__in=page_sessions(meeting)).delete()
