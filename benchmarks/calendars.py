"""Keeping many members' own calendars current: a third each of Google, Microsoft and feeds."""

import json
import time

from benchmarks.bench import Figure, timed
from tests.client import AGENT, Client
from tests.process import eventually
from tests.standins.calendars import Feeds, GoogleCalendars, MicrosoftCalendars, calendar_file, stamp
from tests.standins.post import soon
from tests.web.visitor import Visitor

EVENTS, BOOKED = 50, 2
# Calendars that change while they are watched. That is each one about every half hour.
CHANGING = 0.1
WATCH_SECONDS = 180


def run(bench):
    with GoogleCalendars() as google, MicrosoftCalendars() as microsoft, Feeds() as feeds:
        google.page_size, microsoft.page_size = 250, 100
        with bench.serving(**google.environment(), **microsoft.environment()) as willow:
            yield from _figures(bench, willow, [google, microsoft, feeds])


def _figures(bench, willow, services):
    count, recall = bench.repeats(1000), willow.recall
    owners = {f"m{number}@acme.example": services[number % 3] for number in range(count)}
    for number, (owner, service) in enumerate(owners.items()):
        for each in range(EVENTS):
            answer, url = "accepted" if each % (EVENTS // BOOKED) else "organizer", 10**9 + number * EVENTS + each
            guests = [f"guest{guest}@customer.example" for guest in range(5)]
            service.add(owner, soon(hours=6 * each + 6), answer=answer, url=f"https://zoom.us/j/{url}", guests=guests)
    ways_in = json.loads(willow.shell(f"from benchmarks.calendars import add_members; add_members({count})"))

    cpu = willow.cpu_seconds()
    for owner, service in owners.items():
        browser = _browser(willow, ways_in[owner])
        url = service.address(owner) if service.kind == "feed" else ""
        form = {"do": service.kind, "agent": AGENT, "join": "organized", "url": url}
        page = browser.post("/settings/calendars", form, allow_redirects=False)
        while page.headers["Location"] != "/upcoming":
            page = browser.get(page.headers["Location"], allow_redirects=False)
    eventually(lambda: len(recall.bots) == count * BOOKED, 900, 1)
    each = 1000 * (willow.cpu_seconds() - cpu) / count
    yield Figure(f"Connecting a calendar of {EVENTS} events and booking {BOOKED}", f"{each:.0f} ms of CPU")

    changing = [(service, service.calendars[owner][0]) for owner, service in owners.items()][:: int(1 / CHANGING)]
    began, cpu, delays, waiting = time.monotonic(), willow.cpu_seconds(), [], {}
    while (passed := time.monotonic() - began) < WATCH_SECONDS or waiting:
        assert passed < 3 * WATCH_SECONDS, "A change was not followed"
        while changing and passed > len(delays) + len(waiting):  # one a second at most
            service, item = changing.pop()
            service.change(item, start=soon(hours=3))
            waiting[item.url, item.start] = time.monotonic()
        ordered = {(call.order["meeting_url"], call.join_at) for call in list(recall.bots.values())[count * BOOKED :]}
        delays += [time.monotonic() - waiting.pop(moved) for moved in waiting.keys() & ordered]
        time.sleep(0.5)
    share = (willow.cpu_seconds() - cpu) / passed

    # Each is also read whole once an hour, with a new access token. That is brought forward, and its cost added.
    cpu = willow.cpu_seconds()
    for account in services[:2]:
        account.access.clear()
    willow.shell("from benchmarks.calendars import age; age()")
    eventually(lambda: sum(len(each.access) for each in services[:2]) == count - count // 3, 600, 1)
    time.sleep(10)
    hourly = (willow.cpu_seconds() - cpu) / 3600
    yield Figure(
        f"{count:,} calendars of {EVENTS} events kept current, {len(delays)} of them changing",
        f"{share + hourly:.1%} of a core ({share * passed:.1f} s of CPU in {passed:.0f} s, "
        f"and {hourly * 3600:.0f} s once an hour); {willow.memory_mib():.0f} MiB",
        "20%",
    )
    yield Figure("A move in one of them, to its new bot", f"{max(delays):.0f} s at most", "120 s")
    yield from _one_member(bench, willow, services[2], ways_in["m2@acme.example"])


def _one_member(bench, willow, feeds, way_in):
    browser, api = _browser(willow, way_in), Client(willow.url, way_in["key"])
    yield Figure(f"Upcoming, {EVENTS} events", timed(lambda: browser.get("/upcoming"), bench.repeats(100)).summary())
    yield Figure("`GET /upcoming`", timed(lambda: api.get("/upcoming"), bench.repeats(100)).summary())
    past = [
        [f"UID:{each}", f"DTSTART:{stamp(soon(hours=-each * 4))}", "DESCRIPTION:" + "x" * 500] for each in range(15_000)
    ]
    feeds.files["large"] = calendar_file(*past)
    new = {"kind": "feed", "url": feeds.address("large"), "agent": AGENT}
    took = timed(lambda: api.post("/calendars", new), 3, warm_up=0)
    yield Figure(
        f"Connecting a feed of {len(feeds.files['large']) / 2**20:.0f} MB and seven years", f"{took.ms(50):.0f} ms"
    )


def _browser(willow, way_in):
    browser = Visitor(willow.url)
    browser.http.cookies.set("sessionid", way_in["session"])
    browser.http.cookies.set("csrftoken", "x" * 32)
    return browser


def add_members(count):
    """Prints a browser's session and an API key for each."""
    from django.test import Client as Browser

    from willow.orgs.actions import NewMember, add_member
    from willow.orgs.keys import create_key
    from willow.orgs.models import Member

    dana, ways_in = Member.objects.get(), {}
    for number in range(count):
        member, browser = add_member(dana, NewMember(email=f"m{number}@acme.example")), Browser()
        browser.force_login(member)
        ways_in[member.email] = {"session": browser.cookies["sessionid"].value, "key": create_key(member)}
    print(json.dumps(ways_in))


def age():
    from triggers.own_calendar.models import Calendar

    Calendar.objects.update(listed_at=soon(hours=-2))
