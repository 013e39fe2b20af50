"""Willow's own share of a spoken answer: from the question's last word arriving to the first clip sent."""

import time

from benchmarks.bench import Figure, Times
from benchmarks.meeting import live_call
from tests.client import AGENT
from tests.process import eventually
from tests.standins.speech import Speech


def timing(standin, spent):
    """Adds the time that the stand-in itself takes to `spent`."""
    handle = standin.handle

    def timed(request):
        start = time.perf_counter()
        response = handle(request)
        spent.append(time.perf_counter() - start)
        return response

    standin.handle = timed


def answers(willow, call, spent, repeats):
    times, cpu = Times(), []
    for number in range(repeats + 1):
        played = len(call.played)
        call.clock += 10
        with call.holding() as events:
            call.speak("Priya", f"Support Agent, what was item {number}?")
        for event in events[:-1]:
            call.deliver(event)
        spent.clear()
        before, start = willow.cpu_seconds(), time.time()
        call.deliver(events[-1])
        eventually(lambda played=played: call.played[played:])
        cpu.append(willow.cpu_seconds() - before)
        times.append(call.played[played].start - start - sum(spent))
        time.sleep(call.played[played].end - time.time() + 0.1)
    return f"{Times(times[1:]).summary()}; {1000 * sum(cpu[1:]) / repeats:.0f} ms CPU"


def run(bench):
    with Speech() as speech, bench.serving(**speech.environment()) as willow:
        willow.dana.put(f"/agents/{AGENT}/triggers/meetings", {"speak": True})
        willow.harness.answer, spent = lambda turn: "Thursday.", []
        timing(speech, spent)
        timing(willow.harness, spent)
        for lines in (20, 2000):
            _, call = live_call(willow, lines)
            eventually(lambda call=call: call.played and call.played[0].end + 2 < time.time())
            took = answers(willow, call, spent, bench.repeats(50))
            yield Figure(f"Spoken question → first clip sent, {lines:,} lines heard", took, "100 ms")
        willow.recall.fragments = 1
        took = answers(willow, call, spent, bench.repeats(20))
        yield Figure("The same word by word, unpunctuated, with its 1 s wait for more", took, "100 ms")
