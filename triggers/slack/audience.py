"""Lets those who were in a channel open the meeting whose summary was posted there.

Who they are is noted at the time. Asked later, it would let in whoever joined the channel in order to read it.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from agents.models import Message
from agents.triggers import trigger_kinds
from meetings.core import access, lifecycle, sharing
from meetings.models import Audience
from triggers.slack.client import Refused
from triggers.slack.install import KIND, Install
from triggers.slack.people import user_for
from triggers.slack.posting import note
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.outbox.jobs import Retry, job
from willow.outbox.transactions import atomic

PAGE = 1000
# Past this, who is in the channel no longer tells who was.
TOO_LATE = timedelta(hours=1)


def on_posted(message: Message) -> None:
    if message.kind == "summary" and trigger_kinds[KIND].opens_meeting(message.session):
        with atomic():
            if note(message, "posted_at", timezone.now().timestamp()):
                note_audience.enqueue(message.pk, owner=message.member.organization_id)


@job("slack.note_audience", max_pause=60)
def note_audience(message_id: str) -> None:
    if not (message := Message.objects.filter(pk=message_id).select_related("session").first()):
        return
    team, channel = message.session.place["team"], message.session.place["channel"]
    install, waited = Install.find(message.session.agent_id), timezone.now().timestamp() - message.receipt["posted_at"]
    if not install or install.team_id != team or waited > TOO_LATE.total_seconds():
        return
    with suppress(Refused):
        name = install.call("conversations.info", channel=channel)["channel"].get("name", channel)
        noted = {"name": f"#{name}"[:100], "people": list(_people(install, channel))}
        with atomic():
            meeting = lifecycle.lock(message.subject)
            # A reader may have the notes sent to a channel of their own, but only the bringer shares the meeting.
            if meeting.bringer_id == message.member_id and not meeting.erased:
                meeting.audiences.get_or_create(place=f"{team}:{channel}", defaults=noted)


def _people(install: Install, channel: str) -> Iterator[str]:
    cursor = None
    while cursor != "":
        answer = install.call("conversations.members", channel=channel, limit=PAGE, cursor=cursor)
        yield from answer["members"]
        cursor = answer.get("response_metadata", {}).get("next_cursor") or ""


def let_in(member: Member, meeting_id: UUID) -> None:
    """Before a meeting's page is shown. Slack is asked only about someone who could not read it otherwise."""
    audiences = Audience.objects.filter(
        ~access.in_readable_meeting(member),
        meeting=meeting_id,
        meeting__organization=member.organization_id,
        taken_back=False,
    )
    for audience in audiences.select_related("meeting"):
        install = Install.find(audience.meeting.agent_id)
        # Another workspace could give anybody any address.
        if not install or not audience.place.startswith(f"{install.team_id}:"):
            continue
        try:
            person = user_for(install, member)
        except Refused:
            continue
        except Retry:
            raise Conflict("Slack did not say whether this meeting is open to you. Try again in a minute.") from None
        if person and person in audience.people:
            return sharing.admit(member, audience, person)
    return None
