"""Microsoft's sign-in and Graph, written from their documentation."""

import base64
import email
import email.policy
import re
from datetime import UTC, datetime
from urllib.parse import parse_qsl, unquote, urlencode

from tests.standins.account import Account, paged
from tests.standins.letters import Sent
from tests.standins.server import Response

LOGIN, TENANT = "https://login.microsoftonline.com", "11111111-2222-3333-4444-555555555555"
NOT_FOUND = Response(404, {"error": {"code": "ErrorItemNotFound"}})
THROTTLED = Response(429, {"error": {"code": "ApplicationThrottled"}}, {"Retry-After": "40.5"})


class Graph(Account):
    def trigger_settings(self):
        client = {"microsoft_tenant": TENANT, "microsoft_client_id": "willow", "microsoft_secret": "s3cret"}
        return {"way": "microsoft", "address": self.address, **client}

    def as_stored(self, raw, checked):
        """It is rebuilt, so no signature holds."""
        mail = email.message_from_bytes(raw, policy=email.policy.compat32.clone(linesep="\r\n", max_line_length=0))
        for part in mail.walk():
            if not part.is_multipart():
                part.set_payload(base64.encodebytes(part.get_payload(decode=True)).decode())
                del part["Content-Transfer-Encoding"]
                part["Content-Transfer-Encoding"] = "base64"
        del mail["X-MS-Exchange-Organization-AuthAs"]
        mail["X-MS-Exchange-Organization-AuthAs"] = "Anonymous" if checked else "Internal"
        if not checked:
            return mail.as_bytes()
        header = (
            f"Authentication-Results: spf={checked.spf} (sender IP is 192.0.2.1)\r\n"
            f" smtp.mailfrom={checked.sender.rpartition('@')[2]}; dkim=none (message not signed)\r\n"
            f" header.d=none;dmarc={checked.dmarc} action=none header.from={checked.domain};compauth=pass\r\n"
        )
        return header.encode() + mail.as_bytes()

    def handle(self, request):
        if not request.path.startswith("/v1.0/"):
            return self._sign_in(request)
        if request.headers.get("Authorization") != "Bearer graph-token":
            return Response(401, {"error": {"code": "InvalidAuthenticationToken"}})
        if self.revoked:
            return Response(403, {"error": {"code": "ErrorAccessDenied"}})
        assert 'IdType="ImmutableId"' in request.headers["Prefer"]
        path = unquote(request.path).removeprefix(f"/v1.0/users/{self.address}/")
        if path == "mailFolders/inbox":
            return Response(200, {"id": "inbox"})
        if path == "mailFolders/inbox/messages/delta":
            return self._delta(request)
        if (found := re.fullmatch(r"messages/(\w+)/\$value", path)) and (raw := self.raw_of(found[1])):
            return Response(200, raw, {"Content-Type": "text/plain"})
        if (request.method, path, request.headers["Content-Type"]) == ("POST", "sendMail", "text/plain"):
            self.sent.append(Sent(base64.b64decode(request.body, validate=True)))
            return Response(202)
        if path == "calendarView":
            shown = self.between(request.query["startDateTime"], request.query["endDateTime"])
            return self._page(request, [_as_json(each, request) for each in shown])
        found = (each for each in self.appointments if path == f"events/{each.id}")
        return next((Response(200, _as_json(each, request)) for each in found), NOT_FOUND)

    def _sign_in(self, request):
        if request.path == f"/{TENANT}/v2.0/.well-known/openid-configuration":
            endpoints = {
                f"{name}_endpoint": f"{LOGIN}/{TENANT}/oauth2/v2.0/{name}" for name in ("authorization", "token")
            }
            return Response(200, {"issuer": f"{LOGIN}/{TENANT}/v2.0", **endpoints})
        if request.path != f"/{TENANT}/oauth2/v2.0/token":
            return Response(400, {"error": "invalid_tenant"})
        form = dict(parse_qsl(request.body.decode()))
        assert (form["grant_type"], form["scope"]) == ("client_credentials", f"{self.url}/.default")
        if form["client_secret"] != "s3cret":
            return Response(401, {"error": "invalid_client"})
        return Response(200, {"access_token": "graph-token", "token_type": "Bearer", "expires_in": 3600})

    def _delta(self, request):
        if state := request.query.get("$deltatoken"):
            if int(state) < self.oldest_state:
                return Response(410, {"error": {"code": "syncStateNotFound"}})
            new = self.inbox[int(state) :]
        else:
            since = datetime.fromisoformat(request.query["$filter"].removeprefix("receivedDateTime ge "))
            new = [each for each in self.inbox if each[2] >= since.timestamp()]
        items = [
            {"id": each, "receivedDateTime": datetime.fromtimestamp(when, UTC).isoformat()} for each, _, when in new
        ]
        removal = [{"id": "never-seen", "@removed": {"reason": "deleted"}}] if items else []
        last = {"@odata.deltaLink": f"{self.url}{request.path}?$deltatoken={len(self.inbox)}"}
        return self._page(request, items + items[:1] + removal, last)

    def _page(self, request, items, last=()):
        page, token = paged(items, request.query.get("$skiptoken"))
        more = {"@odata.nextLink": f"{self.url}{request.path}?{urlencode({**request.query, '$skiptoken': token})}"}
        return Response(200, {"value": page, **dict(more if token else last)})


def _as_json(each, request):
    data = b"vCal-Uid\x01\0\0\0" + each.uid.encode() + b"\0"
    day = f"{each.slot.year:04X}{each.slot.month:02X}{each.slot.day:02X}" if each.slot else "0" * 8
    sized = (len(data).to_bytes(4, "little") + data).hex().upper()
    whole = {
        "iCalUId": f"040000008200E00074C5B7101A82E008{day}{'0' * 32}{sized}",
        "type": "occurrence" if each.slot else "singleInstance",
        "originalStart": each.slot and f"{each.slot.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "isCancelled": each.cancelled,
        "lastModifiedDateTime": each.updated.isoformat(),
        "organizer": {"emailAddress": {"address": each.organizer.title()}},
        "onlineMeeting": None,
        "body": {"contentType": "html", "content": f'<a href="{each.url}">Join</a> {each.body}'},
        "start": {"dateTime": f"{each.start.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.0000000", "timeZone": "UTC"},
        "end": {"dateTime": f"{each.end.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.0000000", "timeZone": "UTC"},
    }
    return {"id": each.id, **{name: whole[name] for name in request.query["$select"].split(",") if name in whole}}
