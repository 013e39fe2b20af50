"""Every API call and page, on a small database and a large one. Their cost must not grow with history.

Both are served at once and asked in turn, so that a slow minute slows both.
"""

import html
import re
from contextlib import contextmanager
from functools import partial
from urllib.parse import urljoin

from benchmarks.bench import Figure, Times, timed
from benchmarks.meeting import live_call, new_link
from tests.client import AGENT, Client
from tests.web.visitor import PASSWORD, Visitor

DANA, LEE = "dana@acme.example", "lee@acme.example"
# Lee's meetings are few and old, so finding them must not mean reading Dana's.
FILL = """
from benchmarks.history import fill, settle
fill({count} - 100, 100)
fill(100, 100, by="{lee}", hours_ago={count})
settle()
"""
SHOWN = 4


class Known(dict):
    def __missing__(self, name):
        return "{"


def calls(willow, client):
    """Every GET that the API describes and that a meeting's ids can fill, and the common writes."""
    meeting, _ = live_call(willow, lines=50, by=client)
    ids = {"slug": AGENT, "kind": "meetings", "meeting_id": meeting["id"], "session_id": meeting["session_id"]}
    found = {}
    for path, methods in client.get("/openapi.json")["paths"].items():
        name = path.removeprefix("/api/v1")
        address = name.format_map(Known(ids)) + "?q=bada"
        if name == "/me/export":  # it must grow, and `operations` times it
            continue
        if "get" in methods and "{" not in address and client.request("GET", address).ok:
            found[f"GET {name}"] = partial(client.request, "GET", address)
    for state in ("live", "failed"):
        found[f"GET /meetings?state={state}"] = partial(client.get, f"/meetings?state={state}")
    found["POST /agents/{slug}/messages"] = partial(client.send, "hello")
    found["POST /meetings, then DELETE"] = lambda: client.delete(f"/meetings/{client.book(new_link())['id']}")
    if client is willow.dana:
        found["PUT /agents/{slug}/triggers/meetings"] = partial(client.put, f"/agents/{AGENT}/triggers/meetings", {})
        found["PATCH /agents/{slug}"] = partial(client.patch, f"/agents/{AGENT}", {"instructions": "Be brief."})
    return found


def pages(willow, address):
    """One of each kind that links lead to."""
    visitor = Visitor(willow.url)
    visitor.post(willow.run("password", address).stdout.strip(), {"name": address, "password": PASSWORD})
    found, seen, waiting = {}, set(), ["/meetings"]
    for path in waiting:
        if (kind := re.sub(r"[0-9a-f-]{36}|\d+", "…", path)) in seen:
            continue
        seen.add(kind)
        fetch = partial(visitor.http.get, willow.url + path, allow_redirects=False)
        if (page := fetch()).status_code == 200:
            found[kind] = fetch
            links = re.findall(r'<a [^>]*href="([/?][^"#]*)', page.text)
            waiting += [urljoin(path, html.unescape(link)) for link in links]
    return found


@contextmanager
def work_on(bench, meetings):
    with bench.serving() as willow:
        willow.dana.post("/members", {"email": LEE})
        lee = Client(willow.url, willow.run("apikey", LEE).stdout.strip())
        willow.shell(FILL.format(count=meetings, lee=LEE))
        yield {
            "API calls, as an admin": calls(willow, willow.dana),
            "API calls, as a member": calls(willow, lee),
            "pages, as an admin": pages(willow, DANA),
            "pages, as a member": pages(willow, LEE),
        }


def in_turn(actions, repeats):
    """Each one's median, in milliseconds."""
    rounds = [[timed(action, 1, warm_up=not number)[0] for action in actions] for number in range(repeats)]
    return [Times(times).ms(50) for times in zip(*rounds, strict=True)]


def run(bench):
    with work_on(bench, 200) as small, work_on(bench, 10_000) as large:
        for group, work in large.items():
            names = [name for name in work if name in small[group]]
            took = {name: in_turn([small[group][name], work[name]], bench.repeats(20)) for name in names}
            spans = [f"{min(each):.0f} to {max(each):.0f} ms" for each in zip(*took.values(), strict=True)]
            yield Figure(f"{len(took)} {group}", f"{spans[0]} with 200 meetings, {spans[1]} with 10,000", "no growth")
            for name in sorted(took, key=lambda name: took[name][0] - took[name][1])[:SHOWN]:
                yield Figure(f"Grew most: `{name}`", "{:.1f} → {:.1f} ms".format(*took[name]))
