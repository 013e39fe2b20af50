"""The room's turn, when its question was spoken or the agent stands in for its bringer."""

import re
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from agents.briefing import Briefing, Reply
from agents.models import Turn
from meetings.chat.turn import ChatTurn
from meetings.core.context import MeetingContext
from meetings.features.spoken_questions.switch import stands_in
from meetings.features.voice import answering, standing_in
from meetings.features.voice.interrupting import interrupts
from meetings.features.voice.models import Voice
from meetings.features.voice.wording import SETTLED, spoken_part
from meetings.models import Line, Meeting
from meetings.transcript.lines import Said
from meetings.transcript.own_voice import said_by_people
from willow.outbox import rows

ALOUD = (
    "This was asked aloud, and your answer will be spoken. Give it in one to three short, plain sentences, the most "
    "important first. Put any list, link or code after them: that goes only to the chat."
)
STANDING_IN = (
    "You stand in for {bringer}, who could not come, so this may be addressed to them. What they gave you to use in "
    "your answers is your objective. Speak as yourself, never as them. Commit them to nothing: make no promise, "
    "decision, approval or offer in their name, and say that you will pass such a question on. If your answer leaves "
    "nothing for {bringer} to answer, end it with [settled], which the room is not shown."
)
HUSH = re.compile(
    r"(?:(?:(?:can|could|will|would) you|please|just),? )*(?:stop (?:talking|speaking)|(?:be )?quiet|shut up)"
    r"(?:,? (?:please|now|for (?:now|a \w+)))*\W*",
    re.I,
)
# How long a room can be taken to wait for the result of a tool that needed approval.
AWAITED = timedelta(minutes=1)


class VoicedTurn(ChatTurn):
    """Takes `ChatTurn`'s place. Any other turn goes through it unchanged."""

    def begin(self, turn: Turn) -> None:
        super().begin(turn)
        if (earlier := turn.data.get("earlier_turns")) and _is_awaited(turn, earlier[-1]):
            rows.update(turn, data=turn.data | {"aloud": True})

    def brief(self, turn: Turn) -> Briefing:
        briefing = super().brief(turn)
        assert isinstance(briefing.context, MeetingContext)
        tasks = [briefing.task, ALOUD * _is_aloud(turn)]
        if stands_in(briefing.context.meeting):
            tasks.append(STANDING_IN.format(bringer=turn.member.display_name))
            # Until the agent says otherwise, so that no failure loses a question.
            rows.update(turn, data=turn.data | {standing_in.LEFT: True})
        briefing.task = "\n\n".join(filter(None, tasks))
        briefing.listener = _speaker(turn)
        return briefing

    def prepare(self, turn: Turn, reply: Reply) -> Reply:
        if speaker := _speaker(turn):
            speaker.wait_until_known(reply.text or "")
        return reply

    def lock(self, turn: Turn) -> None:
        if _is_aloud(turn):
            rows.lock(Meeting, UUID(turn.subject))

    def finish(self, turn: Turn, reply: Reply) -> None:
        if reply.text and standing_in.LEFT in turn.data and SETTLED.search(reply.text):
            reply = replace(reply, text=SETTLED.sub("", reply.text).strip())
            rows.update(turn, data=turn.data | {standing_in.LEFT: not reply.text})
        super().finish(turn, reply)
        if _is_aloud(turn):
            answering.say(turn, spoken_part(reply.text or ""))

    def fail(self, turn: Turn, why: str) -> None:
        super().fail(turn, why)
        if _is_aloud(turn):
            answering.say(turn, ["Sorry, I couldn't answer that."])


def _speaker(turn: Turn) -> answering.Speaker | None:
    """Even for an answer that is not to be spoken, since its question may be only half of one."""
    return answering.Speaker(turn, is_silent=not _is_aloud(turn)) if turn.data.get("aloud") else None


def _is_aloud(turn: Turn) -> bool:
    return bool(turn.data.get("aloud")) and not HUSH.fullmatch(turn.text)


def _is_awaited(turn: Turn, asked_id: int) -> bool:
    """What follows an approval is spoken only to a room that asked aloud just now, and has not moved on."""
    lately = Turn.objects.filter(created_at__gt=turn.created_at - AWAITED, data__aloud=True)
    meeting_id, asked = UUID(turn.subject), lately.filter(pk=asked_id).first()
    if not asked or not Voice.objects.filter(meeting=meeting_id, hushed_turn__lt=asked_id).exists():
        return False
    since = Line.objects.filter(meeting=meeting_id, pk__gt=asked.data.get(answering.HEARD, 0))
    lines = said_by_people(meeting_id, list(map(Said._make, since.values_list(*Said._fields))))
    return not any(interrupts(line.text) for line in lines)
