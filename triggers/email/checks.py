from email import policy
from email.errors import InvalidHeaderDefect

from django.conf import settings

from agents.models import Trigger
from triggers.email.models import TRIGGER
from triggers.email.transports import server, ses, webhooks
from willow import mail
from willow.doctor import Finding
from willow.errors import Refusal
from willow.outbox.jobs import Retry


def check_mail() -> Finding:
    try:
        return _troubled_agent() or _server()
    except (Refusal, Retry) as why:
        return Finding("broken", f"{str(why).rstrip('.')}.", "See docs/email.md.")


def _troubled_agent() -> Finding | None:
    for trigger in Trigger.objects.filter(kind=TRIGGER).exclude(problem="").select_related("agent")[:1]:
        return Finding("broken", f"{trigger.agent.name}: {trigger.problem}", "See that agent's Email block.")
    return None


def _server() -> Finding:
    if not mail.is_on():
        state = "broken" if settings.EMAIL_AGENT_DOMAIN else "off"
        return Finding(state, "This server sends no mail.", mail.HOW_TO_SWITCH_ON)  # type: ignore[arg-type]
    if not _is_one_address(settings.DEFAULT_FROM_EMAIL):
        return Finding("broken", "EMAIL_FROM is not one address.", "Write it as Willow <willow@example.com>.")
    server.connect()
    sends = f"Sends as {settings.DEFAULT_FROM_EMAIL}"
    if not settings.EMAIL_AGENT_DOMAIN:
        return Finding("ok", f"{sends}.", "To give agents addresses, set EMAIL_AGENT_DOMAIN.")
    if settings.EMAIL_SQS_URL:
        ses.check_queue()
    elif not webhooks.is_open():
        next_step = "Set EMAIL_SQS_URL, or WEBHOOK_SECRET in EMAIL_ANYMAIL."
        return Finding("broken", f"{sends}, but no mail can come in.", next_step)
    return Finding("ok", f"{sends}, and receives for {settings.EMAIL_AGENT_DOMAIN}.")


def _is_one_address(sender: str) -> bool:
    header = policy.default.header_factory("From", sender)
    return len(header.addresses) == 1 and not any(isinstance(each, InvalidHeaderDefect) for each in header.defects)
