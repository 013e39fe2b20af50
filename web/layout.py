"""How a subject under web/pages/ adds itself to the menus, and to pages that other subjects own."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from web import pages
from willow.orgs.models import Member

Menu = Literal["main", "settings", "agent"]
Place = Literal["meeting", "agent"]


@dataclass(frozen=True)
class Link:
    menu: Menu
    label: str
    # A URL's name. In the agent's menu it takes the slug.
    view: str
    order: int = 50
    # Given the member and, in the agent's menu, the agent.
    shown: Callable[..., bool] = lambda *_: True


@dataclass(frozen=True)
class Panel:
    """A section of a meeting's page, for those who may read it, or of an agent's settings."""

    place: Place
    template: str
    # Given the member and the meeting or agent. None hides the panel.
    context: Callable[[Member, Any], dict[str, Any] | None]


@cache
def subjects() -> list[ModuleType]:
    return [import_module(f"{pages.__name__}.{module.name}") for module in pkgutil.iter_modules(pages.__path__)]


@cache
def links(menu: Menu) -> list[Link]:
    found = [link for subject in subjects() for link in getattr(subject, "LINKS", ()) if link.menu == menu]
    return sorted(found, key=lambda link: link.order)


@cache
def panels(place: Place) -> list[Panel]:
    return [panel for subject in subjects() for panel in getattr(subject, "PANELS", ()) if panel.place == place]
