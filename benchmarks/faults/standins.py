"""The stand-ins, made unreliable. Each keeps its own record of what it was sent."""

import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests
import urllib3

from tests.process import eventually
from tests.standins import letters, recall_call
from tests.standins.calendars import Feeds
from tests.standins.dns import Dns
from tests.standins.recall import Recall
from tests.standins.receiver import Receiver
from tests.standins.server import HANG_UP, Response
from tests.standins.slack import Slack, rate_limited
from tests.standins.smtp import Smtp

PATIENCE = 600
LAST_EVENTS = (b'"bot.done"', b'"transcript.done"')


class Dice:
    """Picks one service's faults, and counts them. It picks none until `share` is set."""

    def __init__(self, seed):
        self.chance, self.share, self.counts = random.Random(seed), 0, Counter()

    def roll(self, *faults, weight=1):
        if self.chance.random() >= self.share * weight:
            return None
        self.counts[fault := self.chance.choice(faults)] += 1
        return fault


def insist(attempt):
    """As a careful sender would: again and again, until `attempt` neither raises nor returns something false."""

    def once():
        try:
            return attempt()
        except requests.RequestException, urllib3.exceptions.HTTPError:
            return None

    return eventually(once, PATIENCE, every=0.5)


class FaultyRecall(Recall):
    def __init__(self, dice, *, drops_endings):
        super().__init__()
        self.dice, self.drops_endings, self.limits_rates = dice, drops_endings, False
        self.late, self.calls_to = ThreadPoolExecutor(64), defaultdict(list)

    def handle(self, request):
        fault = self.dice.roll("429", "500", "hung up after acting", *["507"] * request.path.endswith("/bot/"))
        if fault and fault.isdecimal():
            return Response(int(fault), headers={"Retry-After": "1"})
        response = super().handle(request)
        return HANG_UP if fault else response

    def new_call(self, *arguments):
        call = FaultyCall(self, *arguments)
        self.calls_to[call.order["meeting_url"]].append(call)
        return call


class FaultyCall(recall_call.Call):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.acknowledged, self.acknowledged_in_call = [], []

    def end(self, *arguments):
        self.acknowledged_in_call = list(self.acknowledged)
        if self.recall.drops_endings and self.recall.dice.roll("every webhook of a bot's end dropped", weight=0.5):
            with self.holding():
                super().end(*arguments)
        else:
            super().end(*arguments)

    def deliver(self, delivery):
        recall = self.recall
        may_drop = recall.drops_endings or not any(event in delivery[3] for event in LAST_EVENTS)
        fault = recall.dice.roll("webhook repeated", "webhook reordered", *["webhook dropped"] * may_drop, weight=2)
        if fault in ("webhook repeated", "webhook reordered"):
            recall.late.submit(self._until_acknowledged, delivery, recall.dice.chance.uniform(0, 1))
        if fault in ("webhook repeated", None):
            self._until_acknowledged(delivery)

    def _until_acknowledged(self, delivery, delay=0):
        url, secret, family, body = delivery

        def post():
            headers = recall_call.signed_headers(secret, body, family)
            return recall_call.http.request("POST", url, body=body, headers=headers).status == 200

        time.sleep(delay)
        insist(post)
        self.acknowledged.append(body.decode())


class FaultySlack(Slack):
    def __init__(self, dice):
        super().__init__()
        self.dice = dice

    def handle(self, request):
        fault = self.dice.roll("429", "500", "500 after acting", "hung up after acting")
        if fault in ("429", "500"):
            return rate_limited(1) if fault == "429" else Response(500)
        response = super().handle(request)
        return {"500 after acting": Response(500), "hung up after acting": HANG_UP}.get(fault, response)


@dataclass
class Arrival:
    id: str  # the same for a repeat
    text: str
    confirmed: bool  # whether the sender was told that it had arrived
    at: float = field(default_factory=time.monotonic)


class FaultySmtp(Smtp):
    def __init__(self, dice):
        super().__init__()
        self.dice, self.arrivals = dice, defaultdict(list)  # by subject and recipients

    async def handle_DATA(self, server, session, envelope):
        fault = self.dice.roll("421", "451", "hung up before acting", "hung up after acting", weight=2)
        if fault in (None, "hung up after acting"):
            mail = letters.Sent(envelope.original_content, envelope.rcpt_tos)
            text = mail.text if mail.part("plain") else ""
            self.arrivals[str(mail["Subject"]), *mail.recipients].append(Arrival(mail["Message-ID"], text, not fault))
        if fault and not fault.isdecimal():
            server.transport.abort()
        return f"{fault} Try again later" if fault else "250 OK"


class FaultyDns(Dns):
    def __init__(self, dice):
        super().__init__()
        self.dice, self.records = dice, letters.dkim_records()

    def finish_request(self, request, client):
        self.failing = bool(self.dice.roll("DNS SERVFAIL"))
        super().finish_request(request, client)


class FaultyReceiver(Receiver):
    """It fails only an event's first attempt, since the third would come over a minute later."""

    def __init__(self, dice):
        super().__init__()
        self.dice, self.tried, self.arrivals = dice, set(), defaultdict(list)  # by meeting
        self.titled = defaultdict(list)  # the same, by the meeting's title

    def handle(self, request):
        event_id = request.headers["webhook-id"]
        fault = None if event_id in self.tried else self.dice.roll("429", "500", "hung up after acting")
        self.tried.add(event_id)
        if fault and fault.isdecimal():
            return Response(int(fault))
        response, data = super().handle(request), request.json["data"]
        text = f"{data['summary'] or data['reason'] or ''}\n{data['url']}"
        self.arrivals[data["id"]].append(arrival := Arrival(event_id, text, not fault))
        self.titled[data["title"]].append(arrival)
        return HANG_UP if fault else response


class FaultyFeeds(Feeds):
    """It never fails twice running, since each failure puts the next look off by a minute and a half."""

    def __init__(self, dice):
        super().__init__()
        self.dice, self.last_fault = dice, {}

    def handle(self, request):
        fault = None if self.last_fault.get(request.path) else self.dice.roll("500", "hung up", weight=2)
        self.last_fault[request.path] = fault
        return {"500": Response(500), "hung up": HANG_UP}.get(fault) or super().handle(request)
