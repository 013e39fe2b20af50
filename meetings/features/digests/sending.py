"""A digest is a private notice that quotes several meetings."""

from collections.abc import Collection
from typing import Unpack
from uuid import UUID

from django.db.models import Q

from agents.messages import Details, notify
from agents.models import Agent, Notice
from meetings.core import access, lifecycle
from meetings.core.destinations import of_one_owner
from meetings.features.digests.models import Source
from meetings.models import Meeting
from willow.orgs.models import Member
from willow.outbox.transactions import atomic


def sendable_by(agent: Agent, member: Member) -> Q:
    """An agent's owner can read its Slack app and its mailbox, so it carries nothing that another's agents heard."""
    return of_one_owner(agent, member.pk)


def send(member: Member, agent: Agent, text: str, sources: Collection[UUID], **details: Unpack[Details]) -> bool:
    """False, and nothing is sent, if one of the meetings was erased while the text was being written."""
    with atomic():
        if len(lifecycle.lock_all(Meeting.objects.filter(pk__in=sources, erased=False))) < len(set(sources)):
            return False
        details["confidential"] = True
        notice = notify(member, agent, text, **details)
        Source.objects.bulk_create(Source(notice=notice, meeting_id=pk) for pk in set(sources))
    return True


def take_back(meeting: Meeting, reader: Member | None = None, **_: object) -> None:
    """Deletes the digests that quote it: one reader's, or everyone's."""
    quoting = Notice.objects.filter(pk__in=Source.objects.filter(meeting=meeting).values("notice_id"))
    (quoting.filter(member=reader) if reader else quoting).delete()


def on_left_team(member: Member, **_: object) -> None:
    closed = Source.objects.filter(~access.in_readable_meeting(member), notice__member=member)
    Notice.objects.filter(pk__in=closed.values("notice_id")).delete()
