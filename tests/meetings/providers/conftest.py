import pytest

from tests.client import MEET
from tests.standins.attendee import Attendee


@pytest.fixture
def attendee(site, settings):
    with Attendee() as standin:
        settings.MEETING_PROVIDER, settings.ATTENDEE_WEBHOOK_SECRETS = "attendee", [standin.secret]
        settings.ATTENDEE_API_KEY, settings.ATTENDEE_BASE_URL = standin.key, standin.url
        standin.status_url = f"{site}/hooks/attendee"
        yield standin


@pytest.fixture(params=["recall", "attendee"])
def provider(request, dana, harness):
    """The provider's stand-in, with Support Agent ready on the harness."""
    standin = request.getfixturevalue(request.param)
    standin.name = request.param
    dana.add_agent(harness=harness)
    return standin


@pytest.fixture
def bring(dana, provider, work):
    def bring(url=MEET):
        meeting = dana.book(url)
        work()
        call = list(provider.bots.values())[-1].admit()
        work(seconds=1)
        return meeting, call

    return bring
