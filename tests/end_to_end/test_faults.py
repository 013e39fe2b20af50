import pytest

from benchmarks import servers
from benchmarks.faults import fault_run
from tests import environment


@pytest.mark.skipif(environment.SHARED and not servers.available(), reason="needs PostgreSQL's and Redis's programs")
def test_nothing_is_lost_or_doubled_in_a_short_fault_run():
    wrong, faults = fault_run(24, embedded=not environment.SHARED, at_once=8, strike_every=2, settle_seconds=150)
    assert not wrong
    assert any(name.startswith("SIGKILL") for name in faults) and faults["webhook dropped"]
