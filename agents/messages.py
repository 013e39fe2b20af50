"""Sending: messages to a session's place, and private notices to a member."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypedDict, Unpack
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.dispatch import Signal
from django.utils import timezone

from agents.access import may_hear_from, may_use
from agents.buttons import Button
from agents.models import Agent, DeliveryState, Message, Notice, Role, Session, Turn
from agents.triggers import Undeliverable, trigger_kinds
from willow.database.loading import load
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.jobs import Retry, job
from willow.outbox.leases import LeaseLost
from willow.outbox.transactions import atomic

# After this long a place that keeps failing is given up, and the member is reached another way.
PATIENCE = timedelta(hours=6)
# The kind of a notice that an agent wrote, in Markdown.
REPLY = "reply"
BROKE = "Something went wrong in Willow; its log has the details."
# These are no fault of the message's.
PASSING = (InterfaceError, OperationalError, LeaseLost)

log = logging.getLogger(__name__)

# Sent with `subject` before a confidential message is settled, so that it is locked first, as an erasure locks it.
settling = Signal()
# Sent with `message`, inside the transaction, once a summary has been delivered or cannot be.
settled = Signal()
# What a higher floor needs beside the session of each turn and message, so that one query reads it all.
with_session: list[str] = []


class Details(TypedDict, total=False):
    """See `agents.models.conversation.Content`."""

    kind: str
    data: dict[str, Any]
    buttons: Sequence[Button]
    key: str
    subject: str
    confidential: bool


def post(
    session: Session,
    member: Member,
    text: str,
    *,
    role: Role = Role.NOTICE,
    turn: Turn | None = None,
    **details: Unpack[Details],
) -> Message:
    """Says something to `member` in the session. Call it inside the transaction that gives the reason."""
    queue = trigger_kinds[session.trigger].delivery_queue
    if key := details.get("key"):
        session.messages.filter(key=key, replaced=False).update(replaced=True)
    delivery = DeliveryState.PENDING if queue else DeliveryState.SENT
    message = Message(session=session, member=member, text=text, role=role, turn=turn, delivery=delivery, **details)
    rows.insert(message)
    if queue:
        deliver_messages.enqueue(session.pk, queue=queue, owner=member.organization_id)
    return message


def notify(member: Member, agent: Agent, text: str, **details: Unpack[Details]) -> Notice:
    """Reaches a member privately, by the first way that works. Their inbox keeps it in any case."""
    if key := details.get("key"):
        member.notices.filter(key=key, replaced=False).update(replaced=True)
    notice = Notice.objects.create(member=member, agent=agent, text=text, delivery=DeliveryState.PENDING, **details)
    deliver_notice.enqueue(notice.pk, owner=member.organization_id)
    return notice


def is_markdown(content: Message | Notice) -> bool:
    """Whether it is the agent's own answer."""
    by_agent = content.role == Role.AGENT if isinstance(content, Message) else content.kind == REPLY
    return by_agent and content.kind != "summary"


def pass_on(message: Message, member: Member, *, preface: str = "", **changes: Unpack[Details]) -> Notice:
    """Gives a member a message privately. A notice has no role, so the agent's own words are marked by their kind."""
    details = Details(
        kind=REPLY if message.role == Role.AGENT and message.kind == "text" else message.kind,
        data=message.data,
        buttons=message.buttons,
        subject=message.subject,
        confidential=message.confidential,
    )
    return notify(member, message.session.agent, preface + message.text, **(details | changes))


@job("agents.deliver_messages", max_pause=60)
def deliver_messages(session_id: str) -> None:
    """Each is read just before it is sent, since sending the one before took time."""
    next_two = "it.session_id = %s AND it.delivery = 'pending' ORDER BY it.id LIMIT 2"
    related = ("member", "session", "session__agent", *with_session)
    while messages := load(Message, next_two, [UUID(session_id)], related):
        _settle(messages[0], failure=_why_unsent(messages[0]))
        if not messages[1:]:
            return


def _why_unsent(message: Message) -> str:
    """Sends it, and returns nothing if that worked."""
    try:
        _deliver(message)
    except Undeliverable as why:
        return str(why)
    except Retry as why:
        if timezone.now() - message.created_at < PATIENCE:
            raise
        return str(why)
    except PASSING:
        raise
    except Exception:  # it would fail again, and hold up every message behind it
        log.exception("Message %s could not be sent", message.pk)
        return BROKE
    return ""


def _deliver(message: Message) -> None:
    if message.confidential and not may_use(message.member, agent := message.session.agent):
        raise Undeliverable("It has been deleted." if agent.deleted else "You may no longer use this agent.")
    if not message.replaced:
        try:
            trigger_kinds[message.session.trigger].deliver(message)
        except Refusal as refusal:
            raise Undeliverable(str(refusal)) from None


def _settle(message: Message, failure: str) -> None:
    if not failure and message.kind != "summary":  # nothing follows from it
        rows.update(message, delivery=DeliveryState.SENT)
        return
    with atomic():
        if message.confidential and message.subject:
            settling.send(None, subject=message.subject)
        if not rows.update(message, delivery=DeliveryState.FAILED if failure else DeliveryState.SENT):
            return  # erased meanwhile
        if failure and message.subject and message.kind != "status":
            _send_another_way(message, failure)
        elif failure:
            trigger_kinds[message.session.trigger].undelivered(message, failure)
        if message.kind == "summary":
            _follow_up(message)


def _follow_up(message: Message) -> None:
    try:
        with atomic():
            settled.send(None, message=message)
    except PASSING:
        raise
    except Exception:
        log.exception("What follows message %s failed", message.pk)
        text = f"Anyone else who was to get that summary may not have it. {BROKE}"
        notify(message.member, message.session.agent, text, subject=message.subject)


def _send_another_way(message: Message, failure: str) -> None:
    agent, place = message.session.agent, trigger_kinds[message.session.trigger].label
    notify(message.member, agent, f"{agent.name} could not reach you through {place}. {failure}")
    if may_hear_from(message.member, agent):
        pass_on(message, message.member)


@job("agents.deliver_notice", max_pause=60)
def deliver_notice(notice_id: str) -> None:
    pending = Notice.objects.filter(pk=notice_id, delivery=DeliveryState.PENDING)
    if not (notice := pending.select_related("member", "agent").first()):
        return
    allowed = may_use(notice.member, notice.agent) if notice.confidential else notice.member.is_active
    triggers = sorted(
        (kind for kind in trigger_kinds if kind.private_rank is not None), key=lambda k: k.private_rank or 0
    )
    if notice.kind == "status":  # it updates an earlier notice, and is not worth a mail of its own
        triggers = [trigger for trigger in triggers if trigger.shows_status]
    for trigger in triggers if allowed and not notice.replaced else ():
        try:
            if trigger.send_privately(notice):
                break
        except Undeliverable:
            continue
        except Retry:
            if timezone.now() - notice.created_at < PATIENCE:
                raise
        except PASSING:
            raise
        except Exception:
            log.exception("Notice %s could not be sent through %s", notice.pk, trigger.name)
    with atomic():
        pending.update(delivery=DeliveryState.SENT)
