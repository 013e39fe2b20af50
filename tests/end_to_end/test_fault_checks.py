"""Each check of the fault run can fail."""

from types import SimpleNamespace

import pytest

from benchmarks.faults.agent import REPLY, STEPS, UNTRUE, FaultyHarness, FaultyTracker, ticket_title
from benchmarks.faults.judging import NOT_ADMITTED, wrong_with
from benchmarks.faults.more_ways import ByImport, WithSteps
from benchmarks.faults.standins import Arrival, Dice
from benchmarks.faults.ways import Answers, Story, Way, without_excused_repeats


@pytest.fixture
def harness():
    with FaultyHarness(Dice(0)) as standin:
        yield standin


def test_each_kind_of_wrong_is_found(dana, custom_agent, harness, bring, work):
    meeting, call = bring()
    call.speak("Priya", "This is line1.")
    call.write("Tomas", "@Support Agent when?")
    work()
    call.end()
    work()
    summary = f"{dana.meeting(meeting)['summary']}\n/meetings/{meeting['id']}"

    def judge(*texts, admitted=True, bots=1, **changes):
        record = {**vars(call), "over": True, "acknowledged": ["line1"], "acknowledged_in_call": ["line1"], **changes}
        way = Way()
        way.answers = lambda _: Answers(list(texts))
        return wrong_with(Story(0, way, dana, admitted), [SimpleNamespace(**record)] * bots, harness)

    assert judge(summary) == judge(f"I'm not in the call. {NOT_ADMITTED}", NOT_ADMITTED, admitted=False) == []
    assert judge() == judge(admitted=False) == ["0 summaries and 0 stated failures"]
    assert judge(summary, f"{summary} ") == ["2 summaries and 0 stated failures"]
    assert judge(summary, NOT_ADMITTED) == ["1 summaries and 1 stated failures"]
    assert judge(summary, f"{REPLY} a", f"{REPLY} b") == judge(summary, "Hi", "Hi") == ["something said twice"]
    assert judge(summary, bots=2, sent=[]) == ["2 bots"]
    assert judge(summary, over=False) == ["a bot left"]
    assert judge(summary, media_deleted=False) == ["a recording left"]
    assert judge(summary.replace("line1", "")) == ["an acknowledged line missing"]
    assert judge(summary, acknowledged=["line1", "line2"]) == ["an acknowledged line missing"]
    assert judge(summary, sent=call.sent * 2) == ["a mention answered twice"]

    unreviewed, missed = f"{UNTRUE} It was not reviewed. {summary}", ["notes that missed their review"]
    assert judge(unreviewed) == missed
    harness.failed_last[meeting["id"]] = True
    assert judge(unreviewed) == [] and judge(f"{UNTRUE} {summary}") == missed
    harness.failed_last.clear()
    assert judge(summary) == missed


def test_a_ticket_that_is_lost_doubled_or_early_is_found(dana, custom_agent, harness, bring, work):
    with FaultyTracker(Dice(0)) as tracker:
        way = WithSteps(SimpleNamespace(receiver=None, tracker=tracker, harness=harness), [])
        way.prepare(dana, [])
        tracker.dice.share = 1
        meeting, call = bring(**way.fields)
        call.speak("Priya", "This is line1.")
        call.end()
        work()
        story = Story(0, way, dana, place=meeting["id"])
        assert way.wrong_with(story) == ["a ticket missing", "steps that never finished"]
        tracker.calls.append(SimpleNamespace(arguments={"title": ticket_title(STEPS[1], meeting["id"])}))
        way.follow_up(story)
        work()
        assert way.wrong_with(story) == ["a ticket filed twice", "a ticket filed before its approval"]
        assert tracker.dice.counts == {"502 after acting": 2}


def test_an_import_that_is_lost_is_found(dana):
    story = Story(0, way := ByImport(SimpleNamespace(arrivals={"": []}), []), dana, lines=["Goodbye file0."])
    assert way.wrong_with(story) == ["found 0 times by search", "an imported line missing"]


@pytest.mark.parametrize(
    ("second_id", "confirmed", "crashes", "excused"),
    [
        ("a", False, [], True),
        ("a", True, [(10.1, 10.2)], True),
        ("a", True, [], False),
        ("a", True, [(15.5, 16)], False),
        ("a", True, [(5, 6)], False),
        ("b", False, [(10.1, 10.2)], False),
    ],
)
def test_a_repeat_is_excused_only_by_an_unknown_outcome(second_id, confirmed, crashes, excused):
    arrivals = [Arrival("a", "Notes", confirmed, at=10), Arrival(second_id, "Notes", True, at=20)]
    answers = without_excused_repeats(arrivals, crashes)
    assert (len(answers.texts), len(answers.excused_repeats)) == ((1, 1) if excused else (2, 0))
