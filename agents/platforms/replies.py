"""Where a harness that answered 202 posts its reply."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST

from agents.kinds import turn_kinds
from agents.models import Turn
from agents.platform import PlatformError
from agents.platforms.document import read_reply, reply_token
from agents.tokens import BadToken, token_for
from agents.turns import finish_turn
from willow.errors import Refusal
from willow.net.http_server import bearer_token, json_response, parse_json, read_body, refusal_response
from willow.secrets import keys


@require_POST
def late_reply(request: HttpRequest, turn_id: UUID) -> HttpResponse:
    try:
        turn = _answerable(turn_id, bearer_token(request))
        reply = read_reply(parse_json(read_body(request)), turn_kinds[turn.kind].output)
        if not finish_turn(turn, reply, late=True):
            raise BadToken("That turn is over.")
    except PlatformError as error:
        return refusal_response(Refusal(f"The reply was not taken: {error}."))
    except Refusal as refusal:
        return refusal_response(refusal)
    return json_response({"status": "ok"})


def _answerable(turn_id: UUID, token: str) -> Turn:
    named = Turn(public_id=turn_id)
    own = (make(named, key) for key in keys() for make in (reply_token, token_for))
    if not any(constant_time_compare(token, each) for each in own):
        raise BadToken("Send this turn's `reply_token` as 'Authorization: Bearer <token>'.")
    under_way = Turn.objects.filter(public_id=turn_id, state__in=Turn.UNDER_WAY, deadline__gt=timezone.now())
    if not (turn := under_way.select_related("session__agent__organization", "member").first()):
        raise BadToken("That turn is over.")
    return turn
