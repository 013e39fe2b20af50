from dataclasses import replace
from datetime import timedelta

import pytest

from willow.server import outage


def earlier(beat, seconds):
    return replace(beat, steady_seconds=beat.steady_seconds - seconds)


@pytest.mark.parametrize("step", [90, -90, 3000])
@pytest.mark.parametrize("processes", [1, 2])
def test_a_clock_that_steps_leaves_a_healthy_call_alone(dana, agent, recall, bring, work, step, processes):
    meeting, call = bring()
    beats = [outage.beat() for _ in range(processes)]
    for seconds in (step, -step):
        work(seconds=seconds)
        beats = [outage.beat(each) for each in beats]
        call.speak("Priya", "We are still here.")
        work()
    assert recall.in_calls == [call] and len(dana.transcript(meeting)) == 2


@pytest.mark.parametrize(("step", "another_answered", "noticed"), [(90, False, 1), (-90, False, 1), (90, True, 0)])
def test_a_real_standstill_counts_whatever_the_clock_says(work, step, another_answered, noticed):
    mine, lengths = outage.beat(), []

    def note(length, **_):
        lengths.append(length)

    work(seconds=step)
    if another_answered:
        outage.beat()
    outage.ended.connect(note)
    outage.beat(earlier(mine, 90))
    outage.ended.disconnect(note)
    assert [length >= timedelta(seconds=90) for length in lengths] == [True] * noticed
