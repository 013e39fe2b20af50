"""The ways of asking for a meeting. Each reads what came back from its stand-in's own record, and not from Willow."""

import json
import math
from dataclasses import dataclass, field

from benchmarks.faults.standins import insist
from tests.client import AGENT, Client
from tests.standins import letters
from tests.standins.post import soon, to_sendgrid

LINES = 6
# How long a busy Willow may take to note that it has sent something, and a stand-in to note what was on its way.
NOTING_SECONDS, ARRIVING_SECONDS = 5, 1


@dataclass
class Story:
    number: int
    way: object
    asker: Client
    admitted: bool = True
    place: str = ""  # where its way finds the answers
    lines: tuple = ()  # of a file

    @property
    def url(self):
        return f"https://zoom.us/j/{10**10 + self.number}"


@dataclass
class Answers:
    """What reached the asker: each text once for each time that it would be seen."""

    texts: list
    excused_repeats: list = field(default_factory=list)  # why, for each
    other_repeats: list = field(default_factory=list)  # when, for each


def without_excused_repeats(arrivals, crashes):
    """A repeat is excused only if Willow could not know that the copy before it had arrived."""
    answers, latest = Answers([]), {}
    for arrival in list(arrivals):
        earlier, latest[arrival.id] = latest.get(arrival.id), arrival
        if earlier and not earlier.confirmed:
            answers.excused_repeats.append("the receiver hung up after taking it")
        elif earlier and any(_explains(*crash, earlier, arrival) for crash in crashes):
            answers.excused_repeats.append("a worker or the database was killed as it was sent")
        else:
            answers.texts.append(arrival.text)
            if earlier:
                nearest = min((earlier.at - start for start, _ in crashes), key=abs, default=math.inf)
                answers.other_repeats.append(f"a repeat of what arrived {nearest:+.1f} s from the nearest crash")
    return answers


def _explains(start, end, earlier, repeat):
    return start - NOTING_SECONDS < earlier.at < end + ARRIVING_SECONDS and start < repeat.at


def call_api(client, method, path, body=None, **headers):
    def attempt():
        response = Client(client.base_url, client.key).request(method, path, body, headers=headers)
        return response.status_code < 500 and [response.content and response.json()]

    return insist(attempt)[0]


class Way:
    """Each has a `name`, can `ask` for a story's meeting, and can find its `answers`."""

    bots = 1

    def prepare(self, admin, stories):
        """Before anything is broken."""

    def follow_up(self, story):
        """After a call that the agent was let into."""

    def wrong_with(self, story):
        return []


class ByApi(Way):
    name = "API"
    fields = {}

    def __init__(self, receiver, crashes):
        self.receiver, self.crashes = receiver, crashes

    def ask(self, story):
        body, once = {"agent": AGENT, "url": story.url, **self.fields}, {"Idempotency-Key": str(story.number)}
        story.place = call_api(story.asker, "POST", "/meetings", body, **once)["id"]

    def answers(self, story):
        return without_excused_repeats(self.receiver.arrivals[story.place], self.crashes)


class BySlack(Way):
    name = "Slack"

    def __init__(self, slack):
        self.slack = slack

    def ask(self, story):
        with self.slack.lock:
            events = self.slack.write(f"@agent join {story.url}")
        story.place = events[0]["ts"]
        bodies = [json.dumps(self.slack.callback(event)) for event in events]
        bodies += [body for body in bodies if self.slack.dice.roll("event repeated", weight=2)]
        for body in bodies:
            insist(lambda body=body: self.slack.send(body).ok)

    def answers(self, story):
        return Answers(self.slack.texts(story.place))


class ByMail(Way):
    name = "mail, with a link"

    def __init__(self, smtp, crashes):
        self.smtp, self.crashes = smtp, crashes

    def write(self, story):
        return letters.letter(f"Please join {story.url}", by=story.asker.member, subject=story.place)

    def ask(self, story):
        story.place = f"Meeting {story.number}"
        raw = self.write(story)
        for _ in range(2 if self.smtp.dice.roll("incoming mail repeated", weight=2) else 1):
            insist(lambda: to_sendgrid(story.asker.base_url, raw) or True)

    def answers(self, story):
        return without_excused_repeats(self.smtp.arrivals[f"Re: {story.place}", story.asker.member], self.crashes)


class ByInvitation(ByMail):
    name = "mail, with an invitation"

    def write(self, story):
        sender = story.asker.member
        calendar = letters.ics(soon(), url=story.url, uid=f"event-{story.number}", organizer=sender)
        return letters.letter(by=sender, subject=story.place, calendar=calendar)
