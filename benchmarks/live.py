"""The live seat: how soon each part reacts."""

import json
import queue
import subprocess
import time

from benchmarks import crowd
from benchmarks.bench import Figure, Times, timed
from benchmarks.history import Talk
from benchmarks.meeting import live_call
from tests.client import AGENT
from tests.process import eventually, free_port
from tests.standins.meet import Meet

CARD = json.dumps({"kind": "risk", "text": "Thursday leaves no time for review.", "why": "Legal needs a week."})
MAKE_ADVISOR_DUE = """
from datetime import timedelta
from django.db.models import F
from meetings.features.advisors.models import Advisor
from meetings.features.advisors.rounds import advise
Advisor.objects.update(read_at=F("read_at") - timedelta(minutes=1))
for meeting_id in Advisor.objects.values_list("meeting_id", flat=True):
    advise.enqueue(meeting_id)
"""


def spoken(call, text):
    """Delivers a line, and returns when its webhook was sent."""
    with call.holding() as events:
        call.speak("Priya", text)
    start = time.perf_counter()
    call.deliver(events[0])
    return start


def bridge(bench, willow, lines, label):
    meeting, call = live_call(willow, lines)
    variables, talk = {**willow.variables, "WILLOW_API_KEY": willow.dana.key}, Talk(7)
    start = time.perf_counter()
    with subprocess.Popen(
        [*willow.command, "bridge", "tail", meeting["id"]],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=variables,
    ) as tail:
        try:
            for _ in range(lines):
                tail.stdout.readline()
            caught_up, heard = time.perf_counter() - start, Times()
            for _ in range(bench.repeats(200)):
                start = spoken(call, talk.line()[1])
                assert json.loads(tail.stdout.readline())["type"] == "segment"
                heard.append(time.perf_counter() - start)

            def ask_and_answer():
                willow.dana.post(f"/meetings/{meeting['id']}/ask", {"text": "Is that realistic?"})
                asked = json.loads(tail.stdout.readline())
                willow.run("bridge", "answer", asked["id"], "Yes.", WILLOW_API_KEY=willow.dana.key)

            answered = timed(ask_and_answer, bench.repeats(30))
        finally:
            tail.kill()
    yield Figure(f"`bridge tail` starts and catches up, {label}", f"{1000 * caught_up:.0f} ms")
    yield Figure(f"Spoken line → `bridge tail`, {label}", heard.summary(), "250 ms")
    yield Figure(f"Private question → `bridge tail` → `bridge answer` has run, {label}", answered.summary())


def questions(bench, willow):
    meeting, call = live_call(willow, lines=500)
    path, called = f"/meetings/{meeting['id']}", queue.Queue()
    willow.harness.answer = lambda turn: called.put(willow.harness.arrived_at) or f"Answer {turn['turn_id']}."
    willow.dana.put(f"{path}/ask-aloud", {"on": True})

    def posted(action, body):
        start = time.perf_counter()
        willow.dana.post(f"{path}/{action}", body)
        return start

    ways = {
        "Spoken question": lambda number: spoken(call, f"Support Agent, what was item {number}?"),
        "Private question": lambda number: posted("ask", {"text": "What did I miss?"}),
    }
    for label, ask in ways.items():
        times = Times()
        for number in range(bench.repeats(100)):
            start = ask(number)
            times.append(called.get(timeout=30) - start)
            time.sleep(0.05)
        yield Figure(f"{label} → harness called, 500 lines heard", times.summary())

    talk, repeats, before = Talk(3), bench.repeats(1000), willow.cpu_seconds()
    for _ in range(repeats):
        call.speak(*talk.line())
    yield Figure(
        "Transcript webhook, spoken questions on", f"{1000 * (willow.cpu_seconds() - before) / repeats:.1f} ms CPU"
    )


def advisors(bench, willow):
    willow.harness.answer, calls = lambda turn: CARD, bench.repeats(30)
    paths = [f"/meetings/{live_call(willow, lines=500)[0]['id']}" for _ in range(calls)]
    for path in paths:
        willow.dana.post(f"{path}/advisors", {"role": "risk_spotter"})
    before = willow.cpu_seconds()
    willow.shell(MAKE_ADVISOR_DUE)
    eventually(lambda: len(willow.harness.of_kind("meeting_advisor")) == calls)
    eventually(lambda: len(willow.dana.get("/inbox")["items"]) == calls)
    cpu = 1000 * (willow.cpu_seconds() - before) / calls
    tokens = willow.dana.get(f"{paths[0]}/advisors")["tokens_spent"]
    yield Figure("An advisor's longest reading, with its card", f"{cpu:.0f} ms CPU, {tokens:,} tokens counted")


def looped_meet(bench, willow):
    willow.harness.answer = lambda turn: "Thursday."
    with Meet() as meet:
        willow.dana.put(f"/agents/{AGENT}/triggers/meet", meet.settings())
        eventually(lambda: meet.agent)
        socket = meet.dial("meet-text-k3f9")
        yield Figure(
            "Looped Meet: input → result", timed(lambda: socket.ask("Tom: when?"), bench.repeats(200)).summary()
        )


def run(bench):
    with bench.serving(WILLOW_LIVE_PORT=str(free_port())) as willow:
        if bench.shared:
            willow.start("serve", "--role", "live")
        yield from bridge(bench, willow, 20, "20 lines heard")
        yield from bridge(bench, willow, 2000, "two hours heard")
        yield from questions(bench, willow)
        yield from advisors(bench, willow)
        yield from looped_meet(bench, willow)
        yield from crowd.measure(bench, willow)
