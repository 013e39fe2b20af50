"""A member's one message a day: the action items that are new to them, and those that have fallen due."""

from datetime import date, datetime, time, timedelta

from django.conf import settings
from django.db.models import F, Max, Min, Q, QuerySet
from django.utils import timezone

from agents.buttons import Button
from meetings.features.action_items import listing
from meetings.features.action_items.models import Item, ItemState
from meetings.features.digests import choices, sending
from meetings.features.digests.models import Subscription
from meetings.features.reminders.models import Reminder
from meetings.models import Meeting
from meetings.summary.headings import day_in_words
from meetings.text.chat import shorten
from willow.orgs.models import Member
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.text import one_line

DONE, NOT_MINE = "item_done", "item_not_mine"
# Time for the bringer to put an owner right.
SETTLING = timedelta(minutes=15)
MORNING = time(8)
# After this long it is no news, such as for someone who had turned these off.
STALE = timedelta(days=7)
# Each has two buttons, and Slack takes 25.
MAX_ITEMS = 10


@job("meetings.remind")
def remind(member_id: str) -> datetime | None:
    if not (member := Member.objects.filter(pk=member_id, is_active=True).first()):
        return None
    now, subscription = timezone.localtime(timezone.now(), member.zone), choices.subscription_of(member)
    today, last = now.date(), subscription.reminded_at
    if last and timezone.localdate(last, member.zone) >= today:
        return _morning(member, today + timedelta(days=1))
    if now.time() < MORNING:
        return _morning(member, today)
    theirs = Reminder.objects.filter(member=member, declined=False)
    newest: datetime | None = theirs.filter(told_on=None).aggregate(at=Max("created_at"))["at"]
    if newest and now < newest + SETTLING:
        return newest + SETTLING
    if owed := _owed(member, theirs, now):
        if subscription.reminders and not _send(member, owed, today):
            return now
        return _morning(member, today + timedelta(days=1))
    next_due = theirs.filter(due_on__gt=today).aggregate(day=Min("due_on"))["day"]
    return next_due and _morning(member, min(next_due, today + timedelta(days=365)))


def _morning(member: Member, day: date) -> datetime:
    return datetime.combine(day, MORNING, member.zone)


def _owed(member: Member, theirs: QuerySet[Reminder], now: datetime) -> list[Item]:
    """The soonest due first."""
    new = Q(told_on=None, created_at__gte=now - STALE)
    due = Q(due_on__range=((now - STALE).date(), now.date())) & (Q(told_on=None) | Q(told_on__lt=F("due_on")))
    # A query for each, since each has its own index.
    ids = theirs.filter(new).values("item_id").union(theirs.filter(due).values("item_id"))
    found = listing.readable(member).filter(pk__in=ids, state=ItemState.OPEN, meeting__notes_held=False)
    return sorted(found.prefetch_related("meeting__agent"), key=lambda item: (item.said.due_on or date.max, item.pk))


def _send(member: Member, owed: list[Item], today: date) -> bool:
    agent = owed[0].meeting.agent
    # What this agent may not carry is only counted, and has its turn tomorrow.
    meetings = Meeting.objects.filter(sending.sendable_by(agent, member), pk__in={item.meeting_id for item in owed})
    carried = set(meetings.values_list("pk", flat=True))
    told = [item for item in owed if item.meeting_id in carried][:MAX_ITEMS]
    lines = ["Your action item:" if len(owed) == 1 else "Your action items:"]
    buttons = []
    for number, item in enumerate(told, 1):
        mark = f"{number}. " if told[1:] else ""
        lines.append(f"{mark}{shorten(one_line(item.said.text), 300)}\n{_about(item, member, today)}")
        for label, action in ("Done", DONE), ("Not mine", NOT_MINE):
            buttons.append(Button(label=mark + label, action=action, target=str(item.pk)))
    if more := len(owed) - len(told):
        lines.append(f"Your list has {more} more.")
    buttons += [
        Button(label="Open your list", url=f"{settings.BASE_URL}/action-items?show=mine"),
        choices.turn_off_button("reminders"),
    ]
    with atomic():
        sources = [item.meeting_id for item in told]
        if sent := sending.send(member, agent, "\n\n".join(lines), sources, kind="reminder", buttons=buttons):
            Reminder.objects.filter(item__in=told, member=member).update(told_on=today)
            Subscription.objects.update_or_create(member=member, defaults={"reminded_at": timezone.now()})
    return sent


def _about(item: Item, member: Member, today: date) -> str:
    meeting, due_on = item.meeting, item.said.due_on
    held_on = day_in_words(timezone.localdate(meeting.joined_at or meeting.starts_at, member.zone), "en")
    source = f"From {f'“{meeting.title}”' if meeting.title else f'the {meeting.get_service_display()} call'}"
    if due_on == today:
        return f"Due today. {source} on {held_on}."
    due = f"{'Was due' if due_on < today else 'Due'} {day_in_words(due_on, 'en')}. " if due_on else ""
    return f"{due}{source} on {held_on}."
