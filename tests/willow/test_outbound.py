import asyncio
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress

import httpx2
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


def get_plainly(url):
    return http_client.send("GET", url).body


def get_for_an_sdk(url):
    return event_loop.wait_for(event_loop.public_client().get(url), 20).content


@pytest.mark.parametrize(("get", "sender"), [(get_plainly, http_client), (get_for_an_sdk, event_loop)])
def test_a_users_server_is_known_by_its_name_though_it_is_reached_by_address(settings, tmp_path, get, sender):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    making = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=DNS:localhost"
    subprocess.run(["openssl", *making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    sender._tls().load_verify_locations(certificate)
    settings.ALLOW_PRIVATE_HOSTS, tls = ["localhost", "127.0.0.1"], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    def echo():
        """The connection stays open, so that a request for another name could be sent over it."""
        with suppress(OSError), tls.wrap_socket(server.accept()[0], server_side=True) as client:
            while asked := client.recv(4096):
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(asked), asked))

    with socket.create_server(("127.0.0.1", 0)) as server:
        for _ in range(2):
            threading.Thread(target=echo, daemon=True).start()
        port = server.getsockname()[1]
        assert b"Host: localhost:%d" % port in get(f"https://localhost:{port}/")
        with pytest.raises((http_client.Unanswered, httpx2.ConnectError)):
            get(f"https://127.0.0.1:{port}/")
