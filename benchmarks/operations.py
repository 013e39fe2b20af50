"""Backup, restore, key rotation and privacy requests, and what admins and Prometheus read, beside a large history."""

import time

import requests

from benchmarks.bench import Figure, timed

KEY, NEXT_KEY = "k" * 64, "n" * 64


def seconds(willow, *command, **variables):
    start = time.perf_counter()
    willow.run(*command, **variables)
    return f"{time.perf_counter() - start:.1f} s"


def privacy_requests(willow, size, attended):
    """Last, since it changes the history. The person speaks in about `attended` meetings."""
    willow.shell(
        "from meetings.models import Line, Meeting; "
        f"Line.objects.filter(meeting__in=Meeting.objects.all()[:{attended}], speaker='Priya').update(speaker='Noor')"
    )
    dana = willow.dana
    start = time.perf_counter()
    export = dana.http.get(f"{dana.base_url}/api/v1/me/export", timeout=600)
    export.raise_for_status()
    took = f"{time.perf_counter() - start:.1f} s, {len(export.content) / 2**20:.1f} MiB"
    yield Figure(f"Export a member's data, {size}", took)

    person = {"names": ["Noor"]}
    yield Figure(f"Look a person up, {size}", timed(lambda: dana.post("/erasures/preview", person), 3).summary())
    start = time.perf_counter()
    dana.post("/erasures", person)
    while not (erasure := dana.get("/erasures")["items"][0])["done_at"]:
        if time.perf_counter() - start > 600:
            raise TimeoutError("The erasure did not finish")
        time.sleep(0.5)
    yield Figure(f"Erase a person from {erasure['meetings']:,} of {size}", f"{time.perf_counter() - start:.1f} s")


def run(bench):
    meetings, lines = bench.repeats(10_000), 20
    size = f"{meetings:,} meetings, {meetings * lines:,} lines"
    with bench.serving(WILLOW_METRICS_TOKEN="token", WILLOW_SECRET_KEY=KEY) as willow:
        willow.shell(f"from benchmarks.history import fill; fill({meetings}, {lines})")

        def scrape():
            requests.get(
                f"{willow.url}/metrics", headers={"Authorization": "Bearer token"}, timeout=60
            ).raise_for_status()

        yield Figure(f"Scrape metrics, {size}", timed(scrape, bench.repeats(50)).summary())
        for path in ("/usage", "/audit", "/failures"):
            yield Figure(
                f"GET {path}, {size}", timed(lambda path=path: willow.dana.get(path), bench.repeats(50)).summary()
            )

        file = willow.folder / "willow.backup"
        yield Figure(f"Back up, {size}", f"{seconds(willow, 'backup', file)}, {file.stat().st_size / 2**20:.1f} MiB")
        with bench.installation(WILLOW_SECRET_KEY=KEY) as other:
            yield Figure(f"Restore, {size}", seconds(other, "restore", file))
            keys = {"WILLOW_SECRET_KEY": NEXT_KEY, "WILLOW_OLD_SECRET_KEYS": KEY}
            yield Figure(f"Rotate the secret key, {size}", seconds(other, "rotatekey", **keys))
        yield from privacy_requests(willow, size, bench.repeats(300))
