"""A voice for a personal agent takes two. An admin allows it; its owner, for whom it would speak, turns it on."""

from agents.messages import notify
from agents.models import Access, Agent
from meetings.core.eligibility import TRIGGER
from meetings.features.voice import speech
from meetings.features.voice.models import Permit
from willow.errors import Conflict, Forbidden
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic


def is_allowed(agent: Agent) -> bool:
    return Permit.objects.filter(agent=agent).exists()


def may_choose(member: Member, agent: Agent) -> bool:
    """Of someone who manages the agent."""
    return member.is_admin or is_allowed(agent)


def require_choose(member: Member, agent: Agent) -> None:
    if not may_choose(member, agent):
        raise Forbidden(f"Only an admin can give an agent a voice. Ask one to allow it, under {agent.name}'s Triggers.")


@atomic()
def allow(admin: Member, agent: Agent) -> None:
    _require_say(admin, agent)
    if not speech.is_set_up():
        raise speech.SpeechFailed(speech.NOT_SET_UP)
    if Permit.objects.get_or_create(agent=agent)[1]:
        audit.record(admin, "agent.voice_allowed", agent.pk)
        text = f"{admin.display_name} has allowed {agent.name} a voice. To use it, turn on Speak in its Meetings block."
        notify(agent.owner, agent, text)


@atomic()
def withdraw(admin: Member, agent: Agent) -> None:
    """It falls silent at once, in a call too."""
    _require_say(admin, agent)
    had_voice = Permit.objects.filter(agent=agent).delete()[0] > 0
    trigger = agent.triggers.filter(kind=TRIGGER).select_for_update().first()
    if trigger and trigger.settings.get("speak"):
        trigger.settings["speak"], had_voice = False, True
        trigger.save(update_fields=["settings"])
    if had_voice:
        audit.record(admin, "agent.voice_withdrawn", agent.pk)
        notify(agent.owner, agent, f"{admin.display_name} has withdrawn {agent.name}'s voice. It answers in the chat.")


def _require_say(admin: Member, agent: Agent) -> None:
    if not admin.is_admin:
        raise Forbidden("Only an admin can allow or withdraw a voice.")
    if agent.access != Access.PERSONAL:
        raise Conflict(f"{agent.name} is not a personal agent, so use Speak in its Meetings block.")
