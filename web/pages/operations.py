"""For admins and the operator: failing work, the audit log, retention, and an agent's signing secret."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from agents.access import find_agent
from agents.actions import Rotation
from agents.models import Agent
from agents.platform import platforms
from operations import audit, failures, retention, signing
from operations.api import Work
from operations.audit_wording import sentences
from operations.naming import SUBJECTS, names_of
from web.forms import Form
from web.once import show_once
from web.views import PAGE_SIZE, PageRequest, done, paged
from web.wording import label_of
from willow.errors import NotFound
from willow.orgs.actions import require_admin
from willow.orgs.models import Member, Organization
from willow.validation import validate

DOING = {
    "agents.deliver_messages": "Sending messages",
    "agents.deliver_notice": "Sending a private notice",
    "agents.run_turns": "Answering",
    "email.send_copy": "Mailing notes",
    "meetings.tend_bot": "Booking, steering or clearing up after the bot",
    "meetings.tend_meeting": "Finishing the meeting",
    "web.mail_link": "Mailing a link to choose a password",
}


def _doing(task: str) -> str:
    return DOING.get(task) or label_of(task.partition(".")[2])


def failing_work(request: PageRequest) -> HttpResponse:
    page = Paginator(failures.failures_for(request.user), PAGE_SIZE).get_page(request.GET.get("page"))
    owners = {each.organization_id for each in page if each.organization_id}
    names = dict(Organization.objects.filter(pk__in=owners).values_list("pk", "name"))
    about = failures.subjects_of(request.user, list(page))
    rows = [
        (each, _doing(each.task), about.get(each.key), each.organization_id and names.get(each.organization_id))
        for each in page
    ]
    return render(request, "web/operations/failures.html", {"page": page, "rows": rows})


@require_POST
def retry_work(request: PageRequest) -> HttpResponse:
    try:
        failures.retry(request.user, Form(Work, request).cleaned().key)
    except NotFound as mended:
        messages.info(request, str(mended))
        return redirect("failing_work")
    return done(request, "It is being tried again, and leaves this list once it works.", "failing_work")


def audit_log(request: PageRequest) -> HttpResponse:
    search = validate(audit.Search, request.GET.dict())
    page = paged(request, audit.entries_for(request.user, search))
    context = {
        "page": page,
        "rows": [(entry, *said) for entry, said in zip(page, sentences(request.user, list(page)), strict=True)],
        "search": search,
        "subject": names_of(request.user, [search.subject], SUBJECTS).get(search.subject),
    }
    return render(request, "web/operations/audit.html", context)


def retention_period(request: PageRequest) -> HttpResponse:
    require_admin(request.user)
    form = Form(retention.Keeping, request, retention.period_of(request.user).model_dump())
    if form.submitted:
        with form:
            retention.set_period(request.user, period := form.cleaned())
            effect = "Older meetings will be deleted, starting in an hour." if period.days else "Meetings are kept."
            return done(request, f"Saved. {effect}", "retention")
    return render(request, "web/operations/retention.html", {"form": form}, status=form.status)


@require_POST
def rotate_secret(request: PageRequest, slug: str) -> HttpResponse:
    agent = find_agent(request.user, slug)
    signing.rotate_signing_secret(request.user, agent, Form(Rotation, request).cleaned())
    return show_once(request, agent.signing_secret, "signing_secret", slug)


def panel(member: Member, agent: Agent) -> dict[str, Any] | None:
    return {} if platforms[agent.platform].signs_turns else None


urlpatterns = [
    path("settings/failing-work", failing_work, name="failing_work"),
    path("settings/failing-work/retry", retry_work, name="retry_work"),
    path("settings/audit-log", audit_log, name="audit_log"),
    path("settings/retention", retention_period, name="retention"),
    path("agents/<slug:slug>/signing-secret", rotate_secret, name="rotate_secret"),
]
