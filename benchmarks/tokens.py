"""The input tokens of a one-hour meeting with five questions, and how many of them each vendor's cache could serve.

They are counted at the model stand-in (tests/standins/caches.py), as if the hour had really passed.
"""

import itertools

from benchmarks.bench import Figure
from benchmarks.labelled_notes import as_output, read_case
from benchmarks.meeting import live_call
from tests.process import ROOT, eventually
from tests.standins import caches
from tests.standins.models import Models, reviewing, structured

VENDORS = {
    "anthropic:claude-sonnet-5-6": caches.Claude,
    "bedrock:global.anthropic.claude-sonnet-5-6": caches.Claude,
    "openai:gpt-6.2-sol": caches.Gpt,
    "google:gemini-3.8-flash": caches.Unmarked,
}
SECOND_QUESTION, REVIEW, FOLLOW_UP = "a question a minute after another", "the review", "a second follow-up"
# Each request to the model, by the minute at which it is made.
QUESTIONS = {12: "question 1", 25: "question 2", 26: SECOND_QUESTION, 40: "question 4", 55: "question 5"}
NOTES = {61: "the notes", 63: REVIEW}
FOLLOW_UPS = {90: "a first follow-up", 92: FOLLOW_UP}
ANSWER = "The pilot covers only the Moncton site and runs for 30 days at no charge. The demo is on Thursday the 19th."

CASE = read_case(ROOT / "tests/cases/notes/en_sales_discovery.json")


def an_hour():
    """A six-minute call said again and again, at the stand-in's pace: (start, speaker, text)."""
    start = 0
    for speaker, text in itertools.cycle(CASE["lines"]):
        if start >= 3600:
            return
        yield start, speaker, text
        start += len(text.split()) * 0.4 + 1


def notes():
    """The call's own eleven points, and four topics of four."""
    said = sorted((text for _, text in CASE["lines"]), key=len)[-32:-16]
    points = [{"text": f"{text.capitalize()}.", "quote": " ".join(text.split()[:13])} for text in said]
    topics = [{"heading": f"Invoices, part {number}", "points": points[number::4]} for number in range(4)]
    return as_output(CASE | {"false_items": [], "false_overview": []}) | {"title": "Discovery call", "topics": topics}


def play(dana, meeting, call, models, cache, say, wait):
    """Returns each request's count by its name. `say` takes lines; `wait` returns once its condition holds."""
    models.script = [*[ANSWER] * len(QUESTIONS), structured(**notes()), reviewing(), *[ANSWER] * len(FOLLOW_UPS)]
    for since, minute in itertools.pairwise([0, *QUESTIONS, 60]):
        say([line for line in an_hour() if since <= line[0] / 60 < minute])
        if minute in QUESTIONS:
            answered = len(call.answers)
            call.write("Tomasz Wielgo", f"@Support Agent what have we settled in these {minute} minutes?")
            wait(lambda answered=answered: call.answers[answered:])
    call.end()
    wait(lambda: dana.texts(meeting, kind="summary"))
    assert dana.meeting(meeting)["notes"]["basis"] == "reviewed"
    for number in range(len(FOLLOW_UPS)):
        dana.send("What did they say about their budget, and who approves it?", meeting["session_id"])
        wait(lambda number=number: dana.texts(meeting).count(ANSWER) > number)
    requests = zip((QUESTIONS | NOTES | FOLLOW_UPS).items(), models.requests, strict=True)
    return {name: cache.serve(request.json, minute) for (minute, name), request in requests}


def _counted(bench, model):
    with Models() as models, bench.serving(WILLOW_MODEL=model, **models.environment()) as willow:
        willow.dana.patch("/agents/support-agent", {"platform": "willow", "config": {}})
        meeting, call = live_call(willow)

        def say(lines):
            for _, speaker, text in lines:
                call.speak(speaker, text)

        return play(willow.dana, meeting, call, models, VENDORS[model](), say, eventually)


def figures(model, counts):
    vendor = model.partition(":")[0]
    meeting = [counts[name] for name in (QUESTIONS | NOTES).values()]
    tokens, cached = map(sum, zip(*meeting, strict=True))
    work = f"Input tokens of an hour with five questions, its notes and their review, {vendor}"
    yield Figure(work, f"{tokens:,}, of which {tokens - cached:,} not from the cache")
    shares = "; ".join(f"{name} {counts[name].share:.0%}" for name in (SECOND_QUESTION, FOLLOW_UP, REVIEW))
    yield Figure(f"Input tokens that the cache can serve, {vendor}", shares, "90%")


def run(bench):
    if not bench.shared:  # the prompts are the same
        for model in VENDORS:
            yield from figures(model, _counted(bench, model))
