"""Carries out again the requests that a restored database does not know of."""

from contextlib import suppress

from operations.privacy import listing
from operations.privacy.accounts import delete_account
from operations.privacy.models import Kind, PrivacyRequest, Trace
from operations.privacy.people import erase_person
from willow.orgs.models import Organization
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic


def carry_out_again(listed: set[listing.ListedRequest]) -> int:
    """At once, so that nobody reads what is back; and as jobs, for what has to wait. Returns from how many meetings."""
    organizations, known = set(Organization.objects.values_list("pk", flat=True)), listing.stored()
    unknown = [entry for entry in listed - known if entry.organization_id in organizations]
    for entry in sorted(unknown, key=lambda each: each.at):
        work = erase_person if entry.kind == Kind.PERSON else delete_account
        with atomic():
            PrivacyRequest.objects.create(**entry.model_dump(), restored=True)
            work.enqueue(entry.id, owner=entry.organization_id)
        with suppress(Retry):  # its job tries again
            work.work(str(entry.id))
    return Trace.objects.filter(request__in=[entry.id for entry in unknown]).count()
