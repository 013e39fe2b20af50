"""Meetings that come from a calendar or a file, and those with steps after them. Their notes arrive by webhook."""

import threading
from contextlib import suppress

from benchmarks.faults.agent import STEPS, ticket_title
from benchmarks.faults.standins import PATIENCE, insist
from benchmarks.faults.ways import LINES, ByApi, call_api, without_excused_repeats
from tests.client import AGENT, Client
from tests.meetings.transcript import saved
from tests.process import eventually
from tests.standins.letters import DANA
from tests.standins.post import soon

TEMPLATE = "interview"


class WithSteps(ByApi):
    name = "API, with after-call steps"
    fields = {"template": TEMPLATE}

    def __init__(self, outside, crashes):
        super().__init__(outside.receiver, crashes)
        self.tracker, self.harness, self.filed_early = outside.tracker, outside.harness, set()

    def prepare(self, admin, stories):
        admin.put("/connections/tracker", {"url": self.tracker.url, "token": "team-token"})
        admin.put(f"/connections/tracker/grants/agents/{AGENT}", {})
        for text, allowed in zip(STEPS, (["tracker__create_ticket"], []), strict=True):
            admin.post("/steps", {"text": text, "template": TEMPLATE, "allowed_tools": allowed})

    def _run(self, story):
        return call_api(story.asker, "GET", f"/meetings/{story.place}/steps")

    def follow_up(self, story):
        with suppress(AssertionError):  # it is judged with the others
            eventually(lambda: self._run(story).get("state") == "asking", PATIENCE / 2, every=1)
            if self.tracker.filed(ticket_title(STEPS[1], story.place)):
                self.filed_early.add(story.place)
            allow = [change["id"] for change in self._run(story)["changes"]]
            call_api(story.asker, "POST", f"/meetings/{story.place}/steps/decision", {"allow": allow})

    def wrong_with(self, story):
        """A crash may lose a call, since none is repeated. Willow must then have said that its outcome is unknown."""
        run = self._run(story)
        unknown = {each["arguments"]["title"] for each in run.get("changes", ()) if each["state"] == "unknown"}
        unknown |= self.harness.told_unknown
        filed = {title: self.tracker.filed(title) for title in (ticket_title(step, story.place) for step in STEPS)}
        checks = {
            "a ticket filed twice": max(filed.values()) > story.admitted,
            "a ticket missing": story.admitted and not all(filed[title] or title in unknown for title in filed),
            "a ticket filed before its approval": story.place in self.filed_early,
            "steps that never finished": story.admitted and run.get("state") != "done",
        }
        return [what for what, found in checks.items() if found]


class ByCalendar(ByApi):
    """The event is added to a feed, which is then connected again so that it is read at once."""

    name = "a calendar"

    def __init__(self, outside, crashes):
        super().__init__(outside.receiver, crashes)
        self.feeds, self.calls_to, self.connecting = outside.new_feeds(), outside.recall.calls_to, threading.Lock()

    def add(self, story, start, url):
        story.place = f"Meeting {story.number}"
        return self.feeds.add(DANA, start, title=story.place, url=url, answer="organizer")

    def connect(self, member):
        feed = {"url": self.feeds.address(DANA), "agent": AGENT, "join": "all"}
        with self.connecting:
            insist(lambda: "id" in call_api(member, "POST", "/calendars", feed))

    def ask(self, story):
        self.add(story, soon(), story.url)
        self.connect(story.asker)

    def answers(self, story):
        return without_excused_repeats(self.receiver.titled[story.place], self.crashes)


class ByMovedEvent(ByCalendar):
    """Tomorrow's event is moved to now, with another link. Willow takes a minute and a half to look again."""

    name = "a calendar, moved"

    def prepare(self, admin, stories):
        self.events = {story.number: self.add(story, soon(days=1), _old_link(story)) for story in stories}
        self.connect(admin)

    def ask(self, story):
        self.feeds.change(self.events[story.number], start=soon(), url=story.url)

    def wrong_with(self, story):
        return ["a bot left at the old time"] * any(not call.deleted for call in self.calls_to[_old_link(story)])


def _old_link(story):
    return f"https://zoom.us/j/{2 * 10**10 + story.number}"


class ByImport(ByApi):
    """Without an Idempotency-Key, so a file that is sent again must be known by its words."""

    name, bots = "an import", 0

    def ask(self, story):
        story.lines = [f"This is line{number}." for number in range(LINES)] + [f"Goodbye file{story.number}."]
        content = saved.zoom([("Priya", 5 * number, text) for number, text in enumerate(story.lines)])

        def upload():
            client = Client(story.asker.base_url, story.asker.key)
            response = client.request("POST", f"/imports?agent={AGENT}&filename=call.vtt", data=content.encode())
            return response.status_code < 500 and response.json()["id"]

        for _ in range(2):
            story.place = insist(upload)
        once = {"Idempotency-Key": str(story.number)}
        call_api(story.asker, "POST", f"/meetings/{story.place}/summary", {}, **once)

    def wrong_with(self, story):
        hits = call_api(story.asker, "GET", f"/search?q=file{story.number}")["items"]
        found = [hit for hit in hits if hit["kind"] == "line" and story.lines[-1] in hit["text"]]
        notes = "".join(self.answers(story).texts)
        checks = {
            f"found {len(found)} times by search": len(found) != 1,
            "an imported line missing": not all(line in notes for line in story.lines),
        }
        return [what for what, wrong in checks.items() if wrong]
