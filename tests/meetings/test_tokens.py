"""How much of a prompt that shows the model a meeting again can come from a vendor's cache."""

import pytest

from benchmarks import tokens
from meetings.models import Line


@pytest.mark.parametrize("name", tokens.VENDORS)
def test_a_second_question_a_follow_up_and_the_review_come_from_the_cache(name, dana, model, settings, bring, work):
    settings.MODEL = name
    meeting, call = bring()

    def say(lines):
        Line.objects.bulk_create(
            Line(meeting_id=meeting["id"], fingerprint=str(at), speaker=who, text=text, start=at, finish=at)
            for at, who, text in lines
        )

    def wait(condition):
        work(seconds=61)  # so that the time of day changes from each request to the next
        assert condition()

    counts = tokens.play(dana, meeting, call, model, tokens.VENDORS[name](), say, wait)
    assert counts["question 1"].cached == 0
    assert counts[tokens.SECOND_QUESTION].share >= 0.9 and counts[tokens.FOLLOW_UP].share >= 0.9
    # The rest is its task and the 36 claims, which no earlier prompt held.
    assert counts[tokens.REVIEW].share >= 0.88
    if not name.startswith("google"):  # which cannot be asked to keep a prompt for a quarter of an hour
        assert counts["question 5"].cached > 0.9 * counts["question 4"].tokens
