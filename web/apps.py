from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "web"
    serves_urls = True

    def ready(self) -> None:
        from django.contrib.sessions.backends.db import SessionStore

        from web import first_run, invitations  # noqa: F401  (invitations declares its job)
        from willow.live.role import Route, routes
        from willow.outbox.scheduler import chores
        from willow.server import starting

        routes.add(Route("page", "web.pages.meetings.stream.Page"))
        starting.connect(first_run.print_link)
        chores.append(SessionStore.clear_expired)
