from django.conf import settings

from meetings.providers.base import providers
from willow.doctor import Finding
from willow.models import Mark


def check_provider() -> Finding:
    if settings.MEETING_PROVIDER not in providers:
        return Finding("broken", f"There is no provider called {settings.MEETING_PROVIDER}.", "Check WILLOW_PROVIDER.")
    provider = providers[settings.MEETING_PROVIDER]
    finding = provider.check()
    if finding.state == "ok" and not Mark.last(provider.mark("status-webhooks")):
        if Mark.last(provider.mark("bad-signature")):
            what = "Webhooks have been refused, and no status has come that was signed with the secret that is set."
            return Finding("broken", what, f"Check {provider.name.upper()}_WEBHOOK_SECRET.")
        return Finding(
            "ok",
            f"{finding.detail} No status webhook has arrived yet, so Willow asks instead.",
            f"In its dashboard, send every event to {settings.BASE_URL}/hooks/{provider.name}.",
        )
    return finding
