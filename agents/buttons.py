"""Buttons on messages and notices. Every place shows them its own way and reports a press to `press`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from willow.orgs.models import Member
from willow.registry import Registry


class Button(TypedDict):
    """Opens `url`, or runs `action` on `target`."""

    label: str
    url: NotRequired[str]
    action: NotRequired[str]
    target: NotRequired[str]


@dataclass(frozen=True)
class ButtonAction:
    name: str
    # Given who pressed and the target; it authorizes them itself, and returns a sentence for them.
    run: Callable[[Member, str], str]


button_actions: Registry[ButtonAction] = Registry("action")


def press(member: Member, action: str, target: str) -> str:
    return button_actions[action].run(member, target)
