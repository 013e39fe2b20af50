"""Rotating the secret that signs an agent's turns."""

from agents.access import require_manage
from agents.actions import Rotation, new_signing_secret
from agents.models import Agent
from agents.platform import platforms
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic


@atomic()
def rotate_signing_secret(actor: Member, agent: Agent, rotation: Rotation) -> None:
    require_manage(actor, agent)
    if not platforms[agent.platform].signs_turns:
        raise Conflict(f"{agent.name}'s platform does not use a signing secret.")
    rows.lock(Agent, agent.pk)
    agent.refresh_from_db(fields=["signing_secret"])
    rows.update(
        agent,
        signing_secret=new_signing_secret(),
        old_signing_secret=agent.signing_secret if rotation.overlap_hours else None,
        old_signing_secret_until=rotation.overlap_ends(),
    )
    audit.record(actor, "agent.secret_rotated", agent.pk, overlap_hours=rotation.overlap_hours)
