"""An approval, as its member reads it."""

import json
import unicodedata

from django.utils.text import Truncator

from agents.buttons import Button
from agents.tools.models import Approval
from agents.tools.policy import venues
from willow.text import one_line

# Control and format characters, separators, and code points with no glyph of their own.
UNSEEN = ("Cc", "Cf", "Co", "Cn", "Cs", "Zl", "Zp")


def exact(value: object) -> str:
    """JSON in which nothing can hide: invisible characters are escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=2)
    hidden = {
        ord(char): json.dumps(char)[1:-1]
        for char in set(text) - {"\n"}
        if unicodedata.category(char) in UNSEEN or "VARIATION SELECTOR" in unicodedata.name(char, "")
    }
    return text.translate(hidden)


def asker(approval: Approval) -> str:
    turn = approval.call.turn
    where = venues[turn.kind].describe(turn)
    if turn.author_verified:
        return f"You asked {where}."
    return f"Someone named {exact(one_line(turn.author_name)[:80])} asked {where}. The name is not verified."


def request(approval: Approval) -> str:
    call = approval.call
    return (
        f"{call.turn.session.agent.name} asks to use {call.name}. {approval.reason}\n\n"
        f"{asker(approval)}\n{exact(Truncator(one_line(call.turn.question)).chars(300))}\n\n"
        f"The exact arguments:\n{exact(call.arguments)}"
    )


def may_allow_for_meeting(approval: Approval) -> bool:
    call, venue = approval.call, venues[approval.call.turn.kind]
    return venue.is_meeting and call.tool is not None and call.tool.read_only and venue.is_open(call.turn)


def decisions(approval: Approval) -> list[Button]:
    if not approval.is_open:
        return []
    target = str(approval.pk)
    for_meeting = Button(label="Allow for this meeting", action="allow_for_meeting", target=target)
    return [
        Button(label="Allow once", action="allow_once", target=target),
        *[for_meeting] * may_allow_for_meeting(approval),
        Button(label="Refuse", action="refuse", target=target),
    ]


def page_button(approval: Approval) -> Button:
    return Button(label="Open", url=approval.page_url)
