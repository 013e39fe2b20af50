"""HTTP to Microsoft Graph for one account, and its sign-in. Imported on first use."""

from functools import lru_cache
from typing import Any
from urllib.parse import quote

import orjson
import requests
import urllib3
from django.conf import settings as server_settings

from triggers.email.reading.headers import MAX_BYTES
from triggers.email.transports.base import TIMEOUT_SECONDS, Broken, seconds_to_wait
from triggers.email.transports.clients import microsoft_application
from willow.database.connection import release_connection
from willow.net.refusals import log_refusal
from willow.outbox.jobs import Retry

_http = requests.Session()


class Graph:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings, self.root = settings, f"{server_settings.EMAIL_GRAPH_URL}/v1.0/"

    def read(self, path: str) -> dict[str, Any] | None:
        if (body := self.call("GET", path)) is None:
            return None
        try:
            return dict(orjson.loads(body))
        except ValueError, TypeError:
            raise Retry("Microsoft's answer was not JSON") from None

    def call(self, method: str, path: str, mime: bytes | None = None) -> bytes | None:
        """Reads no further than shows a mail to be over the limit. None for what is gone, a sync state included."""
        url = f"{self.root}users/{quote(self.settings['address'], safe='@')}{path}" if path.startswith("/") else path
        if not url.startswith(self.root):
            raise Broken("Microsoft gave a link to another host, which was not followed.")
        release_connection()
        try:
            headers = {"Authorization": f"Bearer {self._token()}", "Prefer": 'IdType="ImmutableId"'}
            headers |= {"Content-Type": "text/plain"} if mime else {}
            options: dict[str, Any] = {"stream": True, "allow_redirects": False, "timeout": TIMEOUT_SECONDS}
            with _http.request(method, url, data=mime, headers=headers, **options) as response:
                status, body = response.status_code, response.raw.read(MAX_BYTES + 1, decode_content=True)
        except requests.RequestException, urllib3.exceptions.HTTPError:
            raise Retry("Microsoft did not answer") from None
        if status < 300:
            return bytes(body)
        if status in (404, 410) or b"syncstatenotfound" in body.lower():
            return None
        log_refusal("Microsoft Graph", method, status, bytes(body))
        if status >= 500 or status in (408, 429):
            raise Retry(f"Microsoft is busy ({status})", seconds_to_wait(response.headers.get("Retry-After")))
        raise Broken(f"Microsoft refused ({status}). The app needs Mail.Read, Mail.Send and Calendars.Read here.")

    def _token(self) -> str:
        try:
            secrets = [self.settings[f"microsoft_{name}"] for name in ("tenant", "client_id", "secret")]
            app = _application(*secrets, server_settings.EMAIL_MICROSOFT_LOGIN_URL)
            answer = app.acquire_token_for_client([f"{server_settings.EMAIL_GRAPH_URL}/.default"])
        except ValueError:
            raise Broken("Microsoft does not know this tenant.") from None
        except RuntimeError:
            raise Retry("Microsoft's sign-in is busy") from None
        if answer.get("error") in ("temporarily_unavailable", "server_error"):
            raise Retry("Microsoft's sign-in is busy")
        if "access_token" not in answer:
            raise Broken("Microsoft did not accept the client ID and secret. The secret may have expired.")
        return str(answer["access_token"])


@lru_cache(maxsize=256)
def _application(tenant: str, client_id: str, secret: str, login_url: str) -> Any:
    """It keeps the token until that expires."""
    return microsoft_application(tenant, client_id, secret)
