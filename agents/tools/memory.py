"""What an agent remembers for each member. Only ordinary conversations have these tools."""

import re
from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from agents.models import Agent, Reading, Turn
from agents.tools.base import Tool
from agents.tools.models import Note
from willow.errors import NotFound, Refusal
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Text
from willow.validation import Input

MAX_NOTES = 500
RECALLED = 30
# Words that start alike count as one, which does for plurals and tenses in most languages.
WORD_START = re.compile(r"[\u3040-\u9fff]|\b\w{1,5}")


class Remember(Input):
    text: Text = Field(min_length=1, max_length=1000, description="One fact, in a sentence that stands by itself")


class Recall(Input):
    about: Text = Field("", max_length=1000, description="A few words. Omit for the latest notes.")


class Forget(Input):
    note_id: int = Field(description="As `recall` gave it")


def notes_of(member: Member) -> QuerySet[Note]:
    return member.memory.select_related("agent").order_by("-pk")


@atomic()
def delete_notes(member: Member, note_id: int | None = None) -> None:
    """One note, or all of them."""
    deleted, _ = (member.memory.all() if note_id is None else member.memory.filter(pk=note_id)).delete()
    if note_id is not None and not deleted:
        raise NotFound("There is no such note.")
    audit.record(member, "memory.deleted", member.pk, notes=deleted)


def _notes(turn: Turn) -> QuerySet[Note]:
    return Note.objects.filter(agent=turn.session.agent, member=turn.member)


def _remember(turn: Turn, arguments: Remember) -> str:
    if not _notes(turn).filter(text=arguments.text).exists():
        if _notes(turn).count() >= MAX_NOTES:
            raise Refusal(f"Memory is full at {MAX_NOTES} notes. Forget one first.")
        read = Reading.objects.filter(turn__session=turn.session_id).values_list("subject", flat=True)
        told = turn.session.messages.filter(confidential=True).values_list("subject", flat=True)
        drawn_from = " ".join({*read, *told})
        Note.objects.create(agent=turn.session.agent, member=turn.member, text=arguments.text, drawn_from=drawn_from)
    return "Remembered."


def _recall(turn: Turn, arguments: Recall) -> list[dict[str, Any]] | str:
    """The best matches come first, and the latest fill the list: a note may bear on a question in other words."""
    notes = list(_notes(turn).order_by("-pk").values_list("pk", "text", "created_at"))
    if wanted := set(WORD_START.findall(arguments.about.casefold())):
        notes.sort(key=lambda note: -len(wanted.intersection(WORD_START.findall(note[1].casefold()))))
    found = [{"note_id": pk, "text": text, "date": at.date()} for pk, text, at in notes[:RECALLED]]
    return found or "Nothing is remembered for this member."


def _forget(turn: Turn, arguments: Forget) -> str:
    if not _notes(turn).filter(pk=arguments.note_id).delete()[0]:
        raise NotFound("There is no such note.")
    return "Forgotten."


KINDS = ("message",)
TOOLS = (
    Tool(
        "remember",
        "Keep a note about this member for later conversations, such as a preference or a standing fact.",
        Remember,
        _remember,
        KINDS,
        memory=True,
    ),
    Tool(
        "recall",
        "Your notes about this member from earlier conversations. Look here before saying that you don't know.",
        Recall,
        _recall,
        KINDS,
        read_only=True,
        memory=True,
    ),
    Tool("forget", "Delete a note that is wrong or no longer wanted.", Forget, _forget, KINDS, memory=True),
)


def on_agent_deleted(agent: Agent, **_: object) -> None:
    Note.objects.filter(agent=agent).delete()
