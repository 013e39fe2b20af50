"""Gives a model's answer to a listener while it is being written."""

import asyncio
import re
from collections.abc import AsyncIterable, Callable, Coroutine
from typing import Any

from pydantic_ai.messages import PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta, ToolCallPart

from agents.briefing import LOOK_SECONDS, Listener
from willow.database.connection import release_connection

# No stream says whether a tool call will follow its text, so the model has to. Unmarked text waits until it is whole.
MARKING = (
    "Begin your final answer with [answer], which nobody is shown. What follows it is passed on at once, so write it "
    "only when you will call no more tools."
)
MARK = re.compile(r"\s*\[answer\]:?\s*", re.I)


class TurnEnded(Exception):
    """A call waits for approval, or the question was withdrawn, so there is no more to ask the model."""


class Stream:
    def __init__(self, listener: Listener) -> None:
        self.listener, self.wanted = listener, asyncio.Event()

    async def while_wanted[T](self, run: Coroutine[Any, Any, T]) -> T:
        running = asyncio.ensure_future(run)
        try:
            while (wanted := await off_the_loop(self.listener.is_wanted)) is None:
                await asyncio.wait([running], timeout=LOOK_SECONDS)
                if running.done():
                    return running.result()
            if not wanted:
                raise TurnEnded
            self.wanted.set()
            return await running
        finally:
            if running.cancel():
                await asyncio.wait([running])  # for what it has used to be counted

    async def read(self, _: object, events: AsyncIterable[object]) -> None:
        """One response of the model's."""
        text, wants_more = "", True
        async for event in events:
            match event:
                case PartStartEvent(part=ToolCallPart()):
                    if MARK.match(text):
                        await off_the_loop(self.listener.hear, "")
                    text, wants_more = "", False
                case (
                    PartStartEvent(part=TextPart(content=more))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=more))
                ):
                    text += more
                    if wants_more and MARK.match(text):
                        wants_more = await off_the_loop(self.listener.hear, unmarked(text))


def unmarked(text: str) -> str:
    return MARK.sub(" ", text).lstrip()


async def off_the_loop[T](work: Callable[..., T], *arguments: object) -> T:
    """For whatever uses the database."""

    def run() -> T:
        try:
            return work(*arguments)
        finally:
            release_connection()

    return await asyncio.to_thread(run)
