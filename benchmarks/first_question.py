"""The first question that a process is asked, beside the second. The other modules leave it out as a warm-up."""

import time

from benchmarks.bench import Figure, timed
from benchmarks.meeting import live_call
from benchmarks.tokens import VENDORS
from tests.client import AGENT
from tests.process import eventually
from tests.standins.agentcore import AgentCore
from tests.standins.models import Models

# From being let in until someone has read the notice and typed a question.
SECONDS_BEFORE = 8


def two_questions(willow, label):
    _, call = live_call(willow, lines=20)
    time.sleep(SECONDS_BEFORE)

    def ask():
        asked = len(call.answers)
        call.write(f"Guest {asked}", f"@Support Agent question {asked}?")
        eventually(lambda: call.answers[asked:], every=0.002)

    first, second = timed(ask, 2, warm_up=0)
    return Figure(f"First mention → answer; the second, {label}", f"{1000 * first:.0f} ms; {1000 * second:.0f} ms")


def run(bench):
    if bench.shared:  # each of the workers has a first question of its own
        return
    for model in VENDORS:
        with Models() as models, bench.serving(WILLOW_MODEL=model, **models.environment()) as willow:
            models.script = ["Thursday."] * 2
            willow.dana.patch(f"/agents/{AGENT}", {"platform": "willow", "config": {}})
            yield two_questions(willow, model.partition(":")[0])
    with bench.serving() as willow, AgentCore() as standin:
        willow.dana.patch(f"/agents/{AGENT}", {"platform": "agentcore", "config": standin.config()})
        yield two_questions(willow, "AgentCore")
