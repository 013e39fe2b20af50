"""What the room asked the agent, and what it was told. This is copied, not summarized."""

from collections.abc import Iterable

from agents.models import Message, Role, Turn
from meetings.chat.text import plain, shorten
from meetings.models import Meeting
from meetings.quoting.words import bare
from meetings.summary.dictation import is_dictation
from meetings.summary.notes import Exchange
from willow.text import one_line

MAX_EXCHANGES = 20
CHARS = 300


def exchanges(meeting: Meeting, that_mattered: Iterable[str]) -> list[Exchange]:
    asked = Turn.objects.filter(subject=str(meeting.pk), kind="meeting_chat", author_verified=False).order_by("-pk")
    turns = [turn for turn in asked[:MAX_EXCHANGES][::-1] if not is_dictation(turn.text, meeting.agent.name)]
    answers = dict(Message.objects.filter(turn__in=turns, role=Role.AGENT).values_list("turn_id", "text"))
    named = [f"{bare(question)} " for question in that_mattered]

    def exchange(turn: Turn) -> Exchange:
        answer = shorten(one_line(plain(answers.get(turn.pk, ""))), CHARS)
        return Exchange(
            asker=turn.author_name,
            question=shorten(one_line(turn.text), CHARS),
            answer=answer and f"{meeting.agent.name}: {answer}",
            mattered=bool(answer and bare(turn.text)) and any(f"{bare(turn.text)} " in each for each in named),
        )

    return list(map(exchange, turns))
