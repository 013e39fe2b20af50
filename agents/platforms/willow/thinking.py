"""One turn on a model."""

import asyncio
import logging
from typing import Any

from django.conf import settings
from pydantic import BaseModel
from pydantic_ai import Agent, FunctionToolset, Tool, UsageLimits, exceptions
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextPart, UserPromptPart

from agents.briefing import Briefing, Reply
from agents.models import Role, Turn
from agents.platforms.base import PlatformError
from agents.platforms.willow.platform import Config
from agents.platforms.willow.vendors import model_for, shared_model
from agents.tools import gateway
from willow.database import release_connection
from willow.errors import Refusal
from willow.outbound_async import wait_for

MAX_MODEL_REQUESTS = 15

log = logging.getLogger(__name__)

_runner: Agent[None, Any] = Agent()


class _TurnEnded(Exception):
    """A call waits for approval, so there is no more to ask the model."""


def think(briefing: Briefing, config: Config) -> Reply:
    turn = briefing.turn
    tools = [_as_model_tool(turn, tool) for tool in gateway.offered(turn)]
    conversation = _conversation(briefing)
    try:
        run = _runner.run(
            _said(turn.author_name, turn.text, named=not turn.author_verified),
            model=model_for(config),
            instructions=briefing.instructions,
            message_history=conversation,
            toolsets=[FunctionToolset(tools)],
            output_type=briefing.output or str,
            usage_limits=UsageLimits(request_limit=MAX_MODEL_REQUESTS),
            infer_name=False,
        )
        output = wait_for(run, briefing.seconds_left).output
    except _TurnEnded:
        return Reply()
    except Exception as error:
        raise _explain(error) from None
    return Reply(output=output) if isinstance(output, BaseModel) else Reply(str(output))


def try_default_model() -> str | None:
    """Why the default model does not answer, if it does not."""
    try:
        wait_for(_runner.run("Reply with the word ok.", model=shared_model(settings.MODEL)), 30)
    except Exception as error:
        return str(_explain(error))
    return None


def _said(author: str, text: str, *, named: bool) -> str:
    return f"{author}: {text}" if named else text


def _conversation(briefing: Briefing) -> list[ModelMessage]:
    messages: list[ModelMessage] = []
    if briefing.material:
        messages.append(ModelRequest([UserPromptPart(briefing.material.as_text())]))
    for message in briefing.history:
        if message.role == Role.AGENT:
            messages.append(ModelResponse([TextPart(message.text)]))
        else:
            author = message.author_name or "Notice from Willow"
            named = author != briefing.turn.member.display_name
            messages.append(ModelRequest([UserPromptPart(_said(author, message.text, named=named))]))
    # Some vendors refuse a conversation that the model opens.
    while messages and isinstance(messages[0], ModelResponse):
        messages.pop(0)
    return messages


def _as_model_tool(turn: Turn, tool: gateway.Offer) -> Tool[None]:
    def call(arguments: dict[str, Any]) -> gateway.Result:
        try:
            return gateway.call(turn, tool.name, arguments)
        finally:
            release_connection()

    async def call_off_the_loop(**arguments: Any) -> str:
        result = await asyncio.to_thread(call, arguments)
        if result.ended_turn:
            raise _TurnEnded
        return result.text

    return Tool.from_schema(call_off_the_loop, tool.name, tool.description, tool.schema, sequential=True)


def _explain(error: Exception) -> PlatformError:
    """In our own words, since a vendor's message may quote the prompt."""
    match error:
        case PlatformError():
            return error
        case Refusal():
            return PlatformError(str(error).rstrip("."))
        case exceptions.ModelAPIError() if isinstance(refusal := _root_cause(error), Refusal):
            return _explain(refusal)
        case exceptions.ModelContextWindowExceededError():
            return PlatformError("the meeting is too long for it")
        case exceptions.ModelHTTPError(status_code=status):
            return PlatformError(f"it answered {status}", passing=status >= 500 or status in (408, 429))
        case exceptions.UnexpectedModelBehavior():
            return PlatformError("its answer made no sense", passing=True)
        case exceptions.UsageLimitExceeded():
            return PlatformError("it took too many steps")
        case TimeoutError():
            return PlatformError("it took too long to answer", passing=True)
        case exceptions.ModelRequestRejectedError():
            return PlatformError("it cannot take a request with tools")
        case exceptions.ModelAPIError():
            return PlatformError("it could not be reached", passing=True)
        case exceptions.UserError():
            return PlatformError("its name or key is not set up right")
    log.error("A model call failed", exc_info=error)
    return PlatformError("its client raised an error")


def _root_cause(error: BaseException) -> BaseException:
    return _root_cause(error.__cause__) if error.__cause__ else error
