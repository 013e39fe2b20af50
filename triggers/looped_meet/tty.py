"""Looped's `tty` protocol, with Willow as the server.

Only `hello`, `step`, `result` and `error` are sent. Meet would show tool frames to the whole room, and it leaves a
`result` unspoken once there has been an `assistant` frame.
"""

import asyncio
from contextlib import suppress
from uuid import UUID

from websockets import ConnectionClosed

from agents.models import Turn
from triggers.looped_meet import conversation
from triggers.looped_meet.conversation import Conversation, Result
from triggers.looped_meet.turn import topic
from willow.errors import Refusal
from willow.live.listener import Peer, news_of, off_the_loop
from willow.net.http_server import parse_json

MAX_INPUT_CHARS = 200_000
LOOK_SECONDS = 2
BUSY = "I have too many questions waiting. Please ask again in a moment."


class Tty(Peer):
    # Four images of 8 MiB may come along. They are dropped.
    max_message_bytes = 34 * 2**20

    def __init__(self, subject: UUID, token: str, query: dict[str, str]) -> None:
        self.conversation = Conversation(subject, token, query.get("conversation_id", ""))
        self.turn: Turn | None = None
        self.answering: asyncio.Task[None] | None = None

    async def converse(self) -> None:
        agent, name = self.conversation.agent, self.conversation.name
        await self.send({"type": "hello", "handle": agent.slug, "name": agent.name, "conversation_id": name})
        try:
            async for frame in self.connection:
                if complaint := await self._take(frame if isinstance(frame, bytes) else frame.encode()):
                    await self.send({"type": "error", "error": complaint})
        finally:
            if self.answering:
                self.answering.cancel()
            if self.turn:
                await off_the_loop(conversation.abandon, self.turn)

    async def _take(self, frame: bytes) -> str | None:
        """Returns what is wrong with the frame, if anything."""
        try:
            message = parse_json(frame)
        except Refusal:
            return "Each frame must be one JSON object."
        match message.get("type"):
            case "input":
                return await self._input(message.get("text"))
            case "cancel":
                if self.turn:
                    await off_the_loop(conversation.cancel, self.turn)
            case "end":
                await self.connection.close()
            case "join" | "participant":
                pass  # from the other dialect, and no reason for a turn
            case _:
                return "A frame's `type` must be input or cancel."
        return None

    async def _input(self, text: object) -> str | None:
        if not isinstance(text, str) or not text.strip() or len(text) > MAX_INPUT_CHARS:
            return f"`text` must be a string of 1 to {MAX_INPUT_CHARS:,} characters."
        if self.turn:
            return "A turn is under way on this socket."
        # Meet sends an input again if the socket closes before any frame.
        await self.send({"type": "step", "n": 1})
        if turn := await off_the_loop(self.conversation.begin, text):
            self.turn, self.answering = turn, asyncio.create_task(self._answer(turn))
        else:
            await self._send_result(Result("rejected", BUSY))
        return None

    async def _answer(self, turn: Turn) -> None:
        with suppress(ConnectionClosed):
            try:
                with news_of(topic(turn)) as news:
                    while not (result := await off_the_loop(conversation.result_of, turn)):
                        await news.within(LOOK_SECONDS)
                await off_the_loop(self.conversation.trigger)  # the right to answer may have been lost meanwhile
            except Exception as error:
                await self.end_with(error)
            else:
                self.turn = None
                await self._send_result(result)

    async def _send_result(self, result: Result) -> None:
        # Meet reads no `status`, and in a call it may store a `reply` as the shared document.
        if self.conversation.is_call and result.status != "ok" and result.reply:
            await self.send({"type": "error", "error": result.reply})
        else:
            await self.send({"type": "result", "status": result.status, "reply": result.reply, "steps": 1})
