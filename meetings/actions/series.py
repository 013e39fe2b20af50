"""In a series, a summary reports on the items that earlier meetings left open. No model is shown them."""

from django.utils import timezone

from agents.models import Message, Notice
from meetings import access
from meetings.actions.models import Item, ItemState
from meetings.models import Meeting
from meetings.quoting.summary import closest
from meetings.summary.record import Record
from meetings.summary.structure import CarriedItem, Notes

MAX_CARRIED = 20


def carried_over(meeting: Meeting, record: Record) -> list[CarriedItem]:
    """Only from meetings that the bringer, and everyone whom this one is shared with so far, may read."""
    if not meeting.series:
        return []
    earlier = Meeting.objects.filter(agent_id=meeting.agent_id, series=meeting.series, starts_at__lt=meeting.starts_at)
    for reader in {meeting.bringer, *meeting.readers.all()}:
        earlier &= access.readable_meetings(reader)
    items = Item.objects.filter(meeting__in=earlier, state=ItemState.OPEN).select_related("meeting").order_by("-pk")
    return [
        CarriedItem(
            **{**dict(item.said), "evidence": closest(record.lines, item.said.text)},
            meeting_id=item.meeting_id,
            raised_on=timezone.localdate(item.meeting.joined_at or item.meeting.starts_at, meeting.bringer.zone),
        )
        for item in list(items[:MAX_CARRIED])[::-1]
    ]


def on_erased(meeting: Meeting, **_: object) -> None:
    """Takes its items out of the later summaries, and out of Willow's copies of the messages that carried them."""
    if not meeting.series:
        return
    others = Meeting.objects.filter(agent_id=meeting.agent_id, series=meeting.series, notes__isnull=False)
    for later in others.filter(starts_at__gt=meeting.starts_at).only("notes"):
        notes = Notes.model_validate(later.notes)
        kept = [item for item in notes.carried_over if item.meeting_id != meeting.pk]
        if kept != notes.carried_over:
            notes.carried_over = kept
            data, text = notes.model_dump(mode="json"), notes.as_text()
            others.filter(pk=later.pk).update(notes=data, summary=text)
            for model in Message, Notice:
                model.objects.filter(subject=str(later.pk), kind="summary").update(data=data, text=text)
