"""What an organization has chosen for all of its agents' mail."""

from pydantic import Field

from triggers.email.models import Policy
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.validation import Input


class MailPolicy(Input):
    release_always: bool = Field(
        False,
        title="Always release notes to outsiders",
        description="People outside the organization whom an invitation copied get the notes without anyone's say.",
    )


def policy_of(member: Member) -> MailPolicy:
    chosen = Policy.objects.filter(organization_id=member.organization_id, release_always=True)
    return MailPolicy(release_always=chosen.exists())


@atomic()
def set_policy(actor: Member, policy: MailPolicy) -> None:
    require_admin(actor)
    Policy.objects.update_or_create(organization_id=actor.organization_id, defaults=policy.model_dump())
    audit.record(actor, "mail_policy.changed", actor.organization_id, **policy.model_dump())
