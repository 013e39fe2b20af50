"""What the room asked the agent, and what it was told. This is copied, not summarized."""

from agents.models import Message, Role, Turn
from meetings.chat.text import plain, shorten
from meetings.material import MeetingMaterial
from meetings.quoting.summary import reversals
from meetings.summary.orders import is_order
from meetings.summary.structure import Exchange
from willow.text import one_line

MAX_EXCHANGES = 20
CHARS = 300
OVERTAKEN = "(Answered with a decision that was changed later.)"


def exchanges(material: MeetingMaterial) -> list[Exchange]:
    asked = Turn.objects.filter(subject=str(material.meeting.pk), kind="meeting_chat", author_verified=False)
    record = material.record
    turns = [turn for turn in asked.order_by("-pk")[:MAX_EXCHANGES] if not is_order(turn.text, record.agent_name)][::-1]
    answers = dict(Message.objects.filter(turn__in=turns, role=Role.AGENT).values_list("turn_id", "text"))
    stale = [said.text for said in reversals(record.lines)] if turns else []

    def answer(turn: Turn) -> str:
        text = one_line(plain(answers.get(turn.pk, "")))
        if any(decision in text for decision in stale):
            return OVERTAKEN
        if not text or record.was_dictated(text):
            return ""
        return f"{record.agent_name}: {shorten(text, CHARS)}"

    return [
        Exchange(
            asker=turn.author_name,
            question=shorten(one_line(turn.text), CHARS),
            answer=answer(turn),
        )
        for turn in turns
    ]
