"""Once a meeting has begun, its content goes only where the agent's turns went then, or where its bringer agrees.

Otherwise whoever manages an agent could read any of its meetings, by pointing it, or a second agent that can
search them, at a harness of their own.
"""

from datetime import datetime
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from agents.access import find_agent, require_use
from agents.buttons import Button
from agents.messages import notify
from agents.models import Agent, Message, Reading, Turn
from agents.platform import destination_of
from meetings.core import access, lifecycle
from meetings.models import Consent, Meeting, State
from meetings.text.services import Service
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

AGREE, AGREE_TO_ALL = "agree_to_move", "agree_to_all"


def open_to(agent: Agent) -> Q:
    """The meetings, its own or another agent's, that may go where this agent's turns go now."""
    key = destination_of(agent).key
    agents = [agent, *Agent.objects.filter(organization_id=agent.organization_id).exclude(pk=agent.pk)]
    always_there = [each.pk for each in agents if not each.moves and destination_of(each).key == key]
    if len(always_there) == len(agents):
        return Q()
    allowed = Q(agent__in=always_there) | Q(pk__in=Consent.objects.filter(destination=key).values("meeting_id"))
    for each in agents:
        if each.moves and (stays := _stays_at(key, each)):
            allowed |= Q(agent=each) & stays
    return allowed | Q(bringer_id=chooser) if (chooser := _who_chose(agent)) else allowed


def _stays_at(key: str, moved: Agent) -> Q:
    """Which of this agent's meetings went to that destination from their start, or were moved there by the bringer."""
    stays, since = Q(), None
    for move in moved.moves:
        if move["from"]["key"] == key:
            stays |= _came("lt", move["at"]) & (_came("gte", since) if since else Q())
        since = move["at"]
    if destination_of(moved).key == key:
        stays |= _came("gte", since) | Q(joined_at=None) | Q(bringer_id=_who_chose(moved))
    return stays


def _who_chose(agent: Agent) -> UUID | None:
    """Whoever gave it its present destination, if that is known."""
    if agent.moves:
        return UUID(agent.moves[-1]["by"])
    return None if agent.handed_over_at else agent.owner_id


def _came(comparison: str, moment: str | None) -> Q:
    """An imported meeting came to the agent when it was imported, whatever its date."""
    imported = Q(service=Service.IMPORTED)
    return (imported & Q((f"created_at__{comparison}", moment))) | (~imported & Q((f"joined_at__{comparison}", moment)))


def of_one_owner(agent: Agent, member_id: UUID) -> Q:
    """The meetings that this agent may carry for that member: those heard under its owner, or any if it is theirs."""
    if agent.handed_over_at:  # an earlier owner may have chosen its harness, and can still read its Slack app
        return Q(agent=agent)
    under_its_owner = Q(agent__handed_over_at=None) | Q(agent__handed_over_at__lt=F("joined_at"))
    return Q() if agent.owner_id == member_id else Q(agent__owner=agent.owner_id) & under_its_owner


def shown_to(agent: Agent, member_id: UUID) -> Q:
    """An agent's owner decides where its turns go, so it is not shown what another owner's agents heard."""
    return open_to(agent) & of_one_owner(agent, member_id)


def awaits_consent(meeting: Meeting) -> bool:
    return bool(meeting.agent.moves) and not Meeting.objects.filter(open_to(meeting.agent), pk=meeting.pk).exists()


def went_to(meeting: Meeting) -> list[str]:
    """For the receipt: where it began, and where it was allowed to go afterwards."""
    agent = meeting.agent
    began = meeting.created_at if meeting.service == Service.IMPORTED else meeting.joined_at or timezone.now()
    later = [move["from"]["name"] for move in agent.moves if datetime.fromisoformat(move["at"]) > began]
    agreed = meeting.consents.order_by("pk").values_list("name", flat=True)
    now = [] if awaits_consent(meeting) else [destination_of(agent).name]
    return list(dict.fromkeys([*(later[:1] or now), *agreed, *now]))


def why_withheld(turn: Turn) -> str | None:
    """A conversation's history carries every meeting that it has read or been told of."""
    session = turn.session
    read = Reading.objects.filter(turn__session=session).values_list("subject", flat=True)
    told = Message.objects.filter(session=session, confidential=True).values_list("subject", flat=True)
    summaries = Message.objects.filter(session=session, kind="summary").values_list("data", flat=True)
    earlier = [item["meeting_id"] for notes in summaries for item in notes.get("carried_over", ())]
    carried = Meeting.objects.filter(pk__in={turn.subject, *read, *told, *earlier} - {""}, erased=False)
    if not (meeting := carried.exclude(open_to(session.agent)).select_related("agent", "bringer").first()):
        return None
    with atomic():
        _ask(meeting, session.agent)
    return (
        f"I now run somewhere else, and {meeting.bringer.display_name} has yet to agree that this meeting may go there"
    )


def on_agent_moved(agent: Agent, actor: Member, **_: object) -> None:
    coming = (
        Meeting.objects.filter(agent=agent, state__in=Meeting.OPEN).exclude(bringer=actor).select_related("bringer")
    )
    for meeting in coming.filter(state=State.LIVE).exclude(open_to(agent)):
        _ask(meeting, agent)
    text = (
        f"{actor.display_name} moved {agent.name} to {destination_of(agent).name}. What is said in the meetings that "
        "you have booked with it will go there, unless you cancel them."
    )
    for bringer in {meeting.bringer for meeting in coming.filter(joined_at=None)}:
        notify(bringer, agent, text)


def _ask(meeting: Meeting, agent: Agent) -> None:
    """Once for each meeting and destination."""
    now = destination_of(agent)
    if not meeting.bringer.notices.filter(key=(key := f"move:{meeting.pk}:{now.key}")).exists():
        text = (
            f"{agent.name} was moved to {now.name} after your {meeting.get_service_display()} call began. Nothing "
            "from that call goes there unless you agree. Until then it can only quote the transcript."
        )
        buttons = [agreeing(meeting, agent), Button(label="Open", url=meeting.page_url)]
        notify(meeting.bringer, agent, text, key=key, subject=str(meeting.pk), buttons=buttons)


def agreeing(meeting: Meeting, agent: Agent) -> Button:
    """It names the destination, so that it cannot agree to one that comes later."""
    return Button(label="Agree", action=AGREE, target=f"{meeting.pk}:{agent.pk}:{destination_of(agent).key}")


def press_agree(member: Member, target: str) -> str:
    meeting_id, _, rest = target.partition(":")
    agent_id, _, key = rest.partition(":")
    with atomic():
        meeting = lifecycle.lock(access.find_meeting(member, meeting_id).pk)
        access.require_bringer(member, meeting)
        agents = {str(each.pk): each for each in member.organization.agents.all()}
        now = destination_of(agents[agent_id]) if agent_id in agents else None
        if not now or now.key != key:
            raise Conflict("The agent has been moved again since. The meeting's page says where to.")
        meeting.consents.get_or_create(destination=now.key, defaults={"name": now.name})
        audit.record(member, "meeting.move_agreed", meeting.pk)
    return f"This meeting may now go to {now.name}."


def awaiting(member: Member, agent: Agent) -> QuerySet[Meeting]:
    """The member's own meetings that this agent would be shown if only they agreed."""
    if not (allowed := open_to(agent)):
        return Meeting.objects.none()
    begun = member.brought_meetings.filter(of_one_owner(agent, member.pk), erased=False, joined_at__isnull=False)
    return begun.exclude(allowed)


def agreeing_to_all(agent: Agent) -> Button:
    return Button(label="Agree", action=AGREE_TO_ALL, target=f"{agent.slug}:{destination_of(agent).key}")


@atomic()
def press_agree_to_all(member: Member, target: str) -> str:
    slug, _, key = target.partition(":")
    require_use(member, agent := find_agent(member, slug))
    if (now := destination_of(agent)).key != key:
        raise Conflict("The agent has been moved since. Look at where it runs now.")
    meeting_ids = list(awaiting(member, agent).values_list("pk", flat=True))
    Consent.objects.bulk_create(Consent(meeting_id=pk, destination=key, name=now.name) for pk in meeting_ids)
    audit.record(member, "agent.meetings_agreed", agent.pk, count=len(meeting_ids))
    return f"The meetings that you have brought so far may now go to {now.name}."
