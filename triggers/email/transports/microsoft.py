"""A Microsoft 365 account, through Graph."""

import base64
import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from django.core.mail import EmailMultiAlternatives
from django.utils import timezone

from agents.triggers import Undeliverable
from triggers.calendar.microsoft import MicrosoftCalendar
from triggers.email.composing import as_bytes
from triggers.email.models import Incoming, Mailbox
from triggers.email.reading.headers import Mail
from triggers.email.reading.results import Results, domain_of, passed_for
from triggers.email.transports.base import MAX_PAGES, Account, Broken
from willow.outbox.jobs import Retry
from willow.validation import Invalid

if TYPE_CHECKING:
    from triggers.email.transports.graph import Graph

CREDENTIALS = ("microsoft_tenant", "microsoft_client_id", "microsoft_secret")
# A delta also reports an old mail that someone has opened or flagged.
STALE = timedelta(days=14)
# Against the standard, it names no server.
EXCHANGES_RESULTS = re.compile(r"spf=", re.I)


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

    def results(self, incoming: Incoming, mail: Mail) -> Results:
        """Graph's copy of a mail is rebuilt, so its signature seldom holds and Exchange's own check has to do."""
        # Exchange removes a sender's own copy of this header.
        marks = [each.lower() for each in mail.all("x-ms-exchange-organization-authas")]
        domain, headers = domain_of(mail.author), mail.all("authentication-results")
        if marks == ["internal"] and incoming.mailbox.trigger.settings["trust_exchange"]:
            return Results(vouched_for=True, spf_domain=domain)
        # It puts its results on top of each mail from outside, so a second header of that form shows a forgery.
        of_its_form = [each for each in headers if EXCHANGES_RESULTS.match(each)]
        if marks != ["anonymous"] or not headers or of_its_form != headers[:1]:
            return Results()
        # Its best guess is the same test, for a domain that publishes no policy.
        vouched_for = passed_for(headers[0], "dmarc", "header.from", ("pass", "bestguesspass")) == domain
        return Results(vouched_for, passed_for(headers[0], "spf", "smtp.mailfrom"))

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


def _graph(settings: dict[str, Any]) -> Graph:
    from triggers.email.transports.graph import Graph

    return Graph(settings)
