"""A mention on each remote platform, what waiting for one costs, and Attendee's webhook."""

import time

from benchmarks.bench import Figure, timed
from benchmarks.history import Talk
from benchmarks.meeting import cpu_ms_each, live_call, new_link
from tests.client import AGENT
from tests.process import eventually
from tests.standins import agentcore
from tests.standins.attendee import Attendee
from tests.standins.claude import Claude
from tests.standins.cursor import Cursor
from tests.standins.remote_agent import NEVER

# The stand-ins for Claude and Cursor answer on the second poll, so their figures are mostly Willow's pauses.
PLATFORMS = {
    "Claude Managed Agents": ("claude_managed", Claude),
    "AgentCore harness": ("agentcore", agentcore.AgentCore),
    "AgentCore runtime": ("agentcore", lambda: agentcore.AgentCore(agentcore.RUNTIME)),
    "Cursor": ("cursor", Cursor),
}


def mentions(bench, willow, label):
    _, call = live_call(willow, lines=500)

    def ask():
        asked = len(call.answers)
        call.write(f"Guest {asked}", f"@Support Agent question {asked}?")
        while len(call.answers) == asked:
            time.sleep(0.002)

    yield Figure(f"Mention → answer on {label}, 500 lines", timed(ask, bench.repeats(20), warm_up=1).summary())


def waiting(bench, willow, standin, label):
    count, known = bench.repeats(100), len(standin.runs)
    standin.script = [NEVER] * count
    for _ in range(count):
        willow.dana.send("Take your time.")
    eventually(lambda: len(standin.runs) == known + count)
    before = willow.cpu_seconds()
    time.sleep(6)
    share = (willow.cpu_seconds() - before) / 6
    yield Figure(f"{count} runs newly waited for on {label}", f"{share:.0%} of a core")


def attendee_webhook(bench):
    with Attendee() as attendee, bench.installation(**attendee.environment()) as willow:
        attendee.status_url, dana = f"{willow.url}/hooks/attendee", willow.set_up()
        willow.serve_all()
        dana.add_agent()
        dana.book(new_link())
        eventually(lambda: attendee.bots and attendee.bot.events)
        call, talk = attendee.bot.admit(), Talk()
        with call.holding() as events:
            for _ in range(bench.repeats(2000)):
                call.speak(*talk.line())
        cpu, times = cpu_ms_each(willow, (lambda event=event: call.deliver(event) for event in events))
        yield Figure("Transcript webhook from Attendee", f"{cpu:.2f} ms CPU; {times.summary()}")


def run(bench):
    for label, (name, make) in PLATFORMS.items():
        with bench.serving() as willow, make() as standin:
            willow.dana.patch(f"/agents/{AGENT}", {"platform": name, "config": standin.config()})
            yield from mentions(bench, willow, label)
            yield from waiting(bench, willow, standin, label)
    yield from attendee_webhook(bench)
