import pytest

from agents.models import Session, Turn
from meetings.models import Meeting
from tests.client import MEET, ZOOM
from tests.standins.server import HANG_UP
from tests.standins.slack import CHANNEL, TEAM, Channel, rate_limited
from triggers.slack.hearing import forget_old_events
from triggers.slack.models import Event


@pytest.mark.parametrize("place", ["channel", "thread", "direct message"])
def test_the_agent_joins_and_answers_where_it_was_asked(workspace, dana, agent, work, place):
    workspace.connect(dana)
    channel = workspace.dm() if place == "direct message" else CHANNEL
    parent = workspace.say("Lunch?", "U0LEE") if place == "thread" else None
    thread = workspace.say(f"@agent join {ZOOM}&from=addon", channel=channel, thread=parent)
    work()
    assert Meeting.objects.get().url == f"{ZOOM}&from=addon"
    assert Session.objects.get(trigger="slack").key == f"slack:{TEAM}:{channel}:{thread}"
    assert "I'll send the summary here" in workspace.texts(thread, channel)[-1]


def test_one_status_is_kept_up_to_date_and_what_needs_a_person_is_new(slack, recall, work):
    thread = slack.say(f"@agent join {MEET}")
    work()
    status, _ = slack.posts(thread)
    assert "joining" in status["text"]
    assert list(slack.buttons(status)) == ["Leave", "Open"]
    (call,) = recall.bots.values()
    call.knock()
    work(minutes=3)
    assert "in the waiting room" in status["text"]
    assert "Admit" in slack.texts(thread)[2]
    call.end("timeout_exceeded_waiting_room")
    work(seconds=30)
    assert "not in the" in status["text"]
    assert list(slack.buttons(status)) == ["Open"]
    assert slack.texts(thread)[3:] == [Meeting.objects.get().reason]


def test_retries_edits_and_twin_events_give_one_turn(slack, work, harness):
    message, mention = slack.write("@agent hello")
    slack.tell(message, **{"X-Slack-Retry-Num": "1", "X-Slack-Retry-Reason": "connection_failed"})
    assert Event.objects.get().payload
    slack.tell(mention)
    work()
    slack.tell(mention, **{"X-Slack-Retry-Num": "2"})
    slack.tell({"type": "message", "subtype": "message_changed", "channel": CHANNEL, "message": message})
    slack.say("@agent hello", "U0LEE", bot_id="B0OTHER")
    work(days=3)
    forget_old_events()
    slack.tell({**mention, "edited": {"user": "U0DANA"}})
    work()
    assert [turn["text"] for turn in harness.turns] == ["hello"]
    assert not Event.objects.exists()


def test_posts_that_are_not_for_the_agent_are_not_stored(slack, work):
    own = slack.say("@agent hello")
    work()
    other = slack.say("Lunch?")
    slack.say("Yes", thread=other)
    slack.say("@U0LEE what do you think?", thread=own)
    assert [event.payload for event in Event.objects.all()] == [None]


def test_each_post_of_a_thread_acts_as_its_author_and_keeps_its_order(slack, work, harness):
    slack.fail("POST", "users.info", HANG_UP)
    thread = slack.say("@agent first")
    slack.say("second: a < b & c", "U0LEE", thread=thread)
    work(seconds=5)
    assert [(turn["text"], turn["acting_as"]["email"]) for turn in harness.turns] == [
        ("first", "dana@acme.example"),
        ("second: a < b & c", "lee@acme.example"),
    ]


@pytest.mark.parametrize(
    ("posts", "asked", "joined"),
    [
        ([{"text": f"Stand-up at 10: {MEET}"}], "join this", True),
        ([{"text": "Event", "bot_id": "B0CAL", "attachments": [{"title_link": MEET}]}], "can you join?", True),
        ([{"text": MEET}], "what is this?", False),
        ([{"text": MEET}, {"text": ZOOM}], "join this", False),
        ([{"text": MEET, "bot_id": "B0TWIN", "metadata": {"event_type": "willow_delivery"}}], "join this", False),
    ],
)
def test_join_this_takes_the_one_link_above(workspace, dana, agent, work, posts, asked, joined):
    workspace.connect(dana)
    thread = None
    for post in posts:
        thread = workspace.say(user="U0LEE", thread=thread, **post)
    workspace.say(f"@agent {asked}", thread=thread)
    work()
    assert [(each.url, each.state) for each in Meeting.objects.all()] == [(MEET, "joining")] * joined
    assert workspace.posts(thread)


def test_join_this_asks_for_the_link_where_the_thread_cannot_be_read(workspace, dana, agent, work):
    workspace.connect(dana)
    workspace.scopes.remove("channels:history")
    thread = workspace.say("@agent join this", thread=workspace.say(MEET))
    work()
    assert "I need the call's link" in workspace.texts(thread)[0]


def test_a_member_who_signs_in_to_slack_by_sso_is_known(slack, harness, work):
    slack.say("@agent hello", slack.add_user("U0SSO", "dana@acme.example", is_email_confirmed=False))
    work()
    assert harness.turns[0]["acting_as"] == {"email": "dana@acme.example"}


def test_whoever_is_not_a_member_who_may_use_the_agent_is_refused_in_private(slack, dana, work, caplog):
    dana.patch("/agents/support-agent", {"access": "restricted"})
    email = "dana@acme.example"
    refused = {
        slack.add_user("U0GUEST", email, is_restricted=True): "guests",
        slack.add_user("U0SINGLE", email, is_ultra_restricted=True): "guests",
        slack.add_user("U0CONNECT", email, team_id="T0OTHER", is_stranger=False): "own organization",
        slack.add_user("U0GRID", email, team_id="T0OTHER", enterprise_user={"enterprise_id": ""}): "own organization",
        slack.add_user("U0GONE", email, deleted=True): "own organization",
        slack.add_user("U0NEW", ""): "needs an email",
        slack.add_user("U0OLGA", "olga@other.example"): "knows no member",
        "U0UNSEEN": "own organization",
        "U0LEE": "may not use",
    }
    for user in refused:
        slack.say(f"@agent join {MEET}", user)
    slack.fail("POST", "chat.postEphemeral", rate_limited(3))
    work(seconds=5)
    assert sorted(user for user, _ in slack.ephemerals) == sorted(refused)
    assert all(refused[user] in text for user, text in slack.ephemerals)
    assert not Turn.objects.exists() and "Slack refused users.info with 200 (user_not_found)" in caplog.text
    assert not slack.calls("POST", "chat.postMessage")


def test_a_guest_who_chats_in_the_thread_is_refused_once(slack, work):
    thread = slack.say("@agent hello")
    slack.add_user("U0GUEST", "guest@other.example", is_restricted=True)
    for text in ("hi", "what was said?"):
        slack.say(text, "U0GUEST", thread=thread)
        work()
    assert len(slack.ephemerals) == len(slack.posts(thread)) == 1


def test_a_click_is_authorized_like_a_request(slack, attend, work):
    thread, call = attend()
    status = slack.posts(thread)[0]
    slack.click(status, "Open")
    slack.click(status, "Leave", slack.add_user("U0CONNECT", "dana@acme.example", team_id="T0OTHER"))
    slack.click(status, "Leave", "U0LEE")
    work()
    assert sorted(user for user, _ in slack.ephemerals) == ["U0CONNECT", "U0LEE"]
    assert not call.over
    slack.click(status, "Leave")
    work()
    assert call.over
    assert "left" in status["text"]


def test_a_thread_follows_its_channel_to_a_new_id(slack, attend, end):
    slack.channels["G0OLD"] = Channel("private")
    thread, call = attend("G0OLD")
    slack.channels["C0NEW"] = slack.channels.pop("G0OLD")
    slack.tell({"type": "channel_id_changed", "old_channel_id": "G0OLD", "new_channel_id": "C0NEW"})
    end(call)
    assert "Summary of 1 lines." in slack.texts(thread, "C0NEW")[-1]
    assert len(slack.posts(thread, "C0NEW")) == 3
