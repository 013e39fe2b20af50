"""The heaviest pages, with 10,000 meetings and a two-hour transcript. `growth` has all the others."""

import re
import time

from benchmarks.bench import Figure, timed
from benchmarks.history import Talk
from tests.client import AGENT
from tests.process import eventually
from tests.web.visitor import PASSWORD, Visitor

FILL = """
from benchmarks.history import add_lines, fill
meetings = fill(10_000)
add_lines([meetings[0].pk], 2000)
add_lines([meetings[1].pk], 20)
print(meetings[0].pk, meetings[1].pk)
"""


def run(bench):
    with bench.serving() as willow:
        long, short = willow.shell(FILL).split()
        dana = Visitor(willow.url)
        link = willow.run("password", "dana@acme.example").stdout.strip()
        dana.post(link, {"name": "Dana", "password": PASSWORD})

        def fetch(path, **headers):
            response = dana.http.get(willow.url + path, headers=headers, allow_redirects=False)
            assert response.status_code == 200, path
            return response

        def figure(work, path, **headers):
            took = timed(lambda: fetch(path, **headers), bench.repeats(100))
            return Figure(f"Page: {work}", took.summary(), target="100 ms")

        yield figure("past meetings, the last page", "/meetings?show=past&page=400")
        yield figure("past meetings, filtered", f"/meetings?show=past&agent={AGENT}&place=zoom&whose=mine")
        yield figure("a finished meeting, two hours", f"/meetings/{long}")
        yield figure("a finished meeting, a minute", f"/meetings/{short}")
        yield figure("Markdown download, two hours", f"/meetings/{long}/download.md")

        room, talk = dana.post("/meetings/rehearse", {"agent": AGENT}).path, Talk(seed=7)
        eventually(lambda: "You play everyone" in fetch(room).text)
        script, start = "\n".join(": ".join(talk.line()) for _ in range(2000)), time.perf_counter()
        dana.post(f"{room}/play", files={"file": ("call.txt", script)}, allow_redirects=False)
        eventually(lambda: willow.dana.get(f"{room}/transcript?limit=1999")["next_cursor"], 120)
        yield Figure("Play a two-hour transcript into a rehearsal", f"{time.perf_counter() - start:.1f} s")
        yield figure("a live meeting, two hours", room)
        last = re.search(r'data-after="(\d+)"', fetch(room).text)[1]
        yield figure("a live meeting's update", room, **{"Willow-Phase": "live", "Willow-After": last})
