"""Bolt takes a third of a second to import, so only a server that has a Slack app loads it, ahead of any event."""

from collections.abc import Collection
from importlib import import_module

from agents.models import Trigger
from triggers.slack import sockets
from triggers.slack.install import KIND


def load_bolt() -> None:
    import_module("triggers.slack.receiving")


def on_starting(roles: Collection[str], **_: object) -> None:
    if "web" in roles and Trigger.objects.filter(kind=KIND).exists():
        load_bolt()
    if "live" in roles:
        sockets.start()
