from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    """Webhooks that Willow sends. Those that it receives are in `meetings.webhooks`."""

    name = "meetings.features.webhooks"
    label = "outgoing"  # its tables and backups carry this name

    def ready(self) -> None:
        from meetings.core import lifecycle
        from meetings.core.delivery import sent_again
        from meetings.features.webhooks import sending
        from willow.outbox.scheduler import chores

        lifecycle.state_changed.connect(sending.on_state_changed)
        sent_again.connect(sending.on_state_changed)
        lifecycle.erased.connect(sending.on_erased)
        chores.append(sending.forget_old_deliveries)
