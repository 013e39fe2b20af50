"""Many bots, booked within the provider's rate limit."""

from collections import Counter

import pytest

from tests.standins import recall as recall_standin
from tests.standins.post import soon
from tests.standins.server import HANG_UP


@pytest.fixture
def book(dana, agent, settings, monkeypatch):
    """At a twelfth of Recall's real limit, on both sides."""
    monkeypatch.setitem(recall_standin.RATES, ("POST", "create"), 10)
    settings.PROVIDER_RATES = {"recall": {"create": 10, "find": 1}}
    numbers = iter(range(10**9, 2 * 10**9))

    def book(count, start):
        for _ in range(count):
            dana.book(f"https://zoom.us/j/{next(numbers)}", join_at=start and start.isoformat())

    return book


def test_a_crowd_is_booked_ahead_of_its_start_and_far_off_ones_starve_nobody(book, recall, work):
    far, near = soon(days=3), soon(minutes=20)
    book(20, far)
    work()
    book(42, near)
    work()
    book(1, None)
    work()
    assert Counter(call.join_at for call in recall.bots.values()) == {far: 6, near: 3, None: 1}
    for _ in range(5):
        work(seconds=68)
    assert sum(call.join_at == near for call in recall.bots.values()) >= 30
    for _ in range(3):
        work(seconds=68)
    assert sum(call.join_at == near for call in recall.bots.values()) == 42
    for _ in range(3):
        work(seconds=125)
    assert len(recall.bots) == len(recall.calls("POST", "/bot/$")) == 63  # so none was throttled


def test_looking_for_unanswered_orders_is_paced_too(book, recall, work):
    recall.fail("POST", "/bot/$", HANG_UP, times=2, after_acting=True)
    book(2, soon(minutes=30))
    work(seconds=5)
    assert len(recall.calls("GET", "/bot/$")) == 1
    work(seconds=70)
    assert len(recall.calls("GET", "/bot/$")) == len(recall.bots) == 2
