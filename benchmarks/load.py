"""Many things at once: live meetings, slow turns, and calls that end together."""

import asyncio
import json
import multiprocessing
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import orjson
import psycopg

from benchmarks.bench import Figure, Times
from benchmarks.history import Talk
from benchmarks.meeting import new_link, summarize
from tests.process import eventually
from tests.standins.harness import Harness
from tests.standins.models import Models
from tests.standins.recall_call import Call, signed_headers

CONNECTIONS = 32
# At 150 words a minute, each meeting sends a fragment every 1.2 seconds.
FRAGMENT_WORDS, FRAGMENT_SECONDS = 3, 1.2
# For each of six processes, where the target is twenty in all.
FEW_CONNECTIONS = {"WILLOW_DATABASE_CONNECTIONS": "4"}


COUNT_WORDS = """from meetings.models import Line
print(sum(len(text.split()) for text in Line.objects.filter(start__gte=3700).values_list("text", flat=True)))"""


def live_calls(willow, count, lines):
    """Seeds meetings that are under way, since an hour of speech cannot be played to each."""
    seeded = json.loads(willow.shell(f"from benchmarks.history import fill_live; fill_live({count}, {lines})"))
    endpoint = {"url": f"{willow.url}/hooks/recall", "events": ["transcript.data", "participant_events.chat_message"]}
    calls = []
    for bot_id, meeting_id in seeded.items():
        order = {"metadata": {"willow_bot": bot_id}, "recording_config": {"realtime_endpoints": [endpoint]}}
        call = willow.recall.bots[bot_id] = Call(willow.recall, bot_id, "zoom", order, None)
        with call.holding():
            call.admit()
        call.clock, call.meeting_id = lines * 3.6, meeting_id
        calls.append(call)
    return calls


class Mentions:
    """Mentions at a steady rate, each timed from when it was due until its answer reaches the provider."""

    def __init__(self, calls):
        self.calls, self.due, self.times = calls, {}, Times()
        for call in calls:
            call.api_send_chat_message = lambda body, call=call: self._answered(call, body)

    def _answered(self, call, body):
        if "Answer" in body["message"]:
            self.times.append(time.perf_counter() - self.due[call.id].pop(0))

    def send(self, rate, seconds, until=lambda: False):
        start, sent = time.perf_counter(), 0
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            while sent < rate * seconds and not until():
                call, due = self.calls[sent % len(self.calls)], start + sent / rate
                time.sleep(max(due - time.perf_counter(), 0))
                self.due.setdefault(call.id, []).append(due)
                pool.submit(call.write, f"Guest {due}", "@Support Agent where are we?")
                sent += 1
        eventually(lambda: len(self.times) >= sent, 120)
        return self.times


def speak(port, secret, bot_ids, rate, seconds, results):
    """A process of its own, with plain sockets, so that sending costs far less than receiving."""
    talk, acknowledged, total = Talk(), 0, int(rate * seconds)
    fragments = [talk.line()[1].lower().strip(".").split()[:FRAGMENT_WORDS] for _ in range(1000)]

    async def sender(lane, start):
        nonlocal acknowledged
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number in range(lane, total, CONNECTIONS):
            if time.monotonic() > start + seconds:
                return
            await asyncio.sleep(start + number / rate - time.monotonic())
            turn, place = divmod(number, len(bot_ids))
            bot, said = bot_ids[place], []
            for at, word in enumerate(fragments[number % 1000], FRAGMENT_WORDS * turn):
                times = {
                    "start_timestamp": {"relative": 3700 + at * 0.4},
                    "end_timestamp": {"relative": 3700.3 + at * 0.4},
                }
                said.append({"text": word, **times})
            data = {"participant": {"id": 1, "name": "Priya"}, "words": said}
            about = {"id": bot, "metadata": {"willow_bot": bot}}
            body = orjson.dumps({"event": "transcript.data", "data": {"bot": about, "data": data}})
            headers = {**signed_headers(secret, body, message_id=str(number)), "Content-Length": len(body)}
            head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            writer.write(f"POST /hooks/recall HTTP/1.1\r\nHost: willow\r\n{head}\r\n".encode() + body)
            answer = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer, re.I)[1]))
            acknowledged += answer.startswith(b"HTTP/1.1 200")

    async def all_senders():
        start = time.monotonic()
        await asyncio.gather(*(sender(lane, start) for lane in range(CONNECTIONS)))
        return time.monotonic() - start

    took = asyncio.run(all_senders())
    results.put((acknowledged, took))


@contextmanager
def counting_connections(willow):
    """Yields a list that ends up holding every count of Willow's PostgreSQL connections."""
    counts, done = [], threading.Event()

    def watch():
        with psycopg.connect(willow.variables["DATABASE_URL"], autocommit=True) as database:
            while not done.wait(0.25):
                sql = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = %s AND backend_type = 'client backend'"
                counts.append(database.execute(sql, [willow.name]).fetchone()[0])

    if willow.shared:
        threading.Thread(target=watch).start()
    try:
        yield counts
    finally:
        done.set()


def steady(bench, willow, meetings):
    count, seconds = bench.repeats(meetings), bench.repeats(60)
    calls = live_calls(willow, count, 1000)
    random.Random(0).shuffle(calls)
    willow.harness.answer = lambda turn: willow.harness.forget() or "Answer."
    cpu_before, rate = willow.cpu_seconds(), count / FRAGMENT_SECONDS
    spawn = multiprocessing.get_context("spawn")
    results = spawn.Queue()
    arguments = (willow.port, willow.recall.secret, [call.id for call in calls], rate, seconds, results)
    spawn.Process(target=speak, args=arguments).start()
    times = Mentions(calls).send(10, seconds)
    acknowledged, took = results.get(timeout=600)
    cores = (willow.cpu_seconds() - cpu_before) / took
    lost = acknowledged * FRAGMENT_WORDS - int(willow.shell(COUNT_WORDS))
    yield Figure(
        f"Mention → answer, with {count:,} meetings an hour in and 10 mentions a second, for {seconds} s",
        f"{times.summary()}; {acknowledged / took:.0f} of {rate:.0f} fragments a second, {lost} words lost; "
        f"{cores:.1f} cores",
        "p99 250 ms, nothing lost",
    )
    if not bench.shared:
        yield Figure("Memory after that load, Custom platform", f"{willow.memory_mib():.0f} MiB", "225 MiB")


def slow_turns(bench, willow, label, rate):
    mentions = Mentions(live_calls(willow, 400, 20))
    mentions.send(5, 4)  # each worker's first turn imports the model's SDK
    mentions.times.clear()
    with counting_connections(willow) as connections:
        times = mentions.send(rate, bench.repeats(20))
    measured = times.summary() + (f"; {max(connections)} connections" if connections else "")
    yield Figure(f"Turns that each wait 2 s, {label} at {rate} a second", measured, "p99 2,500 ms, 20 connections")


def ending_together(bench, willow, length):
    count = bench.repeats(500)
    *ending, room = live_calls(willow, count + 1, length)
    others = Mentions([room, *live_calls(willow, 20, 20)])
    willow.harness.answer = lambda turn: (
        willow.harness.forget() or ("Answer." if turn["kind"] == "meeting_chat" else summarize(turn))
    )
    for number, call in enumerate(ending):
        # The final transcript has every word with its time. It is encoded beforehand, to spare the two cores.
        lines = willow.dana.transcript({"id": call.meeting_id})
        lines[-1]["text"] += " Bye." * (number % 2)  # half differ from the live lines, and have to be aligned
        call.passages = orjson.dumps([call._passage(line["speaker"], line["text"], line["start"]) for line in lines])
    start, finished, joins = time.perf_counter(), [], Times()

    def end_all():
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(Call.end, ending))
        eventually(lambda: all(call.media_deleted for call in ending), 600)
        finished.append(time.perf_counter() - start)

    def join_others():
        while not finished and time.perf_counter() - start < 600:
            asked, known = time.perf_counter(), len(willow.recall.bots)
            willow.dana.book(new_link())
            eventually(lambda known=known: len(willow.recall.bots) > known, 600, every=0.01)
            joins.append(time.perf_counter() - asked)
            time.sleep(1)

    with ThreadPoolExecutor(2) as beside:
        tasks = [beside.submit(end_all), beside.submit(join_others)]
        times = others.send(5, 600, until=lambda: finished)
        for task in tasks:
            task.result()
    measured = f"summarized and deleted in {finished[0]:.1f} s; answers meanwhile {times.summary()}"
    yield Figure(f"{count} calls of {length} lines end together", measured, "30 s")
    yield Figure("Meanwhile, asked to join → bot ordered", f"{joins.summary()}, of {len(joins)}")


def beside_a_dead_harness(bench, willow):
    """Acme's harness takes turns and never answers, while another organization holds a meeting."""
    released, stuck = threading.Event(), live_calls(willow, 700, 0)
    willow.harness.answer = lambda turn: released.wait(120) and None
    with Harness() as healthy:
        other, known = willow.set_up("Other", "olga@other.example"), set(willow.recall.bots)
        other.add_agent(harness=healthy)
        healthy.answer = lambda turn: "Answer."
        other.book()
        room = willow.recall.bots[eventually(lambda: set(willow.recall.bots) - known).pop()].admit()
        for call in stuck:
            call.write("Guest", "@Support Agent hello?")
        times = Mentions([room]).send(10, bench.repeats(10))
        released.set()
    yield Figure(
        "One organization: mention → answer, after another sent its dead harness 700", times.summary(), "unchanged"
    )


def run(bench):
    for meetings in (300, 3000):
        with bench.serving() as willow:
            yield from steady(bench, willow, meetings)
    for rate in (150, 75):
        with bench.serving(**FEW_CONNECTIONS) as willow:
            willow.harness.answer = lambda turn: time.sleep(2) or "Answer."
            yield from slow_turns(bench, willow, "Custom", rate)
    for length in (100, 500):
        with bench.serving() as willow:
            yield from ending_together(bench, willow, length)
    with bench.serving() as willow:
        yield from beside_a_dead_harness(bench, willow)
    model = {"WILLOW_MODEL": "openai-chat:gpt-4o", **FEW_CONNECTIONS}
    with Models() as models, bench.serving(**model, **models.environment()) as willow:
        models.script = [lambda body: time.sleep(2) or "Answer."] * 10_000
        willow.dana.patch("/agents/support-agent", {"platform": "willow"})
        yield from slow_turns(bench, willow, "Willow Agents", 40)
