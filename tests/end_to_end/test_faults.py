import pytest

from benchmarks import servers
from benchmarks.faults import fault_run
from tests import environment


@pytest.mark.skipif(environment.SHARED and not servers.available(), reason="needs PostgreSQL's and Redis's programs")
def test_nothing_is_lost_or_doubled_in_a_short_fault_run():
    embedded = not environment.SHARED
    wrong, faults = fault_run(20, embedded=embedded, at_once=7, strike_every=1.5, strikes=2 if embedded else 7)
    assert not wrong
    assert any(name.startswith("SIGKILL") for name in faults) and faults["webhook dropped"]
