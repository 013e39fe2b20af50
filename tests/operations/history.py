"""An organization that has used every part of Willow, for the tests that sweep all tables or all logs."""

import logging
from logging.handlers import BufferingHandler
from types import SimpleNamespace

import pytest

from tests.client import AGENT, TEAMS, ZOOM
from tests.standins.assistant import Assistant
from tests.standins.calendars import Feeds
from tests.standins.cursor import Cursor
from tests.standins.harness import call_tool
from tests.standins.letters import PRIYA
from tests.standins.post import soon
from tests.standins.receiver import Receiver
from tests.standins.server import Response
from tests.standins.speech import Speech
from willow.models import Setting
from willow.server.migrate import migrate

KEY = "the-key-of-the-saved-databases-which-guards-nothing"
# Each is found only in what the first meeting's room said or wrote, or in how it was asked for.
WORDS = {"speech": "walrus", "chat": "pelican", "name": "Ottoline", "brief": "marmot", "title": "ibex"}
ASKED = {"agent": AGENT, "url": ZOOM, "brief": "Watch for the marmot.", "title": "The ibex review"}
PASSCODE = "s3cretPasscode"
CAST = ("dana", "lee", "outsider", "work", "visit", "script", "connect")
STAND_INS = ("recall", "harness", "slack", "post", "models")
SPEECH = "We decided to keep the walrus. I'll send the walrus contract tomorrow."


@pytest.fixture
def known_key(site, settings):
    settings.SECRET_KEY = KEY
    migrate()


@pytest.fixture
def records(site, settings, caplog):
    """All that is logged from here on, at the most talkative level that an operator can choose."""
    for package in settings.OWN_PACKAGES:
        caplog.set_level(logging.INFO, package)
    logging.root.addHandler(kept := BufferingHandler(100_000))
    yield kept.buffer
    logging.root.removeHandler(kept)


@pytest.fixture
def history(known_key, request, settings):
    """`.meeting` was asked for through the API, Slack and an invitation at once, and everything was done with it."""
    with Receiver() as receiver, Cursor() as cursor, Feeds() as feeds:
        story = SimpleNamespace(**{name: request.getfixturevalue(name) for name in CAST + STAND_INS}, receiver=receiver)
        _settle_in(story)
        _hold_the_meeting(story)
        _use_the_notes(story)
        _do_other_things(story, cursor, settings)
        _connect_calendars(story, feeds)
        yield story


def _settle_in(story):
    dana = story.dana
    story.connect(auth="token")
    dana.put("/connections/tracker/credential", {"token": "dana-token"})
    story.receiver.secret = dana.post("/webhooks", {"url": f"{story.receiver.url}/in"})["secret"]
    dana.put("/retention", {"days": 36_500})
    dana.put("/mail-policy", {"release_always": False})
    story.harness.secret = dana.post(f"/agents/{AGENT}/signing-secret", {})["signing_secret"]
    Setting.objects.create(name="an example", value={"api_key": "a key"})
    story.script.call(dana, "remember", text="Dana prefers tea ☕.")
    story.browser = story.visit(dana)
    story.assistant = Assistant(dana.base_url).connect(story.browser)
    dana.put("/budget", {"monthly_cap": 500})


def _hold_the_meeting(story):
    dana, work, script, harness = story.dana, story.work, story.script, story.harness
    story.meeting = dana.request("POST", "/meetings", ASKED, headers={"Idempotency-Key": "first"}).json()
    story.path = f"/meetings/{story.meeting['id']}"
    script.run(lambda turn: call_tool(turn, "join_meeting", url=ZOOM), lambda: story.slack.say(f"@agent join {ZOOM}"))
    story.post.invite(soon(seconds=1), url=ZOOM, also_to=[PRIYA])
    story.call = call = story.recall.bot.admit()
    work()

    call.arrive("Ottoline")
    call.arrive("Quentin")
    call.speak("Ottoline", SPEECH)
    call.write("Ottoline", "@Support Agent what about the pelican?")
    call.write("Ottoline", "a private pelican", to="only_bot")
    work()
    script.call_in(call, "tracker__create_ticket", asker="Ottoline", title="Feed the walrus")
    path = f"/approvals/{dana.get('/approvals?state=open')['items'][0]['id']}"
    dana.request("POST", path, {"decision": "allow_once"}, headers={"Idempotency-Key": "allow"}).raise_for_status()
    work()
    script.call_in(call, "tracker__create_ticket", asker="Ottoline", title="Wash the walrus")

    dana.patch(f"{story.path}/plan", {"agenda": ["Budget"], "series": "Ibex", "for_series": True})
    plan = {"agenda": ["The ibex (1 min)"], "minutes": 60, "people": ["ottoline@partner.example"], "series": "Ibex"}
    dana.patch(f"{story.path}/plan", plan | {"open_last_time": True})
    dana.post("/steps", {"text": "File it.", "template": "general", "allowed_tools": ["tracker__echo"]})
    dana.put(f"{story.path}/ask-aloud", {"on": True})
    dana.post(f"{story.path}/advisors", {"instructions": "Think of the marmot."})
    harness.answer = lambda turn: '{"kind": "risk", "text": "The walrus may leave.", "why": "Ottoline says so."}'
    dana.post(f"{story.path}/ask", {"text": "Is the pelican a risk?"})
    call.speak("Tom", "This is about the launch. " + "It goes on and on. " * 10)
    work(seconds=61)

    task = "I'll send the walrus contract tomorrow."
    notes = {"overview": "The walrus stays.", "action_items": [{"text": task, "quote": task}]}

    def write_and_file(turn):
        if turn["kind"] == "meeting_step":
            return call_tool(turn, "tracker__create_ticket", title="Send the walrus contract")[0]
        return Response(200, {"output": notes})

    harness.answer = write_and_file
    story.recall.fail("GET", "/files/", Response(500, {"detail": f"{SPEECH} {ZOOM}"}), times=2)
    call.end()
    work(seconds=30)
    work(seconds=30)
    harness.answer = script.answer


def _use_the_notes(story):
    dana, harness = story.dana, story.harness
    dana.post(f"{story.path}/share", {"member_id": str(story.lee.member.pk)})
    team = story.lee.post("/teams", {"name": "Sales"})["id"]
    dana.post(f"/teams/{team}/members", {"member_id": str(dana.member.pk)})
    dana.put(f"/teams/{team}/standing-choice", {"calls": "external"})
    dana.post(f"{story.path}/share", {"team_id": team})
    (item,) = dana.get("/action-items")["items"]
    dana.post(f"{story.path}/corrections", {"find": "walrus contract", "replace": "walrus Contract"})
    dana.post(f"{story.path}/corrections", {"find": "walrus Contract", "replace": "walrus contract"})
    added = dana.post(f"{story.path}/points", {"section": "decisions", "text": "Feed the walrus."})
    dana.delete(f"{story.path}/points/{added['id']}")
    dana.patch(f"{story.path}/points/{item['point_id']}", {"owner_id": str(story.lee.member.pk)})
    dana.patch("/digests", {"briefs": True})
    dana.book(ZOOM.replace("s3cret", "other"), join_at=soon(minutes=9).isoformat())  # its brief quotes the first
    dana.request("POST", f"/action-items/{item['id']}/do", headers={"Idempotency-Key": "do"}).raise_for_status()
    dana.request("POST", f"{story.path}/leave", headers={"Idempotency-Key": "leave"}).raise_for_status()
    story.work()

    # A follow-up in the conversation that asked, and a search from another; each answer quotes the meeting.
    harness.answer = lambda turn: call_tool(turn, "search_meetings", question="contract")[0]
    sessions = [dana.send("What was decided?", story.meeting["session_id"]), story.lee.send("Any news?")]
    story.work()
    assert "walrus" in (answer := story.lee.texts(sessions[1])[-1]), answer
    harness.answer = story.script.answer


def _connect_calendars(story, feeds):
    story.dana.put("/calendar-policy", {"rules": ["all"]})
    item = feeds.add("lee@acme.example", soon(days=5), url=TEAMS)
    feeds.copy("dana@acme.example", item)
    for each in (story.lee, story.dana):
        each.post("/calendars", {"kind": "feed", "url": feeds.address(each.member.email), "agent": AGENT})
        each.patch(f"/upcoming/{each.get('/upcoming')['items'][0]['id']}", {"on": True})


def _do_other_things(story, cursor, settings):
    dana, work = story.dana, story.work
    story.post.invite(soon(days=2), "RRULE:FREQ=WEEKLY", uid="weekly@google.com")
    dana.put("/vocabulary", {"terms": ["Acme"]})
    dana.put("/templates/board", {"name": "Board", "sections": [{"name": "Risks", "guidance": "What could slip."}]})
    weekly = dana.get("/meetings?state=scheduled")["items"][0]
    dana.patch(f"/meetings/{weekly['id']}", {"template": "board", "for_series": True})
    dana.post(f"/meetings/{weekly['id']}/hand-over", {"member_id": str(story.lee.member.pk)})
    dana.post("/erasures", {"names": ["Quentin"]})
    story.post.write("Hello from Lee.", by="lee@acme.example")

    members = [str(story.lee.member.pk)]
    dana.add_agent("Coder", platform="cursor", config=cursor.config(), access="restricted", members=members)
    dana.send("Hello.", agent="coder")
    work(seconds=10)

    story.outsider.add_agent("Zoë")
    settings.MODEL = "openai-chat:gpt-4o"
    story.outsider.send("Hello.", agent="zoe")
    work()
    settings.MODEL = ""

    story.browser.post("/settings/set-up/calls", {"url": TEAMS, "agent": AGENT})
    with Speech() as speech:
        settings.SPEECH_URL, settings.SPEECH_API_KEY = f"{speech.url}/v1", speech.key
        dana.put(f"/agents/{AGENT}/triggers/meetings", {"speak": True})
        dana.put(f"/agents/{dana.add_agent('Own voice', access='personal')['slug']}/voice", {})
        rehearsal = story.browser.post("/meetings/rehearse", {"agent": AGENT}).path
        work()
    story.browser.post(f"{rehearsal}/play", {"sample": "1"})  # left unplayed, so that some work is owed
