"""Members' own calendars, as Google, Microsoft and an iCal address serve them. Written from their documentation."""

import base64
import gzip
import hashlib
import json
import random
import secrets
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.client import MEET
from tests.standins.server import Response, StandIn

SAM, PRIYA = "sam@acme.example", "priya@customer.example"
CLIENT, SECRET = "willow-calendars", "calendar-client-secret"


@dataclass
class Item:
    """One occurrence, in one person's calendar."""

    start: datetime
    title: str = "Pricing review"
    url: str = MEET
    # organizer, accepted, tentative, declined or unanswered
    answer: str = "accepted"
    organizer: str = SAM
    guests: tuple = ()
    private: bool = False
    all_day: bool = False
    cancelled: bool = False
    minutes: int = 30
    uid: str = field(default_factory=lambda: f"{uuid.uuid4().hex}@google.com")
    slot: datetime | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    version: int = 0

    @property
    def end(self):
        return self.start + timedelta(minutes=self.minutes)


class Service(StandIn):
    """`calendars` holds each address's items."""

    page_size = 2

    def __init__(self):
        super().__init__()
        self.calendars, self.version = defaultdict(list), 0

    def add(self, owner, start, **fields):
        item = Item(start, **fields)
        self.calendars[owner].append(item)
        self.change(item)
        return item

    def copy(self, owner, item, **fields):
        """The same event, in another guest's calendar."""
        return self.add(owner, **vars(replace(item, id=uuid.uuid4().hex, **fields)))

    def change(self, item, **fields):
        self.version += 1
        vars(item).update(fields, version=self.version)

    def between(self, owner, start, end):
        start, end = datetime.fromisoformat(start), datetime.fromisoformat(end)
        assert start.tzinfo and end.tzinfo
        return [each for each in self.calendars[owner] if each.end > start and each.start < end]

    def paged(self, items, token):
        """A list of several pages begins with an empty one, as both services allow."""
        if token is None and len(items) > self.page_size:
            return [], "0"
        first = int(token or 0)
        return items[first : (end := first + self.page_size)], str(end) if end < len(items) else None


class OAuth(Service):
    """The code flow with PKCE. Whoever the hint names signs in, and agrees to all but the scopes in `withheld`."""

    def __init__(self):
        super().__init__()
        self.codes, self.access, self.refresh = {}, {}, {}
        self.withheld, self.refuses, self.secret = set(), False, SECRET

    def revoke(self, owner):
        self.access = {token: held for token, held in self.access.items() if held[0] != owner}
        self.refresh = {token: whose for token, whose in self.refresh.items() if whose != owner}

    def owner_of(self, request):
        owner, until = self.access.get(request.headers.get("Authorization", "").removeprefix("Bearer "), (None, 0))
        return owner if until > time.time() else None

    def authorize(self, query):
        assert (query["client_id"], query["response_type"], query["code_challenge_method"]) == (CLIENT, "code", "S256")
        assert set(query["scope"].split()) == self.scopes, "It asked for more than reading, or for less"
        self.codes[code := secrets.token_hex()] = query
        answer = {"error": "access_denied"} if self.refuses else {"code": code}
        back = f"{query['redirect_uri']}?{urlencode({**answer, 'state': query['state']})}"
        return Response(302, headers={"Location": back})

    def token(self, request):
        assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        form, asked = dict(parse_qsl(request.body.decode())), {}
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT, self.secret):
            return Response(401, {"error": "invalid_client", "error_description": "Unauthorized"})
        if form["grant_type"] == "refresh_token":
            owner = self.refresh.get(form["refresh_token"])
        else:
            asked = self.codes.pop(form["code"], {})
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()[:-1]
            fits = (asked.get("redirect_uri"), asked.get("code_challenge")) == (form["redirect_uri"], proof)
            owner = fits and asked["login_hint"]
        if not owner:
            return Response(400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."})
        self.access[token := f"access-{secrets.token_hex()}"] = (owner, time.time() + 3599)
        issued = {"access_token": token, "token_type": "Bearer", "expires_in": 3599}
        return Response(200, issued | {"scope": " ".join(self.scopes - self.withheld)} | self.also(owner, asked, form))

    def new_refresh_token(self, owner):
        self.refresh[token := f"refresh-{secrets.token_hex()}"] = owner
        return token

    def id_token(self, **claims):
        now = int(time.time())
        return jwt.encode(
            {"aud": CLIENT, "iat": now, "exp": now + 3600, **claims}, jwt.Key.load(signing_key(), "RS256")
        )


class GoogleCalendars(OAuth):
    kind, list_path = "google", "/events$"
    reading = "https://www.googleapis.com/auth/calendar.events.owned.readonly"
    scopes = frozenset({"openid", "email", reading})
    throttled = Response(403, {"error": {"code": 403, "errors": [{"reason": "rateLimitExceeded"}]}})

    def __init__(self):
        super().__init__()
        self.sync_tokens = {}

    def environment(self):
        client = {"WILLOW_CALENDAR_GOOGLE_CLIENT_ID": CLIENT, "WILLOW_CALENDAR_GOOGLE_CLIENT_SECRET": SECRET}
        return {"EMAIL_GOOGLE_URL": self.url, **client}

    def handle(self, request):
        match request.method, request.path:
            case "GET", "/o/oauth2/v2/auth":
                return self.authorize(request.query)
            case "POST", "/token":
                return self.token(request)
            case "POST", "/revoke":
                self.revoke(self.refresh.get(dict(parse_qsl(request.body.decode()))["token"]))
                return Response(200, {})
            case "GET", "/calendar/v3/calendars/primary/events":
                if owner := self.owner_of(request):
                    return self._list(owner, dict(request.query))
                return Response(401, {"error": {"code": 401, "message": "Invalid Credentials"}})
        raise AssertionError(request.path)

    def also(self, owner, asked, form):
        if (asked.get("access_type"), asked.get("prompt")) != ("offline", "consent"):
            return {}
        id_token = self.id_token(iss="https://accounts.google.com", sub=owner[::-1], email=owner)
        return {"refresh_token": self.new_refresh_token(owner), "id_token": id_token}

    def _list(self, owner, query):
        assert query["singleEvents"] == "true"
        token, page_token = query.pop("syncToken", None), query.pop("pageToken", None)
        window = [query.pop(name) for name in ("timeMin", "timeMax") if name in query]
        if not token:
            items = [each for each in self.between(owner, *window) if not each.cancelled]
        elif token not in self.sync_tokens:
            return Response(410, {"error": {"code": 410, "errors": [{"reason": "fullSyncRequired"}]}})
        else:
            version, options = self.sync_tokens[token]
            assert not window and query == options, "A sync token takes no window, and the same options"
            items = [each for each in self.calendars[owner] if each.version > version]
        page, following = self.paged(items, page_token)
        self.sync_tokens[token := f"sync{self.version}"] = (self.version, query)
        more = {"nextPageToken": following} if following else {"nextSyncToken": token}
        return Response(200, {"kind": "calendar#events", "items": [self._json(owner, each) for each in page], **more})

    def _json(self, owner, item):
        if item.cancelled:
            return {"id": item.id, "status": "cancelled"}
        answer = {"organizer": "accepted", "unanswered": "needsAction"}.get(item.answer, item.answer)
        organizer = {"email": owner, "self": True} if item.answer == "organizer" else {"email": item.organizer}
        room = {"email": "c_1889@resource.calendar.google.com", "resource": True}
        others = [{"email": each, "responseStatus": "needsAction"} for each in item.guests]

        def when(moment):
            return {"date": f"{moment:%Y-%m-%d}"} if item.all_day else {"dateTime": moment.isoformat()}

        return {
            "id": item.id,
            "status": "confirmed",
            "iCalUID": item.uid,
            "updated": "2027-01-01T09:00:00.000Z",
            "summary": item.title,
            "description": f'Agenda<br><a href="{item.url}">Join</a>',
            "start": when(item.start),
            "end": when(item.end),
            "organizer": organizer,
            "attendees": [{"email": owner, "self": True, "responseStatus": answer}, room, *others],
            **({"visibility": "private"} if item.private else {}),
            **({"originalStartTime": when(item.slot)} if item.slot else {}),
        }


class MicrosoftCalendars(OAuth):
    kind, list_path = "microsoft", "/calendarView$"
    login, tenant = "https://login.microsoftonline.com", "11111111-2222-3333-4444-555555555555"
    scopes = frozenset({"openid", "profile", "offline_access", "Calendars.Read"})
    throttled = Response(429, {"error": {"code": "ApplicationThrottled"}}, {"Retry-After": "200.5"})

    def environment(self):
        client = {"WILLOW_CALENDAR_MICROSOFT_CLIENT_ID": CLIENT, "WILLOW_CALENDAR_MICROSOFT_CLIENT_SECRET": SECRET}
        return {"EMAIL_GRAPH_URL": self.url, "EMAIL_MICROSOFT_LOGIN_URL": self.url, **client}

    def handle(self, request):
        match request.method, request.path:
            case "GET", "/organizations/v2.0/.well-known/openid-configuration":
                base = f"{self.login}/organizations/oauth2/v2.0"
                endpoints = {"authorization_endpoint": f"{base}/authorize", "token_endpoint": f"{base}/token"}
                return Response(200, {"issuer": f"{self.login}/{{tenantid}}/v2.0", **endpoints})
            case "GET", "/organizations/oauth2/v2.0/authorize":
                return self.authorize(request.query)
            case "POST", "/organizations/oauth2/v2.0/token":
                return self.token(request)
            case "GET", "/v1.0/me/calendarView":
                if owner := self.owner_of(request):
                    return self._list(owner, request)
                return Response(401, {"error": {"code": "InvalidAuthenticationToken"}})
        raise AssertionError(request.path)

    def also(self, owner, asked, form):
        """Each use of a refresh token gives a new one. Here the old one then ends, as it does after 90 days."""
        self.refresh.pop(form.get("refresh_token"), None)
        oid = str(uuid.uuid5(uuid.NAMESPACE_URL, owner))
        who = {"sub": owner[::-1], "oid": oid, "tid": self.tenant, "preferred_username": owner.title()}
        nonce = {"nonce": asked["nonce"]} if asked else {}
        return {
            "refresh_token": self.new_refresh_token(owner),
            "id_token": self.id_token(iss=f"{self.login}/{self.tenant}/v2.0", **who, **nonce),
            "client_info": base64.urlsafe_b64encode(json.dumps({"uid": oid, "utid": self.tenant}).encode()).decode(),
        }

    def _list(self, owner, request):
        query = request.query
        assert 'IdType="ImmutableId"' in request.headers["Prefer"]
        items = self.between(owner, query["startDateTime"], query["endDateTime"])
        page, following = self.paged(items, query.get("$skiptoken"))
        link = f"{self.url}{request.path}?{urlencode({**query, '$skiptoken': following})}"
        wanted = ["id", *query["$select"].split(",")]
        value = [{name: whole[name] for name in wanted} for whole in (self._json(owner, each) for each in page)]
        return Response(200, {"value": value, **({"@odata.nextLink": link} if following else {})})

    def _json(self, owner, item):
        data = b"vCal-Uid\x01\0\0\0" + item.uid.encode() + b"\0"
        day = f"{item.slot.year:04X}{item.slot.month:02X}{item.slot.day:02X}" if item.slot else "0" * 8
        sized = (len(data).to_bytes(4, "little") + data).hex().upper()
        answer = {"tentative": "tentativelyAccepted", "unanswered": "notResponded"}.get(item.answer, item.answer)
        people = [("required", each) for each in (owner, *item.guests)] + [("resource", "room@rooms.example")]
        return {
            "id": item.id,
            "changeKey": f"key{item.version}",
            "iCalUId": f"040000008200E00074C5B7101A82E008{day}{'0' * 32}{sized}",
            "type": "occurrence" if item.slot else "singleInstance",
            "seriesMasterId": item.slot and item.uid,
            "originalStart": item.slot and f"{item.slot:%Y-%m-%dT%H:%M:%SZ}",
            "subject": item.title,
            "isCancelled": item.cancelled,
            "isAllDay": item.all_day,
            "sensitivity": "private" if item.private else "normal",
            "hideAttendees": False,
            "lastModifiedDateTime": "2027-01-01T09:00:00.1234567Z",
            "responseStatus": {"response": answer, "time": "0001-01-01T00:00:00Z"},
            "organizer": {"emailAddress": {"address": owner if answer == "organizer" else item.organizer.title()}},
            "attendees": [{"type": kind, "emailAddress": {"address": each}} for kind, each in people],
            "location": {"displayName": "Room 4"},
            "onlineMeeting": None,
            "body": {"contentType": "html", "content": f'<a href="{item.url}">Join</a>'},
            "start": {"dateTime": f"{item.start:%Y-%m-%dT%H:%M:%S}.0000000", "timeZone": "UTC"},
            "end": {"dateTime": f"{item.end:%Y-%m-%dT%H:%M:%S}.0000000", "timeZone": "UTC"},
        }


class Feeds(Service):
    """As Google's: no validators, and a new order and DTSTAMP at each download. `files` are served as they are."""

    kind, list_path = "feed", "basic.ics$"
    throttled = Response(429, b"Slow down", {"Retry-After": "200"})

    def __init__(self):
        super().__init__()
        self.files, self.reset, self.has_etags = {}, set(), False

    def address(self, owner):
        return f"{self.url}/{owner}/private-0f3a9c/basic.ics"

    def revoke(self, owner):
        self.reset.add(owner)

    def handle(self, request):
        owner = request.path.split("/")[1]
        if owner in self.reset or self.address(owner) != self.url + request.path:
            return Response(404, b"<html>Not found</html>", {"Content-Type": "text/html"})
        body, headers = self.files.get(owner) or self._file(owner), {"Content-Type": "text/calendar; charset=utf-8"}
        if self.has_etags:
            headers["ETag"] = f'"{hashlib.sha256(self.files[owner]).hexdigest()}"'
            if request.headers.get("If-None-Match") == headers["ETag"]:
                return Response(304)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
        return Response(200, body, headers)

    def _file(self, owner):
        events = [self._event(owner, each) for each in self.calendars[owner]]
        random.shuffle(events)
        return calendar_file(*events)

    def _event(self, owner, item):
        answer = {"organizer": "accepted", "unanswered": "needs-action"}.get(item.answer, item.answer).upper()
        guests = [(answer, owner), *(("NEEDS-ACTION", each) for each in item.guests)]
        return [
            f"DTSTART;VALUE=DATE:{item.start:%Y%m%d}" if item.all_day else f"DTSTART:{stamp(item.start)}",
            *([] if item.all_day else [f"DTEND:{stamp(item.end)}"]),
            f"DTSTAMP:{stamp(datetime.now(UTC))}",
            f"UID:{item.uid}",
            *([f"RECURRENCE-ID:{stamp(item.slot)}"] if item.slot else []),
            f"ORGANIZER;CN=Somebody:mailto:{owner if item.answer == 'organizer' else item.organizer}",
            *(
                f"ATTENDEE;CUTYPE=INDIVIDUAL;ROLE=REQ-PARTICIPANT;PARTSTAT={said};CN={who};X-NUM-GUESTS=0:mailto:{who}"
                for said, who in guests
            ),
            "ATTENDEE;CUTYPE=RESOURCE;PARTSTAT=ACCEPTED:mailto:room@rooms.example",
            *(["CLASS:PRIVATE"] if item.private else []),
            f"STATUS:{'CANCELLED' if item.cancelled else 'CONFIRMED'}",
            f"SUMMARY:{item.title}",
            f"DESCRIPTION:Agenda\\, as agreed.\\n\\nJoin the call: {item.url}\\n\\nPlease do not edit this section.",
        ]


@cache
def signing_key():
    return rsa.generate_private_key(65537, 2048)


def stamp(moment):
    return f"{moment:%Y%m%dT%H%M%SZ}"


def calendar_file(*events, head=()):
    """Each event is a list of lines."""
    inner = (line for event in events for line in ("BEGIN:VEVENT", *event, "END:VEVENT"))
    lines = [each.encode() for each in ("BEGIN:VCALENDAR", "VERSION:2.0", *head, *inner, "END:VCALENDAR")]
    return b"".join(b"\r\n ".join(line[at : at + 74] for at in range(0, len(line), 74)) + b"\r\n" for line in lines)
