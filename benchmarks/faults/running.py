"""Plays the meetings, and meanwhile kills Willow's processes and servers."""

import json
import random
import re
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import requests

from benchmarks.bench import LIFTED
from benchmarks.faults import agent, judging, more_ways, standins, ways
from benchmarks.faults.servers import Servers
from benchmarks.faults.standins import PATIENCE, Dice
from tests.client import AGENT, Client
from tests.process import Installation, eventually
from tests.standins import letters, post

SETTLE_SECONDS = 240
SHARE_OF_FAULTS = 0.1
# A member's mails are answered 60 times an hour, and a quarter of the meetings are asked for by mail.
MEETINGS_A_MEMBER = 150
METRICS_TOKEN = "fault-run"


@dataclass
class Report:
    wrong: dict  # what, by meeting
    counts: dict  # a Counter by title


class Outside(ExitStack):
    """Everything that Willow talks to."""

    def __init__(self, seed, *, drops_endings):
        super().__init__()
        names = ("Provider", "Slack", "Mail", "Webhook receiver", "Calendar", "Harness", "Tracker")
        self.dice = {name: Dice(f"{seed}:{name}") for name in names}
        self.recall = self.enter_context(standins.FaultyRecall(self.dice["Provider"], drops_endings=drops_endings))
        self.slack = self.enter_context(standins.FaultySlack(self.dice["Slack"]))
        self.smtp = self.enter_context(standins.FaultySmtp(self.dice["Mail"]))
        self.dns = self.enter_context(standins.FaultyDns(self.dice["Mail"]))
        self.receiver = self.enter_context(standins.FaultyReceiver(self.dice["Webhook receiver"]))
        self.harness = self.enter_context(agent.FaultyHarness(self.dice["Harness"]))
        self.tracker = self.enter_context(agent.FaultyTracker(self.dice["Tracker"]))

    def new_feeds(self):
        return self.enter_context(standins.FaultyFeeds(self.dice["Calendar"]))

    def environment(self):
        return {
            **self.recall.environment(),
            **self.slack.environment(),
            **self.smtp.environment(),
            "EMAIL_AGENT_DOMAIN": letters.DOMAIN,
            "EMAIL_DNS_SERVER": self.dns.address,
            "EMAIL_ANYMAIL": json.dumps({"WEBHOOK_SECRET": post.PASSWORD}),
        }

    def connect(self, admin):
        self.recall.status_url = f"{admin.base_url}/hooks/recall"
        admin.add_agent(harness=self.harness)
        admin.put(f"/agents/{AGENT}/triggers/email", {})
        self.slack.connect(admin)
        self.receiver.secret = admin.post("/webhooks", {"url": self.receiver.url})["secret"]

    def begin_failing(self):
        for dice in self.dice.values():
            dice.share = SHARE_OF_FAULTS


class Chaos:
    def __init__(self, willow, servers, seed):
        self.willow, self.servers, self.chance, self.struck = willow, servers, random.Random(seed), Counter()
        # From when to when a sender of mail, or its database, was going down.
        self.crashes = []
        names = ["web", "worker 1", "worker 2", "scheduler"] if servers else ["web"]
        self.roles = {role: self._start(role) for role in names}
        eventually(willow.is_up, 120)

    def _start(self, role):
        arguments = ["--role", role.split()[0]] if self.servers else []
        return self.willow.start("serve", "--port", str(self.willow.port), *arguments)

    def strike_until(self, done, every, at_most):
        targets = [*self.roles, *(["flush_redis", "restart_redis", "restart_postgresql"] if self.servers else [])]
        left = []
        while self.struck.total() < at_most and not done.wait(self.chance.uniform(0.5, 1.5) * every):
            left = left or self.chance.sample(targets, len(targets))
            self._strike(left.pop())
            eventually(self.willow.is_up, 120)

    def _strike(self, target):
        began = time.monotonic()
        if process := self.roles.get(target):
            process.kill()
            process.wait()
        else:
            getattr(self.servers, target)()
        if not self.servers or target.startswith(("worker", "restart_postgresql")):
            self.crashes.append((began, time.monotonic()))
        self.struck[f"SIGKILL {target.split()[0]}" if process else target.replace("_", " ")] += 1
        if process:
            eventually(lambda: target != "web" or not self.willow.is_up())
            self.roles[target] = self._start(target)


def _cast(willow, admin, outside, crashes, meetings, *, slow):
    api, slack = ways.ByApi(outside.receiver, crashes), ways.BySlack(outside.slack)
    mail, invitation = ways.ByMail(outside.smtp, crashes), ways.ByInvitation(outside.smtp, crashes)
    steps, calendar = more_ways.WithSteps(outside, crashes), more_ways.ByCalendar(outside, crashes)
    turns = [api, slack, mail, steps, calendar, slack, invitation, more_ways.ByImport(outside.receiver, crashes)]
    turns = [*turns, *[more_ways.ByMovedEvent(outside, crashes)] * slow, *turns, *turns]
    writer = admin
    for number in range(meetings):
        if number and not number % MEETINGS_A_MEMBER:
            admin.post("/members", {"email": (address := f"member{number}@acme.example")})
            writer = Client(willow.url, willow.run("apikey", address).stdout.strip(), address)
        way = turns[number % len(turns)]
        yield ways.Story(number, way, writer if isinstance(way, ways.ByMail) else admin)


def _play(story, recall, seed):
    chance = random.Random(f"{seed}:{story.number}")
    story.way.ask(story)
    if not story.way.bots:
        return
    try:
        call = eventually(lambda: recall.calls_to[story.url], PATIENCE / 2, every=0.25)[0]
    except AssertionError:
        return  # it is judged with the others
    call.knock()
    if chance.random() < 0.1:
        story.admitted = False
        call.end("timeout_exceeded_waiting_room")
        return
    call.admit()
    for number in range(ways.LINES):
        call.speak("Priya", f"This is line{number}.")
        if number % 3 == 1:
            call.write("Tomas", f"@Support Agent question {number}?")
        time.sleep(chance.uniform(0, 0.7))
    if chance.random() < 0.5:
        call.passages.clear()  # so that the final transcript cannot hide a live line that was lost
    call.end(*chance.choice([("call_ended_by_host",)] * 9 + [("bot_errored", "fatal")]))
    story.way.follow_up(story)


def _is_idle(willow):
    """Until then something may still be sent a second time."""
    metrics = requests.get(f"{willow.url}/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}, timeout=30)
    jobs = re.findall(r"^willow_jobs_\w+\{.*\} (\S+)$", metrics.text, re.M)
    return jobs and not any(map(float, jobs))


def _judge(willow, stories, outside):
    def wrong_with(story):
        return judging.wrong_with(story, outside.recall.calls_to[story.url], outside.harness)

    unsettled = list(stories)

    def has_settled():
        unsettled[:] = filter(wrong_with, unsettled)
        return not unsettled and _is_idle(willow)

    try:
        eventually(has_settled, SETTLE_SECONDS, every=1)
    except AssertionError:
        wrong = {} if unsettled else {"Willow": ["work that never finished"]}
    else:
        wrong = {}
    return wrong | {f"{story.number}, by {story.way.name}": found for story in stories if (found := wrong_with(story))}


def fault_run(meetings, *, embedded, seed=0, at_once=25, strike_every=6, strikes=1000, slow=True):
    """Willow takes a minute or so to notice a dropped ending or a moved event. Only a `slow` run has those."""
    with ExitStack() as stack:
        outside = stack.enter_context(Outside(seed, drops_endings=slow))
        servers = None if embedded else stack.enter_context(Servers())
        variables = outside.environment() | LIFTED | {"WILLOW_METRICS_TOKEN": METRICS_TOKEN}
        variables |= {"DATABASE_URL": servers.database_url, "REDIS_URL": servers.redis_url} if servers else {}
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        willow = stack.enter_context(Installation(folder, shared=False, **variables))
        admin = Client(willow.url, willow.set_up().key, letters.DANA)
        chaos, recall = Chaos(willow, servers, seed), outside.recall
        outside.connect(admin)
        stories, done = list(_cast(willow, admin, outside, chaos.crashes, meetings, slow=slow)), threading.Event()
        for way in {story.way for story in stories}:
            way.prepare(admin, [story for story in stories if story.way is way])
        outside.begin_failing()

        with ThreadPoolExecutor(1) as striker, ThreadPoolExecutor(at_once) as players:
            striking = striker.submit(chaos.strike_until, done, strike_every, strikes)
            try:
                list(players.map(lambda story: _play(story, recall, seed), stories))
            finally:
                done.set()
            striking.result()
        recall.late.shutdown()

        if wrong := _judge(willow, stories, outside):
            print(willow.log.read_text()[-20_000:])
        return Report(wrong, _count(stories, outside, chaos))


def _count(stories, outside, chaos):
    def repeats(standin):
        answers = (ways.without_excused_repeats(each, chaos.crashes) for each in standin.arrivals.values())
        return Counter(why for each in answers for why in each.excused_repeats)

    calls = outside.recall.bots.values()
    return {
        "Meetings by way": Counter(story.way.name for story in stories),
        "Meetings by what was due": Counter("a summary" if story.admitted else "a failure" for story in stories),
        "Kills and restarts": chaos.struck,
        **{f"{name} faults": dice.counts for name, dice in outside.dice.items()},
        "Mail repeated after an unknown outcome": repeats(outside.smtp),
        "Outgoing webhooks repeated after an unknown outcome": repeats(outside.receiver),
        "Reviews": Counter("given up" if failed else "answered" for failed in outside.harness.failed_last.values()),
        "Tickets": Counter(
            "filed" if outside.tracker.filed(agent.ticket_title(step, story.place)) else "not filed"
            for story in stories
            if story.admitted and isinstance(story.way, more_ways.WithSteps)
            for step in agent.STEPS
        ),
        "Mentions answered": Counter({"in the meeting chat": len(judging.mentions_answered(calls))}),
    }
