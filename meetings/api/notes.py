from typing import Annotated, Any
from uuid import UUID

from ninja import Path, Router, Status
from pydantic import BaseModel, Field

from meetings.core import access, templates
from meetings.summary import correcting, editing, stored, vocabulary
from meetings.summary.notes import Placed
from willow.api.auth import ApiRequest
from willow.api.paging import Page

router = Router(tags=["notes"])

POINTS = "/meetings/{meeting_id}/points"
Slug = Annotated[str, Path(pattern=templates.SLUG, max_length=60)]


class PointOut(BaseModel):
    id: int
    section: str
    topic: str
    point: dict[str, Any] = Field(description="As it is in the meeting's `notes`")
    left_out: str | None = Field(description="Why it is not in the notes")


class Corrected(BaseModel):
    lines: int = Field(description="How many lines of the transcript changed")


def _show(placed: Placed) -> PointOut:
    return PointOut(id=placed.point.id, **placed.model_dump(mode="json") | {"left_out": placed.left_out or None})


@router.post("/meetings/{meeting_id}/summary", response={202: None})
def write_again(request: ApiRequest, meeting_id: UUID, body: editing.Rewrite) -> Status[None]:
    """Keeps edits and closed action items, and sends nothing. The meeting's `writing` is true until it is done."""
    editing.write_again(request.auth, access.find_meeting(request.auth, meeting_id), body)
    return Status(202, None)


@router.patch("/meetings/{meeting_id}/summary", response={204: None})
def change_overview(request: ApiRequest, meeting_id: UUID, body: editing.Overview) -> Status[None]:
    editing.change_overview(request.auth, access.find_meeting(request.auth, meeting_id), body.overview)
    return Status(204, None)


@router.post("/meetings/{meeting_id}/summary/send", response={202: None})
def send_notes(request: ApiRequest, meeting_id: UUID) -> Status[None]:
    """Sends the notes as they now stand to everyone who got them, or would have but for a doubting review."""
    editing.send_notes(request.auth, access.find_meeting(request.auth, meeting_id))
    return Status(202, None)


@router.post("/meetings/{meeting_id}/corrections", response=Corrected)
def correct(request: ApiRequest, meeting_id: UUID, body: correcting.NewCorrection) -> Corrected:
    return Corrected(lines=correcting.correct(request.auth, access.find_meeting(request.auth, meeting_id), body))


@router.get(POINTS, response=Page[PointOut])
def list_points(request: ApiRequest, meeting_id: UUID) -> Page[PointOut]:
    """For the bringer: each point of the notes, and then those that were left out."""
    meeting = access.find_meeting(request.auth, meeting_id)
    access.require_bringer(request.auth, meeting)
    points = [*stored.notes_of(meeting).points(), *stored.left_out_of(meeting)]
    return Page(items=list(map(_show, points)), next_cursor=None)


@router.post(POINTS, response={201: PointOut})
def add_point(request: ApiRequest, meeting_id: UUID, body: editing.NewPoint) -> Status[PointOut]:
    return Status(201, _show(editing.add_point(request.auth, access.find_meeting(request.auth, meeting_id), body)))


@router.patch(POINTS + "/{point_id}", response=PointOut)
def change_point(request: ApiRequest, meeting_id: UUID, point_id: int, body: editing.PointChange) -> PointOut:
    return _show(editing.change_point(request.auth, access.find_meeting(request.auth, meeting_id), point_id, body))


@router.delete(POINTS + "/{point_id}", response={204: None})
def remove_point(request: ApiRequest, meeting_id: UUID, point_id: int) -> Status[None]:
    editing.remove_point(request.auth, access.find_meeting(request.auth, meeting_id), point_id)
    return Status(204, None)


@router.post(POINTS + "/{point_id}/restore", response={204: None})
def put_point_back(request: ApiRequest, meeting_id: UUID, point_id: int) -> Status[None]:
    editing.put_back(request.auth, access.find_meeting(request.auth, meeting_id), point_id)
    return Status(204, None)


@router.get("/templates", response=Page[templates.Template])
def list_templates(request: ApiRequest) -> Page[templates.Template]:
    return Page(items=list(templates.available(request.auth.organization_id).values()), next_cursor=None)


@router.put("/templates/{slug}", response=templates.Template)
def put_template(request: ApiRequest, slug: Slug, body: templates.NewTemplate) -> templates.Template:
    return templates.put_template(request.auth, slug, body)


@router.delete("/templates/{slug}", response={204: None})
def delete_template(request: ApiRequest, slug: Slug) -> Status[None]:
    templates.delete_template(request.auth, slug)
    return Status(204, None)


@router.get("/vocabulary", response=vocabulary.Vocabulary)
def get_vocabulary(request: ApiRequest) -> vocabulary.Vocabulary:
    return vocabulary.Vocabulary(terms=vocabulary.terms_of(request.auth.organization_id))


@router.put("/vocabulary", response=vocabulary.Vocabulary)
def put_vocabulary(request: ApiRequest, body: vocabulary.Vocabulary) -> vocabulary.Vocabulary:
    vocabulary.set_vocabulary(request.auth, body)
    return get_vocabulary(request)
