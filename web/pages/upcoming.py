"""A member's next two weeks, with a switch for each event."""

from dataclasses import dataclass, field
from datetime import date

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from pydantic import Field

from meetings.core import spoken_language, templates
from triggers.own_calendar import switches
from triggers.own_calendar.upcoming import Outlook, upcoming
from web.forms import Form
from web.views import PageRequest
from willow.text import Text
from willow.validation import Input, validate


class Which(Input):
    event: Text = Field(max_length=64)


@dataclass
class Row:
    """An event, or a series at its next occurrence."""

    next: Outlook
    later: list[Outlook] = field(default_factory=list)

    @property
    def day(self) -> date:
        return timezone.localdate(self.next.start) if self.next.has_time else self.next.start.date()

    @property
    def switch(self) -> Outlook | None:
        """The first occurrence that its switch has a say in."""
        return next((each for each in (self.next, *self.later) if each.on is not None), None)


def upcoming_page(request: PageRequest) -> HttpResponse:
    member, rows = request.user, dict[str, Row]()
    for each in upcoming(member):
        if row := rows.get(each.series or each.id):
            row.later.append(each)
        else:
            rows[each.series or each.id] = Row(each)
    context = {
        "rows": sorted(
            (row for row in rows.values() if row.day >= timezone.localdate() or row.next.has_time), key=_day
        ),
        "calendars": member.calendars.only("member", "name", "problem"),
        "templates": templates.choices(member.organization_id),
        "languages": spoken_language.choices(*(row.next.language for row in rows.values() if row.next.language)),
    }
    return render(request, "web/calendars/upcoming.html", context)


@require_POST
def choose(request: PageRequest) -> HttpResponse:
    key = Form(Which, request).cleaned().event
    given = {name: request.POST[name] for name in switches.Choice.model_fields if name in request.POST}
    switches.choose(request.user, key, validate(switches.Choice, given))
    if "on" not in given:
        messages.success(request, "Saved for the series.")
    return HttpResponseRedirect(reverse("upcoming", fragment=f"event-{key}" if "on" in given else None))


def _day(row: Row) -> date:
    return row.day


urlpatterns = [path("upcoming", upcoming_page, name="upcoming"), path("upcoming/choose", choose, name="choose_event")]
