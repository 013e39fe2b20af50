"""In a series, a summary reports on the items that earlier meetings left open. No model is shown them."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from agents.models import Message, Notice
from meetings.core import access
from meetings.features.action_items.models import Item, ItemState
from meetings.models import Meeting, Team
from meetings.summary.excerpts import closest
from meetings.summary.notes import CarriedItem, Notes
from meetings.transcript.record import Record
from willow.orgs.models import Member
from willow.outbox import rows

MAX_CARRIED = 20


def carry_over(meeting: Meeting, notes: Notes, record: Record, **_: object) -> None:
    """Only from meetings that the bringer, and everyone whom this one is shared with so far, may read."""
    if not meeting.series:
        return
    earlier = Meeting.objects.filter(agent_id=meeting.agent_id, series=meeting.series, starts_at__lt=meeting.starts_at)
    earlier = earlier.filter(notes_held=False)
    readers: set[Member | Team] = {meeting.bringer, *meeting.readers.all(), *meeting.teams.all()}
    for reader in readers:
        earlier &= access.readable_by(reader)
    items = Item.objects.filter(meeting__in=earlier, state=ItemState.OPEN).select_related("meeting").order_by("-pk")
    notes.carried_over = [
        CarriedItem(
            **{**dict(item.said), "evidence": closest(record, item.said.text), "later": None, "id": 0},
            meeting_id=item.meeting_id,
            raised_on=timezone.localdate(item.meeting.joined_at or item.meeting.starts_at, meeting.bringer.zone),
        )
        for item in list(items[:MAX_CARRIED])[::-1]
    ]


def on_shared(meeting: Meeting, reader: Member | Team, **_: object) -> None:
    """The stored summary loses the items of meetings that a new reader may not read. What was sent stays."""
    if not (meeting.notes and meeting.notes.get("carried_over")):
        return
    earlier = {UUID(item["meeting_id"]) for item in meeting.notes["carried_over"]}
    readable = access.readable_by(reader).filter(pk__in=earlier).values_list("pk", flat=True)
    if notes := _without(meeting.notes, earlier - set(readable)):
        rows.update(meeting, notes=notes.model_dump(mode="json"), summary=notes.as_text())


def on_erased(meeting: Meeting, **_: object) -> None:
    """Takes its items out of the later summaries, and out of Willow's copies of the messages that carried them."""
    if not meeting.series:
        return
    others = Meeting.objects.filter(agent_id=meeting.agent_id, series=meeting.series, notes__isnull=False)
    for later in others.filter(starts_at__gt=meeting.starts_at).only("notes"):
        if notes := _without(later.notes, {meeting.pk}):
            rows.update(later, notes=notes.model_dump(mode="json"), summary=notes.as_text())
        for model in Message, Notice:
            sent = model.objects.filter(subject=str(later.pk), kind="summary")
            for pk, data in sent.values_list("pk", "data"):
                if notes := _without(data, {meeting.pk}):
                    sent.filter(pk=pk).update(data=notes.model_dump(mode="json"), text=notes.as_text())


def _without(stored: Any, meeting_ids: set[UUID]) -> Notes | None:
    """None if the notes carry nothing from those meetings."""
    carried = stored.get("carried_over", [])
    kept = [item for item in carried if UUID(item["meeting_id"]) not in meeting_ids]
    return None if kept == carried else Notes.model_validate({**stored, "carried_over": kept})
