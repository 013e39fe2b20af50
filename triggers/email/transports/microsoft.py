"""A Microsoft 365 account, through Graph."""

import base64
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from django.core.mail import EmailMultiAlternatives
from django.utils import timezone

from agents.triggers import Undeliverable
from triggers.calendar.microsoft import MicrosoftCalendar
from triggers.email.composing import as_bytes
from triggers.email.models import Mailbox
from triggers.email.reading.headers import Mail
from triggers.email.transports.base import MAX_PAGES, Account, Broken
from willow.outbox.jobs import Retry
from willow.validation import Invalid

if TYPE_CHECKING:
    from triggers.email.transports.graph import Graph

CREDENTIALS = ("microsoft_tenant", "microsoft_client_id", "microsoft_secret")
# A delta also reports an old mail that someone has opened or flagged.
STALE = timedelta(days=14)


class Microsoft(Account):
    name = "microsoft"

    def check(self, settings: dict[str, Any]) -> None:
        if missing := {name: "is needed for a Microsoft account" for name in CREDENTIALS if not settings[name]}:
            raise Invalid(missing)
        try:
            if _graph(settings).read("/mailFolders/inbox") is None:
                raise Invalid({"address": "must be a mailbox in this tenant"})
        except Retry as why:
            raise Broken(f"{why}. Try again.") from None

    def new_mail(self, mailbox: Mailbox) -> tuple[list[str], str]:
        graph, ids = _graph(mailbox.trigger.settings), []
        since = f"receivedDateTime ge {mailbox.read_since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        query = urlencode({"$select": "receivedDateTime", "$filter": since}, quote_via=quote)
        anew = f"/mailFolders/inbox/messages/delta?{query}"
        link = mailbox.cursor or anew
        for _ in range(MAX_PAGES):
            if (page := graph.read(link)) is None:
                if link == anew:
                    raise Broken("Microsoft no longer has this mailbox.")
                link = anew
                continue
            ids += [each["id"] for each in page.get("value", []) if _is_fresh(each)]
            if "@odata.deltaLink" in page:
                return ids, page["@odata.deltaLink"]
            link = page["@odata.nextLink"]
        return ids, link

    def fetch(self, mailbox: Mailbox, source: dict[str, str]) -> bytes | None:
        return _graph(mailbox.trigger.settings).call("GET", f"/messages/{quote(source.get('id', ''), safe='')}/$value")

    def vouches_for(self, mailbox: Mailbox, mail: Mail) -> bool:
        """Exchange removes this header from mail that comes from outside."""
        marks = [each.lower() for each in mail.all("x-ms-exchange-organization-authas")]
        return bool(mailbox.trigger.settings["trust_exchange"]) and marks == ["internal"]

    def send(self, mailbox: Mailbox, mail: EmailMultiAlternatives) -> None:
        # As MIME, since JSON allows no header that does not begin with "x-".
        mime = base64.b64encode(as_bytes(mail))
        if _graph(mailbox.trigger.settings).call("POST", "/sendMail", mime) is None:
            raise Undeliverable("Microsoft no longer has this mailbox.")

    def calendar(self, mailbox: Mailbox) -> MicrosoftCalendar:
        return MicrosoftCalendar(_graph(mailbox.trigger.settings))


def _is_fresh(item: dict[str, Any]) -> bool:
    received = item.get("receivedDateTime")
    return bool(received) and datetime.fromisoformat(item["receivedDateTime"]) > timezone.now() - STALE


def _graph(settings: dict[str, Any]) -> "Graph":
    from triggers.email.transports.graph import Graph

    return Graph(settings)
