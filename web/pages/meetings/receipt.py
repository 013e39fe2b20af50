"""What the agent did in a meeting, and what became of the notes and the recording."""

from collections import Counter
from typing import Any

from agents.models import DeliveryState, Message, Turn
from agents.triggers import trigger_kinds
from meetings.core.destinations import went_to
from meetings.models import Meeting
from meetings.providers.base import posts_notice_on_joining, providers
from willow.orgs.models import AuditEntry


def receipt(meeting: Meeting) -> dict[str, Any]:
    subject = str(meeting.pk)
    recorded = list(meeting.bots.exclude(recording_since=None).order_by("recording_since"))
    deletions = [bot.recording_deleted_at for bot in recorded if bot.recording_deleted_at]
    asked = (
        Turn.objects.filter(subject=subject, kind="meeting_chat").exclude(data__has_key="earlier_turns").order_by("pk")
    )
    calls = AuditEntry.objects.filter(subject=subject, action="tool.called").values_list("detail", flat=True)
    summaries = Message.objects.filter(subject=subject, kind="summary").select_related("member", "session")
    sent = [(message, trigger_kinds[message.session.trigger].label) for message in summaries.order_by("pk")]
    copies = list(meeting.mail_copies.order_by("address"))
    mailing = any(copy.released_at and not copy.settled for copy in copies)
    kept = len(deletions) < len(recorded)
    return {
        "notices": [bot.recording_since for bot in recorded if bot.told_room_at or posts_notice_on_joining(meeting)],
        "recorded": bool(recorded),
        "provider": providers[meeting.provider].label,
        "keeps_answers": meeting.provider == "attendee",
        "asked": asked.values_list("author_name", "text"),
        "destinations": went_to(meeting),
        "tools": Counter(call["tool"] for call in calls).most_common(),
        "sent": sent,
        "copies": copies,
        "recording_kept": kept,
        "recording_deleted_at": max(deletions, default=None),
        "unsettled": kept or mailing or any(message.delivery == DeliveryState.PENDING for message, _ in sent),
    }
