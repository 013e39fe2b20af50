from django.apps import AppConfig


class BridgeConfig(AppConfig):
    name = "meetings.features.bridge"

    def ready(self) -> None:
        from agents import turns
        from meetings.core import lifecycle
        from meetings.features.bridge import attaching, requests
        from willow.live.routes import Route, routes
        from willow.outbox.scheduler import chores

        routes.add(Route(attaching.ROUTE, "meetings.features.bridge.stream.Bridge"))
        chores.append(attaching.forget_the_gone)

        turns.queued.connect(requests.on_turn_queued)
        lifecycle.state_changed.connect(requests.on_state_changed)
        lifecycle.erased.connect(requests.on_erased)
