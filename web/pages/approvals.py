"""A member's approvals. Opening a page decides nothing: the buttons post to the inbox's `press`."""

from typing import Any
from uuid import UUID

from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from agents.tools.approvals import wording
from agents.tools.approvals.deciding import approvals_of, find_approval
from agents.tools.models import ApprovalState
from agents.tools.policy import venues
from meetings.models import Meeting
from web.views import PageRequest, paged
from willow.orgs.models import Member

OPEN_FIRST = (Case(When(state=ApprovalState.OPEN, then=0), default=1), "-created_at")


def approvals(request: PageRequest) -> HttpResponse:
    page = paged(request, approvals_of(request.user).order_by(*OPEN_FIRST))
    return render(request, "web/tools/approvals.html", {"page": page})


def approval_page(request: PageRequest, approval_id: UUID) -> HttpResponse:
    approval = find_approval(request.user, approval_id)
    venue = venues[approval.call.turn.kind]
    context = {
        "approval": approval,
        "asker": wording.asker(approval),
        "question": approval.call.turn.question,
        "arguments": wording.exact(approval.call.arguments),
        "to_the_room": venue.is_meeting and venue.is_open(approval.call.turn),
        "decisions": wording.decisions(approval),
    }
    return render(request, "web/tools/approval.html", context)


def panel(member: Member, meeting: Meeting) -> dict[str, Any]:
    """Even with none, so that a live page has a place for the first."""
    return {"approvals": approvals_of(member).filter(call__turn__subject=str(meeting.pk)).order_by(*OPEN_FIRST)[:50]}


urlpatterns = [
    path("approvals", approvals, name="approvals"),
    path("approvals/<uuid:approval_id>", approval_page, name="approval"),
]
