"""Each member's list of action items. A page costs the same however many meetings came before."""

from collections.abc import Iterable
from itertools import batched
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from meetings.core import access
from meetings.features.action_items.models import Item, Listing
from meetings.models import Presence
from meetings.summary.notes import ActionItem
from willow.orgs.models import Member
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

BATCH = 500


def readable(member: Member) -> QuerySet[Item]:
    """To be narrowed to some ids or one meeting."""
    items = Item.objects.filter(
        access.in_readable_meeting(member), Q(meeting__notes_held=False) | Q(meeting__bringer=member)
    )
    return items.select_related("meeting").defer(
        "meeting__url", "meeting__summary", "meeting__notes", "meeting__left_out"
    )


def names_of(member: Member) -> set[str]:
    """A name in a call only sorts items; it opens nothing."""
    name = member.name.casefold()
    return {str(member.pk), name, *name.split()[:1], member.email.partition("@")[0].replace(".", " ")} - {""}


def owned_by(member: Member) -> Q:
    return Q(_means(member, "meeting"), owner__in=names_of(member))


def _means(member: Member, meeting: str) -> Q:
    """A team's meetings are full of other Sams, so there a first name counts only if the member was in the call."""
    whole = [name for name in names_of(member) if " " in name or name in (str(member.pk), member.name.casefold())]
    by_name = access.Shares.objects.filter(member=member, meeting=OuterRef(meeting))
    there = Presence.objects.filter(meeting=OuterRef(meeting), name__iexact=member.name)
    return Q(owner__in=whole) | Q((f"{meeting}__bringer", member)) | Exists(by_name) | Exists(there)


def owner_of(point: ActionItem) -> str:
    """As `names_of` spells it."""
    return str(point.owner_id or point.owner or "").casefold()[:200]


def set_owner(item: Item, owner: str) -> None:
    Item.objects.filter(pk=item.pk).update(owner=owner)
    Listing.objects.filter(item=item).update(owner=owner)


def latest(member: Member, state: str, *, count: int, mine: bool = False, before: int | None = None) -> QuerySet[Item]:
    listed = Listing.objects.filter(member=member, state=state).order_by("-item_id").values_list("item_id", flat=True)
    if before is not None:
        listed = listed.filter(item__lt=min(before, 2**62))
    if mine:
        listed = listed.filter(_means(member, "item__meeting"))
    # A query for each name, since only then is the index in order.
    lists = [listed.filter(owner=name) for name in names_of(member)] if mine else [listed]
    ids = sorted(pk for each in lists for pk in each[:count])[-count:]
    return readable(member).filter(pk__in=ids).order_by("-pk")


def add(items: Iterable[Item], readers: set[UUID]) -> None:
    rows = (Listing(member_id=pk, item=item, state=item.state, owner=item.owner) for item in items for pk in readers)
    Listing.objects.bulk_create(rows, ignore_conflicts=True)


def on_team_changed(member: Member, **_: object) -> None:
    relist.enqueue(member.pk, owner=member.organization_id)


@job("meetings.relist_action_items")
def relist(member_id: str) -> None:
    """A team may have years of them, so this goes in batches that hold up no other writer."""
    if not (member := Member.objects.filter(pk=member_id).first()):
        return
    theirs = Listing.objects.filter(member=member)
    listed = set(theirs.values_list("item_id", flat=True))
    meetings = access.for_a_list(member, access.readable_meetings(member))
    changed = sorted(listed ^ set(Item.objects.filter(meeting__in=meetings).values_list("pk", flat=True)), reverse=True)
    for batch in batched(changed, BATCH, strict=False):
        with atomic():
            theirs.filter(item__in=batch).delete()
            items = Item.objects.filter(access.in_readable_meeting(member), pk__in=batch)
            add(items.only("state", "owner"), {member.pk})
