"""A request holds a web thread only once all of it has arrived."""

import asyncio
import socket
import threading
import time
from contextlib import ExitStack

import pytest
import requests
from granian.server.embed.asyncio import Server

from tests.process import eventually, free_port
from tests.web import visitor
from willow.server import rsgi

PATHS = ["/hooks/recall", "/api/v1/meetings", "/sign-in", "/mcp", "/hooks/mail/sendgrid/mime"]
FRAMES = [
    "Content-Length: 1000\r\n\r\n{",
    "Content-Length: 20000000\r\n\r\n{",
    "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n",
    f"Cookie: csrftoken={'a' * 32}\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: 2000000\r\n\r\n",
]


def stall(port, path, frame):
    sender = socket.create_connection(("127.0.0.1", port), timeout=30)
    sender.sendall(f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{frame}".encode())
    return sender


def test_opt_out_is_obeyed_while_500_uploads_stall(installation):
    willow = installation
    dana = willow.set_up()
    willow.serve()
    dana.add_agent()
    meeting = dana.book()
    call = eventually(lambda: willow.recall.bots and willow.recall.bot).admit()
    call.speak("Priya", "We decided to ship.")
    with ExitStack() as senders:
        for number in range(500):
            senders.enter_context(stall(willow.port, PATHS[number % 5], FRAMES[number % 4]))
        willow.recall.retries = 0
        call.write("Tomas", "@Support Agent opt out")
        assert not dana.transcript(meeting)
        eventually(lambda: call.over)
    assert "Traceback" not in willow.log.read_text()

    browser = visitor.Visitor(willow.url)
    browser.post(
        willow.run("password", "dana@acme.example").stdout.strip(), {"name": "D", "password": visitor.PASSWORD}
    )
    rehearsal = browser.post("/meetings/rehearse", {"agent": "support-agent"}).path
    for size, answer in [(2 * 2**20, "UTF-8"), (5 * 2**20 + 20_000, "5 MB at most")]:
        assert answer in browser.post(f"{rehearsal}/play", files={"file": b"\xff" * size}).text


@pytest.fixture
def port(site):
    port, loop = free_port(), asyncio.new_event_loop()
    server = Server(rsgi.application, port=port, interface="rsgi", log_enabled=False)
    serving = threading.Thread(target=loop.run_until_complete, args=[server.serve()], daemon=True)
    serving.start()
    while socket.socket().connect_ex(("127.0.0.1", port)):
        assert serving.is_alive()
        time.sleep(0.02)
    yield port
    loop.call_soon_threadsafe(server.stop)
    serving.join(30)


def test_a_body_that_never_ends_or_is_too_large_is_refused(port, monkeypatch):
    monkeypatch.setattr(rsgi, "BODY_SECONDS", 0.2)
    for frame, status in zip(FRAMES[:3], (b"408", b"413", b"408"), strict=True):
        with stall(port, "/api/v1/meetings", frame) as sender:
            assert sender.recv(12).endswith(status)


def test_large_bodies_share_an_allowance_that_small_ones_do_not_need(port, monkeypatch):
    def post(size):
        return requests.post(f"http://127.0.0.1:{port}/api/v1/meetings", b" " * size, timeout=30).status_code

    monkeypatch.setattr(rsgi, "HELD_BYTES", 120_000)
    with stall(port, "/mcp", "Content-Length: 200000\r\n\r\n" + " " * 60_000):
        eventually(lambda: post(70_000) == 503)
        assert post(65_000) == 401
    eventually(lambda: post(70_000) == 401)


def test_paths_and_headers_reach_django_as_they_were_sent(port, dana):
    def get(path, **headers):
        return requests.get(f"http://127.0.0.1:{port}{path}", headers=headers, allow_redirects=False, timeout=30)

    assert get("/agents/zo%C3%AB/../x%FF").status_code == 404
    assert get("/api/v1/%6De", Authorization=f"Bearer {dana.key}", Referer="caf\xe9").json()["name"] == "Dana"
    assert get("/static/web/willow.css").content.strip().endswith(b"}")
