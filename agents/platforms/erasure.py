"""Giving up remote conversations. Willow holds the history, so a session's next turn simply opens another."""

import logging
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.models import Agent, Message, Session, Turn
from agents.platform import PlatformError, platforms
from agents.platforms.models import Conversation
from willow.errors import Refusal
from willow.outbox.jobs import Retry, job
from willow.outbox.transactions import atomic

# A platform that still refuses after this long, as it does once a key is revoked, is left to its own retention.
PATIENCE = timedelta(days=2)
# In place of a secret, so that a receipt still tells that the agent had a key of its own.
REMOVED = "removed"

log = logging.getLogger(__name__)


def give_up(conversations: QuerySet[Conversation]) -> None:
    for each in conversations.select_related("session__agent"):
        owner = each.session.agent.organization_id if each.session else ""
        each.set(session=None, config=_latest_config(each), run={}, told={}, used_at=timezone.now())
        erase_conversation.enqueue(each.pk, owner=owner)


def _latest_config(conversation: Conversation) -> dict[str, object]:
    """The agent's own, if only a key has been replaced since, and it still has its secrets."""
    platform = platforms[conversation.platform]
    agent = conversation.session.agent if conversation.session else None
    if agent and agent.platform == platform.name and agent.signing_secret:
        shown = platform.shown_config
        if shown(agent) == shown(Agent(config=conversation.config)):
            return dict(agent.config)
    return dict(conversation.config)


def on_erasing(subject: str, **_: object) -> None:
    """Any conversation of a session that held the subject may have been told of it."""
    by_turn = Turn.objects.filter(subject=subject).values("session_id")
    by_reading = Turn.objects.filter(readings__subject=subject).values("session_id")
    by_message = Message.objects.filter(subject=subject, confidential=True).values("session_id")
    give_up(Conversation.objects.filter(Q(session__in=by_turn) | Q(session__in=by_reading) | Q(session__in=by_message)))


def on_blanked(session: Session, **_: object) -> None:
    give_up(Conversation.objects.filter(session=session))


def on_agent_deleted(agent: Agent, **_: object) -> None:
    """Each conversation keeps a copy of the key, but only until the platform has erased it."""
    give_up(Conversation.objects.filter(session__agent=agent))
    shown = platforms[agent.platform].shown_config(agent)
    config = {name: shown.get(name, value and REMOVED) for name, value in agent.config.items()}
    Agent.objects.filter(pk=agent.pk).update(config=config, signing_secret="", old_signing_secret=None)


def forget_deleted_agents_keys() -> None:
    """For agents that an earlier version deleted."""
    for agent in Agent.objects.filter(deleted=True):
        if agent.signing_secret:
            with atomic():
                on_agent_deleted(agent)


def erase_orphans() -> None:
    """Those whose session was deleted."""
    for each in Conversation.objects.filter(session=None).values_list("pk", flat=True):
        erase_conversation.enqueue(each)


@job("agents.erase_conversation")
def erase_conversation(conversation_id: str) -> None:
    given_up = Conversation.objects.filter(pk=conversation_id, session=None)
    if not (conversation := given_up.first()):
        return
    try:
        platforms[conversation.platform].erase(conversation)
    except (PlatformError, Refusal) as error:
        why = f"{platforms[conversation.platform].label} did not erase its copy: {error}"
        if conversation.failing_since is None:
            conversation.set(failing_since=timezone.now())
        elif conversation.failing_since + PATIENCE < timezone.now():
            log.error("Conversation %s was left behind. %s", conversation.pk, why)
            given_up.delete()
            return
        raise Retry(why) from None
    # A turn that was opening it meanwhile has made more to erase, and asked for another run.
    given_up.filter(used_at=conversation.used_at).delete()
