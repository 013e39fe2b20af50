"""What the room asked the agent, and what it was told. This is copied, not summarized."""

from django.db.models import QuerySet

from agents.models import Message, Role, Turn
from meetings.chat.text import plain, shorten
from meetings.material import MeetingMaterial
from meetings.quoting.summary import reversals
from meetings.summary.orders import is_order
from meetings.summary.structure import Exchange
from willow import rows
from willow.text import one_line

MAX_EXCHANGES = 20
CHARS = 300
OVERTAKEN = "(Answered with a decision that was changed later.)"


@rows.prepared
def _latest_from_the_room(subject: str) -> QuerySet[Turn]:
    asked = Turn.objects.filter(subject=subject, kind="meeting_chat", author_verified=False)
    return asked.order_by("-pk")[:MAX_EXCHANGES]


def exchanges(material: MeetingMaterial) -> list[Exchange]:
    record, asked = material.record, _latest_from_the_room(str(material.meeting.pk))
    turns = [turn for turn in reversed(asked) if not is_order(turn.text, record.agent_name)]
    if not turns:
        return []
    answers = dict(Message.objects.filter(turn__in=turns, role=Role.AGENT).values_list("turn_id", "text"))
    stale = [said.text for said in reversals(record.lines)]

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
