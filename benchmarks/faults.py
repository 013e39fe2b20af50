"""The fault run: meetings go through real processes while everything around them breaks.

python -m benchmarks.faults [--meetings N] [--embedded] [--seed N]
"""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

import requests
import urllib3

from benchmarks.bench import LIFTED, Measured
from benchmarks.servers import Servers
from tests.client import AGENT, Client
from tests.process import eventually
from tests.standins import recall_call
from tests.standins.harness import Harness
from tests.standins.recall import Recall
from tests.standins.server import HANG_UP, Response

LINES = 6
PATIENCE = 600


class FaultyRecall(Recall):
    """Fails a share of calls, before or after acting, and repeats, delays and drops webhooks."""

    def __init__(self, seed):
        super().__init__()
        self.chance, self.limits_rates, self.injected = random.Random(seed), False, Counter()
        self.late = ThreadPoolExecutor(64)

    def handle(self, request):
        faults = ["429", "500", "timeout after acting", *["507"] * request.path.endswith("/bot/")]
        fault = self.chance.choice(faults) if self.chance.random() < 0.1 else None
        self.injected[fault] += 1
        if fault and fault.isdecimal():
            return Response(int(fault), headers={"Retry-After": "1"})
        response = super().handle(request)
        return HANG_UP if fault else response

    def new_call(self, *arguments):
        return FaultyCall(self, *arguments)


class FaultyCall(recall_call.Call):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.acknowledged, self.pending = [], []

    def deliver(self, delivery):
        recall, is_last = self.recall, b'"transcript.done"' in delivery[3] or b'"bot.done"' in delivery[3]
        # The news of a bot's end is never dropped whole, only because Willow would take five minutes to ask.
        fault = recall.chance.choice(["repeated", "reordered", "reordered" if is_last else "dropped", *[None] * 12])
        recall.injected[fault and f"webhook {fault}"] += 1
        if fault in ("repeated", "reordered"):
            self.pending.append(recall.late.submit(self._until_acknowledged, delivery, recall.chance.uniform(0, 1)))
        if fault in ("repeated", None):
            self._until_acknowledged(delivery)

    def _until_acknowledged(self, delivery, delay=0):
        url, secret, family, body = delivery
        time.sleep(delay)
        for _ in range(60):
            try:
                headers = recall_call.signed_headers(secret, body, family)
                if recall_call.http.request("POST", url, body=body, headers=headers).status == 200:
                    self.acknowledged.append(body.decode())
                    return
            except urllib3.exceptions.HTTPError:
                pass
            time.sleep(1)


@dataclass
class Story:
    number: int
    admitted: bool = True
    meeting: dict = field(default_factory=dict)

    @property
    def url(self):
        return f"https://zoom.us/j/{10**10 + self.number}"


class Run:
    def __init__(self, willow, recall, servers, seed):
        self.willow, self.recall, self.servers, self.seed = willow, recall, servers, seed
        self.key, self.roles, self.struck = willow.set_up().key, {}, Counter()

    def start(self, role):
        arguments = ["--role", role.split()[0]] if self.servers else []
        self.roles[role] = self.willow.start("serve", "--port", str(self.willow.port), *arguments)

    def api(self, method, path, body=None, **headers):
        """As a careful client would: again, with the same idempotency key, until it is answered."""

        def attempt():
            try:
                response = Client(self.willow.url, self.key).request(method, path, body, headers=headers)
            except requests.RequestException:
                return None
            return [response.json()] if response.status_code < 500 else None

        return eventually(attempt, PATIENCE, every=0.5)[0]

    def calls(self, story):
        return [call for call in list(self.recall.bots.values()) if call.order["meeting_url"] == story.url]

    def play(self, story):
        chance = random.Random(f"{self.seed}:{story.number}")
        body = {"agent": AGENT, "url": story.url}
        story.meeting = self.api("POST", "/meetings", body, **{"Idempotency-Key": str(story.number)})
        call = eventually(lambda: self.calls(story), PATIENCE, every=0.25)[0]
        call.knock()
        if chance.random() < 0.1:
            story.admitted = False
            call.end("timeout_exceeded_waiting_room")
            return
        call.admit()
        for number in range(LINES):
            call.speak("Priya", f"This is line{number}.")
            if number % 3 == 1:
                call.write("Tomas", f"@Support Agent question {number}?")
            time.sleep(chance.uniform(0, 0.7))
        if chance.random() < 0.5:
            call.passages.clear()  # so that the final transcript cannot hide a live line that was lost
        call.end(*chance.choice([("call_ended_by_host",)] * 9 + [("bot_errored", "fatal")]))

    def strike(self, done, every, at_most):
        chance, strikes = random.Random(self.seed), []
        while self.struck.total() < at_most and not done.wait(chance.uniform(0.5, 1.5) * every):
            others = ["flush_redis", "restart_redis", "restart_postgresql"] if self.servers else []
            strikes = strikes or chance.sample([*self.roles, *others], len(self.roles) + len(others))
            target = strikes.pop()
            if target in self.roles:
                self.roles[target].kill()
                self.roles[target].wait()
                eventually(lambda target=target: target != "web" or not self.willow.is_up())
                self.start(target)
            else:
                getattr(self.servers, target)()
            self.struck[f"SIGKILL {target.split()[0]}" if target in self.roles else target.replace("_", " ")] += 1
            eventually(self.willow.is_up, 120)

    def wrong_with(self, story):
        calls = self.calls(story)
        messages = self.api("GET", f"/sessions/{story.meeting['session_id']}/messages")["items"]
        outcomes = [message["kind"] for message in messages if message["kind"] in ("summary", "failure")]
        kept = str(self.api("GET", f"/meetings/{story.meeting['id']}/transcript"))
        heard = [f"line{number}" for number in range(LINES) if f"line{number}" in str(calls[0].acknowledged)]
        answers = [each["message"] for call in calls for each in call.sent if "You asked" in each["message"]]
        checks = {
            "not exactly one summary or stated failure": outcomes != ["summary" if story.admitted else "failure"],
            "two bots": len(calls) > 1,
            "a bot left": any(not call.over and not call.deleted for call in calls),
            "a recording left": any(call.recorded and not call.media_deleted for call in calls),
            "an acknowledged line missing": any(line not in kept for line in heard),
            "a mention answered twice": len(answers) != len(set(answers)),
        }
        return [what for what, found in checks.items() if found]


def fault_run(meetings, *, embedded, seed=0, at_once=25, strike_every=6, strikes=1000, settle_seconds=180):
    """Returns what went wrong by meeting number, and a count of the faults."""
    with ExitStack() as stack:
        recall, harness = stack.enter_context(FaultyRecall(seed)), stack.enter_context(Harness())
        servers = None if embedded else stack.enter_context(Servers())
        addresses = {"DATABASE_URL": servers.database_url, "REDIS_URL": servers.redis_url} if servers else {}
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        willow = stack.enter_context(Measured(folder, shared=False, **recall.environment(), **addresses, **LIFTED))
        recall.status_url = f"{willow.url}/hooks/recall"
        run = Run(willow, recall, servers, seed)
        for role in ["web", "worker 1", "worker 2", "scheduler"] if servers else ["web"]:
            run.start(role)
        eventually(willow.is_up, 120)
        Client(willow.url, run.key).add_agent(harness=harness)

        stories, done = [Story(number) for number in range(meetings)], threading.Event()
        with ThreadPoolExecutor(1) as chaos, ThreadPoolExecutor(at_once) as players:
            striking = chaos.submit(run.strike, done, strike_every, strikes)
            try:
                list(players.map(run.play, stories))
            finally:
                done.set()
            striking.result()
        recall.late.shutdown()

        deadline, unsettled = time.monotonic() + settle_seconds, stories
        while (unsettled := [story for story in unsettled if run.wrong_with(story)]) and time.monotonic() < deadline:
            time.sleep(2)
        wrong = {story.number: found for story in stories if (found := run.wrong_with(story))}
        if wrong:
            print(willow.log.read_text()[-20_000:])
        del recall.injected[None]
        answered = sum("You asked" in each["message"] for call in recall.bots.values() for each in call.sent)
        return wrong, {**run.struck, **recall.injected, "mentions answered": answered}


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.faults")
    parser.add_argument("--meetings", type=int, help="1,000 unless embedded, then 200")
    parser.add_argument("--embedded", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    count, start = options.meetings or (200 if options.embedded else 1000), time.monotonic()
    wrong, faults = fault_run(count, embedded=options.embedded, seed=options.seed)
    print(f"{count} meetings in {time.monotonic() - start:.0f} s, under {faults}")
    print(f"{len(wrong)} went wrong", *(f"\n{number}: {', '.join(found)}" for number, found in wrong.items()))
    raise SystemExit(bool(wrong))
