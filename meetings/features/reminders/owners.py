"""Which member an action item belongs to, and their answer."""

from django.utils import timezone

from agents.buttons import Button
from agents.messages import notify
from meetings.core import access, lifecycle
from meetings.features.action_items import items, listing
from meetings.features.action_items.models import Item, ItemState
from meetings.features.real_calls import is_real_call
from meetings.features.reminders.models import Reminder
from meetings.features.reminders.sending import SETTLING, remind
from meetings.models import Meeting
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic


def assign(meeting: Meeting, **_: object) -> None:
    """Among those who may read the meeting. A name that fits two of them is nobody's.

    A team's members get only what they were given: most of them were not in the call, whatever their names.
    """
    if meeting.notes_held or not (found := list(meeting.action_items.all())) or not is_real_call(meeting):
        return
    named = {pk: {str(pk)} for pk in access.reader_ids(meeting)}
    named |= {reader.pk: listing.names_of(reader) for reader in {meeting.bringer, *meeting.readers.all()}}
    known, to_wake = Reminder.objects.in_bulk([item.pk for item in found]), set()
    for item in found:
        owners = [pk for pk, names in named.items() if listing.owner_of(item.said) in names]
        old, given, due_on = known.get(item.pk), bool(item.said.owner_id), item.said.due_on
        if len(owners) != 1:
            if old:
                old.delete()
        elif not old or old.member_id != owners[0] or (old.declined and given and not old.given):
            Reminder(item=item, member_id=owners[0], given=given, due_on=due_on).save(force_insert=not old)
            to_wake.add(owners[0])
        elif old.due_on != due_on:
            Reminder.objects.filter(item=item).update(due_on=due_on)
            to_wake.add(owners[0])
    for member_id in to_wake:
        remind.enqueue(member_id, at=timezone.now() + SETTLING, owner=meeting.organization_id)


def _pressed(member: Member, target: str) -> Item:
    return items.find_item(member, int(target) if target.isdecimal() else 0)


def press_done(member: Member, target: str) -> str:
    items.set_state(member, _pressed(member, target), ItemState.DONE)
    return "Marked as done."


@atomic()
def press_not_mine(member: Member, target: str) -> str:
    meeting = lifecycle.lock(_pressed(member, target).meeting_id)
    item = _pressed(member, target)
    if not Reminder.objects.filter(item=item, member=member, declined=False).update(declined=True):
        raise Conflict("That action item is not on your list.")
    listing.set_owner(item, "")
    audit.record(member, "action_item.declined", meeting.pk, item=item.pk)
    if member == meeting.bringer:
        return "It is off your list. You can give it to someone else on the meeting's page."
    notify(
        meeting.bringer,
        meeting.agent,
        f"{member.display_name} says that this action item is not theirs: {item.said.text}",
        subject=str(meeting.pk),
        confidential=True,
        buttons=[Button(label="Give it to someone else", url=f"{meeting.page_url}/points/{item.point}")],
    )
    return f"It is off your list, and {meeting.bringer.display_name} has been told."
