"""Questions that queue behind one that is never answered."""

from datetime import datetime

from django.utils import timezone

from tests.standins.harness import obliging
from tests.standins.server import Response

SORRY = "Sorry, I couldn't answer that. Please try again."


def ask(call, *questions):
    for number, question in enumerate(questions):
        call.write(f"Guest {number}", f"@Support Agent {question}")


def test_only_the_first_waits_two_minutes_for_a_harness_that_hangs(custom_agent, harness, bring, work):
    harness.answer = lambda turn: Response(202)
    _, call = bring()
    ask(call, "one?", "two?", "three?")
    work(minutes=2)
    for _ in range(2):
        work(seconds=20)
    assert call.answers == [SORRY] * 3 and len(harness.turns) == 3


def test_once_one_is_answered_the_rest_have_their_full_time(custom_agent, harness, bring, work):
    allowed = []

    def answer(turn):
        allowed.append(round((datetime.fromisoformat(turn["deadline"]) - timezone.now()).total_seconds() / 20))
        return {"hang?": Response(202), "fail?": Response(400)}.get(turn["text"]) or obliging(turn)

    harness.answer = answer
    _, call = bring()
    ask(call, "hang?", "two?", "fail?", "four?")
    work(minutes=2)
    assert call.answers == [SORRY, "You asked: two?", SORRY, "You asked: four?"] and allowed == [6, 1, 6, 6]
