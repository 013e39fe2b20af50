"""Whether an agent can be in meetings, and whether a member may bring it. Pages, the API and tools all ask here."""

from pydantic import Field

from agents.access import may_use, trigger_settings
from agents.models import Agent
from agents.platform import platforms, uses_run_gateway
from meetings.core import spoken_language
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.text import Line, Text
from willow.validation import Input

TRIGGER = "meetings"
DEFAULT_LIMIT_MINUTES = 120


class MeetingSettings(Input):
    language: str = Field(
        "en",
        pattern=f"^({spoken_language.PATTERN})$",
        description="What is spoken, unless a meeting is booked in another.",
    )
    limit_minutes: int = Field(
        DEFAULT_LIMIT_MINUTES, ge=1, le=720, title="Time limit", description="Minutes of recording before it leaves."
    )
    notice: Text = Field(
        "",
        max_length=200,
        description="Opens the joining notice. That it is a recording AI, who brought it and how to stop it follow.",
    )
    template: Text = Field("general", max_length=60, description="For its notes, unless a meeting or series has one.")
    notes_language: Line = Field(
        "", max_length=40, description="Such as en or German. Empty for the language that was spoken."
    )
    transcribe_again: bool = Field(
        True,
        title="Transcribe again after the call",
        description="Gets names and punctuation right. Recall.ai charges for it, and Attendee does not offer it.",
    )
    ask_aloud: bool = Field(
        False, title="Answer spoken questions", description="Say its name and a question, and it answers in the chat."
    )
    speak: bool = Field(
        False, description="It answers spoken questions aloud as well, in the calls that it joins from now on."
    )
    voice: Line = Field("", max_length=100, description="As the speech server names it. Empty for its usual one.")


def why_ineligible(agent: Agent) -> str | None:
    if not agent.organization.meetings_beta:
        return "The Meetings beta is off for this organization. Willow's operator can switch it on."
    if not platforms[agent.platform].calls_tools:
        return f"Meetings needs a platform that calls Willow's tools, and {platforms[agent.platform].label} does not."
    if uses_run_gateway(agent):
        return "Meetings is not available to an agent that uses a customer-hosted run gateway."
    return None


def why_not_bring(member: Member, agent: Agent) -> str | None:
    return _why_not_bring(member, agent, trigger_settings(agent.pk, TRIGGER))


def require_bring(member: Member, agent: Agent) -> MeetingSettings:
    if why := _why_not_bring(member, agent, stored := trigger_settings(agent.pk, TRIGGER)):
        raise Conflict(why)
    return MeetingSettings.model_validate(stored)


def _why_not_bring(member: Member, agent: Agent, stored: object) -> str | None:
    if agent.deleted:
        return f"{agent.name} has been deleted."
    if not may_use(member, agent):
        return f"{member.display_name} may no longer use {agent.name}."
    if why := why_ineligible(agent):
        return why
    if stored is None:
        return f"{agent.name} does not have the Meetings trigger. Whoever manages it can add that."
    return None


def settings_of(agent: Agent) -> MeetingSettings:
    return MeetingSettings.model_validate(trigger_settings(agent.pk, TRIGGER) or {})
