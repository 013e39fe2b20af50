"""Editing a meeting's notes and writing them again, at the usual size and at ten times that."""

import itertools
import queue

from benchmarks.bench import Figure
from benchmarks.meeting import cpu_ms_each, live_call
from tests.process import eventually
from tests.standins.harness import writing
from tests.web.visitor import PASSWORD, Visitor

SIZES = (1000, 10_000)
LINES_A_POINT = 33


def taking_notes(turn):
    """Answers at once, so that all of the time is Willow's. A fifth of the points are action items."""
    said = [line for line in turn["meeting"]["transcript"] if len(line["text"]) > 30]
    said = said[:: len(said) * LINES_A_POINT // len(turn["meeting"]["transcript"])]
    points = [{"text": f"Point {line['id']}.", "quote": line["text"], "owner": line["speaker"]} for line in said]
    topics = [{"heading": f"Topic {first}", "points": points[first::5]} for first in (2, 3, 4)]
    notes = {"overview": "A call.", "decisions": points[::5], "action_items": points[1::5], "topics": topics}
    return writing(notes)(turn)


def long_calls(willow, count, lines):
    calls = [live_call(willow) for _ in range(count)]
    willow.shell(f"from benchmarks.history import add_lines; add_lines({[each['id'] for each, _ in calls]}, {lines})")
    return calls


def _figures(bench, willow, browser, lines):
    dana, reviewed, numbers = willow.dana, queue.Queue(), itertools.count()

    def answer(turn):
        willow.harness.forget()
        if turn["kind"] == "meeting_review":
            reviewed.put(None)
        return taking_notes(turn)

    def until_written():
        reviewed.get(timeout=120)
        eventually(lambda: not dana.meeting(meeting)["writing"], 120, every=0.05)

    willow.harness.answer = answer
    ((meeting, call),) = long_calls(willow, 1, lines)
    call.end()
    until_written()
    path = f"/meetings/{meeting['id']}"
    points = dana.get(f"{path}/points")["items"]
    assert not any(each["left_out"] for each in points)
    size = f"{lines:,} lines and {len(points)} points"

    def figure(work, action, repeats):
        action()
        cpu, times = cpu_ms_each(willow, [action] * bench.repeats(repeats))
        return Figure(f"{work}, {size}", f"{cpu:.0f} ms CPU; {times.summary()}")

    def write_again():
        dana.post(f"{path}/summary", {})
        until_written()

    yield figure("Write the notes again, with their review", write_again, 10)

    def save_on_the_page():
        page = browser.post(point, {"text": f"Typed {next(numbers)}."})
        assert page.path == path and "Saved." in page.text

    point = f"{path}/points/{dana.get(f'{path}/points')['items'][0]['id']}"
    names = itertools.pairwise(itertools.chain(["Priya"], (f"Priya {number}" for number in numbers)))
    word = dana.get(f"{path}/transcript?limit=1")["items"][0]["text"].split()[1]
    words = itertools.pairwise(itertools.chain([word], (f"walrus{number}" for number in numbers)))

    def correct(fields, pairs):
        assert dana.post(f"{path}/corrections", dict(zip(fields, next(pairs), strict=True)))["lines"]

    for work, action in {
        "Reword a point": lambda: dana.patch(point, {"text": f"Reworded {next(numbers)}."}),
        "Reword a point on its page, until the meeting is shown again": save_on_the_page,
        "Remove a point and put it back": lambda: (dana.delete(point), dana.post(f"{point}/restore")),
        "Reword the overview": lambda: dana.patch(f"{path}/summary", {"overview": f"Call {next(numbers)}."}),
        "Correct a word everywhere": lambda: correct(("find", "replace"), words),
        "Rename a speaker": lambda: correct(("speaker", "name"), names),
    }.items():
        yield figure(work, action, 30)


def run(bench):
    with bench.serving() as willow:
        browser = Visitor(willow.url)
        browser.post(willow.run("password", "dana@acme.example").stdout.strip(), {"name": "Dana", "password": PASSWORD})
        for lines in SIZES:
            yield from _figures(bench, willow, browser, lines)
