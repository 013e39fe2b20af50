"""`willow import` on a folder of one-hour transcripts, while a live call keeps asking questions."""

import queue
import time

from benchmarks.bench import Figure, Times
from benchmarks.history import Talk
from benchmarks.meeting import live_call
from tests.meetings.transcript import saved
from tests.process import eventually

LINES = 1000
FORMS = {
    "zoom.vtt": lambda turns: saved.zoom(turns).encode(),
    "teams.vtt": lambda turns: saved.teams(turns).encode(),
    "teams.docx": lambda turns: saved.word(saved.teams_text(turns)),
    "gemini.md": lambda turns: saved.gemini_markdown(turns).encode(),
    "otter.txt": lambda turns: saved.otter(turns).encode(),
    "fireflies.json": lambda turns: saved.fireflies(turns).encode(),
}


def write_files(folder, count):
    """The last line of each holds a word of its own, by which it can be found."""
    folder.mkdir()
    talk, names = Talk(), list(FORMS)
    for number in range(count):
        said = [talk.line() for _ in range(LINES - 1)] + [("Tom", f"Goodbye walrus{number}.")]
        turns = [(who, at * 3600 // LINES, text) for at, (who, text) in enumerate(said)]
        name = names[number % len(names)]
        (folder / f"{number:04}-{name}").write_bytes(FORMS[name](turns))


def run(bench):
    count = bench.repeats(1000)
    with bench.serving() as willow:
        write_files(folder := willow.folder / "transcripts", count)
        _, call = live_call(willow, lines=50)
        answered, post, mentions = queue.Queue(), call.api_send_chat_message, Times()
        willow.harness.answer = lambda turn: f"Answer {turn['turn_id']}."
        call.api_send_chat_message = lambda body: answered.put(time.perf_counter()) or post(body)

        before, began = willow.cpu_seconds(), time.perf_counter()
        willow.variables["WILLOW_API_KEY"] = willow.dana.key
        client = willow.start("import", str(folder), "--yes")
        willow.processes.remove(client)
        while client.poll() is None:
            with call.holding() as events:
                call.write(f"Guest {len(mentions)}", f"@Support Agent question {len(mentions)}?")
            asked = time.perf_counter()
            call.deliver(events[0])
            mentions.append(answered.get(timeout=30) - asked)
            willow.harness.forget()
            time.sleep(0.25)
        assert client.returncode == 0
        eventually(lambda: willow.dana.get(f"/search?q=walrus{count - 1}")["items"], 300)
        took, cpu = time.perf_counter() - began, willow.cpu_seconds() - before
        assert all(willow.dana.get(f"/search?q=walrus{number}")["items"] for number in range(0, count, 7))

        work = f"Import {count:,} one-hour transcripts of {LINES:,} lines, until they are searchable"
        yield Figure(work, f"{took:.0f} s; {cpu:.0f} s of the server's CPU", f"{300 * count // 1000} s")
        yield Figure("Mention → answer at the provider, meanwhile", mentions.summary())
