"""Listing action items. Its cost must not grow with history."""

from benchmarks import history
from benchmarks.bench import Figure, timed

OWNERS = ["Dana", *history.SPEAKERS[:4]]


def fill_items(count, each):
    """Finished meetings with `each` open items. Call it through `willow.shell`."""
    from django.db import connection, transaction

    from meetings.features.action_items import listing
    from meetings.features.action_items.models import Item

    def item(number, meeting):
        text, owner = f"Task {number}.", OWNERS[number % len(OWNERS)]
        evidence = {"quote": text, "speaker": owner, "start": 0, "finish": 1, "line_id": None}
        return Item(meeting=meeting, owner=owner.lower(), content={"text": text, "owner": owner, "evidence": evidence})

    with transaction.atomic():
        meetings = history.fill(count)[::-1]
        items = Item.objects.bulk_create(item(number, meetings[number // each]) for number in range(count * each))
        listing.add(items, {meetings[0].bringer_id})
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE actions_item, actions_listing")


def run(bench):
    paths, took = ["/action-items", "/action-items?mine=true", "/action-items?state=done"], []
    with bench.serving() as willow:
        for more in 100, 9_900:
            willow.shell(f"from benchmarks.action_items import fill_items; fill_items({more}, 5)")
            took.append([timed(lambda path=path: willow.dana.get(path), bench.repeats(100)).ms(50) for path in paths])
    for path, small, large in zip(paths, *took, strict=True):
        measured = f"p50 {small:.1f} ms with 100 meetings, {large:.1f} ms with 10,000"
        yield Figure(f"`GET {path}`, five open items a meeting", measured, "no growth")
