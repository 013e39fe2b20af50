"""What must hold of each meeting when the run is over."""

import re

from benchmarks.faults.agent import REPLY, SUMMARY, UNTRUE
from benchmarks.faults.ways import call_api
from meetings.providers.endings import SENTENCES, Ending

NOT_ADMITTED = SENTENCES[Ending.NOT_ADMITTED]


def mentions_answered(calls):
    return [each["message"] for call in calls for each in call.sent if "You asked" in each["message"]]


def wrong_with(story, calls, harness):
    received = story.way.answers(story)
    texts = received.texts
    summaries = [text for text in texts if SUMMARY in text]
    # Willow's other failures all say that there is no summary, or to ask again.
    failures = [text for text in texts if re.search(r"^(?!I'm|About).*(no summary|ask again)", text)]
    if story.admitted:
        one_outcome = len(summaries) == 1 and not failures
    else:
        one_outcome = len(failures) == 1 and NOT_ADMITTED in failures[0] and not summaries
    answers = mentions_answered(calls)
    checks = {
        f"{len(summaries)} summaries and {len(failures)} stated failures": not one_outcome,
        "something said twice": len(texts) != len(set(texts)) or sum(REPLY in text for text in texts) > 1,
        f"{len(calls)} bots": len(calls) != story.way.bots,
        "a bot left": any(not call.over and not call.deleted for call in calls),
        "a recording left": any(call.recorded and not call.media_deleted for call in calls),
        "an acknowledged line missing": summaries and calls and _lacks_a_line(story, calls[0], summaries[0]),
        "notes that missed their review": any(_missed_review(text, harness) for text in summaries),
        "a mention answered twice": len(answers) != len(set(answers)),
    }
    return [what for what, found in checks.items() if found] + received.other_repeats + story.way.wrong_with(story)


def _meeting_id(summary):
    return re.search(r"/meetings/([\w-]+)", summary)[1]


def _missed_review(summary, harness):
    """Only if the harness failed the last attempt at it may the notes go without, and they must say so."""
    failed = harness.failed_last.get(_meeting_id(summary))
    if failed is None:  # it was never asked
        return True
    return (UNTRUE in summary or "not reviewed" in summary) and not (failed and "not reviewed" in summary)


def _lacks_a_line(story, call, summary):
    """A line acknowledged after the call may be too late for the summary, but must be in the transcript."""
    transcript = call_api(story.asker, "GET", f"/meetings/{_meeting_id(summary)}/transcript")
    return _lines(call.acknowledged_in_call) - _lines(summary) or _lines(call.acknowledged) - _lines(transcript)


def _lines(record):
    return set(re.findall(r"\bline\d+", str(record)))
