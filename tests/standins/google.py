"""Google's sign-in, Gmail and Calendar, written from their documentation."""

import base64
import json
import re
from urllib.parse import parse_qsl

import jwt

from tests.standins import letters
from tests.standins.account import Account, paged
from tests.standins.server import Response

SCOPES = {
    f"https://www.googleapis.com/auth/{name}" for name in ("gmail.readonly", "gmail.send", "calendar.events.readonly")
}
NOT_FOUND = Response(404, {"error": {"code": 404, "message": "Requested entity was not found."}})
THROTTLED = Response(403, {"error": {"code": 403, "message": "Slow", "errors": [{"reason": "userRateLimitExceeded"}]}})


class Google(Account):
    def trigger_settings(self):
        key = {"type": "service_account", "client_email": "willow@acme.iam.example", "token_uri": f"{self.url}/planted"}
        key["private_key"] = letters.pem("service account").decode()
        return {"way": "google", "address": self.address, "google_key": json.dumps(key)}

    def as_stored(self, raw, checked):
        if not checked:
            return raw
        header = (
            "Authentication-Results: mx.google.com;\r\n"
            ' dkim=pass header.i=@mail.example header.b="a/b+c";\r\n arc=pass (spf=pass spfdomain=acme.example);\r\n'
            f" spf={checked.spf} (google.com: domain of {checked.sender} designates 192.0.2.1 as permitted sender)"
            f" smtp.mailfrom={checked.sender};\r\n dmarc={checked.dmarc} (p=NONE) header.from={checked.domain}\r\n"
        )
        return header.encode() + raw

    def handle(self, request):
        if request.path == "/token":
            return self._token(dict(parse_qsl(request.body.decode())))
        assert request.path != "/planted", "An address out of a user's key was called"
        if self.revoked or request.headers.get("Authorization") != "Bearer google-token":
            return Response(401, {"error": {"code": 401, "message": "Invalid Credentials"}})
        if found := re.fullmatch(r"/gmail/v1/users/me/(.+)", request.path):
            return self._gmail(request, found[1], request.query)
        if found := re.fullmatch(r"/calendar/v3/calendars/primary/events(?:/(\w+))?", request.path):
            return self._event(found[1]) if found[1] else self._events(request.query)
        return NOT_FOUND

    def _token(self, form):
        if form["grant_type"] == "refresh_token":
            allowed = form["refresh_token"] == "granted"
        else:
            public = letters.key("service account").public_key()
            claims = jwt.decode(
                form["assertion"], jwt.Key.load(public, "RS256"), audience="https://oauth2.googleapis.com/token"
            )
            allowed = claims.get("sub") == self.address and set(claims["scope"].split()) <= SCOPES
        if self.revoked or not allowed:
            return Response(401, {"error": "unauthorized_client"})
        return Response(200, {"access_token": "google-token", "expires_in": 3600})

    def _gmail(self, request, path, query):
        state = {"historyId": str(1000 + len(self.inbox))}
        if path == "profile":
            return Response(200, {"emailAddress": self.address, **state})
        if path == "history":
            if (start := int(query["startHistoryId"]) - 1000) < self.oldest_state:
                return NOT_FOUND
            added = [{"messagesAdded": [{"message": {"id": each}}]} for each, *_ in self.inbox[start:]]
            return _page("history", added, query, **state)
        if path == "messages":
            after = int(query["q"].removeprefix("after:"))
            return _page("messages", [{"id": each} for each, _, when in self.inbox[::-1] if when > after], query)
        if (request.method, path) == ("POST", "messages/send"):
            self.sent.append(letters.Sent(base64.urlsafe_b64decode(request.json["raw"])))
            self.sent[-1].mail.replace_header("Message-ID", f"<CA{len(self.sent)}@mail.gmail.com>")
            return Response(200, {"id": f"sent{len(self.sent)}", "threadId": "t1"})
        if (found := re.fullmatch(r"messages/sent(\d+)", path)) and query["format"] == "metadata":
            header = {"name": "Message-Id", "value": self.sent[int(found[1]) - 1][query["metadataHeaders"]]}
            return Response(200, {"payload": {"headers": [header]}})
        if not (raw := self.raw_of(path.removeprefix("messages/"))):
            return NOT_FOUND
        return Response(
            200, {"raw": base64.urlsafe_b64encode(raw).decode().rstrip("=")} if query["format"] == "raw" else {}
        )

    def _events(self, query):
        assert query["singleEvents"] == "true"
        shown = [each for each in self.between(query["timeMin"], query["timeMax"]) if not each.cancelled]
        return _page("items", list(map(_as_json, shown)), query)

    def _event(self, event_id):
        return next((Response(200, _as_json(each)) for each in self.appointments if each.id == event_id), NOT_FOUND)


def _page(name, items, query, **more):
    page, token = paged(items, query.get("pageToken"))
    return Response(200, {**({name: page} if page else {}), **({"nextPageToken": token} if token else {}), **more})


def _as_json(each):
    if each.cancelled:
        return {"id": each.id, "status": "cancelled"}
    return {
        "id": each.id,
        "status": "confirmed",
        "iCalUID": each.uid,
        "sequence": each.sequence,
        "updated": each.updated.isoformat(),
        "organizer": {"email": each.organizer},
        "start": {"dateTime": each.start.isoformat()},
        "end": {"dateTime": each.end.isoformat()},
        "description": each.body,
        "conferenceData": {"entryPoints": [{"entryPointType": "video", "uri": each.url}]},
        **({"originalStartTime": {"dateTime": each.slot.isoformat()}} if each.slot else {}),
    }
