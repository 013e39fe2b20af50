"""Whether a mail is really from the address in its From header, and was meant for this agent."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.utils import timezone

from triggers.email.reading.headers import Mail
from triggers.email.reading.results import Results, domain_of
from willow.database.connection import release_connection
from willow.outbox.jobs import Retry
from willow.text import digest

# Older than this, a mail could be a replay that Willow no longer remembers.
MAX_AGE = timedelta(days=7)
MAX_SIGNATURES = 5
MAX_SIGNATURE_CHARS = 4000
COVERABLE = frozenset({"to", "cc", "date", "message-id", "subject"})

_quiet = logging.Logger("dkim", logging.CRITICAL)  # the library logs parts of the mail


@dataclass(frozen=True)
class Proof:
    recipients: list[str]  # those in headers that nobody could have added on the way
    identity: str  # the same for a replay


def prove(mail: Mail, address: str, results: Results, *, guests: frozenset[str]) -> Proof | None:
    """`results` are the provider's own; `guests` are those whom the body invites. Raises Retry for DNS."""
    if not mail.author or mail.reads_two_ways:
        return None
    if any(len(each) > MAX_SIGNATURE_CHARS for each in mail.all("dkim-signature", unfolded=False)):
        return None
    domain, signatures = domain_of(mail.author), _signatures(mail)
    # Exchange signs neither To nor Cc, so whoever got a mail could address it anew, and it would pass DKIM and DMARC.
    # But they could not send it from the domain's own servers.
    direct = frozenset({"to", "cc"} if f".{results.spf_domain}".endswith(f".{domain}") else ())
    if results.vouched_for:
        # Its verdict may rest on any signature of a related domain, so only what they all cover is certain.
        related = [tags for tags in signatures.values() if _signer(tags).split(".")[-2:] == domain.split(".")[-2:]]
        covered = COVERABLE.intersection(*map(_covered, related))
        # All but one may be made up, so their own tags can neither date the mail nor tell it from a replay.
        if len(related) < 2 or ({"date", "message-id"} <= covered and mail.date and mail.message_id):
            weakest = max(related, key=lambda tags: b"l" in tags, default={})
            return _proof(mail, address, guests, covered | direct, weakest)
    own = [(index, tags) for index, tags in signatures.items() if _signer(tags) == domain]
    for index, tags in own[:MAX_SIGNATURES]:
        if (proof := _proof(mail, address, guests, _covered(tags) | direct, tags)) and _verifies(mail, index):
            return proof
    return None


def identity_of(mail: Mail) -> str:
    return digest(mail.author, mail.message_id or mail.raw)


def _proof(
    mail: Mail, address: str, guests: frozenset[str], covered: frozenset[str], tags: dict[bytes, bytes]
) -> Proof | None:
    recipients = mail.addresses(*(name for name in ("to", "cc") if name in covered))
    signed_at = tags.get(b"t", b"")[:10]
    sent = mail.date if "date" in covered else None
    sent = sent or (datetime.fromtimestamp(int(signed_at), UTC) if signed_at.isdigit() else None)
    # With l=, text can be added to the body under a good signature.
    if b"l" in tags or address not in (*recipients, *guests) or not sent or sent < timezone.now() - MAX_AGE:
        return None
    if mail.has("subject") and "subject" not in covered:
        return None
    named = not tags or (mail.message_id and "message-id" in covered)
    return Proof(recipients, identity_of(mail) if named else digest(mail.author, tags.get(b"bh"), sent))


def _signatures(mail: Mail) -> dict[int, dict[bytes, bytes]]:
    """The tags of each signature that can be read, by its place among all of them."""
    from dkim.util import InvalidTagValueList, parse_tag_value

    found = {}
    for index, written in enumerate(mail.all("dkim-signature")):
        with suppress(InvalidTagValueList):
            found[index] = parse_tag_value(written.encode())
    return found


def _signer(tags: dict[bytes, bytes]) -> str:
    return tags.get(b"d", b"").decode().lower()


def _covered(tags: dict[bytes, bytes]) -> frozenset[str]:
    return frozenset(name.strip() for name in tags.get(b"h", b"").decode().lower().split(":"))


def _verifies(mail: Mail, index: int) -> bool:
    import dkim

    try:
        verifier = dkim.DKIM(mail.raw, logger=_quiet)
        if verifier.verify_headerprep(index)[0].get(b"c", b"").endswith(b"/relaxed"):
            # The library does the same, but only after a step whose time is the square of each run's length.
            verifier.body = re.sub(rb"[ \t]{2,}", b" ", verifier.body)
        if not verifier.verify(index, dnsfunc=_public_key):
            return False
    except dkim.DKIMException, ValueError, LookupError, TypeError, AssertionError:
        return False
    # The library reads headers its own way, so it must be seen to have checked the signature that was judged here.
    tags = verifier.signature_fields
    same = {name: b"".join(value.split()) for name, value in tags.items()} == {
        name: b"".join(value.split()) for name, value in _signatures(mail)[index].items()
    }
    return same and tags[b"a"] != b"rsa-sha1" and "from" in _covered(tags)


def _public_key(name: bytes, timeout: float) -> bytes | None:
    import dns.exception
    import dns.name
    import dns.resolver

    release_connection()
    try:
        answer = _resolver(settings.EMAIL_DNS_SERVER).resolve(name.decode(), "TXT", lifetime=timeout)
    except dns.resolver.NXDOMAIN, dns.resolver.NoAnswer, dns.exception.SyntaxError, dns.name.NameTooLong:
        return None
    except dns.exception.DNSException:
        raise Retry("DNS did not give the sender's DKIM key") from None
    return b"".join(answer[0].strings)


@cache
def _resolver(server: str) -> Any:
    import dns.resolver

    resolver = dns.resolver.Resolver(configure=not server)
    resolver.cache = dns.resolver.LRUCache(1000)
    if server:
        host, _, port = server.rpartition(":") if server.count(":") == 1 else (server, "", "53")
        resolver.port, resolver.nameservers = int(port), [host]
    return resolver
