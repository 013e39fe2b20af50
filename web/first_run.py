"""The link that a new installation prints, and what it makes."""

from collections.abc import Collection

from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac

from agents.actions import NewAgent, create_agent
from agents.triggers import put_trigger
from meetings.core.eligibility import TRIGGER
from meetings.models import Meeting
from meetings.rehearsal.calls import Rehearsal
from triggers.web_chat.sessions import page_session
from willow.errors import NotFound
from willow.models import Mark
from willow.orgs.actions import MemberChange, NewOrganization, change_member, create_organization
from willow.orgs.models import Organization
from willow.outbox.transactions import atomic

STARTER = NewAgent(
    name="Willow",
    platform="willow",
    instructions="You are a careful colleague. Answer briefly, and say so when you do not know.",
)


def token() -> str:
    return salted_hmac("willow.first-run", "", algorithm="sha256").hexdigest()[:32]


def print_link(roles: Collection[str], **_: object) -> None:
    if "web" in roles and not Organization.objects.exists():
        print(f"Open this link to set Willow up: {settings.BASE_URL}/start/{token()}", flush=True)


def require_open(given: str) -> None:
    if not constant_time_compare(given, token()) or Organization.objects.exists():
        raise NotFound("This set-up link has been used, or is not the one that Willow printed.")


@atomic()
def set_up(given: str, organization: NewOrganization, profile: MemberChange) -> Meeting:
    """Returns a rehearsal with the starter agent, brought by the new admin."""
    Mark.touch("first-run")  # holds back a second use of the link until the first has committed
    require_open(given)
    admin = create_organization(organization)
    change_member(admin, admin, profile)
    agent = create_agent(admin, STARTER)
    put_trigger(admin, agent, TRIGGER, {})
    return Rehearsal.begin(page_session(agent, admin), admin).meeting
