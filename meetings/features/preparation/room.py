"""What the agent knows of a meeting's plan while it answers the room."""

from django.db.models import Q
from django.utils import timezone

from agents.models import Turn
from agents.tools.policy import in_meeting
from agents.turns import mark_read
from meetings.core.destinations import open_to
from meetings.features.preparation.last_time import last_time
from meetings.features.preparation.plans import is_open_to_the_room, plan_of
from meetings.models import Meeting


def facts(meeting: Meeting, turn: Turn) -> dict[str, str]:
    if not (meeting.planned or meeting.series or meeting.title):
        return {}
    plan = plan_of(meeting)
    known = {"agenda": "; ".join(map(str, plan.items))} if plan.items else {}
    if plan.event_is_private or plan.hides_title:
        known["title"] = ""
    if plan.ends_at:
        known["scheduled_end"] = timezone.localtime(plan.ends_at, meeting.bringer.zone).isoformat(timespec="seconds")
    if in_meeting(turn) and is_open_to_the_room(meeting):
        # Meetings that were only shared with the bringer are not theirs to open.
        opened = Q(series=meeting.series, agent_id=meeting.agent_id, bringer_id=meeting.bringer_id)
        if found := last_time(meeting, opened & open_to(turn.session.agent)):
            for source in found.sources:
                mark_read(turn, source)
            known["last_time"] = str(found)
    return known
