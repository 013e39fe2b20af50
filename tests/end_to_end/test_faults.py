import pytest

from benchmarks.faults import servers
from benchmarks.faults.running import fault_run
from tests import environment
from tests.client import MEET
from tests.end_to_end.test_server import from_request_to_deletion
from tests.process import Installation
from tests.standins.recall import Recall


@pytest.mark.skipif(environment.SHARED and not servers.available(), reason="needs PostgreSQL's and Redis's programs")
def test_nothing_is_lost_or_doubled_in_a_short_fault_run():
    embedded = not environment.SHARED
    strikes = 2 if embedded else 7
    report = fault_run(18, embedded=embedded, at_once=9, strike_every=1.5, strikes=strikes, slow=False)
    assert not report.wrong
    assert all(report.counts[title] for title in ("Kills and restarts", "Provider faults", "Slack faults", "Reviews"))


@pytest.mark.skipif(not servers.available(), reason="needs PostgreSQL's and Redis's programs")
@pytest.mark.own_setup
def test_every_queue_is_still_served_after_redis_restarts(tmp_path, migrated):
    with (
        servers.Servers() as own,
        Recall() as recall,
        Installation(tmp_path, like=migrated, REDIS_URL=own.redis_url, **recall.environment()) as willow,
    ):
        recall.status_url, dana = f"{willow.url}/hooks/recall", willow.set_up()
        willow.serve()
        dana.add_agent()
        own.restart_redis()
        from_request_to_deletion(dana, recall, MEET)
