"""Tokens that let a remote platform call tools and reply. Each works only while a turn is under way."""

from contextlib import suppress

from django.core.signing import BadSignature, Signer
from django.http import HttpRequest
from django.utils import timezone

from agents.models import Turn
from willow.errors import Refusal
from willow.http import bearer_token


class BadToken(Refusal):
    status = 401


def _signer(of: str, key: str | None = None) -> Signer:
    return Signer(key=key, salt=f"agents.{of}", sep=".")


def token_for(turn: Turn, key: str | None = None) -> str:
    return _signer("turn", key).sign(turn.public_id.hex)


def session_token(turn: Turn) -> str:
    """For a platform that holds one token for a whole conversation. It stands for whichever turn is under way.

    That turn must have the same subject, or a summary's token would gain the rights of the messages that follow it.
    """
    return _signer("session").sign(f"{turn.session_id.hex}_{turn.subject}")


def turn_of(request: HttpRequest) -> Turn:
    under_way = Turn.objects.filter(state__in=Turn.UNDER_WAY, deadline__gt=timezone.now())
    for turn in under_way.filter(**_named_by(bearer_token(request))).select_related(
        "session__agent__organization", "member"
    ):
        return turn
    raise BadToken("That turn is over.")


def _named_by(token: str) -> dict[str, str]:
    with suppress(BadSignature):
        return {"public_id": _signer("turn").unsign(token)}
    with suppress(BadSignature):
        session_id, _, subject = _signer("session").unsign(token).partition("_")
        return {"session_id": session_id, "subject": subject}
    raise BadToken("Send the turn's token as 'Authorization: Bearer <token>'.")
