"""Socket Mode: the `live` role keeps one connection for each app that has an app-level token."""

import logging
import threading
import time
from typing import TYPE_CHECKING

from agents.models import Trigger
from triggers.slack import client
from triggers.slack.install import KIND, Install
from willow.database.connection import release_connection
from willow.outbox.jobs import Retry

if TYPE_CHECKING:
    from slack_sdk.socket_mode import SocketModeClient
    from slack_sdk.socket_mode.client import BaseSocketModeClient
    from slack_sdk.socket_mode.request import SocketModeRequest

LOOK_SECONDS = 3
PAUSE_SECONDS = 60

log = logging.getLogger(__name__)


class Sockets:
    def __init__(self) -> None:
        self.open: dict[Install, SocketModeClient] = {}
        self.not_before: dict[Install, float] = {}

    def tend(self) -> None:
        """Follows the triggers, which another process may have changed. The SDK renews a connection by itself."""
        wanted = {install for install in map(Install.of, Trigger.objects.filter(kind=KIND)) if install.app_token}
        for install in self.open.keys() - wanted:
            self.open.pop(install).close()
        self.not_before = {each: at for each, at in self.not_before.items() if at > time.time()}
        for install in wanted - self.open.keys() - self.not_before.keys():
            try:
                self.open[install] = _connect(install)
            except client.Refused as refused:
                install.report(f"Slack refused the app-level token ({refused.code}). Paste a new one.")
                self.not_before[install] = time.time() + PAUSE_SECONDS
            except Retry as why:
                self.not_before[install] = time.time() + (why.seconds or 2 * LOOK_SECONDS)


def _connect(install: Install) -> SocketModeClient:
    from slack_bolt import BoltRequest
    from slack_sdk.socket_mode import SocketModeClient

    from triggers.slack.receiving import dispatch

    def on_envelope(socket: BaseSocketModeClient, envelope: SocketModeRequest) -> None:
        try:
            if dispatch(install, BoltRequest(mode="socket_mode", body=envelope.payload)).status == 200:
                socket.send_socket_mode_response({"envelope_id": envelope.envelope_id})
        finally:
            release_connection()

    address = client.call(install.app_token, "apps.connections.open", app_token=install.app_token)["url"]
    # One thread, so that a thread's posts are stored in the order they came.
    socket = SocketModeClient(install.app_token, web_client=client.web_client(None), concurrency=1)
    socket.wss_uri = address
    socket.socket_mode_request_listeners.append(on_envelope)
    socket.connect()
    return socket


def start() -> None:
    def tend_forever() -> None:
        sockets = Sockets()
        while True:
            try:
                sockets.tend()
            except Exception:
                log.exception("Could not tend Slack's connections")
            release_connection()
            time.sleep(LOOK_SECONDS)

    threading.Thread(target=tend_forever, name="willow-slack", daemon=True).start()
