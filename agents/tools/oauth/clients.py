"""Who is asking. A client's id is the address of its description or, if it registered, the description itself.

Anyone may register as anything, so a stored or signed id would prove no more, and strangers can fill no table.
"""

import re
from urllib.parse import urlsplit

from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from pydantic import BaseModel, Field, field_validator

from willow.errors import Refusal
from willow.net import http_client
from willow.text import Line
from willow.validation import Invalid, validate

MAX_ID = 2000
LOOPBACK = r"http://(localhost|127\.0\.0\.1|\[::1\])"
# Strict, so that a browser cannot read another host in it than the one that the member is shown.
ADDRESS = re.compile(rf"(https://[a-zA-Z0-9.-]+|{LOOPBACK})(:[0-9]{{1,5}})?([/?][\w.~%!$&'()*+,;=:@/?-]*)?", re.ASCII)


class Client(BaseModel):
    client_name: Line | None = Field(None, max_length=100)
    redirect_uris: list[str] = Field(max_length=20)

    @field_validator("redirect_uris")
    @classmethod
    def _only_safe_ones(cls, given: list[str]) -> list[str]:
        if safe := [uri for uri in given if len(uri) <= MAX_ID and ADDRESS.fullmatch(uri)]:
            return safe
        raise ValueError("must hold an https address, or an http one on localhost")

    def returns_to(self, uri: str) -> bool:
        """A program on the member's own computer listens on whichever port is free (RFC 8252)."""
        return bool(ADDRESS.fullmatch(uri)) and _without_own_port(uri) in map(_without_own_port, self.redirect_uris)


def _without_own_port(uri: str) -> str:
    return re.sub(rf"^({LOOPBACK}):[0-9]+", r"\1", uri)


def id_for(client: Client) -> str:
    if len(client_id := urlsafe_base64_encode(client.model_dump_json().encode())) > MAX_ID:
        raise Invalid({"redirect_uris": "are too long"})
    return client_id


def find(client_id: str) -> Client:
    if len(client_id) <= MAX_ID and ADDRESS.fullmatch(client_id):
        return _look_up(client_id)
    try:
        return Client.model_validate_json(urlsafe_base64_decode(client_id[:MAX_ID]))
    except ValueError:
        raise Refusal("Willow does not know this client id. Add the connector again, and leave that empty.") from None


def _look_up(address: str) -> Client:
    unread = f"Willow could not read the assistant's description at {urlsplit(address).hostname}"
    try:
        answer = http_client.send("GET", address, headers={"Accept": "application/json"}, timeout=5)
    except (http_client.Unanswered, UnicodeError) as why:
        raise Refusal(f"{unread}: {why}.") from None
    if not answer.ok:
        raise Refusal(f"{unread}: it answered {answer.status}.")
    if not isinstance(described := answer.json(), dict) or described.get("client_id") != address:
        raise Refusal(f"{unread}: it does not give that address as its client_id.")
    return validate(Client, described)
