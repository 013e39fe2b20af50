"""Where a harness that answered 202 posts its reply."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from agents.kinds import turn_kinds
from agents.platforms.base import PlatformError
from agents.platforms.custom import read_reply
from agents.tokens import BadToken, turn_of
from agents.turns import finish_turn, run_turns
from willow.errors import Refusal
from willow.http import json_response, parse_json, read_body, refusal_response
from willow.outbox.leases import atomic


@require_POST
def late_reply(request: HttpRequest, turn_id: UUID) -> HttpResponse:
    try:
        turn = turn_of(request)
        if turn.public_id != turn_id:
            raise BadToken("That token belongs to another turn.")
        kind = turn_kinds[turn.kind]
        reply = read_reply(parse_json(read_body(request)), kind.output)
        with atomic():
            if not finish_turn(turn, reply):
                raise BadToken("That turn is over.")
            run_turns.enqueue(turn.session_id, queue=kind.queue)
    except PlatformError as error:
        return refusal_response(Refusal(f"The reply was not taken: {error}."))
    except Refusal as refusal:
        return refusal_response(refusal)
    return json_response({"status": "ok"})
