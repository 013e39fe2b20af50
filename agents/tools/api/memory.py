from datetime import datetime

from ninja import Query, Router, Status
from pydantic import BaseModel

from agents.tools.memory import delete_notes, notes_of
from agents.tools.models import Note
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page

router = Router(tags=["memory"])


class NoteOut(BaseModel):
    id: int
    agent: str
    text: str
    created_at: datetime


def _show(note: Note) -> NoteOut:
    return NoteOut(id=note.pk, agent=note.agent.slug, text=note.text, created_at=note.created_at)


@router.get("/memory", response=Page[NoteOut])
def list_notes(request: ApiRequest, paging: Query[Paging]) -> Page[NoteOut]:
    """What agents remember for you, newest first. Nobody else sees it, admins included."""
    return page(notes_of(request.auth), paging, _show, "-pk")


@router.delete("/memory", response={204: None})
def delete_all_notes(request: ApiRequest) -> Status[None]:
    delete_notes(request.auth)
    return Status(204, None)


@router.delete("/memory/{note_id}", response={204: None})
def delete_note(request: ApiRequest, note_id: int) -> Status[None]:
    delete_notes(request.auth, note_id)
    return Status(204, None)
