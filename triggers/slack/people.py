"""Which member a Slack user is, and the other way round. Slack is asked each time, so no answer goes stale."""

from agents.models import Agent
from triggers.slack.client import Json, Refused
from triggers.slack.install import Install
from willow.errors import Forbidden
from willow.orgs.models import Member

UNKNOWN = ("user_not_found", "users_not_found", "user_not_visible")


def member_for(install: Install, agent: Agent, user_id: str) -> Member:
    user = _look_up(install, "users.info", user=user_id)
    if why := _why_unproved(install, user):
        raise Forbidden(f"{agent.name} {why}")
    members = Member.objects.filter(organization_id=agent.organization_id, is_active=True)
    if member := members.filter(email=user["profile"]["email"].lower()).first():
        return member
    raise Forbidden(f"{agent.name} knows no member with your Slack email address. Ask an admin to add you to Willow.")


def user_for(install: Install, member: Member) -> str | None:
    user = _look_up(install, "users.lookupByEmail", email=member.email)
    return None if _why_unproved(install, user) else user["id"]


def _look_up(install: Install, method: str, **arguments: str) -> Json:
    try:
        return dict(install.call(method, **arguments)["user"])
    except Refused as refused:
        if refused.code in UNKNOWN:
            return {}
        raise


def _why_unproved(install: Install, user: Json) -> str | None:
    """Another company's workspace can give its people any address, so only ours is believed."""
    grid = (user.get("enterprise_user") or {}).get("enterprise_id")
    ours = user.get("team_id") == install.team_id or (grid and grid == install.enterprise_id)
    if not ours or user.get("is_stranger") or user.get("deleted") or user.get("is_bot"):
        return "works only for people in its own organization."
    if user.get("is_restricted") or user.get("is_ultra_restricted"):
        return "does not work for guests."
    # `is_email_confirmed` is no guide: it is false for people who sign in by SSO.
    if not user.get("profile", {}).get("email"):
        return "needs an email address on your Slack account."
    return None
