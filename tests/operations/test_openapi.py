"""Calls made up from the OpenAPI description, well formed and not. None may end in a 500."""

import contextlib
import os
import socket
from urllib.parse import urlsplit

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from tests.client import AGENT, ZOOM

EXAMPLES = int(os.environ.get("WILLOW_TEST_API_EXAMPLES", "3"))
# Those that take something away come last, so that the others still find it.
LAST = ("/leave", "/pause")


@pytest.fixture
def nowhere_else(site, recall, monkeypatch):
    """A made-up address is neither looked up nor called."""
    ours, look_up = {urlsplit(url).port for url in (site, recall.url)}, socket.getaddrinfo
    connect = socket.socket.connect

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up(host, *arguments, **options)

    def only_ours(self, address):
        if address[0] != "127.0.0.1" or address[1] not in ours:
            raise ConnectionRefusedError
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(socket.socket, "connect", only_ours)


def test_no_call_ends_in_a_server_error(nowhere_else, site, dana, lee, agent, bring, work):
    meeting, call = bring(ZOOM)
    call.speak("Priya", "We decided to ship on Friday.")
    real = {
        "slug": AGENT,
        "agent": AGENT,
        "kind": "meetings",
        "meeting_id": meeting["id"],
        "session_id": meeting["session_id"],
        "member_id": str(lee.member.pk),
        "team_id": dana.post("/teams", {"name": "Sales"})["id"],
    }
    schema = schemathesis.openapi.from_dict(dana.get("/openapi.json"))
    operations = [each.ok() for each in schema.get_all_operations()]
    operations.sort(key=lambda each: (each.method.upper() == "DELETE", each.path.endswith(LAST), -len(each.path)))
    failed, succeeded = {}, set()

    def attempt(case, with_real_ids):
        for given_values in (case.path_parameters, case.body) if with_real_ids else ():
            if isinstance(given_values, dict):
                given_values.update({name: real[name] for name in given_values.keys() & real.keys()})
        answer = case.call(base_url=site, session=dana.http, headers={"Authorization": f"Bearer {dana.key}"})
        if answer.status_code >= 500:
            failed[case.operation.label] = (case.path_parameters, case.query, case.body)
        elif answer.status_code < 300:
            succeeded.add(case.operation.label)

    for operation in operations:
        for mode in schemathesis.GenerationMode:
            bounded = settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            if mode.is_negative and not (operation.body or operation.query):
                continue
            with contextlib.suppress(Unsatisfiable):
                mostly = st.sampled_from([True, True, True, False])
                bounded(given(operation.as_strategy(generation_mode=mode), mostly)(attempt))()
    assert not failed
    assert len(succeeded) > len(operations) / 2, "Too few calls got past the door to prove anything"
    work(minutes=1)  # nor does a job crash on what was stored
