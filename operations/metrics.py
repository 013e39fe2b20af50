"""Prometheus metrics. They are read from the database, so any web process gives the whole installation's."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from meetings.models import Bot, Meeting, Stage, State
from operations.failures import failing_jobs
from operations.usage import usage
from willow import celery
from willow.net.http_server import bearer_token, json_response
from willow.orgs.models import Organization
from willow.outbox.models import Job
from willow.server import processes
from willow.server.health import ROLES


def _gauge(name: str, meaning: str, label: str, values: Mapping[Any, float], always: Any = ()) -> Metric:
    """`always` lists the labels that are given even at zero, so that an alert can see it."""
    gauge = GaugeMetricFamily(f"willow_{name}", meaning, labels=[label])
    for key, value in {**dict.fromkeys(always, 0), **values}.items():
        gauge.add_metric([str(key)], value)
    return gauge


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        roles = Counter(role for process in processes.running() for role in process.roles)
        yield _gauge("processes", "Processes that are well", "role", roles, ROLES)
        # Counted from an index alone. A deleted meeting keeps its row, as a cancelled one.
        states = Counter[str]()
        for _, state, count in Meeting.objects.values_list("organization_id", "state").annotate(count=Count("*")):
            states[state] += count
        cancelled = Meeting.objects.filter(organization__in=Organization.objects.all(), state=State.CANCELLED)
        states[State.CANCELLED] -= cancelled.filter(deleted=True).count()
        yield _gauge("meetings", "Meetings", "state", states, State.values)
        kept = Bot.objects.filter(stage=Stage.ENDED, recording_deleted_at=None).count()
        yield GaugeMetricFamily("willow_recordings_kept", "Bots that have left, whose recording is not deleted", kept)
        yield from self._work()
        used = usage(Organization.objects.all(), timezone.now().date())
        for name in ("minutes_recorded", "input_tokens", "output_tokens"):
            amounts = {each.organization_id: getattr(each, name) for each in used}
            yield _gauge(f"month_{name}", "So far in this month, by UTC", "organization", amounts)

    def _work(self) -> Iterator[Metric]:
        now, queues = time.time(), celery.QUEUES
        running = dict(Job.objects.filter(leased_until__gt=now).values_list("queue").annotate(Count("pk")))
        yield _gauge("jobs_running", "Jobs that a worker holds", "queue", running, queues)
        due = Job.objects.filter(due_at__lte=now, leased_until__lte=now, wake_at__isnull=False).values_list("queue")
        yield _gauge("jobs_waiting", "Jobs that are due", "queue", dict(due.annotate(Count("pk"))), queues)
        delays = {queue: now - oldest for queue, oldest in due.annotate(Min("due_at"))}
        yield _gauge("queue_delay_seconds", "How long the oldest due job has waited", "queue", delays, queues)
        for name, meaning, jobs in (
            ("jobs_failing", "Jobs whose last attempt failed", failing_jobs()),
            (
                "jobs_given_up",
                "Jobs that run again only when someone retries them",
                failing_jobs().filter(wake_at=None),
            ),
        ):
            tasks = Counter(key.partition(":")[0] for key in jobs.values_list("key", flat=True))
            yield _gauge(name, meaning, "task", tasks)


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKENS:
        return json_response({"detail": "Metrics are off. Set WILLOW_METRICS_TOKEN."}, 404)
    if not any(constant_time_compare(bearer_token(request), token) for token in settings.METRICS_TOKENS):
        return json_response({"detail": "Send WILLOW_METRICS_TOKEN as 'Authorization: Bearer <token>'."}, 401)
    return HttpResponse(generate_latest(Installation()), CONTENT_TYPE_LATEST)
