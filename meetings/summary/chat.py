"""What the room asked the agent, and what it was told. This is copied, not summarized."""

from collections.abc import Iterable

from agents.models import DeliveryState, Message, Role, Turn
from meetings.models import Meeting
from meetings.summary.notes import Exchange
from meetings.text.chat import plain, shorten
from meetings.text.words import bare
from meetings.transcript.dictation import is_dictation
from willow.text import one_line

MAX_EXCHANGES = 20
CHARS = 300


def exchanges(meeting: Meeting, that_mattered: Iterable[str]) -> list[Exchange]:
    asked = Turn.objects.filter(subject=str(meeting.pk), kind="meeting_chat", author_verified=False).order_by("-pk")
    latest = asked[:MAX_EXCHANGES][::-1]
    # After an approval, a second turn gives the answer. Its text is Willow's prompt, with the tool's result.
    superseded = {pk for turn in latest for pk in turn.data.get("earlier_turns", ())}
    turns = [
        turn for turn in latest if turn.pk not in superseded and not is_dictation(turn.question, meeting.agent.name)
    ]
    said = Message.objects.filter(turn__in=turns, role=Role.AGENT, kind="text", delivery=DeliveryState.SENT)
    answers = dict(said.values_list("turn_id", "text"))
    named = [f"{bare(question)} " for question in that_mattered]

    def exchange(turn: Turn) -> Exchange:
        answer = shorten(one_line(plain(answers.get(turn.pk, ""))), CHARS)
        return Exchange(
            asker=turn.author_name,
            question=shorten(one_line(turn.question), CHARS),
            answer=answer and f"{meeting.agent.name}: {answer}",
            mattered=bool(answer and bare(turn.question)) and any(f"{bare(turn.question)} " in each for each in named),
        )

    return list(map(exchange, turns))
