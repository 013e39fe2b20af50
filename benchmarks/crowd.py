"""Part of `live`: whether 200 bridges and 200 open pages slow a mention.

The rooms' talk and the watchers each come from a process of their own, so neither shares an interpreter with the
timing. Rounds with and without watchers alternate, and each is reported, so that the machine's own noise shows.
"""

import asyncio
import json
import multiprocessing
import queue
import random
import re
import time
from collections import defaultdict
from contextlib import contextmanager

import requests
import urllib3
from websockets.asyncio.client import connect
from websockets.sync import client as sync

from benchmarks.bench import Figure, Times
from benchmarks.history import Talk
from benchmarks.meeting import live_call
from tests.standins.recall_call import signed_headers
from tests.web.visitor import PASSWORD, Visitor

CROWD = 200
SECONDS_A_LINE = 6
LINES_HEARD = 20
ROUNDS = 3
CPU_SECONDS = 10
# Mentions come at random, so that they meet the watchers' periodic work as often as real ones would.
MEAN_GAP_SECONDS = 0.1

processes = multiprocessing.get_context("spawn")


def talk(webhooks, ready):
    """Posts lines at the rooms' pace."""
    ready.release()
    due = time.monotonic()
    for url, secret, family, body in webhooks:
        due += random.expovariate(CROWD / SECONDS_A_LINE)
        time.sleep(max(due - time.monotonic(), 0))
        assert urllib3.request("POST", url, body=body, headers=signed_headers(secret, body, family)).status < 300


def watch(willow_url, key, cookies, streams, ready, heard):
    """Each meeting gets a bridge, and a page that does as willow.js does."""
    browser = requests.Session()
    browser.cookies.update(cookies)

    async def bridge(url):
        async with connect(url, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None) as stream:
            await stream.recv()
            ready.release()
            async for _ in stream:
                heard[0] += 1

    async def page(url, html):
        address, after, ticket = (re.search(f'data-{name}="(.+?)"', html)[1] for name in ("stream", "after", "ticket"))
        async with connect(
            f"{address}?after={after}", subprotocols=[f"bearer.{ticket}"], proxy=None, ping_interval=None
        ) as stream:
            ready.release()
            async for message in stream:
                if (news := json.loads(message))["type"] == "lines":
                    heard[1] += news["html"].count("<li")
                else:
                    await asyncio.to_thread(browser.get, url, headers={"Willow-Phase": "live", "Willow-After": after})

    async def everyone():
        async with asyncio.TaskGroup() as watchers:
            for each in streams:
                watchers.create_task(bridge(each["stream_url"]))
            for url in (f"{willow_url}/meetings/{each['meeting_id']}" for each in streams):
                watchers.create_task(page(url, (await asyncio.to_thread(browser.get, url)).text))

    asyncio.run(everyone())


@contextmanager
def running(target, *arguments, starts=1, after=()):
    ready = processes.Semaphore(0)
    process = processes.Process(target=target, args=[*arguments, ready, *after])
    process.start()
    try:
        assert all(ready.acquire(timeout=90) for _ in range(starts))
        yield
        assert process.is_alive()
    finally:
        process.kill()
        process.join()


def talking(calls, seconds):
    words, webhooks = Talk(random.randrange(10**6)), []
    for _ in range(seconds * CROWD // SECONDS_A_LINE):
        call = random.choice(calls)
        with call.holding() as events:
            call.speak(*words.line())
        webhooks += events
    return running(talk, webhooks)


def share_of_a_core(willow, seconds):
    before, start = willow.cpu_seconds(), time.perf_counter()
    time.sleep(seconds)
    return (willow.cpu_seconds() - before) / (time.perf_counter() - start)


def mentions(willow, repeats):
    """From the mention's webhook to its answer at the provider, in a meeting that nobody watches."""
    _, call = live_call(willow, LINES_HEARD)
    answered, post, times = queue.Queue(), call.api_send_chat_message, Times()
    willow.harness.answer = lambda turn: f"Answer {turn['turn_id']}."
    call.api_send_chat_message = lambda body: answered.put(time.perf_counter()) or post(body)
    for number in range(repeats):
        with call.holding() as events:
            call.write(f"Guest {number}", f"@Support Agent question {number}?")
        start = time.perf_counter()
        call.deliver(events[0])
        times.append(answered.get(timeout=30) - start)
        willow.harness.forget()
        time.sleep(random.uniform(0.02, 2 * MEAN_GAP_SECONDS - 0.02))
    return times


def lines_to_a_bridge(willow, repeats):
    meeting, call = live_call(willow)
    url, times = willow.dana.post("/bridge", {"meeting_id": meeting["id"]})["stream_url"], Times()
    with sync.connect(url, additional_headers={"Authorization": f"Bearer {willow.dana.key}"}, proxy=None) as stream:
        stream.recv()
        for number in range(repeats):
            time.sleep(random.uniform(0, 2 * MEAN_GAP_SECONDS))
            start = time.perf_counter()
            call.speak("Priya", f"Line {number}.")
            stream.recv(30)
            times.append(time.perf_counter() - start)
    return times


def measure(bench, willow):
    meetings, calls = zip(*(live_call(willow, LINES_HEARD) for _ in range(CROWD)), strict=True)
    dana = Visitor(willow.url)
    dana.post(willow.run("password", "dana@acme.example").stdout.strip(), {"name": "Dana", "password": PASSWORD})
    streams = [willow.dana.post("/bridge", {"meeting_id": each["id"]}) for each in meetings]
    quiet, busy, times, memory = defaultdict(list), defaultdict(list), defaultdict(list), {}
    relayed = Times()

    def phase(label, watched=False):
        time.sleep(3)  # for those who have just come or gone
        quiet[label].append(share_of_a_core(willow, CPU_SECONDS))
        with talking(calls, 90):
            busy[label].append(share_of_a_core(willow, CPU_SECONDS))
            times[label].append(mentions(willow, bench.repeats(100)))
            if watched:
                relayed.extend(lines_to_a_bridge(willow, bench.repeats(30)))
        memory[label] = willow.memory_mib()

    for _ in range(1 if bench.quick else ROUNDS):
        # A meeting stays followed once it has been watched, and that cost belongs to the watchers.
        willow.shell("from meetings.models import Meeting; Meeting.objects.update(followed=False)")
        phase("unwatched")
        heard = processes.Array("i", 2, lock=False)
        watchers = willow.url, willow.dana.key, dana.http.cookies.get_dict(), streams
        with running(watch, *watchers, starts=2 * CROWD, after=[heard]):
            phase("each with a bridge and an open page", watched=True)
        assert min(heard) > CPU_SECONDS * CROWD / SECONDS_A_LINE / 2, "The watchers did not get the lines"

    for label in times:
        for doing, shares in (("silent", quiet), ("talking", busy)):
            measured = f"{', '.join(f'{share:.1%}' for share in shares[label])} of a core"
            yield Figure(f"{CROWD} meetings {doing}, {label}", f"{measured}; {memory[label]:.0f} MiB")
    for label, rounds in times.items():
        whole, medians = Times(each for one in rounds for each in one), ", ".join(f"{one.ms(50):.1f}" for one in rounds)
        yield Figure(
            f"Mention → answer at the provider, {CROWD} meetings talking, {label}",
            f"{whole.summary()}; p50 by round {medians}",
            "" if label == "unwatched" else "unchanged",
        )
    yield Figure(f"Spoken line → a bridge, beside {CROWD} that are watched", relayed.summary(), "250 ms")
