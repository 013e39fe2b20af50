"""The trigger seam: how people reach an agent, and how it reaches them."""

from typing import Any, ClassVar

from agents.access import require_manage
from agents.models import Agent, Message, Notice, Session, Trigger
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.actions import access_changed
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.registry import Registry
from willow.validation import Input, validate


class Undeliverable(Exception):
    """The place cannot take this message, and trying again will not help."""


class TriggerKind:
    name: str
    label: str
    description: str
    # A field that holds a secret is declared with `repr=False`, and is never shown again.
    Settings: ClassVar[type[Input]] = Input
    # False for a way in that every agent has, and so has no block.
    addable = True
    on_new_agents = False
    # The queue of its deliveries; None when the place reads its messages from Willow.
    delivery_queue: str | None = None
    # Whether the place can keep one status message up to date.
    shows_status = False
    # Where it comes among the private ways to a member, lowest first; None when it is not one.
    private_rank: int | None = None
    # Shown in its block on the agent's page, above the form made from `Settings`, with `block_context`.
    block_template = ""
    # Whether members who only use the agent see that part too.
    block_is_for_all = False

    def why_ineligible(self, agent: Agent) -> str | None:
        return None

    def why_broken(self, trigger: Trigger) -> str:
        """What keeps it from working, and what to do. It calls no service, since lists ask too."""
        return trigger.problem

    def prepare(self, actor: Member, agent: Agent, settings: dict[str, Any]) -> dict[str, Any]:
        """Runs outside any transaction, so it may call the service. Returns what to store, or raises a Refusal."""
        return settings

    def describe(self, trigger: Trigger) -> dict[str, Any]:
        """What those who manage the agent may see. Override it if the settings hold a secret."""
        return dict(trigger.settings)

    def choices(self, agent: Agent) -> dict[str, list[tuple[str, str]]]:
        """For the settings whose values differ between organizations: each value with its label."""
        return {}

    def block_context(self, agent: Agent, trigger: Trigger | None) -> dict[str, Any]:
        """`trigger` is None while it is being added. With `broken` in it, the block is marked as not working."""
        return {}

    def is_private(self, session: Session) -> bool:
        """Whether nobody but the member who began it can read that conversation."""
        return self.delivery_queue is None

    def opens_meeting(self, session: Session) -> bool:
        """Whether the members there can open a meeting once its bringer's summary is posted."""
        return False

    def deliver(self, message: Message) -> None:
        """Sends to the session's place. May raise Retry or Undeliverable, and may be called again after a crash."""
        raise Undeliverable(f"{self.label} cannot send messages.")

    def undelivered(self, message: Message, failure: str) -> None:
        """Runs in the transaction that gives a message up."""

    def send_privately(self, notice: Notice) -> bool:
        """False when this member cannot be reached this way."""
        return False


trigger_kinds: Registry[TriggerKind] = Registry("trigger")


def put_trigger(actor: Member, agent: Agent, kind_name: str, settings: object) -> Trigger:
    kind = trigger_kinds[kind_name]
    require_manage(actor, agent)
    if not kind.addable:
        raise Conflict(f"Every agent has {kind.label}.")
    if reason := kind.why_ineligible(agent):
        raise Conflict(reason)
    stored = kind.prepare(actor, agent, validate(kind.Settings, settings).model_dump(mode="json"))
    with atomic():
        trigger, _ = agent.triggers.update_or_create(
            kind=kind.name, defaults={"settings": stored, "added_by": actor, "problem": ""}
        )
        audit.record(actor, "trigger.saved", agent.pk, kind=kind.name)
    return trigger


@atomic()
def remove_trigger(actor: Member, agent: Agent, kind_name: str) -> None:
    kind = trigger_kinds[kind_name]
    require_manage(actor, agent)
    agent.triggers.filter(kind=kind.name).delete()
    audit.record(actor, "trigger.removed", agent.pk, kind=kind.name)
    access_changed.send(None, organization_id=agent.organization_id, agent_id=agent.pk)
