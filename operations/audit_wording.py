"""An audit entry as a sentence: who did what to which thing, by name."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from agents.triggers import trigger_kinds
from operations.naming import SUBJECTS, names_of
from willow.orgs.models import AuditEntry, Member

# What follows the actor's name. `it` is the subject; the other slots are the entry's details.
SAID = {
    "action_item.changed": "marked an action item of {it} as {state}",
    "action_item.declined": "declined an action item of {it}",
    "action_item.handed_over": "handed an action item of {it} to the agent",
    "advisor.armed": "added an advisor to {it}",
    "advisor.removed": "removed an advisor from {it}",
    "agent.changed": "changed the {fields} of {it}",
    "agent.created": "created the agent {it}",
    "agent.deleted": "deleted the agent {it}",
    "agent.handed_over": "made {to} the owner of {it}",
    "agent.meetings_agreed": "agreed that {count} of their meetings may go where {it} runs",
    "agent.secret_rotated": "made a new signing secret for {it}",
    "agent.tested": "tested the connection of {it}",
    "agent.voice_allowed": "allowed {it} a voice",
    "agent.voice_withdrawn": "withdrew the voice of {it}",
    "api_key.created": "created an API key",
    "api_key.revoked": "revoked an API key",
    "approval.allowed": "allowed {tool} in {it}",
    "approval.asked": "was asked to approve {tool} in {it}",
    "approval.expired": "did not answer in time about {tool} in {it}",
    "approval.refused": "refused {tool} in {it}",
    "assistant.allowed": "allowed an assistant at {host} to read their meetings",
    "assistant.left": "disconnected an assistant at {host}, at its own request",
    "assistant.revoked": "revoked the access of an assistant at {host}",
    "assistant.token_reused": "disconnected an assistant at {host}, since one of its tokens was used twice",
    "bridge.attached": "attached an agent on their computer to {it}",
    "budget.changed": "set the monthly cap to {cap}, and the price of an hour to {hour_price}",
    "budget.reached": "began to hold back new calls, since the monthly cap of {cap} was reached",
    "calendar.changed": "changed their calendar, whose rule is now “{join}”",
    "calendar.connected": "connected a calendar with the rule “{join}”",
    "calendar.disconnected": "disconnected a calendar",
    "calendar.switched": "changed a choice for an event in their calendar",
    "calendar_policy.changed": "changed which calendar rules are on offer",
    "connection.given": "gave tools of {it} to {to}",
    "connection.marked_safe": "marked the read-only tools of {it} safe for meetings",
    "connection.removed": "removed a connection",
    "connection.saved": "saved the connection {it}",
    "connection.taken_back": "took the tools of {it} back from {of}",
    "credential.removed": "disconnected their {it} account",
    "credential.saved": "connected their {it} account",
    "digests.chosen": "chose which briefs and reminders they get",
    "mail.confirmed": "confirmed a mail as their own",
    "mail_policy.changed": "switched “release always” {release_always}",
    "meeting.ask_aloud": "switched spoken questions {on} in {it}",
    "meeting.briefed": "changed their brief for {it}",
    "meeting.cancelled": "withdrew their request for {it}",
    "meeting.channel_closed": "closed {it} to a Slack channel",
    "meeting.expired": "deleted a meeting whose retention period had ended",
    "meeting.handed_over": "handed {it} over to {to}",
    "meeting.instructed": "gave the agent an instruction in {it}",
    "meeting.instruction_removed": "took back an instruction in {it}",
    "meeting.kept_private": "kept {it} out of their standing choices",
    "meeting.left": "told the agent to leave, or not to join, {it}",
    "meeting.move_agreed": "agreed that {it} may go where its agent now runs",
    "meeting.muted": "muted the agent in {it}",
    "meeting.notes_asked_for": "asked for the notes of {it}",
    "meeting.notes_edited": "edited the notes of {it}",
    "meeting.offered": "offered {it} to {to}",
    "meeting.opened_from_channel": "opened {it} as a member of the Slack channel that got its summary",
    "meeting.released": "released the notes of {it} to outsiders",
    "meeting.requested": "booked {it}",
    "meeting.room_briefed": "changed what the room may be told in {it}",
    "meeting.said": "wrote in the chat of {it} as the agent",
    "meeting.shared": "shared {it} with {to}",
    "meeting.taken_over": "took over {it} from {of}",
    "meeting.shared_by_choice": "shared {it} with {to}, by their standing choice",
    "meeting.template_chosen": "chose a template for {it}",
    "meeting.unmuted": "unmuted the agent in {it}",
    "meeting.unshared": "stopped sharing {it} with {of}",
    "meeting.voice": "changed how the agent speaks in {it}",
    "member.added": "invited {it} as {role}",
    "member.deleted": "deleted a member",
    "member.exported": "exported their data",
    "member.copied_link_used": "accepted an invitation that an admin passed on",
    "member.mail_refused": "could not mail {it} a link: the mail server refused the address",
    "member.mailed": "mailed {it} a link to choose a password",
    "member.password_set": "chose a password",
    "memory.deleted": "deleted {notes} of the notes that agents remember for them",
    "model.connected": "connected the default model {model}",
    "model.removed": "removed the default model",
    "organization.beta_switched": "switched the Meetings beta {on} for {it}",
    "organization.created": "created the organization {it}",
    "organization.renamed": "renamed the organization from {before} to {name}",
    "person.erased": "finished erasing a person's words (meetings: {meetings})",
    "person.erasure_requested": "had a person's words erased (reference: {reference})",
    "person.looked_up": "looked a person up for erasing (meetings: {meetings})",
    "retention.changed": "set the days that meetings are kept to {days}",
    "slack.released": "released the notes of {it} to a Slack channel",
    "step.removed": "removed an after-call step",
    "step.saved": "saved an after-call step",
    "steps.decided": "allowed {allowed} and refused {refused} after-call actions of {it}",
    "team.created": "created {it}",
    "team.deleted": "deleted the team {name}",
    "team.join_asked": "asked that {to} may join {it}",
    "team.join_declined": "ended the request of {of} to join {it}",
    "team.member_added": "let {to} into {it}",
    "team.member_removed": "took {of} out of {it}",
    "team.renamed": "renamed the team {before} to {name}",
    "team.standing_choice_ended": "ended their standing choice for {it}",
    "team.standing_choice_made": "chose to share {calls} calls of theirs with {it}",
    "template.deleted": "deleted the template {template}",
    "template.saved": "saved the template {template}",
    "tool.called": "had {tool} called in {it}",
    "tool.changed": "set {tool} to “needs approval” {needs_approval}, “safe for meetings” {safe_for_meetings}",
    "tool.failed": "had a call of {tool} fail in {it}",
    "tool.refused": "had a call of {tool} refused in {it}",
    "trigger.removed": "removed the {kind} trigger from {it}",
    "trigger.saved": "saved the {kind} trigger of {it}",
    "vocabulary.changed": "changed the vocabulary",
    "webhook.added": "added a webhook",
    "webhook.removed": "removed a webhook",
    "webhook.secret_rotated": "made a new secret for a webhook",
    "work.retried": "retried failing work ({task})",
}
MEMBER_CHANGES: dict[tuple[str, object], str] = {
    ("is_active", False): "deactivated {it}",
    ("is_active", True): "reactivated {it}",
    ("role", "admin"): "made {it} an admin",
    ("role", "member"): "made {it} an ordinary member",
    ("is_operator", True): "made {it} an operator",
    ("is_operator", False): "ended the operator's rights of {it}",
}
FIELDS = {"config": "platform settings", "members": "chosen members", "is_active": "activation"}
NAMING_SOMEONE = ("to", "of")


def sentences(viewer: Member, entries: Sequence[AuditEntry]) -> list[tuple[str, str]]:
    """Each as its actor, and the rest."""
    ids = [value for each in entries for value in (each.subject, *map(each.detail.get, NAMING_SOMEONE))]
    names = names_of(viewer, ids, SUBJECTS) | {"everyone": "every member"}
    return [(_actor(each), _deed(each, names, viewer)) for each in entries]


def _actor(entry: AuditEntry) -> str:
    if entry.actor:
        return entry.actor.display_name
    return "The operator, at the command line," if entry.action.startswith("organization.") else "Willow"


def _deed(entry: AuditEntry, names: dict[str, str], viewer: Member) -> str:
    kind, _, verb = entry.action.replace("_", " ").partition(".")
    slots = defaultdict(lambda: "unchanged", {name: _shown(name, value) for name, value in entry.detail.items()})
    slots["it"] = (
        names.get(entry.subject) or f"a {kind if kind in ('meeting', 'connection', 'team') else 'record'} that is gone"
    )
    if slots["it"].startswith(own := "your " if entry.actor == viewer else f"{_actor(entry)}'s "):
        slots["it"] = f"their {slots['it'].removeprefix(own)}"
    for name in NAMING_SOMEONE:
        slots[name] = names.get(entry.detail.get(name, ""), "someone")
    if entry.action == "member.changed":
        said = " and ".join(_member_change(name, entry.detail) for name in entry.detail["fields"]) or "saved {it}"
    elif entry.action == "tool.called" and entry.subject == str(entry.actor_id):
        said = "called {tool} from an assistant of their own"
    else:
        said = SAID.get(entry.action) or (f"{verb} {{it}}" if entry.subject in names else f"{verb} a {kind}")
    return said.format_map(slots) + "."


def _member_change(field: str, detail: dict[str, Any]) -> str:
    return MEMBER_CHANGES.get((field, detail.get(field))) or f"changed the {_shown('fields', [field])} of {{it}}"


def _shown(name: str, value: Any) -> str:
    if name == "fields":
        *others, last = [FIELDS.get(each, each.replace("_", " ")) for each in value] or ["settings"]
        return f"{', '.join(others)} and {last}" if others else str(last)
    if name == "kind" and value in trigger_kinds:
        return trigger_kinds[value].label
    if isinstance(value, bool):
        return "on" if value else "off"
    return "no limit" if value is None and name == "days" else str(value)
