import argparse
import time

from benchmarks.faults.running import fault_run

parser = argparse.ArgumentParser("python -m benchmarks.faults")
parser.add_argument("--meetings", type=int, help="1,000 unless embedded, then 200")
parser.add_argument("--embedded", action="store_true")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

count, start = options.meetings or (200 if options.embedded else 1000), time.monotonic()
report = fault_run(count, embedded=options.embedded, seed=options.seed)
setup = "embedded" if options.embedded else "on PostgreSQL and Redis"
print(f"{count} meetings {setup} in {time.monotonic() - start:.0f} s, seed {options.seed}")
for title, counts in report.counts.items():
    print(f"\n{title}: {counts.total()}", *(f"  {name}: {n}" for name, n in sorted(counts.items())), sep="\n")
print(f"\nWent wrong: {len(report.wrong)}", *(f"  {name}: {found}" for name, found in report.wrong.items()), sep="\n")
raise SystemExit(bool(report.wrong))
