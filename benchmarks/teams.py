"""Lists and search for a member of ten teams, among 10,000 meetings that others brought."""

import random
import time
from urllib.parse import quote

from benchmarks import history
from benchmarks.bench import Figure, timed
from tests.client import Client
from tests.process import eventually
from tests.web.visitor import PASSWORD, Visitor

TEAMS, TEAM_SIZE, LINES, ITEMS = 20, 20, 100, 3
# Lee is in half of the teams, which get most meetings. Kim's ten have few, and long ago.
READERS = {"lee": range(10), "kim": range(10, 20)}


def make_teams():
    """Call this and `fill` through `willow.shell`."""
    from meetings.core import teams
    from willow.orgs.actions import NewMember, add_member
    from willow.orgs.models import Member

    dana, chance = Member.objects.get(), random.Random(0)
    others = [add_member(dana, NewMember(email=f"{number}@acme.example")).pk for number in range(100)]
    readers = {name: add_member(dana, NewMember(email=f"{name}@acme.example", name=name)).pk for name in READERS}
    for number in range(TEAMS):
        members = [*chance.sample(others, TEAM_SIZE - 1), *(readers[n] for n in READERS if number in READERS[n])]
        teams.create(dana, teams.NewTeam(name=f"Team {number:02}", members=members))


def fill(count, hours_ago, is_oldest):
    """Four in five are shared with one of Lee's teams. Of the oldest, the rest go to Kim's."""
    from django.db import transaction

    from meetings.core import access
    from meetings.features.action_items.models import Item
    from meetings.features.search.index import index_meeting
    from meetings.models import Team

    teams = list(Team.objects.order_by("name"))
    with transaction.atomic():
        meetings = history.fill(count, LINES, hours_ago=hours_ago)[::-1]
        access.TeamShares.objects.bulk_create(
            access.TeamShares(meeting=meeting, team=teams[number // 5 % 10 + (0 if number % 5 else 10)])
            for number, meeting in enumerate(meetings)
            if number % 5 or is_oldest
        )
        said = {"text": "Send it.", "owner": "Lee", "evidence": None}
        Item.objects.bulk_create(Item(meeting=each, owner="lee", content=said) for each in meetings * ITEMS)
        for meeting in meetings:
            index_meeting.work(meeting.pk)


def list_items():
    from meetings.features.action_items.listing import relist
    from willow.orgs.models import Member

    for name in READERS:
        relist.work(Member.objects.get(name=name).pk)
    history.settle()


def run(bench):
    count, parts = bench.repeats(10_000), 10  # one command may take only so long
    with bench.serving() as willow:
        willow.shell("from benchmarks.teams import make_teams; make_teams()")
        for part in reversed(range(parts)):
            size = count // parts
            willow.shell(f"from benchmarks.teams import fill; fill({size}, {2 + part * size}, {part == parts - 1})")
        willow.shell("from benchmarks.teams import list_items; list_items()")
        clients = {name: _client(willow, name) for name in READERS}
        for name, reads in ("lee", count * 4 // 5), ("kim", count // parts // 5):
            for work, took in _time(bench, willow, name, clients[name]):
                yield Figure(f"In ten teams, with {reads:,} of {count:,} meetings: {work}", took.summary(), "100 ms")
        yield _joining(clients["lee"], clients["kim"], count * 4 // 5 // 10)


def _client(willow, name):
    return Client(willow.url, willow.run("apikey", f"{name}@acme.example").stdout.strip())


def _own_team(client):
    me = client.get("/me")["id"]
    return next(team["id"] for team in client.get("/teams")["items"] if me in team["members"])


def _time(bench, willow, name, client):
    browser, words, chance = Visitor(willow.url), history.Talk().words, random.Random(1)
    browser.post(willow.run("password", f"{name}@acme.example").stdout.strip(), {"name": name, "password": PASSWORD})
    team, meeting = _own_team(client), client.get("/meetings?limit=1")["items"][0]["id"]

    def page(path):
        assert browser.http.get(willow.url + path, allow_redirects=False).status_code == 200, path

    def listed(path):
        assert client.get(path)["items"], path

    def search(choices, how_many):
        client.get(f"/search?q={quote(' '.join(chance.sample(choices, how_many)))}")

    listed(f"/search?q={words[0]}")
    for work, action in {
        "`GET /meetings`": lambda: listed("/meetings"),
        "`GET /meetings` of one team": lambda: listed(f"/meetings?team_id={team}"),
        "`GET /action-items`": lambda: listed("/action-items"),
        "the overview page": lambda: page("/meetings"),
        "the page of one team's past meetings": lambda: page(f"/meetings?show=past&whose={team}"),
        "a meeting's page": lambda: page(f"/meetings/{meeting}"),
        "search for a word that is in most passages": lambda: search(words[:3], 1),
        "search for a rare word": lambda: search(words[5000:], 1),
        "search for five words": lambda: search(words[:1000], 5),
    }.items():
        yield work, timed(action, bench.repeats(100))


def _joining(member, newcomer, meetings):
    def latest_item():
        return newcomer.get("/action-items?limit=1")["items"][0]["id"]

    team, body, before = _own_team(member), {"member_id": newcomer.get("/me")["id"]}, latest_item()
    start = time.perf_counter()
    member.post(f"/teams/{team}/members", body)
    answered = time.perf_counter() - start
    eventually(lambda: latest_item() != before)
    listed = time.perf_counter() - start
    measured = f"{1000 * answered:.0f} ms; its latest action items are listed after {1000 * listed:.0f} ms"
    return Figure(f"Let a member into a team that has {meetings:,} meetings", measured)
