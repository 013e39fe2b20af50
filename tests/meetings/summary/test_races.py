"""Merging and checking are done before the meeting's lock is taken, so the transcript may change in between."""

from django.db import transaction

from agents.briefing import Reply
from agents.kinds import turn_kinds
from agents.models import Turn
from meetings.models import Bot, Line
from meetings.providers.base import Speech
from meetings.transcript.merging import Merge
from tests.standins.server import Response

SHIP, HIRE = "We decided to ship the beta on Friday.", "We decided to hire another designer this spring."


def test_a_line_that_comes_while_the_final_transcript_is_merged_is_not_doubled(dana, agent, bring):
    meeting, call = bring()
    call.speak("Priya", SHIP)
    bot = Bot.objects.get()
    merge = Merge(bot, [[Speech("Priya", SHIP, 0, 3)], [Speech("Tom", HIRE, 4, 7)]])
    call.speak("Tom", HIRE)
    merge.store(bot)
    assert [line["text"] for line in dana.transcript(meeting)] == [SHIP, HIRE]


def test_a_line_that_is_dropped_while_the_summary_is_checked_is_not_quoted(dana, custom_agent, harness, hold):
    output = {"overview": "A call.", "decisions": [{"text": said, "quote": said} for said in (SHIP, HIRE)]}
    harness.answer = lambda turn: (
        Response(200, {"output": output}) if turn["kind"] != "meeting_review" else Response(202)
    )
    meeting = hold(f"Priya: {SHIP}", f"Tom: {HIRE}")
    turn, kind = Turn.objects.get(kind="meeting_review"), turn_kinds["meeting_review"]
    prepared = kind.prepare(turn, Reply())
    assert len(prepared.result.notes.decisions) == 2
    Line.objects.filter(text=HIRE).delete()
    with transaction.atomic():
        kind.finish(turn, prepared)
    assert [decision["text"] for decision in dana.meeting(meeting)["notes"]["decisions"]] == [SHIP]
