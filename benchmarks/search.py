"""Search across 10,000 meetings."""

import random
from urllib.parse import quote

from benchmarks.bench import Figure, timed
from benchmarks.history import Talk

LINES = 100


def fill(count, lines_each):
    """Finished meetings, indexed as the job would, the oldest first. Call it through `willow.shell`."""
    from django.db import connection, transaction

    from benchmarks import history
    from meetings.features.search.index import passages, store
    from meetings.transcript.lines import lines_of

    meetings = history.fill(count, lines_each)
    with transaction.atomic():
        for meeting in reversed(meetings):
            store(meeting.pk, list(passages(lines_of(meeting), [meeting.bringer_id])))
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE search_passage")


def run(bench):
    count, words, chance = bench.repeats(10_000), Talk().words, random.Random(1)
    queries = {
        "a word that is in most passages": lambda: chance.choice(words[:3]),
        "two common words": lambda: " ".join(chance.sample(words[:100], 2)),
        "a rare word": lambda: chance.choice(words[5000:]),
        "a question of five words": lambda: " ".join(chance.sample(words[:30], 2) + chance.sample(words[:3000], 3)),
        "a question of eight words": lambda: " ".join(chance.sample(words[:30], 4) + chance.sample(words[:3000], 4)),
    }
    with bench.serving() as willow:
        for _ in range(4):  # one command may take only so long
            willow.shell(f"from benchmarks.search import fill; fill({count // 4}, {LINES})")
        willow.dana.get("/search?q=warm")
        for name, query in queries.items():
            found = []

            def search(query=query, found=found):
                found.extend(willow.dana.get(f"/search?q={quote(query())}")["items"])

            before, took = willow.cpu_seconds(), timed(search, bench.repeats(100), warm_up=0)
            cpu = 1000 * (willow.cpu_seconds() - before) / len(took)
            assert found, name
            work = f"Search {count:,} meetings of {LINES} lines for {name}"
            yield Figure(work, f"{took.summary()}; {cpu:.0f} ms of CPU", target="100 ms")
