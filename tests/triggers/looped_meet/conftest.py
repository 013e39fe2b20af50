import pytest

from tests.meetings.features.conftest import live_role  # noqa: F401
from tests.standins.meet import Meet


@pytest.fixture
def meet(live_role, site):
    with Meet() as standin:
        yield standin
