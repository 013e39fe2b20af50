"""The live seat: how soon each part reacts, and whether a crowd of bridges and open pages slows a mention."""

import asyncio
import json
import multiprocessing
import queue
import random
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from websockets.asyncio.client import connect

from benchmarks.bench import Figure, Times, timed
from benchmarks.history import Talk
from benchmarks.meeting import live_call, mentions
from tests.client import AGENT
from tests.process import eventually, free_port
from tests.standins.meet import Meet
from tests.web.visitor import PASSWORD, Visitor

CROWD = 200
SECONDS_A_LINE = 6
TICKET_SECONDS = 300
CARD = json.dumps({"kind": "risk", "text": "Thursday leaves no time for review.", "why": "Legal needs a week."})
MAKE_ADVISOR_DUE = """
from datetime import timedelta
from django.db.models import F
from meetings.advisors.models import Advisor
from meetings.advisors.rounds import advise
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


async def fetch(connection, port, path, headers):
    """Plain HTTP, since a client library would take more of the machine than the server does."""
    reader, writer = connection
    fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    writer.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n{fields}\r\n".encode())
    head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
    if length := re.search(r"content-length: (\d+)", head):
        return head, (await reader.readexactly(int(length[1]))).decode()
    return head, "" if "chunked" not in head else (await reader.readuntil(b"0\r\n\r\n")).decode()


async def watch_page(port, cookie, meeting_id, ready):
    """As willow.js does once a page has been open a while. Its first ticket may run out at any time."""
    await asyncio.sleep(random.uniform(0, 15))
    drop_at = time.monotonic() + random.uniform(0, TICKET_SECONDS)
    connection, ticket, after = await asyncio.open_connection("127.0.0.1", port), "", "0"
    while True:
        if ticket and time.monotonic() > drop_at:
            ticket, drop_at = "expired", float("inf")
        headers = {"Cookie": cookie, "Willow-Phase": "live", "Willow-After": after, "Willow-Ticket": ticket}
        head, _ = await fetch(connection, port, "/hooks/pages/pulse", headers)
        if head.startswith("http/1.1 200"):
            after = re.search(r"willow-after: (\d+)", head)[1]
        else:
            _, page = await fetch(connection, port, f"/meetings/{meeting_id}", headers)
            if not ticket:
                ready.release()
            after, ticket = re.search(r'data-after="(\d+)" data-ticket="(.+?)"', page).groups()
        await asyncio.sleep(2)


async def watch_stream(url, key, ready):
    async with connect(
        url, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None, open_timeout=60
    ) as stream:
        await stream.recv()
        ready.release()
        async for _ in stream:
            pass


def be_the_crowd(port, key, cookie, streams, ready):
    async def crowd():
        await asyncio.gather(
            *(watch_stream(each["stream_url"], key, ready) for each in streams),
            *(watch_page(port, cookie, each["meeting_id"], ready) for each in streams),
        )

    asyncio.run(crowd())


def crowd(bench, willow):
    """Each of the meetings hears a line every few seconds throughout, with the crowd and without it."""
    meetings, calls = zip(*(live_call(willow, lines=5) for _ in range(CROWD)), strict=True)
    dana, done = Visitor(willow.url), Event()
    dana.post(willow.run("password", "dana@acme.example").stdout.strip(), {"name": "Dana", "password": PASSWORD})
    cookie = "; ".join(f"{name}={value}" for name, value in dana.http.cookies.items())

    def keep_talking():
        talk = Talk(5)
        while not done.wait(SECONDS_A_LINE / CROWD):
            random.choice(calls).speak(*talk.line())

    def measure(label, target):
        before, start = willow.cpu_seconds(), time.perf_counter()
        time.sleep(5)
        share = (willow.cpu_seconds() - before) / (time.perf_counter() - start)
        yield Figure(label.capitalize(), f"{share:.0%} of a core, {willow.memory_mib():.0f} MiB")
        yield list(mentions(bench, willow, 20, label, ["", target]))[1]

    with ThreadPoolExecutor(1) as pool:
        talking, processes = pool.submit(keep_talking), multiprocessing.get_context("spawn")
        streams, ready = [], processes.Semaphore(0)
        watchers = processes.Process(target=be_the_crowd, args=[willow.port, willow.dana.key, cookie, streams, ready])
        try:
            yield from measure(f"{CROWD} meetings talking", "")
            streams += [willow.dana.post("/bridge", {"meeting_id": each["id"]}) for each in meetings]
            watchers.start()
            assert all(ready.acquire(timeout=90) for _ in range(2 * CROWD))
            yield from measure(f"{CROWD} meetings talking, each with a bridge and an open page", "unchanged")
            assert watchers.is_alive()
        finally:
            done.set()
            if watchers.pid:
                watchers.kill()
        talking.result()


def run(bench):
    with bench.serving(WILLOW_LIVE_PORT=str(free_port())) as willow:
        if bench.shared:
            willow.start("serve", "--role", "live")
        yield from bridge(bench, willow, 20, "20 lines heard")
        yield from bridge(bench, willow, 2000, "two hours heard")
        yield from questions(bench, willow)
        yield from advisors(bench, willow)
        yield from looped_meet(bench, willow)
        yield from crowd(bench, willow)
