"""The API's calls on a small database and on a large one. Their cost must not grow with history."""

from benchmarks.bench import Figure, timed
from benchmarks.meeting import live_call, new_link
from tests.client import AGENT


def calls(willow):
    """Every GET that the API describes and that a meeting's ids can fill, and the common writes."""
    dana, (meeting, _) = willow.dana, live_call(willow, lines=50)
    ids = {"slug": AGENT, "kind": "meetings", "meeting_id": meeting["id"], "session_id": meeting["session_id"]}
    found = {}
    for path, methods in dana.get("/openapi.json")["paths"].items():
        name = path.removeprefix("/api/v1")
        address = name.format_map(Known(ids)) + "?q=bada"
        if "get" in methods and "{" not in address and dana.request("GET", address).ok:
            found[f"GET {name}"] = lambda address=address: dana.request("GET", address)
    return found | {
        "POST /agents/{slug}/messages": lambda: dana.send("hello"),
        "POST /meetings, then DELETE": lambda: dana.delete(f"/meetings/{dana.book(new_link())['id']}"),
        "PUT /agents/{slug}/triggers/meetings": lambda: dana.put(f"/agents/{AGENT}/triggers/meetings", {}),
        "PATCH /agents/{slug}": lambda: dana.patch(f"/agents/{AGENT}", {"instructions": "Be brief."}),
    }


class Known(dict):
    def __missing__(self, name):
        return "{"


def run(bench):
    with bench.serving() as willow:
        willow.shell("from benchmarks.history import fill; fill(100, 100)")
        work = calls(willow)
        small = {name: timed(call, bench.repeats(20)).ms(50) for name, call in work.items()}
        willow.shell("from benchmarks.history import fill; fill(9_900, 100)")
        large = {name: timed(call, bench.repeats(20)).ms(50) for name, call in work.items()}
    for name in sorted(work, key=large.get, reverse=True)[:5]:
        measured = f"p50 {small[name]:.1f} ms with 100 meetings, {large[name]:.1f} ms with 10,000 and a million lines"
        yield Figure(f"`{name}`", measured, "no growth")
    rest = sorted(large.values())[:-5]
    yield Figure(f"The other {len(rest)} API calls, on the large database", f"p50 {rest[0]:.1f} to {rest[-1]:.1f} ms")
