from django.apps import AppConfig


class OutgoingConfig(AppConfig):
    """Webhooks that Willow sends. Those that it receives are in `meetings.webhooks`."""

    name = "meetings.outgoing"

    def ready(self) -> None:
        from meetings import lifecycle
        from meetings.outgoing import sending
        from meetings.summary.delivery import sent_again
        from willow.outbox.scheduler import chores

        lifecycle.state_changed.connect(sending.on_state_changed)
        sent_again.connect(sending.on_state_changed)
        lifecycle.erased.connect(sending.on_erased)
        chores.append(sending.forget_old_deliveries)
