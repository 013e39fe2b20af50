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

# A platform that still refuses after this long, as it does once a key is revoked, is left to its own retention.
PATIENCE = timedelta(days=2)

log = logging.getLogger(__name__)


def give_up(conversations: QuerySet[Conversation]) -> None:
    for each in conversations.select_related("session__agent"):
        owner = each.session.agent.organization_id if each.session else ""
        each.set(session=None, config=_latest_config(each), run={}, told={}, used_at=timezone.now())
        erase_conversation.enqueue(each.pk, owner=owner)


def _latest_config(conversation: Conversation) -> dict[str, object]:
    """The agent's own, if only a key has been replaced since."""
    platform = platforms[conversation.platform]
    if conversation.session and (agent := conversation.session.agent).platform == platform.name:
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
