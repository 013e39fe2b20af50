"""Every URL, as everyone. The URLs are found by themselves, so a new page is covered from the start."""

import re
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver
from django.urls.resolvers import RoutePattern

from agents.messages import notify
from agents.models import Agent
from benchmarks.history import add_lines, fill
from meetings.core import teams
from meetings.models import Audience, Meeting
from tests.client import AGENT, ZOOM
from tests.standins.assistant import Assistant
from tests.standins.harness import call_tool
from tests.standins.mcp_server import Tracker
from tests.standins.receiver import Receiver
from willow.net.middleware import MACHINE_PATHS
from willow.orgs.actions import NewMember, add_member
from willow.orgs.models import AuditEntry

# It is in everything that only Lee may read, and Kim, who is in a team with Lee.
PRIVATE = "walrus"
# Enough to get past the forms that are read before the object is looked up.
TYPED = {"state": "done"}
PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
LEES_OWN = r":(session|key|assistant|item|step|advisor|webhook|note|approval)_id>"
MEETING, AN_AGENT = "/meetings/<uuid:meeting_id>", "/agents/<slug:slug>"
TEAM = "/teams/<uuid:team_id>"
# Any member sees who is in a team, can ask to join it, and can share their own calls with it.
ANYONES = (TEAM, f"{TEAM}/members", f"{TEAM}/standing-choice")


def routes(patterns=None, prefix="/"):
    """Each page's route, and whether it needs an account."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern).lstrip("^")
        if route.startswith(MACHINE_PATHS):
            continue
        assert isinstance(each.pattern, RoutePattern), f"Use path() for {route}, so that this test can fill it in"
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        elif route != "/sign-out":
            yield route, getattr(each.callback, "login_required", True)


@pytest.fixture
def tools(dana, lee, recall, harness, work):
    """Lee has a connection, a note in an agent's memory, and a call that waits for approval."""

    def answer(turn):
        call_tool(turn, "remember", text=PRIVATE)
        call_tool(turn, "tracker__create_ticket", title=PRIVATE)

    harness.answer = answer
    slug = dana.add_agent("Filer", harness, access="restricted", members=[str(lee.member.pk)])["slug"]
    with Tracker() as tracker:
        dana.put("/connections/tracker", {"name": "Tracker", "url": tracker.url, "token": "team-token"})
        for holder in (f"agents/{slug}", f"members/{lee.member.pk}"):
            dana.put(f"/connections/tracker/grants/{holder}", {})
        lee.send(PRIVATE, agent=slug)
        work()
        yield {"note_id": lee.get("/memory")["items"][0]["id"], "approval_id": lee.get("/approvals")["items"][0]["id"]}


@pytest.fixture
def webhook(lee):
    with Receiver() as receiver:
        made = lee.post("/webhooks", {"url": f"{receiver.url}/{PRIVATE}"})
        receiver.secret = made["secret"]
        yield made["id"]


@pytest.fixture
def acme(dana, lee, recall, work, visit, bring, tools, webhook):
    """Lee, one of few who may use the agent, has a finished, a live and an imported meeting, and one of all else."""
    dana.add_agent(access="restricted", members=[str(lee.member.pk)])
    dana.put("/templates/tracker", {"name": "Tracker", "sections": [{"name": "Tickets"}]})
    ids = []
    for url in (ZOOM, ZOOM.replace("852", "853")):
        meeting, call = bring(url, by=lee, title=PRIVATE, brief=PRIVATE)
        call.arrive(PRIVATE)
        call.speak(PRIVATE, f"We decided to buy the {PRIVATE}. I'll order the {PRIVATE} by Friday.")
        call.write("Tom", f"@Support Agent which {PRIVATE}?")
        work()
        ids.append(meeting["id"])
    call.end()
    call.finish_transcript()
    work(seconds=30)
    kim = SimpleNamespace(member=add_member(dana.member, NewMember(email="kim@acme.example")))
    team = lee.post("/teams", {"name": "Otters", "members": [str(lee.member.pk), str(kim.member.pk)]})["id"]
    dana.post(f"/teams/{team}/members", {"member_id": str(dana.member.pk)}, expect=202)
    file = f"Priya: We decided to import the {PRIVATE}.\nTom: I'll feed the {PRIVATE} by Friday."
    ids.insert(0, lee.request("POST", f"/imports?agent={AGENT}&title={PRIVATE}", data=file).json()["id"])
    for meeting_id in ids:
        lee.post(f"/meetings/{meeting_id}/share", {"team_id": team})
    channel = Audience.objects.create(meeting_id=ids[-1], place="T0ACME:C0SALES", name=f"#{PRIVATE}")
    member = visit(lee)
    session_id = member.post(f"/agents/{AGENT}/chat", {"text": PRIVATE}).path.rpartition("/")[2]
    notify(lee.member, Agent.objects.get(slug=AGENT), PRIVATE)
    work()
    Assistant(lee.base_url, PRIVATE).connect(member)
    known = {
        "assistant_id": lee.member.assistants.get().pk,
        "slug": AGENT,
        "session_id": session_id,
        "member_id": lee.member.pk,
        "organization_id": lee.member.organization_id,
        "key_id": lee.member.api_keys.get().pk,
        "item_id": lee.get("/action-items")["items"][0]["id"],
        "advisor_id": lee.post(f"/meetings/{ids[1]}/advisors", {"instructions": PRIVATE})["id"],
        "step_id": lee.post("/steps", {"text": PRIVATE, "template": "interview"})["id"],
        "team_id": team,
        "channel_id": channel.pk,
        "webhook_id": webhook,
        "delivery_id": lee.get(f"/webhooks/{webhook}/deliveries")["items"][0]["id"],
        **tools,
        "point_id": 1,
        "kind": "meetings",
        "extension": "json",
        "token": "x",
        "provider_id": "x",
    }

    def paths(route):
        def value(found):
            assert found[2] in values, f"Give this test a real {found[2]}, for {route}"
            return "tracker" if route.startswith(("/tools/", "/settings/notes/")) else str(values[found[2]])

        filled = set()
        for meeting_id in ids:
            values = {**known, "meeting_id": meeting_id}
            filled.add(PARAMETER.sub(value, route))
        return sorted(filled)

    def answers(visitor, method, only="/"):
        for route, guarded in routes():
            for path in paths(route) if route.startswith(only) else []:
                page = getattr(visitor, method)(path, data=TYPED if method == "post" else None, allow_redirects=False)
                assert page.status < 500, path
                assert "default-src 'none'" in page.headers["Content-Security-Policy"], path
                yield route, guarded, page

    return SimpleNamespace(member=member, kim=kim, answers=answers, paths=paths)


def names_an_object(route):
    return bool(re.search(r":(slug|(?!organization)\w+_id)>", route))


def test_every_url_as_everyone(acme, dana, outsider, visit):
    sam = SimpleNamespace(member=add_member(dana.member, NewMember(email="sam@acme.example")))
    nobody, other_admin, without_access, admin = visit(), visit(outsider), visit(sam), visit(dana)
    acmes_history = AuditEntry.objects.filter(organization=dana.member.organization).exclude(subject=sam.member.pk)
    before = acmes_history.count()

    for method in ("get", "post"):
        for route, guarded, page in acme.answers(nobody, method):
            assert PRIVATE not in page.html, route
            assert not guarded or page.headers.get("Location", "").startswith("/sign-in"), route
        for route, guarded, page in acme.answers(other_admin, method):
            assert not re.search(f"{PRIVATE}|Support Agent|Otters|acme.example", page.html), route
            assert not (guarded and names_an_object(route)) or page.status in (404, 405), route
            assert not route.startswith("/settings/organizations") or page.status in (403, 405), route
        for route, guarded, page in acme.answers(without_access, method):
            assert PRIVATE not in page.html and "Support Agent" not in page.html, route
            assert not (guarded and names_an_object(route)) or page.status in (403, 404, 405) or route in ANYONES, route
    assert acmes_history.count() == before

    teammate, before = visit(acme.kim), acmes_history.count()
    assert all(PRIVATE in teammate.get(path).html for path in [*acme.paths(MEETING), f"/search?q={PRIVATE}"])
    for method in ("get", "post"):
        for route, _, page in acme.answers(
            teammate, method, only=(MEETING, AN_AGENT, "/approvals/", "/settings/webhooks/")
        ):
            assert not re.search(LEES_OWN, route) or page.status in (403, 404, 405), route
    assert acmes_history.count() == before

    seen = {route: page for route, _, page in acme.answers(acme.member, "get")}
    for route in (MEETING, f"{MEETING}/download.<slug:extension>", "/meetings", "/inbox", f"{AN_AGENT}/chat"):
        assert PRIVATE in seen[route].html, route
    for route in ("/approvals/<uuid:approval_id>", "/settings/memory", "/settings/webhooks/<uuid:webhook_id>"):
        assert PRIVATE in seen[route].html, route
    assert "create_ticket" in seen["/tools/<slug:slug>"].text
    for route in (f"{AN_AGENT}/settings", f"{AN_AGENT}/triggers/<slug:kind>/remove", "/settings/members"):
        assert seen[route].status == acme.member.post(acme.paths(route)[0]).status == 403, route
    assert seen["/settings/set-up"].status == seen["/settings/organizations"].status == 403

    seen = {}
    for route, _, seen[route] in acme.answers(admin, "get"):
        assert PRIVATE not in seen[route].html, route
    assert "This meeting is private" in seen[MEETING].text
    assert seen[f"{MEETING}/delete"].status == seen[f"{AN_AGENT}/settings"].status == 200
    for action in ("instruct", "say", "ask", "share", "act", "play", "end", "notes", "notes/send", "points/new"):
        assert {admin.post(path).status for path in acme.paths(f"{MEETING}/{action}")} == {403}, action
    # Last, since an admin's bare POST may well delete something.
    for route, _, page in acme.answers(admin, "post"):
        assert PRIVATE not in page.html, route
        assert not re.search(LEES_OWN, route) or page.status in (403, 404), route
    assert not Meeting.objects.filter(deleted=False).exists()
    assert all(page.status < 500 for _, _, page in acme.answers(acme.member, "post"))


def test_every_url_with_an_assistants_token(acme, site, dana, lee, outsider, visit):
    lees, *others = (Assistant(site).connect(each) for each in (acme.member, visit(dana), visit(outsider)))
    bearer = visit()
    bearer.http.headers["Authorization"] = f"Bearer {lees.access}"
    for method in ("get", "post"):
        for route, guarded, page in acme.answers(bearer, method):
            assert PRIVATE not in page.html, route
            assert not guarded or page.headers.get("Location", "").startswith("/sign-in"), route
    for route, methods in lee.get("/openapi.json")["paths"].items():
        for method in methods:
            assert bearer.http.request(method, site + re.sub(r"{\w+}", "1", route)).status_code == 401, route

    given = {"meeting_id": str(Meeting.objects.get(state="done", service="zoom").pk), "question": PRIVATE}
    for tool in lees.rpc("tools/list").json()["result"]["tools"]:
        arguments = {name: given[name] for name in tool["inputSchema"].get("required", ())}
        assert tool["annotations"]["readOnlyHint"] and PRIVATE in str(lees.call(tool["name"], **arguments)), tool
        assert not [each for each in others if PRIVATE in str(each.call(tool["name"], **arguments))], tool


def test_pages_make_as_many_queries_however_much_there_is(acme, dana, lee):
    def count():
        counts = {}
        for member in (dana.member, lee.member):
            member.refresh_from_db()
            browser = Client(headers={"Host": "localhost"})
            browser.force_login(member)
            for path in [path for route, _ in routes() for path in acme.paths(route)] + ["/meetings?show=past"]:
                with CaptureQueriesContext(connection) as queries:
                    browser.get(path)
                counts[member.email, path] = len(queries)
        return counts

    def grow(size):
        add_lines([meeting.pk for meeting in fill(size)[:1]], size)
        for number in range(size):
            new = add_member(dana.member, NewMember(email=f"{size}-{number}@acme.example"))
            notify(lee.member, Agent.objects.get(slug=AGENT), "Hello")
            team = teams.create(lee.member, teams.NewTeam(name=new.email, members=[lee.member.pk, new.pk]))
            for meeting in Meeting.objects.filter(bringer=lee.member):
                meeting.readers.add(new)
                meeting.teams.add(team)
                meeting.lines.create(fingerprint=new.pk.hex, speaker=new.email, text="Hi", start=number, finish=number)
            dana.add_agent(f"Agent {size} {number}")
            acme.member.post(f"/agents/{AGENT}/chat", {"text": "Hello"}, allow_redirects=False)

    grow(1)
    few = count()
    grow(4)
    assert count() == few
