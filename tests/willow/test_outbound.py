import asyncio
import socket
import threading
import time
from contextlib import suppress

import pytest
from django.db import transaction

from tests.standins.receiver import Receiver
from triggers.slack import client as slack
from willow.net import event_loop, http_client


@pytest.mark.parametrize(
    "opening", [b"HTTP/1.1 200 OK\r\nSlow: ", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;"]
)
def test_an_answer_that_trickles_in_is_given_up(settings, opening):
    settings.ALLOW_PRIVATE_HOSTS, finished = ["127.0.0.1"], threading.Event()

    def trickle():
        with server.accept()[0] as client, suppress(OSError):
            client.sendall(opening)
            for _ in range(600):
                client.sendall(b"a")
                time.sleep(0.05)
            finished.set()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, daemon=True).start()
        with pytest.raises(http_client.Unanswered):
            http_client.send("GET", f"http://127.0.0.1:{server.getsockname()[1]}/", timeout=0.5)
    assert not finished.is_set()


def test_no_call_leaves_inside_a_transaction(site, settings):
    with Receiver() as receiver, transaction.atomic():
        settings.SLACK_API_URL, waiting = receiver.url, asyncio.sleep(0)
        for call in (
            lambda: http_client.send("POST", receiver.url),
            lambda: event_loop.wait_for(waiting, 1),
            lambda: slack.call("token", "auth.test"),
        ):
            with pytest.raises(transaction.TransactionManagementError, match="another server"):
                call()
        waiting.close()
    assert not receiver.requests
