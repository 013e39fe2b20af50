"""Posts a meeting's events to members' endpoints, at least once each."""

from datetime import datetime, timedelta

import orjson
from django.utils import timezone
from standardwebhooks import Webhook

from agents.access import may_use
from meetings.core import access
from meetings.features.webhooks.models import Delivery, Endpoint, Event, Outcome
from meetings.models import Meeting, State
from meetings.providers.rehearsal import RehearsalProvider
from willow.errors import Refusal
from willow.net import http_client
from willow.orgs.models import Member
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

EVENTS: dict[str, Event] = {State.LIVE: Event.JOINED, State.FAILED: Event.FAILED, State.DONE: Event.SUMMARIZED}
PAUSES = [timedelta(seconds=seconds) for seconds in (5, 60, 5 * 60, 30 * 60, 2 * 3600, 6 * 3600, 15 * 3600)]
TIMEOUT_SECONDS = 10
KEPT_FOR = timedelta(days=30)
KEPT_ATTEMPTS = 30
GONE = 410


def on_state_changed(meeting: Meeting, **_: object) -> None:
    """Notes that are held for the bringer are announced once they send them."""
    if not (event := EVENTS.get(meeting.state)) or meeting.notes_held:
        return
    theirs = Endpoint.objects.filter(member__organization_id=meeting.organization_id)
    for endpoint in theirs.select_related("member").defer("url", "secret", "old_secret"):
        if event in endpoint.events and _may_see(endpoint.member, meeting):
            delivery, is_new = endpoint.deliveries.get_or_create(meeting=meeting, event=event)
            if is_new:
                deliver.enqueue(delivery.pk, owner=meeting.organization_id)


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.webhook_deliveries.all().delete()


def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


def _may_see(member: Member, meeting: Meeting) -> bool:
    return member.is_active and access.visible_meetings(member).filter(pk=meeting.pk).exists()


@job("meetings.deliver_webhook")
def deliver(delivery_id: str) -> datetime | None:
    pending = Delivery.objects.filter(pk=delivery_id, state=Outcome.PENDING)
    if not (delivery := pending.select_related("endpoint__member", "meeting__agent", "meeting__bringer").first()):
        return None
    now, status, error, may_heal = timezone.now(), None, None, True
    if delivery.next_attempt_at and now < delivery.next_attempt_at:
        return delivery.next_attempt_at
    try:
        answer = _post(delivery, now)
        status, error, may_heal = answer.status, None if answer.ok else f"it answered {answer.status}", True
    except http_client.Unanswered as why:
        error = str(why)
    except Refusal as refusal:
        error, may_heal = str(refusal), False
    tried = len(delivery.attempts)
    again = timezone.now() + PAUSES[tried] if error and may_heal and status != GONE and tried < len(PAUSES) else None
    with atomic():
        pending.update(
            state=Outcome.PENDING if again else Outcome.FAILED if error else Outcome.DELIVERED,
            attempts=[*delivery.attempts, {"at": now.isoformat(), "status": status, "error": error}][-KEPT_ATTEMPTS:],
            next_attempt_at=again,
        )
    return again


def _post(delivery: Delivery, now: datetime) -> http_client.Answer:
    endpoint, message_id = delivery.endpoint, str(delivery.pk)
    if not _may_see(endpoint.member, delivery.meeting):
        raise Refusal("You may no longer see this meeting.")
    body = orjson.dumps(_document(delivery), option=orjson.OPT_UTC_Z)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(each).sign(message_id, now, body.decode()) for each in endpoint.secrets),
    }
    return http_client.send("POST", endpoint.url, body=body, headers=headers, timeout=TIMEOUT_SECONDS)


def _document(delivery: Delivery) -> dict[str, object]:
    meeting, member = delivery.meeting, delivery.endpoint.member
    readable = access.may_read(member, meeting) and may_use(member, meeting.agent)
    summarized = readable and delivery.event == Event.SUMMARIZED and not meeting.notes_held
    return {
        "type": delivery.event,
        "timestamp": delivery.created_at,
        "data": {
            "id": meeting.pk,
            "url": meeting.page_url,
            "agent": meeting.agent.slug,
            "bringer": meeting.bringer.email,
            "platform": meeting.service,
            "rehearsal": meeting.provider == RehearsalProvider.name,
            "starts_at": meeting.starts_at,
            "reason": meeting.reason if delivery.event == Event.FAILED else None,
            "title": meeting.title if readable else None,
            "summary": meeting.summary if summarized else None,
            "notes": meeting.notes if summarized else None,
        },
    }
