"""A mail server on loopback."""

from aiosmtpd.controller import Controller

from tests.process import free_port
from tests.standins.letters import Sent


class Smtp:
    def __init__(self):
        self.sent = []
        self.refusals = {}  # by recipient, such as "550 No such user"
        self._controller = Controller(self, hostname="127.0.0.1", port=free_port(), server_hostname="mail.example")
        self.port = self._controller.port

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def environment(self):
        sender = {"EMAIL_FROM": "Willow <willow@acme.example>"}
        return {**sender, "EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": str(self.port), "EMAIL_SECURITY": "none"}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.sent.append(Sent(envelope.original_content, envelope.rcpt_tos))
        return "250 OK"
