"""Tells Meet where the agent is: when the trigger is saved, and at each start. A job does it, so nothing waits."""

from collections.abc import Collection

from agents.models import Trigger
from triggers.looped_meet import instance
from triggers.looped_meet.instance import KIND
from willow.doctor import Finding
from willow.errors import Refusal
from willow.live import role
from willow.net import http_client
from willow.outbox.jobs import Retry, job
from willow.outbox.transactions import atomic
from willow.text import digest

PROBLEMS = {
    401: "Meet does not accept the registration token. Paste a new one.",
    404: "That address takes no agents. Check it, and that the instance runs with accounts.",
    422: "Meet could not reach {socket}. See that WebSockets get through to it, and that it is a public address.",
}


def on_starting(roles: Collection[str], **_: object) -> None:
    if "live" in roles:
        for trigger in Trigger.objects.filter(kind=KIND):
            on_trigger_saved(trigger)


def on_trigger_saved(instance: Trigger, **_: object) -> None:
    if instance.kind == KIND:
        role.need()
        # Corrected settings are a job of their own, so they do not inherit the pause of those that failed.
        register.enqueue(f"{instance.pk}:{_version(instance)}", owner=instance.agent.organization_id)


def _version(trigger: Trigger) -> str:
    return digest(trigger.settings["socket_token"])


@job("meet.register", max_pause=120)
def register(argument: str) -> None:
    trigger_id, version = argument.split(":")
    trigger = Trigger.objects.select_related("agent").filter(pk=trigger_id).first()
    if not trigger or _version(trigger) != version:
        return
    problem, passing = _try(trigger)
    with atomic():
        Trigger.objects.filter(pk=trigger_id).update(problem=problem)
    if passing:
        raise Retry(problem)


def _try(trigger: Trigger) -> tuple[str, bool]:
    """What went wrong, if anything, and whether it may pass."""
    role.need()  # Meet dials back before it answers
    socket = role.address(KIND, trigger.pk)
    body = {"url": socket, "token": trigger.settings["socket_token"], "name": trigger.agent.name[:80]}
    try:
        answer = instance.call(trigger, "register", body)
    except http_client.Unanswered as why:
        return f"Meet could not be reached: {why}.", True
    except Refusal as refusal:
        return str(refusal), False
    if answer.ok:
        return "", False
    problem = PROBLEMS.get(answer.status, f"Meet answered {answer.status}.").format(socket=socket)
    return problem, answer.status in (422, 429) or answer.status >= 500


def check() -> Finding:
    triggers = list(Trigger.objects.filter(kind=KIND).select_related("agent"))
    if not triggers:
        return Finding("off", "No agent has the Looped Meet trigger.")
    for trigger in triggers:
        if trigger.problem:
            return Finding("broken", f"{trigger.agent.name}: {trigger.problem}", "See docs/looped-meet.md.")
    return Finding("ok", f"No problem is recorded for {', '.join(trigger.agent.name for trigger in triggers)}.")
