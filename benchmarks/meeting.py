"""One meeting at a time: the transcript webhook, the mention round trip, booking, reading and the summary."""

import itertools
import queue
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import urllib3

from benchmarks.bench import Figure, Times, timed
from benchmarks.history import Talk
from tests.client import AGENT
from tests.process import ROOT, eventually
from tests.standins.server import Response

CLIENTS = 4

numbers = itertools.count(10**10)


def new_link():
    return f"https://zoom.us/j/{next(numbers)}"


def live_call(willow, lines=0, by=None):
    known = len(willow.recall.bots)
    meeting = (by or willow.dana).book(new_link())
    eventually(lambda: len(willow.recall.bots) > known)
    call = list(willow.recall.bots.values())[-1].admit()
    talk = Talk(known)
    for _ in range(lines):
        call.speak(*talk.line())
    return meeting, call


def cpu_ms_each(willow, actions):
    """Returns Willow's CPU time for each, and the wall times."""
    actions, before = list(actions), willow.cpu_seconds()
    pending = iter(actions)
    times = timed(lambda: next(pending)(), len(actions), warm_up=0)
    return 1000 * (willow.cpu_seconds() - before) / len(actions), times


def webhooks(bench, willow):
    _, call = live_call(willow, lines=50)
    talk = Talk()
    with call.holding() as events:
        for _ in range(bench.repeats(4000)):
            call.speak(*talk.line())
    cpu, times = cpu_ms_each(willow, (lambda event=event: call.deliver(event) for event in events))

    with bench.installation(PYTHONPATH=str(ROOT), **willow.recall.environment()) as floor:
        floor.command = [sys.executable, "-m", "benchmarks.floor"]
        floor.start(str(floor.port))
        eventually(floor.is_up)
        redirected = [(f"{floor.url}/hooks/recall", *event[1:]) for event in events]
        for event in redirected[:50]:
            call.deliver(event)
        floor_cpu, _ = cpu_ms_each(floor, (lambda event=event: call.deliver(event) for event in redirected))
        floor.kill(signal.SIGTERM)
    yield Figure("Floor: a bare view that verifies and inserts", f"{floor_cpu:.2f} ms CPU")
    measured = f"{cpu:.2f} ms CPU, {cpu / floor_cpu:.2f}× the floor; {times.summary()}"
    yield Figure("Transcript webhook", measured, "2× the floor")


def mentions(bench, willow, lines, label, targets):
    _, call = live_call(willow, lines)
    called, answered = queue.Queue(), queue.Queue()
    willow.harness.answer = lambda turn: called.put(willow.harness.arrived_at) or f"Answer {turn['turn_id']}."
    post = call.api_send_chat_message
    call.api_send_chat_message = lambda body: answered.put(time.perf_counter()) or post(body)
    to_harness, to_provider, repeats = Times(), Times(), bench.repeats(200)
    before = willow.cpu_seconds()
    for number in range(repeats):
        with call.holding() as events:
            call.write(f"Guest {number}", f"@Support Agent question {number}?")
        start = time.perf_counter()
        call.deliver(events[0])
        to_harness.append(called.get(timeout=30) - start)
        to_provider.append(answered.get(timeout=30) - start)
        willow.harness.forget()
        time.sleep(0.02)
    cpu = 1000 * (willow.cpu_seconds() - before) / repeats
    yield Figure(f"Mention → harness called, {label}", to_harness.summary(), targets[0])
    yield Figure(f"Mention → answer at the provider, {label}", f"{to_provider.summary()}; {cpu:.0f} ms CPU", targets[1])


def booking(bench, willow, agents=1):
    """The peer's figure is for the request alone. Where workers run apart, they are held still to measure that."""
    repeats, known = bench.repeats(2000), len(willow.recall.bots)
    later = (datetime.now(UTC) + timedelta(minutes=50)).isoformat()
    http = urllib3.PoolManager(maxsize=CLIENTS, headers={"Authorization": f"Bearer {willow.dana.key}"})

    slugs = [AGENT, *(willow.dana.add_agent(f"Agent {number}")["slug"] for number in range(1, agents))]

    def book(number):
        body = {"agent": slugs[number % agents], "url": new_link(), "join_at": later}
        assert http.request("POST", f"{willow.url}/api/v1/meetings", json=body).status == 201

    def cost():
        cpu, rate = (willow.cpu_seconds() - before) / repeats, repeats / (time.perf_counter() - start)
        return f"{1000 * cpu:.1f} ms CPU, {rate:.0f} a second"

    apart = [process for process in willow.processes if "worker" in process.args or "scheduler" in process.args]
    for process in apart:
        process.send_signal(signal.SIGSTOP)
    before, start = willow.cpu_seconds(), time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(book, range(repeats)))
    what = "the request alone" if apart else "while bots are being ordered"
    yield Figure(f"Book by API, {CLIENTS} clients, agents: {agents}, {what}", cost(), "7 ms CPU, 240 a second")
    for process in apart:
        process.send_signal(signal.SIGCONT)
    eventually(lambda: len(willow.recall.bots) == known + repeats, 120)
    yield Figure("The same, until every bot is ordered", cost())


def reading(bench, willow):
    meeting, _ = live_call(willow, lines=2000)
    path = f"/meetings/{meeting['id']}/transcript"
    times = timed(lambda: willow.dana.request("GET", path), bench.repeats(200))
    yield Figure("Read a 2,000-line transcript", times.summary(), "12 ms")


def summarize(turn):
    """As a model would: a structure whose twelve items each have to be checked against the transcript."""
    if turn["kind"] == "meeting_review":
        return Response(200, {"output": {"verdicts": [{"id": each["id"], "holds": True} for each in turn["claims"]]}})
    lines = [line for line in turn["meeting"]["transcript"] if len(line["text"]) > 40]
    claims = [{"text": line["text"][:35], "quote": line["text"], "owner": line["speaker"]} for line in lines[::20]]
    output = {"overview": lines[0]["text"], "decisions": claims[:4], "action_items": claims[4:12]}
    return Response(200, {"output": output})


def summaries(bench, willow):
    times = Times()
    willow.harness.answer, willow.recall.transcribes_at_once = summarize, False
    for _ in range(bench.repeats(10)):
        meeting, call = live_call(willow, lines=500)
        call.end()
        time.sleep(0.2)
        start = time.perf_counter()
        call.finish_transcript()
        while not willow.dana.messages(meeting, kind="summary"):
            time.sleep(0.01)
        times.append(time.perf_counter() - start)
    yield Figure("Final transcript (500 lines) ready → summary delivered", times.summary(), "500 ms")


def run(bench):
    with bench.serving() as willow:
        yield from webhooks(bench, willow)
        yield from mentions(bench, willow, 20, "20 lines heard", ["p50 12 ms", "p50 30 ms"])
        yield from mentions(bench, willow, 2000, "two hours heard", ["", "p50 50 ms"])
        yield from reading(bench, willow)
        yield from summaries(bench, willow)
        yield from booking(bench, willow)
    if bench.shared:
        with bench.serving(web_processes=2) as willow:
            for figure in booking(bench, willow, agents=20):
                yield replace(figure, work=f"{figure.work} (two web processes)")
