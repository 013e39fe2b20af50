import pytest

from tests.client import MEET
from tests.standins.slack import CHANNEL, Slack


@pytest.fixture
def workspace(site, settings):
    """Slack, with no agent connected yet. No test may cause a ping or a preview."""
    with Slack() as standin:
        settings.SLACK_API_URL = f"{standin.url}/api"
        yield standin
    assert standin.disturbances == []


@pytest.fixture
def slack(workspace, dana, lee, custom_agent):
    workspace.connect(dana)
    return workspace


@pytest.fixture
def attend(slack, recall, work):
    """Asks in Slack, admits the bot and says one thing. Returns the thread and the call."""

    def attend(channel=CHANNEL):
        thread = slack.say(f"@agent join {MEET}", channel=channel)
        work()
        call = list(recall.bots.values())[-1].admit()
        call.speak("Tomas", "We decided to ship on Friday.")
        work()
        return thread, call

    return attend


@pytest.fixture
def end(work):
    def end(call):
        call.end()
        work(seconds=21)

    return end
