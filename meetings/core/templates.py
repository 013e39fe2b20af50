"""Templates: the sections into which the notes sort a meeting's discussion."""

from typing import Any

from pydantic import BaseModel, Field

from meetings.core.eligibility import settings_of
from meetings.models import Meeting, OwnTemplate, Series
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Line
from willow.validation import Input, Invalid

MAX_OWN = 50
SLUG = r"^[a-z0-9]+(-[a-z0-9]+)*$"


class Section(Input):
    name: Line = Field(min_length=1, max_length=60)
    guidance: Line = Field("", max_length=300, description="What belongs in it")


class NewTemplate(Input):
    name: Line = Field(min_length=1, max_length=60)
    sections: list[Section] = Field(min_length=1, max_length=12)


class Template(BaseModel):
    slug: str
    name: str
    # With none, the agent names the topics itself.
    sections: list[Section]
    built_in: bool = False


def _built_in(slug: str, name: str, sections: dict[str, str]) -> Template:
    listed = [Section(name=heading, guidance=guidance) for heading, guidance in sections.items()]
    return Template(slug=slug, name=name, sections=listed, built_in=True)


BUILT_IN = [
    GENERAL := _built_in("general", "General", {}),
    _built_in(
        "stand-up",
        "Stand-up",
        {
            "Done": "What each person has finished since last time. Begin each point with their name.",
            "Next": "What each person is working on now.",
            "Blockers": "What is holding whom up, and who can clear it.",
        },
    ),
    _built_in(
        "one-to-one",
        "One-to-one",
        {
            "Updates": "How the work is going, and what has changed.",
            "Challenges": "What is hard, and what help was asked for or offered.",
            "Feedback": "Given in either direction, in neutral words.",
            "Growth": "Goals, skills and career plans.",
        },
    ),
    _built_in(
        "sales-call",
        "Sales call",
        {
            "The customer": "Who they are, their size, and what they use today.",
            "Needs": "The problems that they want solved, with their own figures.",
            "Objections": "Each doubt or rival that came up, and the answer that was given.",
            "Budget and timing": "What they can spend, who decides, and by when.",
        },
    ),
    _built_in(
        "interview",
        "Interview",
        {
            "Background": "The experience that the interviewee described.",
            "Questions and answers": "Each main question, with the substance of its answer. Do not rate the person.",
            "Their questions": "What the interviewee asked, and what they were told.",
            "Practicalities": "Availability, expectations and the steps to come.",
        },
    ),
]


def available(organization_id: object) -> dict[str, Template]:
    own = OwnTemplate.objects.filter(organization_id=str(organization_id)).order_by("name")
    return {each.slug: each for each in [*BUILT_IN, *map(Template.model_validate, own.values())]}


def choices(organization_id: object) -> list[tuple[str, str]]:
    return [(slug, template.name) for slug, template in available(organization_id).items()]


def require_known(organization_id: object, slug: str) -> None:
    if slug and slug not in (known := available(organization_id)):
        raise Invalid({"template": f"must be one of {', '.join(known)}"})


def series_of(meeting: Meeting) -> dict[str, Any]:
    return {"key": meeting.series, "agent_id": meeting.agent_id, "bringer_id": meeting.bringer_id}


def template_for(meeting: Meeting) -> Template:
    """The meeting's own, its series', or its agent's. One that has been deleted gives way to the next."""
    of_series = Series.objects.filter(**series_of(meeting)).values_list("template", flat=True) if meeting.series else ()
    known = available(meeting.organization_id)
    chosen = (meeting.template, *of_series, settings_of(meeting.agent).template)
    return next((known[slug] for slug in chosen if slug in known), GENERAL)


@atomic()
def put_template(actor: Member, slug: str, new: NewTemplate) -> Template:
    require_admin(actor)
    own = actor.organization.templates
    if slug in [each.slug for each in BUILT_IN]:
        raise Conflict("A built-in template cannot be changed. Give yours another name.")
    if own.exclude(slug=slug).count() >= MAX_OWN:
        raise Conflict(f"An organization can have {MAX_OWN} templates of its own.")
    own.update_or_create(slug=slug, defaults=new.model_dump())
    audit.record(actor, "template.saved", actor.organization_id, template=slug)
    return Template(slug=slug, **dict(new))


@atomic()
def delete_template(actor: Member, slug: str) -> None:
    require_admin(actor)
    if not actor.organization.templates.filter(slug=slug).delete()[0]:
        raise NotFound("The organization has no such template of its own.")
    audit.record(actor, "template.deleted", actor.organization_id, template=slug)
