from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meetings.text.periods import read_days

WEDNESDAY = date(2031, 3, 5)


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("pricing last month?", "2031-02-01", "2031-02-28"),
        ("This Week", "2031-03-03", "2031-03-09"),
        ("in last week's sales call", "2031-02-24", "2031-03-02"),
        ("last quarter", "2030-10-01", "2030-12-31"),
        ("in the last 10 days", "2031-02-23", "2031-03-05"),
        ("two weeks ago", "2031-02-17", "2031-02-23"),
        ("yesterday", "2031-03-04", "2031-03-04"),
        ("last Wednesday", "2031-02-26", "2031-02-26"),
        ("since Monday", "2031-03-03", None),
        ("before 2031-01-01", None, "2030-12-31"),
        ("in May", "2030-05-01", "2030-05-31"),
        ("last March", "2030-03-01", "2030-03-31"),
        ("on the 4th of March", "2031-03-04", "2031-03-04"),
        ("Feb 3, 2029", "2029-02-03", "2029-02-03"),
        ("in 2030", "2030-01-01", "2030-12-31"),
        ("between 3 January and 4 February", "2031-01-03", "2031-02-04"),
        ("from January to February", "2031-01-01", "2031-02-28"),
        ("the launch on Friday, last month", "2031-02-01", "2031-02-28"),
        *[(text, None, None) for text in ("what may April say", "about Friday", "last month's numbers", "2031-02-31")],
    ],
)
def test_the_days_that_a_question_names(text, since, until):
    assert [day and str(day) for day in read_days(text, WEDNESDAY)[:2]] == [since, until]


PIECES = "last this past the since before in and to between 0 31 99 2000 2099 two week years ago feb may monday ſun"


@given(
    st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join), st.dates(date(2020, 1, 1), date(2040, 1, 1))
)
def test_any_words_give_days_in_order_or_are_left_as_they_were(text, today):
    since, until, rest = read_days(text, today)
    assert (since or date.min) <= (until or date.max) and (rest == text) == (not since and not until)
