"""A Google account's primary calendar. A sync token tells whether it changed, and then the two weeks are read whole."""

import base64
import hashlib
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from triggers.calendar.google import MAX_PAGES, entry_of
from triggers.email.transports.clients import FORM, call, google_collection, google_oauth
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
from willow.outbox.jobs import Retry

SCOPE = "https://www.googleapis.com/auth/calendar.events.owned.readonly"
# A sync token works only with the options that it was made with. Gmail makes events of its own out of anybody's mail.
OPTIONS = {"calendarId": "primary", "singleEvents": True, "eventTypes": "default", "maxResults": 250}
ANSWERS = {"accepted": Answer.ACCEPTED, "tentative": Answer.TENTATIVE, "declined": Answer.DECLINED}
REVOKED = "Google no longer gives Willow access. Connect it again."
WRONG_CLIENT = "Google did not accept Willow's client ID and secret, which its operator sets"


class Google(Account):
    name, label = "google", "Google"

    def is_set_up(self) -> bool:
        return all(_client().values())

    def check(self) -> str:
        # Google looks at the client first, so it objects to a made-up token only if the client is right.
        body = urlencode({"grant_type": "refresh_token", "refresh_token": "none", **_client()}).encode()
        if b"invalid_grant" not in call("Google", "POST", google_oauth("token"), body, FORM).body:
            raise Retry(WRONG_CLIENT)
        return "Google accepts the client ID and secret."

    def begin(self, login_hint: str) -> tuple[str, dict[str, Any]]:
        state, verifier = secrets.token_urlsafe(), secrets.token_urlsafe(48)
        query = {
            "response_type": "code",
            "client_id": settings.CALENDAR_GOOGLE_CLIENT_ID,
            "redirect_uri": redirect_uri(),
            "scope": f"openid email {SCOPE}",
            "state": state,
            "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"="),
            "code_challenge_method": "S256",
            "login_hint": login_hint,
            # A refresh token comes only with both of these.
            "access_type": "offline",
            "prompt": "consent",
        }
        page = f"{settings.EMAIL_GOOGLE_URL or 'https://accounts.google.com'}/o/oauth2/v2/auth"
        return f"{page}?{urlencode(query)}", {"state": state, "verifier": verifier}

    def finish(self, flow: dict[str, Any], query: Mapping[str, str]) -> SignedIn:
        from google.auth import jwt

        if "code" not in query:
            raise Lapsed("Google did not give Willow access.")
        form = {"grant_type": "authorization_code", "code": query["code"], "code_verifier": flow["verifier"]}
        body = urlencode({**form, **_client(), "redirect_uri": redirect_uri()}).encode()
        issued = call("Google", "POST", google_oauth("token"), body, FORM).json() or {}
        if not issued.keys() >= {"refresh_token", "id_token"}:
            raise Lapsed("Google did not accept the sign-in. If it happens again, ask Willow's operator.")
        if SCOPE not in issued.get("scope", "").split():
            raise Lapsed("Willow was not allowed to see your events. Connect it again, and tick that box.")
        # It came straight from Google, so its signature would prove nothing more.
        claims = jwt.decode(issued["id_token"], verify=False)  # type: ignore[no-untyped-call]
        return SignedIn(claims["sub"], claims.get("email", "Google"), {"refresh_token": issued["refresh_token"]})

    def read(self, calendar: Calendar, start: datetime, end: datetime, cursor: Cursor) -> Listing | None:
        if token := cursor.get("token"):
            news = _execute(calendar, _events().list(**OPTIONS, syncToken=token))
            if news and not news.get("items") and "nextPageToken" not in news:
                return None
        entries: list[Entry] = []
        for page in _pages(calendar, _events().list(**OPTIONS, timeMin=start.isoformat(), timeMax=end.isoformat())):
            entries += filter(None, map(_entry, page.get("items", [])))
            if len(entries) > MAX_ENTRIES:
                raise Lapsed(TOO_MANY)
        return Listing(entries, {"token": page.get("nextSyncToken", "")})

    def revoke(self, calendar: Calendar) -> None:
        with suppress(Retry):
            call("Google", "POST", google_oauth("revoke"), f"token={calendar.grant['refresh_token']}".encode(), FORM)


class _Transport:
    """What the client library asks of httplib2, which would make a new connection for each look."""

    def request(
        self, uri: str, method: str = "GET", body: Any = None, headers: Any = None, **_: object
    ) -> tuple[Any, bytes]:
        import httplib2

        answer = call("Google", method, uri, body, headers)
        return httplib2.Response({**answer.headers, "status": answer.status}), answer.body


def _client() -> dict[str, str]:
    return {"client_id": settings.CALENDAR_GOOGLE_CLIENT_ID, "client_secret": settings.CALENDAR_GOOGLE_CLIENT_SECRET}


def _events() -> Any:
    return google_collection("calendar", "v3", "events")


def _pages(calendar: Calendar, request: Any) -> Iterator[dict[str, Any]]:
    for _ in range(MAX_PAGES):
        if (page := _execute(calendar, request)) is None:
            break
        yield page
        if not (request := _events().list_next(request, page)):
            return
    raise Retry("Google's list of events did not come to an end")


def _execute(calendar: Calendar, request: Any) -> dict[str, Any] | None:
    """None if its token has expired."""
    from google.auth.exceptions import RefreshError
    from google.oauth2.credentials import Credentials
    from google_auth_httplib2 import AuthorizedHttp
    from googleapiclient.errors import HttpError

    grant = calendar.grant
    credentials = Credentials(  # type: ignore[no-untyped-call]
        grant.get("token"),
        refresh_token=grant["refresh_token"],
        expiry=grant.get("expiry") and datetime.fromisoformat(grant["expiry"]),
        token_uri=google_oauth("token"),
        **_client(),
    )
    try:
        page = request.execute(http=AuthorizedHttp(credentials, _Transport()))
    except HttpError as error:
        if error.status_code == 410:
            return None
        raise Lapsed(f"Google refused to show it ({error.status_code}). Connect it again.") from None
    except RefreshError as error:
        if "invalid_grant" in str(error):
            raise Lapsed(REVOKED) from None
        raise Retry(WRONG_CLIENT) from None
    if not isinstance(page, dict) or page.get("kind") != "calendar#events":
        raise Retry("Google's answer was not a list of events")
    grant.update(token=credentials.token, expiry=credentials.expiry and credentials.expiry.isoformat())
    return page


def _entry(item: dict[str, Any]) -> Entry | None:
    if not (found := entry_of(item)):
        return None
    organizer, attendees = item.get("organizer", {}), item.get("attendees", [])
    mine = next((each for each in attendees if each.get("self")), None)
    answer = ANSWERS.get(mine.get("responseStatus", ""), Answer.UNANSWERED) if mine else Answer.UNKNOWN
    # An imported invitation can name anybody as its organizer, so their own answer comes first.
    if organizer.get("self") and answer in (Answer.ACCEPTED, Answer.UNKNOWN):
        answer = Answer.ORGANIZED
    people = [
        each.get("email", "") for each in (organizer, *attendees) if not (each.get("self") or each.get("resource"))
    ]
    is_hidden = not item.get("guestsCanSeeOtherGuests", True) and not organizer.get("self")
    return make_entry(
        found.event,
        day=datetime.fromisoformat(item.get("start", {}).get("date", "1970-01-01")).replace(tzinfo=UTC),
        answer=answer,
        private=item.get("visibility") in ("private", "confidential"),
        guests=(each for each in people if not each.endswith(".calendar.google.com")),
        all_shown=not (is_hidden or item.get("attendeesOmitted")),
    )
