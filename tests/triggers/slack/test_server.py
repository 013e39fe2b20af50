"""Whole stories against `willow serve`."""

import json
import threading

import pytest

from tests.client import MEET, TEAMS, ZOOM
from tests.process import eventually
from tests.standins.server import HANG_UP
from tests.standins.slack import CHANNEL, Channel, Slack, rate_limited

PATH = "/agents/support-agent/triggers/slack"


@pytest.fixture
def served(installation):
    with Slack() as slack:
        installation.variables.update(slack.environment())
        dana = installation.set_up()
        installation.serve()
        dana.add_agent()
        yield installation, slack, dana
    assert slack.disturbances == []


def attend(willow, slack, link, channel=CHANNEL):
    known = len(willow.recall.bots)
    thread = slack.say(f"@agent join {link}", channel=channel)
    call = eventually(lambda: list(willow.recall.bots.values())[known:])[0].admit()
    eventually(lambda: len(slack.posts(thread, channel)) == 2 and "I'm in the" in slack.texts(thread, channel)[0])
    call.speak("<!channel>", "We decided to ship on Friday, @here, as https://docs.example/plan says.")
    return thread, call


def summaries(slack, thread, channel=CHANNEL):
    return [post for post in slack.posts(thread, channel) if post["text"].startswith("*Meeting summary*")]


def test_the_whole_loop_and_its_faults(served, harness):
    willow, slack, dana = served
    slack.connect(dana)

    # An event that was acknowledged survives a crash, and its repeats change nothing.
    slack.fail("POST", "users.info", rate_limited(1), times=1000)
    message, mention = slack.write("@agent are you in?")
    slack.tell(mention)
    willow.kill()
    slack.faults.clear()
    willow.serve()
    slack.tell(message)
    slack.tell(mention, **{"X-Slack-Retry-Num": "1"})
    slack.tell({**mention, "edited": {"user": "U0DANA"}})
    eventually(lambda: slack.posts(mention["ts"]))

    # The summary meets a 429, and then lands without Willow hearing of it.
    thread, call = attend(willow, slack, MEET)
    slack.fail("POST", "chat.postMessage", rate_limited(1))
    slack.fail("POST", "chat.postMessage", HANG_UP, after_acting=True)
    call.end()
    eventually(lambda: summaries(slack, thread))
    slack.say("when do we ship?", thread=thread)
    eventually(lambda: len(slack.posts(thread)) >= 4)
    assert len(summaries(slack, thread)) == 1
    assert "Friday" in slack.texts(thread)[3]

    # The server dies while Slack is taking a post.
    post, taken, dead = slack.api_chat_postMessage, threading.Event(), threading.Event()
    slack.api_chat_postMessage = lambda **arguments: (post(**arguments), taken.set(), dead.wait(60))[0]
    slack.say("what was decided?", thread=thread)
    assert taken.wait(45)
    willow.kill()
    dead.set()
    willow.serve()
    slack.say("status", thread=thread)
    eventually(lambda: "I've left" in slack.texts(thread)[-1])
    assert len(slack.posts(thread)) == 6

    slack.say(f"@agent join {ZOOM}", slack.add_user("U0GUEST", "dana@acme.example", is_restricted=True))
    eventually(lambda: slack.ephemerals)
    assert len(willow.recall.bots) == 1

    # A long summary, at one post a second.
    thread, call = attend(willow, slack, MEET)
    custom = dana.patch("/agents/support-agent", {"platform": "custom", "config": {"url": harness.url}})
    harness.secret, harness.answer = custom["signing_secret"], lambda _: "<!everyone> agreed. " * 300
    slack.seconds_between_posts = 1
    call.end()
    eventually(lambda: "Transcript and notes" in slack.texts(thread)[-1])
    assert "".join(slack.texts(thread)).count("agreed.") == 300
    slack.seconds_between_posts = 0
    dana.patch("/agents/support-agent", {"platform": "willow"})

    slack.channels["C0OLD"] = Channel("old")
    _, call = attend(willow, slack, ZOOM, "C0OLD")
    slack.channels["C0OLD"].archived = True
    call.end()
    eventually(lambda: summaries(slack, None, slack.dm()))
    assert "archived" in dana.get(PATH)["problem"]

    _, call = attend(willow, slack, TEAMS)
    slack.installed = False
    call.end()
    eventually(lambda: "was removed" in dana.get(PATH)["problem"])
    assert "was removed" in willow.run("doctor", check=False).stdout
    assert len(slack.posts(mention["ts"])) == 1
    assert not [secret for secret in (slack.token, "Friday", "s3cretPasscode") if secret in willow.log.read_text()]


def test_socket_mode_carries_events_and_clicks(served):
    willow, slack, dana = served
    slack.events_url = dana.put(PATH, {"bot_token": slack.token, "app_token": slack.app_token})["events_url"]
    first = eventually(lambda: slack.sockets)[0]
    assert slack.send("{}").status_code == 401
    thread, call = attend(willow, slack, MEET)

    first.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
    eventually(lambda: slack.sockets and first not in slack.sockets)
    slack.channels[CHANNEL].shared = True
    slack.click(slack.posts(thread)[0], "Leave")
    (held,) = eventually(lambda: summaries(slack, None, slack.dm()))
    slack.click(held, "Post in #sales")
    eventually(lambda: summaries(slack, thread))
    assert call.over

    dana.delete(PATH)
    eventually(lambda: not slack.sockets)
