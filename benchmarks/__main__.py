import argparse
import os
import pkgutil
import platform
from importlib import import_module

import benchmarks
from benchmarks.bench import Bench
from tests import environment

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("modules", nargs="*", help="all unless named")
parser.add_argument("--setup", choices=["embedded", "shared"], help="both unless named")
parser.add_argument("--quick", action="store_true", help="a tenth of the repeats")
parser.add_argument("--history", action="store_true", help="start with 10,000 meetings and a million lines")
options = parser.parse_args()

has_servers = bool(environment.POSTGRESQL and environment.REDIS)
if options.setup == "shared" and not has_servers:
    parser.error("set WILLOW_TEST_DATABASE_URL and WILLOW_TEST_REDIS_URL")
names = options.modules or [each.name for each in pkgutil.iter_modules(benchmarks.__path__) if each.name != "__main__"]

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for setup in [options.setup] if options.setup else ["embedded", "shared"][: 1 + has_servers]:
    print(f"\n| {'Embedded' if setup == 'embedded' else 'PostgreSQL and Redis'} | Measured | Target |\n|---|---|---|")
    for name in names:
        if run := getattr(import_module(f"benchmarks.{name}"), "run", None):
            for figure in run(Bench(shared=setup == "shared", quick=options.quick, history=options.history)):
                print(f"| {figure.work} | {figure.measured} | {figure.target} |", flush=True)
