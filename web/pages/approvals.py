"""A member's approvals. Opening a page decides nothing: the buttons post to the inbox's `press`."""

from typing import Any
from uuid import UUID

from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from agents.tools.approvals.deciding import approvals_of, find_approval
from agents.tools.models import ApprovalState
from meetings.models import Meeting
from operations.naming import MEETINGS, names_of
from web.conversation import to_decide
from web.views import PageRequest, paged
from willow.orgs.models import Member

OPEN_FIRST = (Case(When(state=ApprovalState.OPEN, then=0), default=1), "-created_at")


def approvals(request: PageRequest) -> HttpResponse:
    page = paged(request, approvals_of(request.user).order_by(*OPEN_FIRST))
    meetings = names_of(request.user, [each.call.turn.subject for each in page], MEETINGS)
    for each in page:
        vars(each)["meeting"] = meetings.get(each.call.turn.subject)
    return render(request, "web/tools/approvals.html", {"page": page})


def approval_page(request: PageRequest, approval_id: UUID) -> HttpResponse:
    approval = find_approval(request.user, approval_id)
    meeting = names_of(request.user, [subject := approval.call.turn.subject], MEETINGS).get(subject)
    context = {"approval": approval, "each": to_decide(approval), "meeting": meeting}
    return render(request, "web/tools/approval.html", context)


def panel(member: Member, meeting: Meeting) -> dict[str, Any]:
    """Even with none, so that a live page has a place for the first."""
    asked = approvals_of(member).filter(call__turn__subject=str(meeting.pk)).order_by(*OPEN_FIRST)[:50]
    return {
        "to_decide": [to_decide(each) for each in asked if each.is_open],
        "approvals": [each for each in asked if not each.is_open],
    }


urlpatterns = [
    path("approvals", approvals, name="approvals"),
    path("approvals/<uuid:approval_id>", approval_page, name="approval"),
]
