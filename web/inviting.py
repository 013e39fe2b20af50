"""Inviting many members at once."""

import re
from dataclasses import dataclass

from ninja import Router, Status
from pydantic import BaseModel, Field

from web import invitations
from willow import mail
from willow.api.auth import ApiRequest
from willow.api.members import MemberOut
from willow.orgs.actions import NewMember, add_member, require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.validation import Input, Invalid, validate

MAX_PEOPLE = 200
# A quoted name may hold any of the marks that part the others.
PIECE = re.compile(r'"[^"]*"|[^\s"<>(),;]+')
MISTYPED = re.compile(r"\w\.[a-z]{2}")

router = Router(tags=["members"])


class Many(Input):
    members: list[NewMember] = Field(min_length=1, max_length=MAX_PEOPLE)


class Invited(BaseModel):
    items: list[MemberOut]
    already_members: list[str] = Field(description="These addresses were left as they were")
    mailed: bool = Field(description="Whether each new member is being mailed a link")


@dataclass
class Outcome:
    added: list[Member]
    already_members: list[str]


def read_people(pasted: str) -> list[NewMember]:
    """From a mail's To line, or a spreadsheet's rows. A line that would leave somebody out is refused."""
    people = []
    for number, line in enumerate(pasted.lstrip("\ufeff").splitlines(), 1):
        try:
            people += [validate(NewMember, {"email": email, "name": name}) for email, name in _in_line(line)]
        except Invalid:
            why = f"must be addresses, each with or without a name. Check line {number}: {line.strip()[:80]}"
            raise Invalid({"people": why}) from None
    if not 0 < len(people) <= MAX_PEOPLE:
        raise Invalid({"people": f"must be between 1 and {MAX_PEOPLE} addresses"})
    return people


def _in_line(line: str) -> list[tuple[str, str]]:
    pieces = [piece.strip('"').removeprefix("mailto:") for piece in PIECE.findall(line)]
    addresses, words = [each for each in pieces if "@" in each], [each for each in pieces if "@" not in each]
    # A name has no dot within a word, so that is a mistyped address.
    if (words and not addresses) or any(MISTYPED.search(word) for word in words):
        raise Invalid({})
    if len(addresses) == 1:  # a row, whose name may come after it
        return [(addresses[0], " ".join(words))]
    found, name = [], []
    for piece in pieces:
        if "@" not in piece:
            name.append(piece)
        elif name and f"<{piece}>" not in line:  # those words may be a mistyped address
            raise Invalid({})
        else:
            found.append((piece, " ".join(name)))
            name = []
    if name:
        raise Invalid({})
    return found


@atomic()
def invite(admin: Member, people: list[NewMember]) -> Outcome:
    """All of them or none. Someone who is a member already is left as they are."""
    require_admin(admin)
    wanted = {each.email: each for each in reversed(people)}
    known = set(admin.organization.members.filter(email__in=wanted).values_list("email", flat=True))
    added = [add_member(admin, wanted[email]) for email in sorted(wanted.keys() - known)]
    for member in added if mail.is_on() else ():
        invitations.mail_link.enqueue(member.pk)
    return Outcome(added, sorted(known))


@router.post("/invitations", response={201: Invited})
def invite_many(request: ApiRequest, body: Many) -> Status[Invited]:
    """Adds all of them or none, and mails each a link if mail is on."""
    outcome = invite(request.auth, body.members)
    items = list(map(MemberOut.from_orm, outcome.added))
    return Status(201, Invited(items=items, already_members=outcome.already_members, mailed=mail.is_on()))
