"""A member's own assistant, which connects by OAuth one step at a time, so that a test can spoil any of them."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

import requests

CALLBACK = "https://assistant.example/api/mcp/auth_callback"


def sent_back(page):
    return dict(parse_qsl(urlsplit(page.headers["Location"]).query))


class Assistant:
    def __init__(self, site, name="Helper", callback=CALLBACK, client_id=None):
        self.site, self.callback, self.verifier = site, callback, secrets.token_urlsafe(48)
        self.http = requests.Session()
        self.http.trust_env = False
        self.client_id = client_id or self.register(client_name=name, redirect_uris=[callback]).json()["client_id"]

    def register(self, **described):
        asked = {"token_endpoint_auth_method": "client_secret_post", "scope": "everything", **described}
        return self.http.post(f"{self.site}/mcp/oauth/register", json=asked, timeout=30)

    def link(self, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).decode().rstrip("=")
        asked = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.callback,
            "state": "a b&c",
            "code_challenge": challenge,
            "code_challenge_method": "S256",
            "resource": f"{self.site}/mcp",
        }
        return f"/oauth/authorize?{urlencode(asked | changes, doseq=True)}"

    def get_code(self, visitor, **changes):
        return sent_back(visitor.post(self.link(**changes), {"decision": "allow"}, allow_redirects=False))["code"]

    def post(self, endpoint, **form):
        form = {"client_id": self.client_id, "resource": f"{self.site}/mcp", **form}
        return self.http.post(f"{self.site}/mcp/oauth/{endpoint}", form, timeout=30)

    def redeem(self, code, **changes):
        form = {"grant_type": "authorization_code", "redirect_uri": self.callback, "code_verifier": self.verifier}
        return self._keep(self.post("token", code=code, **form | changes))

    def renew(self, token=None, **changes):
        return self._keep(
            self.post("token", grant_type="refresh_token", refresh_token=token or self.refresh, **changes)
        )

    def _keep(self, answer):
        if answer.ok:
            self.access, self.refresh = answer.json()["access_token"], answer.json()["refresh_token"]
        return answer

    def connect(self, visitor):
        self.redeem(self.get_code(visitor)).raise_for_status()
        return self

    def rpc(self, method="ping", token=None, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"Authorization": f"Bearer {token or self.access}"}
        return self.http.post(f"{self.site}/mcp", json=message, headers=headers, timeout=30)

    def call(self, tool, **arguments):
        return self.rpc("tools/call", name=tool, arguments=arguments).json()["result"]
