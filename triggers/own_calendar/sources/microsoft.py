"""A Microsoft 365 account's calendar. It is asked for its events' versions, and read whole when one has changed.

Graph's delta is not used: its occurrences carry no link, and its pages can go round in a circle.
"""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import orjson
from django.conf import settings

from triggers.calendar.microsoft import FIELDS, MicrosoftCalendar, entry_of
from triggers.email.transports.clients import at_login, call, microsoft_application
from triggers.own_calendar.entries import Answer, Entry, make_entry
from triggers.own_calendar.models import Calendar
from triggers.own_calendar.sources.base import (
    MAX_ENTRIES,
    TOO_MANY,
    Account,
    Cursor,
    Lapsed,
    Listing,
    SignedIn,
    redirect_uri,
)
from willow.net import http_client
from willow.outbox.jobs import Retry
from willow.text import digest

SCOPES = ["Calendars.Read"]
VERSION_FIELDS = "changeKey,start,responseStatus"
ALL_FIELDS = f"{FIELDS},changeKey,responseStatus,seriesMasterId,attendees,hideAttendees,sensitivity"
ANSWERS = {
    "organizer": Answer.ORGANIZED,
    "accepted": Answer.ACCEPTED,
    "tentativelyAccepted": Answer.TENTATIVE,
    "declined": Answer.DECLINED,
}
EARLY_SECONDS = 300
ADMIN = "Your Microsoft admin may have to approve Willow first."


class Microsoft(Account):
    name, label = "microsoft", "Microsoft"

    def is_set_up(self) -> bool:
        return bool(settings.CALENDAR_MICROSOFT_CLIENT_ID and settings.CALENDAR_MICROSOFT_CLIENT_SECRET)

    def check(self) -> str:
        _application({})
        return "Microsoft knows the tenant; only a member's sign-in tries the secret."

    def begin(self, login_hint: str) -> tuple[str, dict[str, Any]]:
        # The answer comes in the query: a form posted from Microsoft's site would carry no session cookie.
        flow = _application({}).initiate_auth_code_flow(SCOPES, redirect_uri(), login_hint=login_hint)
        return at_login(flow["auth_uri"]), flow

    def finish(self, flow: dict[str, Any], query: Mapping[str, str]) -> SignedIn:
        if "code" not in query:
            raise Lapsed(f"Microsoft did not give Willow access. {ADMIN}")
        application = _application({})
        issued = application.acquire_token_by_auth_code_flow(flow, dict(query))
        if not issued.keys() >= {"refresh_token", "id_token_claims"}:
            raise Lapsed(f"Microsoft did not accept the sign-in. {ADMIN}")
        claims = issued["id_token_claims"]
        name = claims.get("preferred_username", "Microsoft")
        return SignedIn(f"{claims['tid']}:{claims['oid']}", name, _grant(application, issued))

    def read(self, calendar: Calendar, start: datetime, end: datetime, cursor: Cursor) -> Listing | None:
        def listed(fields: str) -> tuple[list[dict[str, Any]], Cursor]:
            items = list(islice(MicrosoftCalendar(_Graph(calendar)).items(start, end, fields), MAX_ENTRIES + 1))
            if len(items) > MAX_ENTRIES:
                raise Lapsed(TOO_MANY)
            versions = (orjson.dumps([each.get(name) for name in ("id", *VERSION_FIELDS.split(","))]) for each in items)
            return items, {"versions": digest(*sorted(versions))}

        if cursor and listed(VERSION_FIELDS)[1] == cursor:
            return None
        items, cursor = listed(ALL_FIELDS)
        return Listing([_entry(each, calendar.name) for each in items if not each.get("isCancelled")], cursor)


class _Graph:
    def __init__(self, calendar: Calendar) -> None:
        self.grant, self.root = calendar.grant, f"{settings.EMAIL_GRAPH_URL}/v1.0/"

    def read(self, path: str) -> dict[str, Any]:
        url = f"{self.root}me{path}" if path.startswith("/") else path
        if not url.startswith(self.root):
            raise Retry("Microsoft gave a link to another host, which was not followed")
        if time.time() > self.grant["expires"] or (answer := self._get(url)).status == 401:
            self._renew()
            answer = self._get(url)
        if not answer.ok:
            raise Lapsed(f"Microsoft refused to show it ({answer.status}). Connect it again.")
        if not isinstance(page := answer.json(), dict) or "value" not in page:
            raise Retry("Microsoft's answer was not a list of events")
        return page

    def _get(self, url: str) -> http_client.Answer:
        headers = {"Authorization": f"Bearer {self.grant['token']}", "Prefer": 'IdType="ImmutableId"'}
        return call("Microsoft", "GET", url, headers=headers)

    def _renew(self) -> None:
        application = _application(self.grant)
        account = next(iter(application.get_accounts()), None)
        issued = application.acquire_token_silent_with_error(SCOPES, account, force_refresh=True)
        if not issued or issued.get("error") in ("invalid_grant", "interaction_required"):
            raise Lapsed("Microsoft no longer gives Willow access. Connect it again.")
        if "access_token" not in issued:
            raise Retry("Microsoft did not accept Willow's client ID and secret, which its operator sets")
        self.grant.update(_grant(application, issued))


def _grant(application: Any, issued: dict[str, Any]) -> dict[str, Any]:
    """The access token is kept beside msal's cache, since setting msal up costs a request."""
    expires = time.time() + issued["expires_in"] - EARLY_SECONDS
    return {"cache": application.token_cache.serialize(), "token": issued["access_token"], "expires": expires}


def _application(grant: dict[str, Any]) -> Any:
    import msal

    tokens = msal.SerializableTokenCache()
    tokens.deserialize(grant.get("cache", "{}"))
    client = settings.CALENDAR_MICROSOFT_CLIENT_ID, settings.CALENDAR_MICROSOFT_CLIENT_SECRET
    try:
        return microsoft_application(settings.CALENDAR_MICROSOFT_TENANT, *client, tokens)
    except ValueError:
        raise Retry("Microsoft does not know the tenant that Willow's operator set") from None


def _entry(item: dict[str, Any], owner: str) -> Entry:
    # Some mailboxes leave the UID out.
    event = entry_of({**item, "iCalUId": item.get("iCalUId") or item.get("seriesMasterId") or item["id"]}).event
    answer = ANSWERS.get((item.get("responseStatus") or {}).get("response", ""), Answer.UNANSWERED)
    attendees = [each for each in item.get("attendees") or [] if each.get("type") != "resource"]
    people = {((each.get("emailAddress") or {}).get("address") or "").lower() for each in attendees}
    return make_entry(
        event,
        day=datetime.fromisoformat(item["start"]["dateTime"][:10]).replace(tzinfo=UTC),
        answer=answer,
        private=item.get("sensitivity") not in (None, "normal"),
        guests=(people if answer == Answer.ORGANIZED else people | {event.organizer}) - {owner.lower()},
        all_shown=answer == Answer.ORGANIZED or not item.get("hideAttendees"),
    )
