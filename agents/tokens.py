"""Tokens that let a remote platform call tools and reply. Each works only while a turn is under way."""

from django.core.signing import BadSignature, Signer
from django.http import HttpRequest
from django.utils import timezone

from agents.models import Session, Turn
from willow.errors import Refusal
from willow.http import bearer_token

# By the field of a turn that the token names.
SALTS = {"public_id": "agents.turn", "session_id": "agents.session"}


class BadToken(Refusal):
    status = 401


def _signer(field: str, key: str | None = None) -> Signer:
    return Signer(key=key, salt=SALTS[field], sep=".")


def token_for(turn: Turn, key: str | None = None) -> str:
    return _signer("public_id", key).sign(turn.public_id.hex)


def session_token(session: Session) -> str:
    """For a platform that holds one token for a whole conversation. It stands for whichever turn is under way."""
    return _signer("session_id").sign(session.pk.hex)


def turn_of(request: HttpRequest) -> Turn:
    under_way = Turn.objects.filter(state__in=Turn.UNDER_WAY, deadline__gt=timezone.now())
    for turn in under_way.filter(**_named_by(bearer_token(request))).select_related(
        "session__agent__organization", "member"
    ):
        return turn
    raise BadToken("That turn is over.")


def _named_by(token: str) -> dict[str, str]:
    for field in SALTS:
        try:
            return {field: _signer(field).unsign(token)}
        except BadSignature:
            continue
    raise BadToken("Send the turn's token as 'Authorization: Bearer <token>'.")
