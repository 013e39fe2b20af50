"""Willow's own share of a spoken answer: from the question's last word arriving to the first clip sent."""

import time

from benchmarks.bench import Figure, Times
from benchmarks.meeting import live_call
from tests.client import AGENT
from tests.process import eventually
from tests.standins.models import Models
from tests.standins.speech import Speech, mp3_of

TARGET = "100 ms"
BETWEEN_WORDS = 0.3


class Others:
    """The time that the model and the speech server take before the first clip, which is not Willow's."""

    def __init__(self, models, speech, harness):
        self.model_seconds = self.speech_seconds = self.rest_seconds = 0
        self.models, self.spent = models, {}
        harness.answer = lambda turn: "Thursday."
        speech.make = lambda text: self.take("speech", self.speech_seconds) or mp3_of(text)

    def take(self, who, seconds):
        start = time.perf_counter()
        time.sleep(seconds)
        self.spent.setdefault(who, time.perf_counter() - start)

    def get_ready(self):
        steps = [lambda: self.take("model", self.model_seconds), "[answer] Thursday. It"]
        self.models.script = [[*steps, lambda: time.sleep(self.rest_seconds), " is."]] * 20
        self.spent = {}


def answers(willow, call, others, repeats):
    times, cpu, prompts = Times(), [], len(others.models.requests)
    for number in range(repeats + 1):
        played, answered = len(call.played), len(call.answers)
        call.clock += 10
        with call.holding() as events:
            call.speak("Priya", f"Support Agent, what did we decide about item {number}?")
        others.get_ready()
        before = willow.cpu_seconds()
        for event in events[:-1]:
            call.deliver(event)
            time.sleep(BETWEEN_WORDS)
        start = time.time()
        call.deliver(events[-1])
        eventually(lambda played=played: call.played[played:])
        cpu.append(willow.cpu_seconds() - before)
        times.append(call.played[played].start - start - sum(others.spent.values()))
        eventually(lambda answered=answered: call.answers[answered:])
        while (left := call.played[-1].end + 2 - time.time()) > 0:
            time.sleep(left)
    each = (len(others.models.requests) - prompts) / (repeats + 1)
    cost = f"{1000 * sum(cpu[1:]) / repeats:.0f} ms CPU" + (f"; {each:.1f} prompts" if each else "")
    return f"{Times(times[1:]).summary()}; {cost}"


def voiced_call(willow, lines):
    willow.recall.fragments = 0
    _, call = live_call(willow, lines)
    eventually(lambda: call.played and call.played[0].end + 2 < time.time())
    return call


def run(bench):
    with Speech() as speech, Models() as models:
        variables = {**speech.environment(), **models.environment(), "WILLOW_MODEL": "anthropic:claude-sonnet-5-6"}
        with bench.serving(**variables) as willow:
            yield from cases(bench, willow, Others(models, speech, willow.harness))


def cases(bench, willow, others):
    def figure(what, repeats, target=TARGET):
        return Figure(f"Spoken question → first clip, {what}", answers(willow, call, others, repeats), target)

    many, few = bench.repeats(30), bench.repeats(15)
    willow.dana.put(f"/agents/{AGENT}/triggers/meetings", {"speak": True})
    for lines in (20, 2000):
        call = voiced_call(willow, lines)
        yield figure(f"harness, punctuated, {lines:,} lines heard", many)
    willow.recall.fragments = 1
    yield figure("harness, unpunctuated, with its 1 s wait for more", few)

    willow.dana.patch(f"/agents/{AGENT}", {"platform": "willow", "config": {}})
    others.rest_seconds = 1
    for lines in (2000, 20):
        call = voiced_call(willow, lines)
        yield figure(f"streamed, the rest taking 1 s more, punctuated, {lines:,} lines heard", many)
    willow.recall.fragments = 1
    yield figure("streamed, unpunctuated, instant model and speech, so the 1 s wait shows", few)
    others.model_seconds, others.speech_seconds = 0.7, 0.3
    yield figure("streamed, unpunctuated, beside a model's 0.7 s and speech's 0.3 s", few)
