"""Tokens that let a remote platform call tools and reply. Each works only while a turn is under way."""

from contextlib import suppress
from uuid import UUID

from django.core.signing import BadSignature, Signer
from django.db.models import F, Q
from django.http import HttpRequest
from django.utils import timezone

from agents.models import Turn
from willow.errors import Refusal
from willow.net.http_server import bearer_token

TURN, CONVERSATION = "agents.turn", "agents.conversation"


class BadToken(Refusal):
    status = 401


def _signer(salt: str, key: str | None = None) -> Signer:
    return Signer(key=key, salt=salt, sep=".")


def token_for(turn: Turn, key: str | None = None) -> str:
    return _signer(TURN, key).sign(turn.public_id.hex)


def conversation_token(conversation_id: UUID) -> str:
    """For a platform that holds one token for a whole conversation. It stands for the turn which that is working on,
    so a run that was abandoned cannot act in the session's next turn."""
    return _signer(CONVERSATION).sign(conversation_id.hex)


def turn_of(request: HttpRequest) -> Turn:
    under_way = Turn.objects.filter(state__in=Turn.UNDER_WAY, deadline__gt=timezone.now())
    for turn in under_way.filter(_named_by(bearer_token(request))).select_related(
        "session__agent__organization", "member"
    ):
        return turn
    raise BadToken("That turn is over.")


def _named_by(token: str) -> Q:
    with suppress(BadSignature):
        return Q(public_id=_signer(TURN).unsign(token))
    with suppress(BadSignature):
        named = _signer(CONVERSATION).unsign(token)
        return Q(session__remote_conversations=named, session__remote_conversations__turn_id=F("public_id"))
    raise BadToken("Send the turn's token as 'Authorization: Bearer <token>'.")
