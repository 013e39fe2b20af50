from django.contrib.sessions.backends.db import SessionStore

from web import first_run
from willow.live.routes import Route, routes
from willow.outbox.scheduler import chores
from willow.server.lifetime import starting


def register() -> None:
    routes.add(Route("page", "web.pages.meetings.stream.Page"))
    starting.connect(first_run.print_link)
    chores.append(SessionStore.clear_expired)
