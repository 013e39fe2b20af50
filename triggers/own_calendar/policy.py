"""Which rules an organization offers its members."""

from typing import Literal

from pydantic import Field

from agents.messages import notify
from triggers.own_calendar.models import Calendar, Policy, Rule
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.validation import Input, Invalid


class CalendarPolicy(Input):
    rules: list[Literal["organized", "external", "internal", "all"]] = Field(
        max_length=4, title="Rules on offer", description="Members can always switch events on one by one."
    )


def policy_of(member: Member) -> CalendarPolicy:
    chosen = Policy.objects.filter(pk=member.organization_id).first()
    return CalendarPolicy(rules=chosen.rules if chosen else [rule.value for rule in Rule if rule != Rule.NONE])


def rules_for(member: Member) -> list[Rule]:
    offered = policy_of(member).rules
    return [rule for rule in Rule if rule == Rule.NONE or rule.value in offered]


def require_offered(member: Member, rule: Rule) -> None:
    if rule not in (offered := rules_for(member)):
        raise Invalid({"join": f"must be one that your organization offers: {', '.join(offered)}"})


@atomic()
def set_policy(actor: Member, policy: CalendarPolicy) -> None:
    """A rule that is taken away is not given back by offering it again: its members must choose it anew."""
    require_admin(actor)
    Policy.objects.update_or_create(organization_id=actor.organization_id, defaults=policy.model_dump())
    audit.record(actor, "calendar_policy.changed", actor.organization_id, **policy.model_dump())
    calendars = Calendar.objects.filter(member__organization_id=actor.organization_id)
    for calendar in calendars.exclude(join__in=rules_for(actor)).select_related("member", "agent").order_by("pk"):
        text = (
            f"Your organization no longer offers the rule “{calendar.get_join_display()}”. "
            f"From your calendar ({calendar.name}) I'll now join only what you switch on."
        )
        calendars.filter(pk=calendar.pk).update(join=Rule.NONE)
        notify(calendar.member, calendar.agent, text)
        calendar.review()
