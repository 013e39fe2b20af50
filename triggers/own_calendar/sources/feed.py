"""A secret iCal address. It is a user's input, so it and each of its redirects pass the private-address guard."""

import re
from datetime import datetime
from urllib.parse import urljoin, urlsplit

from triggers.email.transports.clients import require_unhurried
from triggers.own_calendar.models import Calendar
from triggers.own_calendar.sources import ical
from triggers.own_calendar.sources.base import Cursor, Lapsed, Listing, SignedIn, Source
from willow.net import http_client
from willow.outbox.jobs import Retry

MAX_BYTES = 10 * http_client.MEGABYTE
MAX_REDIRECTS = 3
# Outlook has been seen to refuse a client that does not look like a browser.
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Willow)", "Accept": "text/calendar, */*", "Accept-Encoding": "gzip"}
VALIDATORS = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}


class Feed(Source):
    name, label = "feed", "iCal address"

    def read(self, calendar: Calendar, start: datetime, end: datetime, cursor: Cursor) -> Listing | None:
        answer = _fetch(calendar.grant["url"], {name: cursor[name] for name in VALIDATORS if name in cursor})
        if answer.status == 304 and cursor:
            return None
        if not answer.ok:
            raise Lapsed(f"Its address no longer works ({answer.status}). Copy it from your calendar again.")
        excerpt = ical.Excerpt(answer.body, start, end)
        if cursor.get("digest") == excerpt.digest:
            return None
        validators = {name: answer.headers[given] for name, given in VALIDATORS.items() if given in answer.headers}
        return Listing(excerpt.entries(calendar.member.email), {**validators, "digest": excerpt.digest})


def as_https(url: object) -> object:
    return re.sub(r"(?i)^webcals?://", "https://", url.strip()) if isinstance(url, str) else url


def signed_in(url: str) -> SignedIn:
    return SignedIn(url, urlsplit(url).hostname or "", {"url": url})


def _fetch(url: str, validators: Cursor) -> http_client.Answer:
    for _ in range(MAX_REDIRECTS + 1):
        try:
            answer = http_client.send("GET", url, headers=HEADERS | validators, max_bytes=MAX_BYTES)
            require_unhurried("its server", answer)
            if answer.status not in (301, 302, 303, 307, 308):
                return answer
            url = urljoin(url, str(as_https(answer.headers.get("Location", ""))))
            if urlsplit(url).scheme not in ("http", "https"):
                break
        except http_client.PrivateAddress as why:
            raise Lapsed(str(why)) from None
        except http_client.Unanswered as why:
            raise Retry(str(why)) from None
        except ValueError:  # no address at all
            break
    raise Lapsed("Its address does not lead to a calendar.")
