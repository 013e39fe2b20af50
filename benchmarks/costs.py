"""Adding up a month's usage, as the page, the API and a cap's job all do."""

import uuid

from benchmarks.bench import Figure, timed


def spend(meetings, turns):
    """All within this month, and shared among a hundred members."""
    from django.utils import timezone

    from agents.platforms.willow.models import Usage
    from benchmarks.history import fill, settle
    from meetings.models import Meeting
    from willow.orgs.models import Member

    held = fill(meetings)
    whose = {"organization_id": held[0].organization_id}
    members = Member.objects.bulk_create(Member(email=f"{uuid.uuid4()}@acme.example", **whose) for _ in range(100))
    for number, member in enumerate(members):
        theirs = Meeting.objects.filter(pk__in=[each.pk for each in held[number::100]])
        theirs.update(bringer=member, ended_at=timezone.now())
    tokens = {"input_tokens": 15_000, "cached_tokens": 0, "output_tokens": 200, "dollars": 0.04}
    Usage.objects.bulk_create(
        Usage(agent_id=held[0].agent_id, member=members[number % 100], turn_id=uuid.uuid4(), **whose, **tokens)
        for number in range(turns)
    )
    settle()


def run(bench):
    for meetings in (100, bench.repeats(10_000)):
        with bench.serving() as willow:
            willow.shell(f"from benchmarks.costs import spend; spend({meetings}, {meetings * 5})")
            took = timed(lambda: willow.dana.get("/usage/members"), bench.repeats(50))
            yield Figure(f"Usage by member, {meetings:,} meetings and {meetings * 5:,} turns a month", took.summary())
