"""AgentCore answers only on the request that began a run. The event loop holds it, and puts the result on a row."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Callable
from typing import Any

from agents.briefing import Briefing
from agents.models import Turn
from agents.platform import PlatformError
from agents.platforms.agentcore.aws import Call
from agents.platforms.models import Conversation
from agents.platforms.remote import RunFailed
from agents.turns import poll_now
from willow.database.connection import release_connection
from willow.errors import Refusal
from willow.net.event_loop import wait_for

# The holder shows this often that it is alive. After a silence, its process is taken for dead.
PULSE_SECONDS = 5
SILENCE_SECONDS = 30

log = logging.getLogger(__name__)

_held: dict[object, asyncio.Task[None]] = {}


def hold(conversation: Conversation, briefing: Briefing, call: Call, digest: Callable[[Any], object]) -> None:
    """Returns at once. `digest` turns boto3's answer into what `result` will give."""
    turn, seconds = briefing.turn, briefing.seconds_left
    conversation.set(run={"told": conversation.run.get("told", {}), "alive_at": time.time()})

    async def begin() -> None:
        work = _wait(conversation, turn, call, digest, seconds)
        # With a context of its own, since the job's lease is about to end.
        task = _held[turn.public_id] = asyncio.create_task(work, context=contextvars.Context())
        task.add_done_callback(lambda _: _held.pop(turn.public_id, None))

    wait_for(begin(), 30)


def is_held(conversation: Conversation) -> bool:
    """Whether a run is under way or has its answer, so that starting it again would repeat it."""
    run = conversation.run
    if "result" in run or "error" in run:
        return "result" in run
    return conversation.turn_id in _held or time.time() - run.get("alive_at", 0) < SILENCE_SECONDS


def result(conversation: Conversation) -> Any:
    """None until there is one."""
    if not is_held(conversation):
        conversation.refresh_from_db(fields=["run"])  # it may have ended since the row was read
        if "result" not in (run := conversation.run):
            raise RunFailed(run.get("error", "its answer was lost in a restart"), passing=run.get("passing", True))
    return conversation.run.get("result")


async def _wait(
    conversation: Conversation, turn: Turn, call: Call, digest: Callable[[Any], object], limit: float
) -> None:
    sending = asyncio.create_task(asyncio.wait_for(call.send(), limit))
    while not (await asyncio.wait([sending], timeout=PULSE_SECONDS))[0]:
        if not await asyncio.to_thread(_record, conversation, turn, {"alive_at": time.time()}):
            sending.cancel()
            return

    def finish() -> None:
        news: dict[str, object]
        try:
            news = {"result": digest(call.read(sending.result()))}
        except TimeoutError:
            news = {"error": "it took too long to answer", "passing": False}
        except (PlatformError, Refusal) as error:
            news = {"error": str(error).rstrip("."), "passing": isinstance(error, PlatformError) and error.passing}
        except Exception:
            log.exception("The answer to turn %s could not be read", turn.public_id)
            news = {"error": "its answer made no sense", "passing": False}
        _record(conversation, turn, news)

    await asyncio.to_thread(finish)


def _record(conversation: Conversation, turn: Turn, news: dict[str, object]) -> bool:
    """False if the run is no longer wanted."""
    try:
        wanted = Conversation.objects.filter(pk=conversation.pk, session_id=turn.session_id, turn_id=turn.public_id)
        recorded = wanted.update(run={**conversation.run, **news})
        if recorded and "alive_at" not in news:
            poll_now(turn)
        return bool(recorded)
    finally:
        release_connection()
