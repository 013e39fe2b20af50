"""Search, lists and questions across 10,000 meetings."""

import random
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlencode

from benchmarks.bench import Figure, timed
from benchmarks.history import Talk
from tests.client import Client

LINES, AT_ONCE = 100, 1000


def fill(count, lines_each, by="", hours_ago=2):
    """Finished meetings with titles and notes, indexed as the job would. Call it through `willow.shell`."""
    from django.db import connection, transaction

    from benchmarks import history
    from meetings.features.action_items import listing
    from meetings.features.action_items.models import Item
    from meetings.features.search.index import contents, store
    from meetings.summary.notes import Notes

    meetings, talk = history.fill(count, lines_each, by, hours_ago), Talk(hours_ago)
    with transaction.atomic():
        for meeting in meetings:
            decisions = [{"text": talk.line()[1]} for _ in range(5)]
            promises = [dict(zip(("owner", "text"), talk.line(), strict=True)) for _ in range(5)]
            promises[0]["owner"] = "Dana"
            notes = Notes(overview=talk.line()[1], decisions=decisions, action_items=promises)
            meeting.title = f"Client{talk.chance.randrange(20)} review"
            meeting.notes, meeting.summary = notes.model_dump(mode="json"), notes.as_text()
            meeting.save(update_fields=["title", "notes", "summary"])
            items = Item.objects.bulk_create(
                Item(meeting=meeting, point=each.id, content=each.model_dump(mode="json"), owner=each.owner.casefold())
                for each in notes.action_items
            )
            listing.add(items, {meeting.bringer_id})
            store(meeting.pk, contents(meeting))
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def run(bench):
    count, words, chance = bench.repeats(10_000), Talk().words, random.Random(1)
    today = datetime.now(UTC).date()
    last_month = {"since": str(today - timedelta(days=40)), "until": str(today - timedelta(days=10))}
    dates = urlencode(last_month)
    queries = {
        "a word that is in most passages": lambda: chance.choice(words[:3]),
        "two common words": lambda: " ".join(chance.sample(words[:100], 2)),
        "a rare word": lambda: chance.choice(words[5000:]),
        "a title": lambda: f"client{chance.randrange(20)}",
        "a question of five words": lambda: " ".join(chance.sample(words[:30], 2) + chance.sample(words[:3000], 3)),
        "a question of eight words": lambda: " ".join(chance.sample(words[:30], 4) + chance.sample(words[:3000], 4)),
    }
    with bench.serving() as willow:
        dana = willow.dana
        dana.post("/members", {"email": "lee@acme.example"})
        for first in range(0, count, AT_ONCE):  # one command may take only so long
            willow.shell(f"from benchmarks.search import fill; fill({AT_ONCE}, {LINES}, hours_ago={first + 2})")
        willow.shell(f"from benchmarks.search import fill; fill(20, {LINES}, 'lee@acme.example', {count})")
        lee = Client(dana.base_url, willow.run("apikey", "lee@acme.example").stdout.split()[-1])
        plain = dana.add_agent("Plain")["slug"]
        second = dana.get(f"/search?q={words[0]}&limit=50")["next_cursor"]

        def search(query, more="", client=dana):
            return lambda: client.get(f"/search?q={quote(query())}&{more}")["items"]

        def tool(name, **arguments):
            message = {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
            return lambda: "meeting_id" in dana.http.post(f"{dana.base_url}/mcp", json=message, timeout=30).text

        def ask(question):
            def asking():
                session = dana.send(question, agent=plain)
                while not (answers := dana.texts(session, role="agent")):
                    time.sleep(0.005)
                return "/meetings/" in answers[0]

            return asking

        common = queries["two common words"]
        works = {
            **{f"search for {name}": search(query) for name, query in queries.items()},
            "search one month": search(common, dates),
            "search, a later page": search(lambda: words[0], f"cursor={quote(second)}"),
            "search as a member who reads 20 of them": search(common, client=lee),
            "list one month": lambda: dana.get(f"/meetings?{dates}&limit=25")["items"],
            "list by title and person, over MCP": tool("list_meetings", title="client7", person="Priya"),
            "list a month's own action items, over MCP": tool("list_action_items", mine=True, **last_month),
            "list all open action items, over MCP": tool("list_action_items"),
            "answer what a client said, with no model": ask(
                f"What did client7 say about {words[50]} in the past month?"
            ),
            "answer what I promised, with no model": ask("What did I promise in the past week?"),
        }
        for name, work in works.items():
            found = [work()]
            before = willow.cpu_seconds()
            took = timed(lambda work=work, found=found: found.append(work()), bench.repeats(100), warm_up=0)
            cpu = 1000 * (willow.cpu_seconds() - before) / len(took)
            assert any(found), name
            label = f"Among {count:,} meetings of {LINES} lines, {name}"
            yield Figure(label, f"{took.summary()}; {cpu:.0f} ms of CPU", target="100 ms")
