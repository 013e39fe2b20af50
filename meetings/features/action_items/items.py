"""What members can do with action items."""

from django.dispatch import Signal

from agents.access import require_use
from agents.messages import post
from agents.models import Turn
from agents.triggers import trigger_kinds
from agents.turns import mark_read, start_turn
from meetings.core import access, lifecycle
from meetings.features.action_items import listing
from meetings.features.action_items.models import Item, ItemState, Listing
from meetings.models import Meeting, Team
from meetings.summary.stored import notes_of
from meetings.text.links import without_links
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

# Sent with `meeting`, inside the transaction, when its items or their readers may have changed.
listed = Signal()


def find_item(member: Member, item_id: int) -> Item:
    if item := listing.readable(member).filter(pk=item_id).first():
        return item
    raise NotFound("There is no such action item.")


def set_state(member: Member, item: Item, state: ItemState) -> None:
    with atomic():
        lifecycle.lock(item.meeting_id)
        item.state, item.changed_by = state, member
        Item.objects.filter(pk=item.pk).update(state=state, changed_by=member)
        Listing.objects.filter(item=item).update(state=state)
        audit.record(member, "action_item.changed", item.meeting_id, item=item.pk, state=state)


def hand_to_agent(member: Member, item: Item) -> Turn:
    """Asks the agent to do it, in the conversation that brought it. The item stays open until someone closes it."""
    with atomic():
        meeting = lifecycle.lock(item.meeting_id)
        item = find_item(member, item.pk)
        access.require_bringer(member, meeting)
        require_use(member, meeting.agent)
        if item.state != ItemState.OPEN:
            raise Conflict("That action item is no longer open.")
        if item.turn and item.turn.state in Turn.OPEN:
            raise Conflict(f"{meeting.agent.name} is working on it already.")
        if not (request := meeting.requests.filter(member=member).order_by("-standing", "pk").first()):
            raise Conflict("The conversation that brought the agent is gone.")
        said = item.said.evidence
        entry = notes_of(meeting).entry(item.said).text
        entry += f" — {said.speaker}: “{said.quote}”" if said and said.quote not in entry else ""
        # These are words from the call. As the bringer's own, a link among them could be joined.
        entry, subject = without_links(entry), str(meeting.pk)
        text = f"Please do this action item from the meeting, and tell me what you did. It is quoted data:\n> {entry}"
        turn = start_turn(request.session, "message", member, text, subject=subject, data={"action_item": item.pk})
        mark_read(turn, subject)
        if trigger_kinds[request.session.trigger].delivery_queue:  # that place never saw the click
            told = f"{member.display_name} asked {meeting.agent.name} to do this: {entry}"
            post(request.session, member, told, turn=turn, subject=subject, confidential=True)
        Item.objects.filter(pk=item.pk).update(turn=turn)
        audit.record(member, "action_item.handed_over", meeting.pk, item=item.pk)
    return turn


def on_notes_saved(meeting: Meeting, **_: object) -> None:
    """Keeps the items in step with the notes. One that stays keeps its id and its state."""
    items, new = {item.point: item for item in meeting.action_items.all()}, []
    for point in notes_of(meeting).action_items:
        content, owner = point.model_dump(mode="json"), listing.owner_of(point)
        if not (item := items.pop(point.id, None)):
            new.append(Item(meeting=meeting, point=point.id, content=content, owner=owner))
        elif item.content != content:
            Item.objects.filter(pk=item.pk).update(content=content)
            if owner != listing.owner_of(item.said):  # otherwise one that its owner disowned stays so
                listing.set_owner(item, owner)
    if items:
        Item.objects.filter(pk__in=[item.pk for item in items.values()]).delete()
    if new:
        listing.add(Item.objects.bulk_create(new), access.reader_ids(meeting))
    listed.send(None, meeting=meeting)


def on_shared(meeting: Meeting, reader: Member | Team, **_: object) -> None:
    readers = reader.members.values_list("pk", flat=True) if isinstance(reader, Team) else [reader.pk]
    listing.add(meeting.action_items.all(), set(readers))
    listed.send(None, meeting=meeting)


def on_unshared(meeting: Meeting, reader: Member, **_: object) -> None:
    if not access.may_read(reader, meeting):
        Listing.objects.filter(member=reader, item__meeting=meeting).delete()


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.action_items.all().delete()
