import json
from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

from willow.live import role


@pytest.fixture(scope="session")
def live_role():
    """As `willow serve` has it: nothing listens until something needs it."""
    role.on_starting(["web", "live"], "127.0.0.1")


class Stream:
    def __init__(self, connection):
        self.connection = connection
        assert self.next()["type"] == "ready"

    def next(self, kind=None):
        """The next event, or the next of that kind."""
        event = json.loads(self.connection.recv(30))
        return event if kind in (None, event["type"]) else self.next(kind)


@pytest.fixture
def attach(live_role, dana):
    from meetings.features.bridge.models import Attachment
    from tests.process import eventually

    with ExitStack() as connections:

        def attach(meeting, by=dana):
            url = by.post("/bridge", {"meeting_id": meeting["id"]})["stream_url"]
            headers = {"Authorization": f"Bearer {by.key}"}
            return Stream(connections.enter_context(connect(url, additional_headers=headers, proxy=None)))

        yield attach
    eventually(lambda: not Attachment.objects.exists())
