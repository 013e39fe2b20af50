"""What the benchmarks share: a running Willow, and ways to measure it."""

import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from tests.process import ROOT, Installation, eventually
from tests.standins.harness import Harness
from tests.standins.recall import Recall


@dataclass
class Figure:
    work: str
    measured: str
    target: str = ""


class Times(list):
    """Seconds."""

    def ms(self, percentile):
        return 1000 * (statistics.quantiles(self, n=100, method="inclusive")[percentile - 1] if self[1:] else self[0])

    def summary(self):
        return f"p50 {self.ms(50):.1f} ms, p99 {self.ms(99):.1f} ms"


def timed(action, repeats, warm_up=3):
    for _ in range(warm_up):
        action()
    times = Times()
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return times


# Each is still counted, so that its cost is measured.
LIFTED = {
    f"WILLOW_LIMIT_{name}": "100000000"
    for name in ("LIVE_BOTS", "API_CALLS_PER_MINUTE", "PARTICIPANT_QUESTIONS", "MEETING_QUESTIONS")
} | {"RECALL_CREATES_PER_MINUTE": "0", "RECALL_LISTS_PER_MINUTE": "0"}


class Measured(Installation):
    def family(self):
        parents = [psutil.Process(process.pid) for process in self.processes]
        return [each for parent in parents for each in [parent, *parent.children(recursive=True)]]

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.family())

    def memory_mib(self):
        return sum(process.memory_info().rss for process in self.family()) / 2**20

    def shell(self, code):
        """Runs Python with Django set up on this installation's database, and returns what it printed."""
        return self.run("shell", "--no-imports", "-c", code, PYTHONPATH=str(ROOT)).stdout

    def serve_all(self, web_processes=1):
        """Embedded, one command. Otherwise the roles apart, with two workers of each kind."""
        if self.shared:
            for work in ("chat", "chat", "rest", "rest"):
                self.start("serve", "--role", "worker", "--work", work)
            self.start("serve", "--role", "scheduler")
        self.serve(*(["--role", "web", "--processes", str(web_processes)] if self.shared else []))
        eventually(lambda: self.log.read_text().count("Willow is at") >= len(self.processes) + web_processes - 1, 120)

    def serve_these(self, commands):
        for command in commands:
            self.start(*command, "--host", "127.0.0.1", "--port", str(self.port))
        eventually(lambda: self.log.read_text().count("Willow is at") > len(commands) and self.is_up(), 120)


@dataclass
class Bench:
    shared: bool
    quick: bool = False
    history: bool = False

    def repeats(self, full):
        return max(full // 10, 3) if self.quick else full

    @contextmanager
    def installation(self, **variables):
        with (
            tempfile.TemporaryDirectory() as folder,
            Measured(folder, shared=self.shared, **LIFTED | variables) as willow,
        ):
            yield willow

    @contextmanager
    def serving(self, web_processes=1, commands=(), **variables):
        """Acme's admin is `.dana`; Support Agent is on `.harness`. The provider's rate limits are lifted."""
        sys.setswitchinterval(0.0005)  # or one busy stand-in would hold up the others for 5 ms at a time
        with Recall() as recall, Harness() as harness, self.installation(**recall.environment(), **variables) as willow:
            recall.status_url, recall.limits_rates = f"{willow.url}/hooks/recall", False
            willow.recall, willow.harness, willow.dana = recall, harness, willow.set_up()
            willow.serve_these(commands) if commands else willow.serve_all(web_processes)
            willow.dana.add_agent(harness=harness)
            if self.history:
                willow.shell("from benchmarks.history import fill; fill(10_000, 100)")
            yield willow
