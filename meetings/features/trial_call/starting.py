from agents.access import find_agent, visible_agents
from agents.models import Agent, Session
from meetings.core import booking
from meetings.core.eligibility import why_not_bring
from meetings.features.trial_call.models import TrialCall
from meetings.models import State
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic

LIMIT_MINUTES = 10


def agent_for(member: Member, slug: str) -> Agent:
    """With no slug, the oldest that they can bring."""
    if slug:
        return find_agent(member, slug)
    for agent in visible_agents(member).order_by("created_at"):
        if not why_not_bring(member, agent):
            return agent
    raise Conflict("No agent can be brought to a call yet. Add the Meetings trigger to one, on its Triggers tab.")


@atomic()
def start(session: Session, link: str) -> TrialCall:
    """An ordinary meeting, so that it takes the path of every later one."""
    meeting = booking.request_join(session, session.member, booking.read_link(link), title="Trial call").meeting
    if meeting.state != State.JOINING or meeting.requests.count() > 1:
        raise Conflict(f"{meeting.agent.name} has been asked into that call already. Open a new one for the trial.")
    rows.update(meeting, limit_minutes=min(meeting.limit_minutes, LIMIT_MINUTES))
    return TrialCall.objects.create(meeting=meeting)
