"""The turn as a harness gets it, and the reply that it gives. docs/harness.md and turn.schema.json are the contract."""

from typing import Any

import orjson
from django.conf import settings
from django.core.signing import Signer
from pydantic import BaseModel, ValidationError

from agents.briefing import Briefing, Reply
from agents.models import Turn
from agents.platform import PlatformError, mcp_url, uses_run_gateway
from agents.tokens import token_for
from agents.tools.policy import transcript_read

EXPECTED = 'a JSON object such as {"text": "..."}'


def reply_token(turn: Turn, key: str | None = None) -> str:
    """Good for the reply and for nothing else, so that a turn without tools can still be answered late."""
    return Signer(salt="agents.reply").signature(turn.public_id.hex, key)


def turn_document(briefing: Briefing, *, with_history: bool) -> bytes:
    turn = briefing.turn
    document: dict[str, Any] = {
        "version": 1,
        "turn_id": turn.public_id,
        "session_key": turn.session.key,
        "kind": turn.kind,
        "text": turn.text,
        "author": {"name": turn.author_name, "verified": turn.author_verified},
        "acting_as": {"email": turn.member.email},
        "instructions": briefing.instructions,
        # Nobody could approve what the harness writes to a memory of its own.
        "memory": briefing.memory and not transcript_read(turn),
        "fresh": not briefing.has_history,
        "max_reply_chars": briefing.max_reply_chars,
        "meeting": None,
        **(briefing.context.as_data() if briefing.context else {}),
        "reply_url": f"{settings.BASE_URL}/hooks/turns/{turn.public_id}",
        "reply_token": reply_token(turn),
        "deadline": turn.deadline,
    }
    if not uses_run_gateway(briefing.agent):
        document["tools"] = {"mcp_url": mcp_url(), "token": token_for(turn)}
    if briefing.output:
        document["output_schema"] = briefing.output_schema
    if with_history:
        document["history"] = [
            {"role": each.role, "author": each.author_name or None, "text": each.text} for each in briefing.history
        ]
    return orjson.dumps(document, option=orjson.OPT_UTC_Z)


def read_reply(body: object, output: type[BaseModel] | None) -> Reply:
    if not isinstance(body, dict) or not body.keys() & {"text", "output"}:
        raise PlatformError(f"its answer was not {EXPECTED}")
    if not isinstance(text := body.get("text"), str | None):
        raise PlatformError("its `text` was not a string or null")
    if output is None or body.get("output") is None:
        return Reply(text)
    try:
        return Reply(text, output.model_validate(body["output"]))
    except ValidationError:
        raise PlatformError("its `output` did not fit the schema") from None
