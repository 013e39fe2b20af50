"""Starting, and doing nothing."""

import re
import signal
import time

from benchmarks.bench import Figure, timed
from benchmarks.meeting import live_call
from tests.process import ROOT, eventually


def composed(bench):
    """The compose file's commands, once each process has done its kind of work."""
    commands = re.findall(r"command: \[willow, (serve.*)\]", (ROOT / "docker-compose.yml").read_text())
    with bench.serving(commands=[command.replace('"', "").split(", ") for command in commands]) as willow:
        meeting, call = live_call(willow, 100)
        call.write("Guest", "@Support Agent where are we?")
        eventually(lambda: call.answers)
        call.end()
        eventually(lambda: willow.dana.messages(meeting, kind="summary"))
        yield Figure("Memory of the compose file's processes", f"{willow.memory_mib():.0f} MiB")


def run(bench):
    if bench.shared:
        yield from composed(bench)
        return
    with bench.installation() as willow:
        willow.set_up()
        starts = []
        for _ in range(3):
            willow.kill(signal.SIGTERM)
            starts += timed(willow.serve, 1, warm_up=0)
        yield Figure("`willow serve` to ready", f"{sorted(starts)[1]:.2f} s", "2 s")
        time.sleep(1)
        seconds, before = bench.repeats(20), willow.cpu_seconds()
        time.sleep(seconds)
        share = (willow.cpu_seconds() - before) / seconds
        yield Figure("Idle", f"{share:.1%} of a core; {willow.memory_mib():.0f} MiB", "2%")
        for arguments, target in [(["--help"], "0.5 s"), (["apikey", "dana@acme.example"], ""), (["rehearse"], "")]:
            took = timed(lambda arguments=arguments: willow.run(*arguments), 3, warm_up=0)
            yield Figure(f"`willow {arguments[0]}`", f"{took.ms(50) / 1000:.2f} s", target)
