"""The room's turn, when its question was spoken or the agent stands in for its bringer."""

import re
from dataclasses import replace

from agents.briefing import Briefing, Reply
from agents.models import Turn
from meetings.chat.turn import ChatTurn
from meetings.core.context import MeetingContext
from meetings.features.spoken_questions.switch import stands_in
from meetings.features.voice import speaking, standing_in
from meetings.features.voice.wording import spoken_part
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
HUSH = re.compile(r"(?:please )?(?:stop (?:talking|speaking)|(?:be )?quiet|shut up)(?:,? please)?\W*", re.I)
SETTLED = re.compile(r"\[settled\]", re.I)


class VoicedTurn(ChatTurn):
    """Takes `ChatTurn`'s place. Any other turn goes through it unchanged."""

    def brief(self, turn: Turn) -> Briefing:
        briefing = super().brief(turn)
        assert isinstance(briefing.context, MeetingContext)
        tasks = [briefing.task, ALOUD * _is_aloud(turn)]
        if stands_in(briefing.context.meeting):
            tasks.append(STANDING_IN.format(bringer=turn.member.display_name))
            # Until the agent says otherwise, so that no failure loses a question.
            rows.update(turn, data=turn.data | {standing_in.LEFT: True})
        briefing.task = "\n\n".join(filter(None, tasks))
        return briefing

    def finish(self, turn: Turn, reply: Reply) -> None:
        if reply.text and standing_in.LEFT in turn.data and SETTLED.search(reply.text):
            reply = replace(reply, text=SETTLED.sub("", reply.text).strip())
            rows.update(turn, data=turn.data | {standing_in.LEFT: not reply.text})
        super().finish(turn, reply)
        if reply.text and _is_aloud(turn):
            speaking.say(turn, spoken_part(reply.text))

    def fail(self, turn: Turn, why: str) -> None:
        super().fail(turn, why)
        if _is_aloud(turn):
            speaking.say(turn, ["Sorry, I couldn't answer that."])


def _is_aloud(turn: Turn) -> bool:
    """The turn that follows an approval answers the way that the first was asked."""
    if earlier := turn.data.get("earlier_turns"):
        return Turn.objects.filter(pk=earlier[0], data__aloud=True).exists()
    return bool(turn.data.get("aloud")) and not HUSH.fullmatch(turn.text)
