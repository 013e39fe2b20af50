"""Finding last time, for the brief and the room, and sending a reminder, with a short and a long history."""

import json
from datetime import UTC, datetime, timedelta

from benchmarks.action_items import fill_items
from benchmarks.bench import Figure, timed

PEOPLE = ["priya@partner.example", "sam@partner.example"]


def fill_history(count):
    """Meetings with five open items and a reminder each, of which every tenth had `PEOPLE` and the booked link."""
    from django.db import connection

    from meetings.features.action_items.models import Item
    from meetings.features.preparation.models import Plan
    from meetings.features.reminders.models import Reminder
    from meetings.models import Meeting

    last_item = Item.objects.order_by("pk").values_list("pk", flat=True).last() or 0
    fill_items(count, 5)
    new = list(Meeting.objects.filter(state="done", plans=None).values_list("pk", "bringer_id"))
    booked = Meeting.objects.get(state="scheduled")
    Meeting.objects.filter(pk__in=[pk for pk, _ in new[::10]]).update(room=booked.room)
    Plan.objects.bulk_create(
        Plan(meeting_id=pk, bringer_id=by, people=PEOPLE if number % 10 == 0 else [f"{number}@partner.example"])
        for number, (pk, by) in enumerate(new)
    )
    Reminder.objects.bulk_create(
        Reminder(item=item, member_id=new[0][1], given=False, told_on=datetime.now(UTC).date())
        for item in Item.objects.filter(pk__gt=last_item, owner="dana")
    )
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")


def time_reminding(repeats):
    """Prints the milliseconds that it takes to find and send five new items."""
    import time_machine

    from meetings.features.digests.models import Subscription
    from meetings.features.reminders.models import Reminder
    from meetings.features.reminders.sending import remind

    latest = list(Reminder.objects.order_by("-pk")[:5])

    def send():
        Subscription.objects.all().delete()
        Reminder.objects.filter(pk__in=[each.pk for each in latest]).update(told_on=None)
        remind.work(str(latest[0].member_id))
        assert Subscription.objects.exists()

    with time_machine.travel(datetime.now(UTC).replace(hour=12) + timedelta(days=1)):  # once they have settled
        print(timed(send, repeats).ms(50))


def run(bench):
    ways, took = {"on the same link": {}, "with the same people": {"people": PEOPLE}}, []
    with bench.serving() as willow:
        meeting = willow.dana.book(join_at=(datetime.now(UTC) + timedelta(days=1)).isoformat())
        path, repeats = f"/meetings/{meeting['id']}/plan", bench.repeats(100)
        for more in 100, 9_900:
            willow.shell(f"from benchmarks.before_and_after import fill_history; fill_history({more})")
            took.append([])
            for plan in ways.values():
                assert willow.dana.patch(path, {"people": [], **plan})["last_time"]
                took[-1].append(timed(lambda: willow.dana.get(path), repeats).ms(50))
            code = f"from benchmarks.before_and_after import time_reminding; time_reminding({repeats})"
            took[-1].append(json.loads(willow.shell(code).splitlines()[-1]))
    works = [*(f"`GET /meetings/{{id}}/plan`, looking for last time {way}" for way in ways), "A member's reminder"]
    for work, small, large in zip(works, *took, strict=True):
        yield Figure(work, f"p50 {small:.1f} ms with 100 meetings, {large:.1f} ms with 10,000", "no growth")
