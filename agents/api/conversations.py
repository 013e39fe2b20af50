from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query, Router
from pydantic import BaseModel, Field

from agents.buttons import press
from agents.models import Message, Notice, Role, Session
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.errors import NotFound
from willow.text import Text
from willow.validation import Input

router = Router(tags=["conversations"])


class MessageOut(BaseModel):
    id: int
    role: str = Field(description="`user`, `agent` or `notice`")
    kind: str
    text: str
    data: dict[str, Any] = Field(description="The same content as a structure, where there is one")
    buttons: list[dict[str, str]]
    created_at: datetime


class Press(Input):
    action: Text
    target: Text = Field(max_length=200)


class Pressed(BaseModel):
    text: str


def _show(content: Message | Notice) -> MessageOut:
    return MessageOut(
        id=content.pk,
        role=content.role if isinstance(content, Message) else Role.NOTICE,
        kind=content.kind,
        text=content.text,
        data=content.data,
        buttons=content.buttons,
        created_at=content.created_at,
    )


@router.get("/sessions/{session_id}/messages", response=Page[MessageOut])
def list_messages(
    request: ApiRequest, session_id: UUID, paging: Query[Paging], after: Query[int] = 0
) -> Page[MessageOut]:
    """Oldest first. To poll, pass the last id you saw as `after`."""
    if not Session.objects.filter(pk=session_id, member=request.auth).exists():
        raise NotFound("There is no such session.")
    return page(Message.objects.filter(session_id=session_id, pk__gt=after, replaced=False), paging, _show)


@router.get("/inbox", response=Page[MessageOut])
def list_notices(request: ApiRequest, paging: Query[Paging]) -> Page[MessageOut]:
    """Your private notices, newest first."""
    return page(request.auth.notices.filter(replaced=False), paging, _show, "-pk")


@router.post("/buttons", response=Pressed)
def press_button(request: ApiRequest, body: Press) -> Pressed:
    """Presses a button from a message or a notice."""
    return Pressed(text=press(request.auth, body.action, body.target))
