"""Splits a calendar file into components.

icalendar reads the lines, but builds no `Calendar`: that would remember each custom zone by name for the life of the
process, and Outlook calls many different zones "Customized Time Zone".
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from willow.errors import Refusal
from willow.text import storable

MAX_BYTES = 1024 * 1024
MAX_LINES = 10_000
MAX_DEPTH = 8
FOLD = re.compile(rb"\r?\n[ \t]")


@dataclass(frozen=True)
class Property:
    value: str
    parameters: Mapping[str, object]

    def parameter(self, name: str) -> str:
        value = self.parameters.get(name, "")
        return ",".join(value) if isinstance(value, list) else str(value)


@dataclass
class Component:
    name: str
    properties: dict[str, list[Property]] = field(default_factory=dict)
    children: list[Component] = field(default_factory=list)

    def all(self, name: str) -> list[Property]:
        return self.properties.get(name, [])

    def first(self, name: str) -> Property | None:
        return next(iter(self.all(name)), None)

    def text(self, name: str) -> str:
        return found.value if (found := self.first(name)) else ""

    def inside(self, name: str) -> list[Component]:
        return [child for child in self.children if child.name == name]


def read_calendar(data: bytes, charset: str) -> Component:
    from icalendar.parser import Contentline

    if len(data) > MAX_BYTES:
        raise Refusal("Its calendar file is over the limit of 1 MB.")
    # Unfolded before decoding, since a fold may fall inside a character.
    lines = storable(FOLD.sub(b"", data).decode(charset, "replace")).lstrip("\ufeff").split("\n")
    if len(lines) > MAX_LINES:
        raise Refusal(f"Its calendar file is over the limit of {MAX_LINES:,} lines.")
    stack = [root := Component("")]
    for line in filter(None, map(str.strip, lines)):
        try:
            name, parameters, value = Contentline(line).parts()  # type: ignore[no-untyped-call]
        except ValueError:
            continue  # calendars skip a line they cannot read, too
        if (name := name.upper()) == "BEGIN":
            stack[-1].children.append(child := Component(value.upper()))
            stack.append(child)
            if len(stack) > MAX_DEPTH:
                raise Refusal(f"Its calendar file is nested more than {MAX_DEPTH} deep.")
        elif name == "END":
            stack = stack[:-1] or stack
        else:
            stack[-1].properties.setdefault(name, []).append(Property(value.strip(), parameters))
    if len(stack) > 1 or not root.inside("VCALENDAR"):
        raise Refusal("Its calendar file is cut short, or is not a calendar.")
    return root.inside("VCALENDAR")[0]
