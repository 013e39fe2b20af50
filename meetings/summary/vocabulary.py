"""The names and words that an organization spells in its own way. Every member and agent may see them."""

from typing import Annotated

from pydantic import Field

from meetings.models import Term
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Line
from willow.validation import Input

MAX_TERMS = 500

Spelling = Annotated[Line, Field(min_length=1, max_length=100)]


class Vocabulary(Input):
    terms: list[Spelling] = Field(
        [], max_length=MAX_TERMS, title="Vocabulary", description="Products, customers and jargon, spelt right."
    )


def terms_of(organization_id: object) -> list[str]:
    return list(Term.objects.filter(organization_id=str(organization_id)).order_by("pk").values_list("text", flat=True))


@atomic()
def set_vocabulary(actor: Member, vocabulary: Vocabulary) -> None:
    require_admin(actor)
    actor.organization.terms.all().delete()
    terms = (Term(organization=actor.organization, text=text) for text in vocabulary.terms)
    Term.objects.bulk_create(terms, ignore_conflicts=True)
    audit.record(actor, "vocabulary.changed", actor.organization_id)


def add_term(member: Member, text: str) -> None:
    if member.organization.terms.exclude(text=text).count() >= MAX_TERMS:
        raise Conflict(f"The vocabulary is full at {MAX_TERMS} terms. An admin can remove some.")
    member.organization.terms.get_or_create(text=text)
    audit.record(member, "vocabulary.changed", member.organization_id)
