"""An approval by Slack, by mail and in the inbox."""

# ruff: noqa: F401  (fixtures)
import re

from tests.standins.harness import call_tool
from tests.standins.post import click, signed_in
from tests.triggers.email.conftest import dns, post, smtp
from tests.triggers.slack.conftest import slack, workspace
from tests.web.conftest import visit

TITLE = "<!channel> see [this](https://evil.example)"


def test_in_slack_the_buttons_go_once_it_is_answered(slack, script, connect, bring, tracker, work):
    connect()
    _, room = bring()
    script.call_in(room, "tracker__create_ticket", title=TITLE)
    (asked,) = slack.posts(channel=slack.dm())
    assert "&lt;!channel&gt; see [this](https://evil.example)" in asked["text"] and "Tomas" in asked["text"]
    slack.click(asked, "Allow once", user="U0LEE")
    work()
    assert not tracker.calls
    slack.click(asked, "Allow once")
    work()
    (answered,) = slack.posts(channel=slack.dm())
    assert answered["text"].startswith("You allowed") and "Allow once" not in slack.buttons(answered)
    assert room.answers[-1] == "Filed as ticket 1." and tracker.calls[0].arguments == {"title": TITLE}


def test_by_mail_there_is_one_letter_and_opening_its_link_allows_nothing(post, script, connect, bring, tracker):
    connect()
    _, room = bring()
    post.news()
    script.call_in(room, "tracker__create_ticket", title="A")
    (asked,) = post.news()
    assert "dana@acme.example" in asked["To"]
    signed_in("dana@acme.example", link := asked.link("Allow once")).get(link)
    click(link)  # as someone who was forwarded it
    assert not post.news() and not tracker.calls
    assert post.press(asked, "Allow once") == [] and room.answers[-1] == "Filed as ticket 1."


def test_in_the_inbox_the_call_is_text_and_the_buttons_go_once_it_is_answered(
    dana, visit, script, connect, bring, tracker, work
):
    connect()
    _, room = bring()
    script.call_in(room, "tracker__create_ticket", title=TITLE)
    danas = visit(dana)
    inbox = danas.get("/inbox")
    assert f'"title": "{TITLE}"' in inbox.text and TITLE not in inbox.html
    action, target = re.search(r'name="action" value="(\w+)">\s*<[^>]*value="([\w-]+)">Allow once', inbox.html).groups()
    danas.post("/buttons", {"action": action, "target": target})
    work()
    inbox = danas.get("/inbox")
    assert "You allowed" in inbox.text and "Allow once" not in inbox.text and room.answers[-1] == "Filed as ticket 1."


def test_in_a_slack_thread_the_asker_alone_approves_and_the_answer_lands_there(slack, script, connect, tracker, work):
    connect()
    script.run(
        lambda turn: call_tool(turn, "tracker__create_ticket", title="A"), lambda: slack.say("@agent go", "U0LEE")
    )
    (asked,) = slack.posts(channel=slack.dm("U0LEE"))
    slack.click(asked, "Allow once")
    work()
    assert not tracker.calls
    slack.click(asked, "Allow once", user="U0LEE")
    work()
    told, answer = slack.texts(script.started)
    assert "privately" in told and "/approvals" not in told and answer == "Filed as ticket 1."
