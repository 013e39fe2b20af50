"""What admins and the operator see: failing work, the audit log, usage and metrics."""

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from operations import failures
from tests.client import ZOOM
from tests.standins.server import Response
from willow.outbox.jobs import declared
from willow.outbox.models import Job


@pytest.fixture
def two_failing(dana, outsider, agent, recall, work):
    """Each organization has a bot that the provider will not book, for one attempt."""
    outsider.add_agent()
    recall.fail("POST", "/bot/$", Response(503, headers={"Retry-After": "30"}), times=2)
    dana.book(), outsider.book(ZOOM)
    work()


def test_an_admin_sees_and_retries_only_their_own_failing_work(two_failing, dana, lee, outsider, recall, work, visit):
    (theirs,) = outsider.get("/failures")["items"]
    (acmes,) = [each for each in dana.get("/failures")["items"] if each != theirs]  # Dana is the operator
    assert "503" in theirs["reason"] and theirs["attempts"] == 1
    lee.get("/failures", expect=403)
    lee.post("/failures/retry", {"key": acmes["key"]}, expect=403)
    outsider.post("/failures/retry", {"key": acmes["key"]}, expect=404)
    assert visit(lee).get("/settings/failing-work").status == 403

    Job.objects.filter(key=theirs["key"]).update(wake_at=None, failures=9000)
    olga = visit(outsider)
    page = olga.get("/settings/failing-work")
    assert theirs["reason"] in page.text and "Given up" in page.text and acmes["key"] not in page.html
    assert "after the bot: your Zoom call of" in page.text
    assert visit(dana).get("/settings/failing-work").text.count(" call of ") == 1
    assert "tried again" in olga.post("/settings/failing-work/retry", {"key": theirs["key"]}).text
    work()
    assert len(recall.bots) == 1 and "Nothing is failing" in olga.get("/settings/failing-work").text


def test_work_that_names_a_row_by_number_finds_its_organization(dana, outsider, agent):
    from agents.messages import notify
    from agents.models import Agent

    notify(dana.member, Agent.objects.get(), "Hello")
    declared["willow.chores"].enqueue("all")
    Job.objects.update(failures=1, error="KeyError")
    owners = {each["task"]: each["organization_id"] for each in dana.get("/failures")["items"]}
    assert owners == {"agents.deliver_notice": str(dana.member.organization_id), "willow.chores": None}
    assert not outsider.get("/failures")["items"]


def test_every_task_named_in_the_table_of_owners_exists():
    assert failures.NAMED_BY.keys() <= declared.keys()


def test_the_audit_log_is_for_an_organizations_own_admins(dana, lee, outsider, agent, visit):
    meeting = lee.book()
    dana.delete(f"/meetings/{meeting['id']}")
    found = dana.get(f"/audit?subject={meeting['id']}")["items"]
    assert [(each["actor"], each["action"]) for each in found] == [
        ("dana@acme.example", "meeting.deleted"),
        ("lee@acme.example", "meeting.requested"),
    ]
    first = dana.get("/audit?action=meeting&limit=1")
    assert first["items"] + dana.get(f"/audit?action=meeting&cursor={first['next_cursor']}")["items"] == found
    assert not outsider.get(f"/audit?subject={meeting['id']}")["items"]
    lee.get("/audit", expect=403)

    page = visit(dana).get("/settings/audit-log?actor=Lee@acme.example")
    assert "Lee booked a meeting that is gone." in page.text and "deleted" not in page.text
    assert visit(lee).get("/settings/audit-log").status == 403


def test_usage_counts_minutes_and_tokens_and_outlives_the_meeting(
    dana, lee, outsider, agent, models, bring, work, settings, visit
):
    settings.MODEL = "openai-chat:gpt-4o"
    meeting, call = bring()
    call.speak("Priya", "We ship on Friday.")
    call.write("Tom", "@Support Agent when do we ship?")
    work(minutes=30)
    settings.MODEL = ""
    call.end()
    work(seconds=30)
    dana.delete(f"/meetings/{meeting['id']}")

    acme, other = dana.get("/usage")["items"]
    assert acme["meetings"] == 1 and 30 <= acme["minutes_recorded"] < 32
    assert (acme["input_tokens"], acme["output_tokens"]) == (10, 5)
    assert outsider.get("/usage")["items"] == [other] and not other["minutes_recorded"] and not other["input_tokens"]
    assert not dana.get("/usage?month=2020-12")["items"][0]["meetings"]
    dana.get("/usage?month=soon", expect=422)
    lee.get("/usage", expect=403)
    assert "Acme130" in visit(dana).get("/settings/usage").text


def test_metrics_need_their_token(two_failing, site, dana, settings):
    def scrape(token):
        return requests.get(f"{site}/metrics", headers={"Authorization": f"Bearer {token}"}, timeout=30)

    assert scrape("").status_code == 404
    settings.METRICS_TOKENS = ["new-token", "old-token"]
    assert [scrape(token).status_code for token in ("", "wrong", dana.key, "old-token")] == [401, 401, 401, 200]
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(scrape("new-token").text)
        for sample in family.samples
    }
    assert samples["willow_meetings", "joining"] == samples["willow_jobs_failing", "meetings.tend_bot"] == 2
    assert samples["willow_processes", "worker"] == samples["willow_jobs_waiting", "chat"] == 0
