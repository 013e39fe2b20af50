"""The small forms on a meeting's page."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest
from pydantic import Field

from meetings.core import booking
from web.conversation import Said
from web.forms import Form
from willow.orgs.actions import Name
from willow.text import Text
from willow.validation import Input


class Instruction(Input):
    text: Text = Field(min_length=1, max_length=1000, title="Add an instruction")


class ForTheRoom(Input):
    text: booking.RoomBrief = ""


class ChatMessage(Input):
    text: Text = Field(min_length=1, max_length=1000, title="Say in the chat, as the agent")


class Share(Input):
    member: UUID = Field(title="Share with")  # or a team


class Part(Input):
    """What one person says or writes in a rehearsal."""

    speaker: Name = Field(min_length=1, title="As")
    text: Text = Field(min_length=1, max_length=2000, title="Words")


MODELS: dict[str, type[Input]] = {
    "instruct": Instruction,
    "room": ForTheRoom,
    "say": ChatMessage,
    "ask": Said,
    "share": Share,
    "act": Part,
}


def posted(request: HttpRequest, name: str, initial: dict[str, Any] | None = None) -> Form[Any]:
    return Form(MODELS[name], request, initial, prefix=name)


def blank(request: HttpRequest, room_brief: str) -> dict[str, Form[Any]]:
    initial = {"act": {"speaker": request.session.get("speaker", "Alex")}, "room": {"text": room_brief}}
    return {
        name: Form(model, request, initial.get(name), prefix=name, submitted=False) for name, model in MODELS.items()
    }
