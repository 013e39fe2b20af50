"""Mail: from a webhook's POST, through DKIM and the agent, to the answer at an SMTP server."""

import json
import time
from itertools import count

from benchmarks.bench import Figure, timed
from tests.process import ROOT
from tests.standins import letters
from tests.standins.dns import Dns
from tests.standins.letters import ics, letter
from tests.standins.post import PASSWORD, soon, to_sendgrid
from tests.standins.smtp import Smtp

MEMBERS = 10  # each may be answered 60 times an hour


def run(bench):
    with Dns() as dns, Smtp() as smtp:
        dns.records = letters.dkim_records()
        variables = {
            "EMAIL_AGENT_DOMAIN": letters.DOMAIN,
            "EMAIL_DNS_SERVER": dns.address,
            "EMAIL_ANYMAIL": json.dumps({"WEBHOOK_SECRET": PASSWORD}),
        }
        with bench.serving(**smtp.environment(), **variables) as willow:
            willow.dana.put("/agents/support-agent/triggers/email", {})
            for number in range(MEMBERS):
                willow.dana.post("/members", {"email": f"m{number}@acme.example"})
            yield from _figures(bench, willow, smtp)


def _figures(bench, willow, smtp):
    numbers, start = count(), soon(minutes=30)

    def question(text="What can you do?"):
        return letter(text, by=f"m{next(numbers) % MEMBERS}@acme.example")

    def invitation(*lines, start=start):
        number = next(numbers)
        return letter(calendar=ics(start, *lines, uid=f"u{number}", url=f"https://zoom.us/j/{10**9 + number}"))

    def send(mails, answers):
        expected, deadline = len(smtp.sent) + answers * len(mails), time.monotonic() + 600
        for raw in mails:
            to_sendgrid(willow.url, raw)
        while len(smtp.sent) < expected:
            assert time.monotonic() < deadline, "A mail went unanswered"
            time.sleep(0.001)

    def one_by_one(write, answers, repeats):
        mails = [write() for _ in range(repeats + 1)]  # signed beforehand
        return timed(lambda: send([mails.pop()], answers), repeats, warm_up=1).summary()

    yield Figure("A mailed question to its answer", one_by_one(question, 1, bench.repeats(100)))
    large = ("x" * 70 + "\n") * 120_000
    yield Figure("The same, 8 MB", one_by_one(lambda: question(large), 1, 3))
    yield Figure("An invitation to its confirmation and acceptance", one_by_one(invitation, 2, bench.repeats(100)))
    old = f"DTSTART;TZID=Europe/Berlin:{start.year - 10}0101T100000"
    yield Figure(
        "The same, for a daily series ten years old",
        one_by_one(lambda: invitation("RRULE:FREQ=DAILY", start=old), 2, bench.repeats(30)),
    )

    mails, recall = [invitation() for _ in range(bench.repeats(500))], willow.recall
    expected, began, cpu = len(recall.bots) + len(mails), time.perf_counter(), willow.cpu_seconds()
    send(mails, 2)
    while len(recall.bots) < expected:
        time.sleep(0.01)
    each = 1000 * (willow.cpu_seconds() - cpu) / len(mails)
    yield Figure(
        f"{len(mails)} invitations at once, answered and booked, with the provider's limit lifted",
        f"{time.perf_counter() - began:.1f} s, {each:.0f} ms of CPU each",
    )

    files = sorted(map(str, (ROOT / "tests/cases/invites").glob("*.eml")))
    took = timed(lambda: willow.run("explain", "invite", *files), 3, warm_up=0)
    yield Figure(f"`willow explain invite`, {len(files)} mails, start-up included", f"{took.ms(50):.0f} ms")
