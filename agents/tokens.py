"""A turn's token lets a remote platform call tools and reply. It works only while that turn is under way."""

from django.core.signing import BadSignature, Signer
from django.http import HttpRequest
from django.utils import timezone

from agents.models import Turn
from willow.errors import Refusal
from willow.http import bearer_token


class BadToken(Refusal):
    status = 401


def _signer() -> Signer:
    return Signer(salt="agents.turn", sep=".")


def token_for(turn: Turn) -> str:
    return _signer().sign(turn.public_id.hex)


def turn_of(request: HttpRequest) -> Turn:
    try:
        public_id = _signer().unsign(bearer_token(request))
    except BadSignature:
        raise BadToken("Send the turn's token as 'Authorization: Bearer <token>'.") from None
    under_way = Turn.objects.filter(public_id=public_id, state__in=Turn.UNDER_WAY, deadline__gt=timezone.now())
    for turn in under_way.select_related("session__agent__organization", "member"):
        return turn
    raise BadToken("That turn is over.")
