"""A button in a mail is a link to a page. Only the member is sent it, but replies and forwards carry it further."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.core import signing

from agents.buttons import Button
from agents.models import Message, Notice
from triggers.calendar.controls import new_link
from triggers.email import confirming
from willow.errors import NotFound
from willow.orgs.models import Member

VALID_FOR = timedelta(days=30)
TABLES: dict[str, type[Message | Notice]] = {"m": Message, "n": Notice}
# Stopping the agent, and following a series that the member invited it to.
WITHOUT_SIGN_IN = frozenset({"leave", "refuse", "stop_series", "follow_series"})

# By action: the lines that its page shows above the button, given the member and the target.
previews: dict[str, Callable[[Member, str], list[str]]] = {
    confirming.ACTION: confirming.preview,
    "use_link": lambda member, target: [f"New link: {new_link(member, target)}"],
}


def links_for(content: Message | Notice) -> list[tuple[str, str]]:
    """Each button's label and address."""
    table = "m" if isinstance(content, Message) else "n"
    return [
        (button["label"], button.get("url") or _address(f"{table}-{content.pk}-{index}-{content.member_id.hex[:8]}"))
        for index, button in enumerate(content.buttons)
    ]


def needs_sign_in(member: Member, action: str) -> bool:
    """Otherwise holding the link is enough."""
    if action == confirming.ACTION:
        # Someone who uses Willow by mail alone has no proof but their mailbox, and may have no way to get a password.
        return member.last_login is not None
    return action not in WITHOUT_SIGN_IN


def read(token: str) -> tuple[Message | Notice, Button]:
    try:
        table, pk, index, member = _signer().unsign(token, max_age=VALID_FOR).split("-")
    except signing.BadSignature:
        raise NotFound("This link is incomplete, or more than 30 days old.") from None
    content = TABLES[table].objects.filter(pk=pk, replaced=False, member__is_active=True).first()
    if not content or not content.member_id.hex.startswith(member) or int(index) >= len(content.buttons):
        raise NotFound("There is nothing left to do here.")
    return content, content.buttons[int(index)]


def _address(reference: str) -> str:
    return f"{settings.BASE_URL}/mail/act/{_signer().sign(reference)}/"


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="email.button", sep=".")
