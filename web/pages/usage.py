"""What a month cost, by organization, agent and member, and the cap on it."""

from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from operations import budget, usage
from operations.api import Month
from web.forms import Form
from web.views import PageRequest, done
from willow.validation import validate


def monthly_usage(request: PageRequest) -> HttpResponse:
    member, organization = request.user, request.user.organization
    month = validate(Month, request.GET.dict()).first_day()
    form = None
    if member.is_admin or request.method == "POST":
        form = Form(budget.Terms, request, budget.terms_of(member).model_dump())
    if form and form.submitted:
        with form:
            budget.set_terms(member, form.cleaned())
            return done(request, "Saved.", "usage")
    ledger = usage.ledger_for(member, month)
    totals = ledger.by_organization()
    tables: dict[str, list[tuple[str, Any]]] = {"Organization": [(each.organization, each) for each in totals]}
    if member.is_admin:
        tables["Agent"] = [(each.name, each) for each in ledger.by_agent(organization)]
        tables["Member"] = [(each.name, each) for each in ledger.by_member(organization)]
    context = {
        "tables": tables,
        "unpriced": sum(each.unpriced_tokens for each in totals),
        "form": form,
        "is_capped": organization.is_capped_at(timezone.now()),
        "month": month,
        "before": month - timedelta(days=1),
        "after": month + timedelta(days=31) if month < Month(month=None).first_day() else None,
    }
    return render(request, "web/operations/usage.html", context, status=form.status if form else 200)


urlpatterns = [path("settings/usage", monthly_usage, name="usage")]
