"""An OpenID Connect provider that signs in whoever `person` says, by the code flow with PKCE."""

import base64
import hashlib
import secrets
import time
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.standins.server import Response, StandIn


class OpenId(StandIn):
    client_id, secret = "willow", "openid-secret"
    tenant_path = ""

    def __init__(self):
        super().__init__()
        self.person, self.codes, self.tokens = {}, {}, {}
        self.key = rsa.generate_private_key(65537, 2048)

    @property
    def issuer(self):
        return self.url + self.tenant_path

    def id_claims(self):
        return {"sub": self.person["sub"]}

    def environment(self):
        return {
            "WILLOW_OIDC_ISSUER": self.url,
            "WILLOW_OIDC_NAME": "Acme ID",
            "WILLOW_OIDC_CLIENT_ID": self.client_id,
            "WILLOW_OIDC_CLIENT_SECRET": self.secret,
        }

    def handle(self, request):
        match request.method, request.path:
            case "GET", path if path == f"{self.tenant_path}/.well-known/openid-configuration":
                endpoints = {
                    f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")
                }
                return Response(200, {"issuer": self.issuer, "jwks_uri": f"{self.url}/keys", **endpoints})
            case "GET", "/authorization":
                return self._authorize(request.query)
            case "POST", "/token":
                return self._token(dict(parse_qsl(request.body.decode())))
            case "GET", "/userinfo":
                person = self.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
                return Response(200, person) if person else Response(401)
        return Response(404)

    def _authorize(self, query):
        wanted = {"client_id": self.client_id, "response_type": "code", "code_challenge_method": "S256"}
        if not wanted.items() <= query.items() or not {"openid", "email"} <= set(query["scope"].split()):
            return Response(400, {"error": "invalid_request"})
        self.codes[code := secrets.token_hex()] = query
        back = f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
        return Response(302, headers={"Location": back})

    def _token(self, form):
        if (form.get("client_id"), form.get("client_secret")) != (self.client_id, self.secret):
            return Response(401, {"error": "invalid_client"})
        asked = self.codes.pop(form.get("code"), {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        if (asked.get("redirect_uri"), asked.get("code_challenge")) != (form["redirect_uri"], proof.decode()[:-1]):
            return Response(400, {"error": "invalid_grant"})
        self.tokens[token := secrets.token_hex()] = self.person
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": self.client_id, "iat": now, "exp": now + 600, **self.id_claims()}
        id_token = jwt.encode(claims, jwt.Key.load(self.key, "RS256"))
        return Response(200, {"access_token": token, "token_type": "Bearer", "id_token": id_token})


class Entra(OpenId):
    """Microsoft's, for one tenant. Its ID token names the account, and marks no address as verified."""

    tenant = "0a1b2c3d-0000-4000-8000-00000000acde"
    tenant_path = f"/{tenant}/v2.0"

    def id_claims(self):
        return {"tid": self.tenant, **self.person}

    def environment(self):
        names = {
            "LOGIN_URL": self.url,
            "TENANT": self.tenant,
            "CLIENT_ID": self.client_id,
            "CLIENT_SECRET": self.secret,
        }
        return {f"WILLOW_MICROSOFT_{name}": value for name, value in names.items()}
