import pytest

from tests.client import AGENT
from tests.standins.calendars import Feeds, GoogleCalendars, MicrosoftCalendars
from tests.triggers.email.conftest import dns, post, smtp  # noqa: F401
from tests.web.conftest import fresh_throttles, visit  # noqa: F401


def _serving(kind, settings):
    with kind() as standin:
        for name, value in standin.environment().items():
            setattr(settings, name.removeprefix("WILLOW_"), value)
        yield standin


@pytest.fixture
def google(settings):
    yield from _serving(GoogleCalendars, settings)


@pytest.fixture
def microsoft(settings):
    yield from _serving(MicrosoftCalendars, settings)


@pytest.fixture
def feed():
    with Feeds() as standin:
        yield standin


@pytest.fixture(params=["google", "microsoft", "feed"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def connect(visit, work):
    """Through the page, and for an account through its service's sign-in too. Returns the calendar."""

    def connect(service, client, join="all", agent=AGENT):
        url = service.address(client.member.email) if service.kind == "feed" else ""
        page = visit(client).post("/settings/calendars", {"do": service.kind, "agent": agent, "join": join, "url": url})
        assert page.path == "/upcoming", page.text
        work()
        return client.get("/calendars")["items"][-1]

    return connect


@pytest.fixture
def poll(work):
    """Lets the time pass within which a change must be followed."""

    def poll():
        work(seconds=100)
        work(seconds=10)

    return poll
