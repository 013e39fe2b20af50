"""The link in a summary that was posted in a channel."""

import pytest

from meetings.models import Audience, Meeting
from tests.client import MEET
from tests.standins.slack import CHANNEL, error, rate_limited
from tests.web.conftest import fresh_throttles, visit  # noqa: F401
from tests.web.visitor import PASSWORD

SAID = "We decided to ship on Friday."


@pytest.fixture
def browse(request):
    return request.getfixturevalue("visit")


@pytest.fixture
def posted(slack, attend, end):
    """Returns the page of a meeting that Dana asked for. Whoever is named comes on a later page of the channel."""

    def posted(*members):
        slack.channels[CHANNEL].members += [*(f"U0OTHER{number}" for number in range(20)), *members]
        end(attend()[1])
        return f"/meetings/{Meeting.objects.get().pk}"

    return posted


def test_those_who_were_in_the_channel_can_open_it_until_that_is_taken_back(dana, lee, outsider, posted, browse, work):
    path, member, bringer = posted("U0LEE"), browse(lee), browse(dana)
    assert "Members who were in #sales when the summary was posted" in bringer.get(path).text
    assert SAID in member.get(path).text and browse(outsider).get(path).status == 404
    assert [each["name"] for each in dana.get(f"{path}/readers")["members"]] == ["Lee"]

    (channel,) = dana.get(f"{path}/readers")["channels"]
    lee.delete(f"{path}/channels/{channel['id']}", expect=403)
    assert "closed to #sales" in bringer.post(f"{path}/channels/{channel['id']}/remove").text
    bringer.post(f"{path}/notes/send")
    work()
    assert member.get(path).status == 404 and not dana.get(f"{path}/readers")["channels"]


def test_whoever_asks_in_a_channel_is_told_who_will_read_it(slack, work):
    direct = slack.dm()
    private, public = slack.say(f"join {MEET}", channel=direct), slack.say(f"@agent join {MEET}")
    work()
    assert "can open the meeting, transcript included" in str(slack.texts(public))
    assert "I'll send the summary here afterwards." in str(slack.texts(private, direct))


def test_one_who_was_shut_out_stays_out(dana, lee, posted, browse):
    path, member = posted("U0LEE"), browse(lee)
    assert member.get(path).status == 200
    dana.delete(f"{path}/share/{lee.member.pk}")
    assert member.get(path).status == 404


def test_joining_the_channel_later_or_being_its_guest_opens_nothing(dana, lee, slack, posted, browse):
    path, member = posted("U0GUEST"), browse(lee)
    slack.channels[CHANNEL].members.append("U0LEE")
    assert member.get(path).status == 404
    del slack.users["U0LEE"]
    slack.add_user("U0GUEST", "lee@acme.example", is_restricted=True)
    assert member.get(path).status == 404
    dana.delete(path)
    assert not Audience.objects.exists()


def test_an_account_that_an_admin_could_have_taken_since_waits_for_the_bringer(dana, slack, posted, browse):
    path, holder = posted(slack.add_user("U0KIM", "kim@acme.example")), browse()
    link = browse(dana).post("/settings/members", {"email": "kim@acme.example"}).to_copy
    holder.post(link, {"name": "Kim", "password": PASSWORD})
    page = holder.get(path)
    assert page.status == 403 and "Dana has been asked" in page.text and holder.get(path).status == 404
    (button,) = dana.get("/inbox")["items"][0]["buttons"]
    dana.post("/buttons", {"action": button["action"], "target": button["target"]})
    assert SAID in holder.get(path).text


def test_a_reader_cannot_open_it_to_a_channel(dana, lee, slack, bring, end, work):
    meeting, call = bring()
    thread = slack.say(f"@agent join {MEET}", "U0LEE")
    work()
    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    call.speak("Tomas", SAID)
    end(call)
    assert "Summary of" in slack.texts(thread)[-1] and not Audience.objects.exists()


def test_slack_being_busy_delays_the_link_and_not_the_summary(lee, slack, posted, browse, work):
    slack.fail("POST", "/api/conversations.members", rate_limited(30))
    path, member = posted("U0LEE"), browse(lee)
    assert any("Summary of" in post["text"] for post in slack.channels[CHANNEL].messages)
    assert member.get(path).status == 404
    work(seconds=61)
    slack.fail("POST", "/api/users.lookupByEmail", error("internal_error"))
    assert "Try again in a minute" in member.get(path).text
    assert SAID in member.get(path).text
