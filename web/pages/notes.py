"""An organization's templates for notes, and its vocabulary."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.text import slugify
from django.views.decorators.http import require_POST
from pydantic import Field

from meetings.core import templates
from meetings.summary import vocabulary
from web.forms import Form
from web.views import PageRequest, done
from willow.errors import NotFound
from willow.orgs.actions import require_admin
from willow.text import Line, Text, digest
from willow.validation import Input, Invalid, validate


class TypedTemplate(Input):
    name: Line = Field(min_length=1, max_length=60)
    sections: list[Text] = Field(description="A name, a colon, and what belongs there, as in “Risks: what could slip”.")

    def read(self) -> templates.NewTemplate:
        parts = (line.replace("：", ":").partition(":") for line in self.sections)
        sections = [{"name": name, "guidance": guidance} for name, _, guidance in parts]
        return validate(templates.NewTemplate, {"name": self.name, "sections": sections})


def notes_settings(request: PageRequest) -> HttpResponse:
    require_admin(member := request.user)
    form = Form(vocabulary.Vocabulary, request, {"terms": vocabulary.terms_of(member.organization_id)})
    if form.submitted:
        with form:
            vocabulary.set_vocabulary(member, form.cleaned())
            return done(request, "The vocabulary is saved.", "notes_settings")
    context = {"form": form, "templates": templates.available(member.organization_id).values()}
    return render(request, "web/settings/notes.html", context, status=form.status)


def template(request: PageRequest, slug: str = "") -> HttpResponse:
    require_admin(member := request.user)
    known, initial = templates.available(member.organization_id), None
    if slug and (slug not in known or known[slug].built_in):
        raise NotFound("The organization has no such template of its own.")
    if slug:
        sections = [f"{each.name}: {each.guidance}".rstrip(": ") for each in known[slug].sections]
        initial = {"name": known[slug].name, "sections": sections}
    form = Form(TypedTemplate, request, initial)
    if form.submitted:
        with form:
            new = form.cleaned().read()
            if any(each.name.casefold() == new.name.casefold() and each.slug != slug for each in known.values()):
                raise Invalid({"name": "must differ from the other templates' names"})
            plain = slugify(new.name.replace("_", " "))[:50].strip("-")
            free = plain if plain and plain not in known else f"{plain or 'template'}-{digest(new.name)[:6]}"
            templates.put_template(member, slug or free, new)
            return done(request, f"{new.name} is saved.", "notes_settings")
    return render(request, "web/settings/template.html", {"form": form, "slug": slug}, status=form.status)


@require_POST
def delete_template(request: PageRequest, slug: str) -> HttpResponse:
    templates.delete_template(request.user, slug)
    return done(request, "The template is deleted.", "notes_settings")


urlpatterns = [
    path("settings/notes", notes_settings, name="notes_settings"),
    path("settings/notes/new-template", template, name="new_template"),
    path("settings/notes/templates/<slug:slug>", template, name="template"),
    path("settings/notes/templates/<slug:slug>/delete", delete_template, name="delete_template"),
]
