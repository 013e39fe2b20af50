"""Where the bringer puts a meeting's notes right."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST
from pydantic import Field

from meetings.core import access, templates
from meetings.models import Meeting, State
from meetings.summary import correcting, editing, stored
from meetings.summary.correcting import NewCorrection
from meetings.summary.notes import ActionItem
from web.forms import Form
from web.views import PageRequest, done
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.text import Line, Text
from willow.validation import Input

SECTIONS = {"decisions": "Decisions", "action_items": "Action items", "open_questions": "Open questions"}
ASSIGNMENT = ["owner_id", "owner", "due_on"]


class Title(Input):
    title: Line = Field("", max_length=300)


class TemplateChoice(Input):
    template: Text = Field("", max_length=60)
    for_series: bool = Field(False, title="For every meeting of this series")


def _rename(member: Member, meeting: Meeting, new: Title) -> str:
    editing.rename(member, meeting, new.title)
    return "Renamed."


def _choose(member: Member, meeting: Meeting, new: TemplateChoice) -> str:
    editing.choose_template(member, meeting, new.template, for_series=new.for_series)
    return "Notes that are written from now on use that template."


def _reword(member: Member, meeting: Meeting, new: editing.Overview) -> str:
    editing.change_overview(member, meeting, new.overview)
    return "The overview is saved."


def _correct(member: Member, meeting: Meeting, new: NewCorrection) -> str:
    lines = correcting.correct(member, meeting, new)
    return f"Corrected in the notes and in {lines} line{pluralize(lines)} of the transcript."


def _rewrite(member: Member, meeting: Meeting, asked: editing.Rewrite) -> str:
    editing.write_again(member, meeting, asked)
    if meeting.state != State.DONE:
        return "The notes will go to where the agent was asked."
    return "Your edits and closed action items will stay, and nothing will be sent."


# Each form's model, the fields of it that are shown, and its action.
FORMS: dict[str, tuple[type[Input], list[str] | None, Callable[[Member, Meeting, Any], str]]] = {
    "title": (Title, None, _rename),
    "choice": (TemplateChoice, None, _choose),
    "overview": (editing.Overview, None, _reword),
    "word": (NewCorrection, ["find", "replace", "add_to_vocabulary"], _correct),
    "speaker": (NewCorrection, ["speaker", "name"], _correct),
    "rewrite": (editing.Rewrite, None, _rewrite),
}


def _own_meeting(request: PageRequest, meeting_id: UUID) -> Meeting:
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_bringer(request.user, meeting)
    return meeting


def edit(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting, sent = _own_meeting(request, meeting_id), request.POST.get("form", "")
    initial = {
        "title": meeting.title,
        "template": templates.template_for(meeting).slug,
        "overview": stored.notes_of(meeting).overview,
        "language": meeting.notes_language,
    }
    forms = {
        name: Form(model, request, initial, only=shown, prefix=name, submitted=name == sent)
        for name, (model, shown, _) in FORMS.items()
    }
    for name in "choice", "rewrite":
        forms[name].offer("template", templates.choices(meeting.organization_id))
    if not meeting.series:
        del forms["choice"].fields["for_series"]
    speakers = meeting.lines.order_by("speaker").values_list("speaker", "speaker").distinct()
    forms["speaker"].offer("speaker", list(speakers))
    if form := forms.get(sent):
        with form:
            return done(request, FORMS[sent][2](request.user, meeting, form.cleaned()), "meeting", meeting_id)
    context = {"meeting": meeting, "forms": forms, "has_notes": meeting.state == State.DONE, "heard": bool(speakers)}
    copies = meeting.mail_copies.filter(taken_back=False).exclude(released_at=None)
    context["copies"] = copies.values_list("address", flat=True)
    return render(request, "web/meetings/notes.html", context, status=form.status if form else 200)


def _offer_members(form: Form[Any], meeting: Meeting) -> None:
    readers = access.reader_ids(meeting)
    members = meeting.organization.members.filter(is_active=True).order_by("email")
    named = [
        (each.pk, each.display_name + " (once you share the meeting)" * (each.pk not in readers)) for each in members
    ]
    form.offer("owner_id", [("", "No member"), *named])


def add_point(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = _own_meeting(request, meeting_id)
    form = Form(editing.NewPoint, request, only=["section", "text", "topic", *ASSIGNMENT])
    form.offer("section", [*SECTIONS.items(), ("topics", "Discussion")])
    _offer_members(form, meeting)
    if form.submitted:
        with form:
            for name in ASSIGNMENT if request.POST.get("section") != "action_items" else ():
                del form.fields[name]
            editing.add_point(request.user, meeting, form.cleaned())
            return done(request, "Added.", "meeting", meeting_id)
    return render(request, "web/meetings/point.html", {"meeting": meeting, "form": form}, status=form.status)


def point(request: PageRequest, meeting_id: UUID, point_id: int) -> HttpResponse:
    meeting = _own_meeting(request, meeting_id)
    shown = editing.find_point(stored.notes_of(meeting).points(), point_id).point
    initial, is_task = dict(shown), isinstance(shown, ActionItem)
    initial["owner"] = None if initial.get("owner_id") else initial.get("owner")
    form = Form(editing.PointChange, request, initial, only=["text", *ASSIGNMENT * is_task])
    if is_task:
        _offer_members(form, meeting)
    if form.submitted:
        with form:
            # A blank field clears what was there, but a deadline that is only in words has none.
            cleared = {name: None for name in ASSIGNMENT if initial.get(name) and name not in form.data()}
            editing.change_point(request.user, meeting, point_id, form.cleaned(**cleared))
            return done(request, "Saved.", "meeting", meeting_id)
    context = {"meeting": meeting, "form": form, "point": shown}
    return render(request, "web/meetings/point.html", context, status=form.status)


@require_POST
def move_point(request: PageRequest, meeting_id: UUID, point_id: int) -> HttpResponse:
    meeting = _own_meeting(request, meeting_id)
    match request.POST.get("do"):
        case "remove":
            editing.remove_point(request.user, meeting, point_id)
            return done(request, "Removed. You can put it back under “Left out”.", "meeting", meeting_id)
        case "restore":
            editing.put_back(request.user, meeting, point_id)
            return done(request, "It is back in the notes.", "meeting", meeting_id)
    raise Refusal("There is no such control.")


@require_POST
def send(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    editing.send_notes(request.user, _own_meeting(request, meeting_id))
    return done(request, "The notes are on their way.", "meeting", meeting_id)
