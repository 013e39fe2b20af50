"""What must hold of each meeting when the run is over."""

import re

from benchmarks.faults.standins import REPLY, SUMMARY
from benchmarks.faults.ways import call_api
from meetings.providers.endings import SENTENCES, Ending

NOT_ADMITTED = SENTENCES[Ending.NOT_ADMITTED]


def mentions_answered(calls):
    return [each["message"] for call in calls for each in call.sent if "You asked" in each["message"]]


def wrong_with(story, calls):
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
        f"{len(calls)} bots": len(calls) != 1,
        "a bot left": any(not call.over and not call.deleted for call in calls),
        "a recording left": any(call.recorded and not call.media_deleted for call in calls),
        "an acknowledged line missing": summaries and calls and _lacks_a_line(story, calls[0], summaries[0]),
        "a mention answered twice": len(answers) != len(set(answers)),
    }
    return [what for what, found in checks.items() if found] + received.other_repeats


def _lacks_a_line(story, call, summary):
    """A line acknowledged after the call may be too late for the summary, but must be in the transcript."""
    meeting_id = re.search(r"/meetings/([\w-]+)", summary)[1]
    transcript = call_api(story.asker, "GET", f"/meetings/{meeting_id}/transcript")
    return _lines(call.acknowledged_in_call) - _lines(summary) or _lines(call.acknowledged) - _lines(transcript)


def _lines(record):
    return set(re.findall(r"\bline\d+", str(record)))
