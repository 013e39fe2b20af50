from uuid import uuid4

import pytest
from django.db import transaction

from agents.buttons import Button
from agents.messages import notify, post
from agents.models import Agent, Message, Notice
from meetings.models import Meeting, Request
from tests.client import MEET
from tests.standins.server import HANG_UP, Response
from tests.standins.slack import CHANNEL, error, rate_limited
from triggers.slack.models import Event

SUMMARY = "Summary of 1 lines."
PATH = "/agents/support-agent/triggers/slack"


def summaries(slack, thread=None, channel=CHANNEL):
    return [post for post in slack.posts(thread, channel) if SUMMARY in post["text"]]


def test_the_summary_is_laid_out_and_any_member_can_ask_about_it(workspace, dana, lee, agent, recall, work, end):
    workspace.connect(dana)
    thread = workspace.say(f"@agent join {MEET}")
    work()
    call = next(iter(recall.bots.values())).admit()
    call.speak("<!channel>", "We decided to ship on Friday, <@U0LEE> @here, see https://docs.example/plan for it.")
    end(call)
    summary = workspace.texts(thread)[-1]
    assert "*Decisions*\n• " in summary
    assert "&lt;@U0LEE&gt;" in summary
    assert f"<{Meeting.objects.get().page_url}|" in summary
    assert f"(<{Meeting.objects.get().page_url}#line-" in summary
    workspace.say("when do we ship?", "U0LEE", thread=thread)
    work()
    assert "ship on Friday" in workspace.texts(thread)[-1] != summary


def test_a_long_summary_is_split_and_goes_out_at_slacks_pace(slack, attend, end, harness, work):
    thread, call = attend()
    points = [f"point {number} & more" for number in range(1500)]
    harness.answer = lambda _: "\n".join(points)
    slack.seconds_between_posts = 1
    end(call)
    for _ in range(12):
        work(seconds=2)
    parts = slack.posts(thread)[2:]
    sections = [block["text"]["text"] for part in parts for block in part["blocks"] if block["type"] == "section"]
    assert "\n".join(sections[1:-1]).replace("&amp;", "&").split("\n") == points
    assert [list(slack.buttons(part)) for part in parts[-2:]] == [[], ["Open"]]


@pytest.mark.parametrize("landed", [True, False])
@pytest.mark.parametrize("fault", [HANG_UP, error("internal_error"), Response(502, b"<html>")])
def test_a_post_with_an_unclear_outcome_is_looked_for(slack, attend, end, work, fault, landed):
    thread, call = attend()
    for _ in range(20):  # more than a page
        slack.write("chatter", thread=thread)
    slack.fail("POST", "chat.postMessage", fault, after_acting=landed)
    end(call)
    work(seconds=5)
    assert len(summaries(slack, thread)) == 1


def test_a_status_that_landed_unseen_is_taken_over_by_the_next(slack, recall, work):
    slack.fail("POST", "chat.postMessage", HANG_UP, after_acting=True)
    slack.fail("POST", "conversations.replies", rate_limited(30))
    thread = slack.say(f"@agent join {MEET}")
    work()
    next(iter(recall.bots.values())).admit()
    work(seconds=3)
    work(seconds=40)
    status, _ = slack.posts(thread)
    assert status["text"] == "I'm in the Google Meet call."


def test_a_status_that_someone_deleted_is_posted_again(slack, attend, end):
    thread, call = attend()
    slack.channels[CHANNEL].messages.remove(slack.posts(thread)[0])
    end(call)
    assert len([text for text in slack.texts(thread) if "I've left" in text]) == 1


def test_429_waits_as_told(slack, work):
    slack.fail("POST", "chat.postMessage", rate_limited(120))
    thread = slack.say("@agent one")
    work()
    slack.say("two", thread=thread)
    work(seconds=100)
    assert len(slack.calls("POST", "chat.postMessage")) == 1
    work(seconds=30)
    assert slack.texts(thread) == ["You asked: one", "You asked: two"]


@pytest.mark.parametrize("code", ["invalid_blocks", "metadata_must_be_sent_from_app"])
def test_a_post_goes_plainer_when_slack_refuses_part_of_it_and_is_still_found(slack, work, code):
    slack.fail("POST", "chat.postMessage", error(code))
    slack.fail("POST", "chat.postMessage", HANG_UP, after_acting=True)
    thread = slack.say("@agent one")
    work(seconds=5)
    assert slack.texts(thread) == ["You asked: one"]


def test_an_archived_channels_summary_goes_by_direct_message(slack, attend, end, dana, work):
    _, call = attend()
    slack.channels[CHANNEL].archived = True
    end(call)
    assert len(summaries(slack, channel=slack.dm())) == 1
    assert "archived" in dana.get(PATH)["problem"]
    slack.channels[CHANNEL].archived = False
    slack.say("@agent hello")
    work()
    assert dana.get(PATH)["problem"] == ""


@pytest.mark.parametrize("how", ["uninstalled", "trigger removed"])
def test_without_the_app_the_summary_still_reaches_the_bringer(slack, attend, end, dana, how):
    _, call = attend()
    if how == "uninstalled":
        slack.installed = False
    else:
        dana.delete(PATH)
    end(call)
    assert Notice.objects.get(member=dana.member, kind="summary", delivery="sent").text == SUMMARY
    assert how != "uninstalled" or "was removed" in dana.get(PATH)["problem"]


def test_the_block_shows_a_removal_as_soon_as_slack_reports_it(slack, dana):
    slack.tell({"type": "tokens_revoked", "tokens": {"oauth": ["U0LEE"]}})
    assert dana.get(PATH)["problem"] == ""
    slack.tell({"type": "app_uninstalled"})
    assert "was removed" in dana.get(PATH)["problem"]


def test_in_a_channel_shared_by_then_the_bringer_decides_what_is_posted(slack, attend, end, work):
    thread, call = attend()
    slack.channels[CHANNEL].shared = True
    end(call)
    assert not summaries(slack, thread)
    assert "shared with another company" in slack.texts(thread)[-1]
    (held,) = summaries(slack, channel=slack.dm())
    slack.click(held, "Post in #sales", "U0LEE")
    work()
    assert not summaries(slack, thread)
    for _ in range(2):
        slack.click(held, "Post in #sales")
        work()
    assert len(summaries(slack, thread)) == 1

    slack.say("what is the price?", "U0LEE", thread=thread)
    work()
    assert not [text for text in slack.texts(thread) if "price" in text]
    answer = slack.posts(channel=slack.dm())[-1]
    assert answer["text"].startswith("Lee asked in #sales: what is the price?")
    slack.channels[CHANNEL].archived = True
    slack.click(answer, "Post in #sales")
    work()
    assert "could not post it" in slack.texts(channel=slack.dm())[-1]
    slack.channels[CHANNEL].archived = False
    slack.click(answer, "Post in #sales")
    work()
    assert slack.texts(thread)[-1] == "You asked: what is the price?"


@pytest.mark.parametrize("why", ["shared", "archived"])
def test_an_answer_that_goes_by_direct_message_is_laid_out_as_in_the_thread(slack, attend, harness, work, why):
    thread, _ = attend()
    harness.answer = lambda _: "- **Friday**, <!channel>"
    slack.say("when?", thread=thread)
    setattr(slack.channels[CHANNEL], why, True)
    work()
    assert slack.texts(channel=slack.dm())[-1].endswith("• *Friday*, &lt;!channel&gt;")


def test_the_audience_is_checked_again_at_a_retry(slack, attend, end, work):
    thread, call = attend()
    slack.fail("POST", "chat.postMessage", rate_limited(60))
    end(call)
    slack.channels[CHANNEL].shared = True
    work(seconds=70)
    assert not summaries(slack, thread)
    assert summaries(slack, channel=slack.dm())


def test_an_audience_that_cannot_be_checked_gets_nothing(slack, attend, end):
    thread, call = attend()
    slack.scopes.remove("channels:read")
    end(call)
    assert not summaries(slack, thread)
    assert summaries(slack, channel=slack.dm())


def test_a_reply_under_a_direct_summary_is_about_that_meeting(slack, attend, end, work, harness):
    _, call = attend()
    slack.channels[CHANNEL].shared = True
    end(call)
    slack.say("when?", channel=slack.dm(), thread=summaries(slack, channel=slack.dm())[0]["ts"])
    work()
    assert "Friday" in harness.turns[-1]["meeting"]["transcript"][0]["text"]


def test_erasing_a_meeting_leaves_nothing_to_post(slack, attend, end, work, dana):
    thread, call = attend()
    slack.channels[CHANNEL].shared = True
    end(call)
    dana.delete(f"/meetings/{Meeting.objects.get().pk}")
    slack.click(summaries(slack, channel=slack.dm())[0], "Post in #sales")
    work()
    assert not summaries(slack, thread)
    assert "erased" in slack.ephemerals[-1][1]
    assert SUMMARY not in str([*Message.objects.values(), *Notice.objects.values()])
    assert not Event.objects.filter(payload__isnull=False)


def test_a_notice_comes_by_direct_message_once_and_its_button_works(slack, attend, work, lee):
    attend()
    slack.say(f"@agent join {MEET}", "U0LEE")
    work()
    (notice,) = slack.posts(channel=slack.dm())
    slack.click(notice, "Share the notes")
    work()
    assert slack.ephemerals == [("U0DANA", "Shared with Lee.")]

    agent, dm = Agent.objects.get(), slack.dm("U0LEE")
    slack.fail("POST", "chat.postMessage", HANG_UP, after_acting=True)
    buttons = [Button(label="Approve", action="approve", target="1")]
    notify(lee.member, agent, "May I open https://docs.example? " * 200, key="ask", buttons=buttons)
    work(seconds=5)
    assert len(slack.posts(channel=dm)) == 2
    notify(lee.member, agent, "Approved: https://docs.example", key="ask")
    work()
    (replaced,) = slack.posts(channel=dm)
    assert replaced["text"].startswith("Approved")
    assert not slack.buttons(replaced)


def test_no_notice_goes_to_a_guest_with_a_members_address(slack, work, lee):
    slack.users["U0LEE"]["is_restricted"] = True
    notify(lee.member, Agent.objects.get(), "Private")
    work()
    assert not slack.calls("POST", "chat.postMessage")


def test_a_message_that_cannot_be_laid_out_holds_up_no_other(dana, slack, attend, end):
    thread, call = attend()
    request = Request.objects.get()
    with transaction.atomic():
        post(request.session, request.member, "?", kind="summary", data={"no": "notes"}, subject=str(uuid4()))
    end(call)
    assert any("Summary of 1 lines" in text for text in slack.texts(thread)) and call.media_deleted
    assert "Something went wrong" in str(dana.get("/inbox"))


def test_the_signing_secret_alone_opens_nobodys_meetings(slack, attend, harness, work, lee):
    attend()
    turns, (real,) = len(harness.turns), slack.write("hello", "U0LEE", slack.dm("U0LEE"))
    slack.tell({**real, "user": "U0DANA", "text": "what did we decide?"})
    work()
    assert len(harness.turns) == turns and "could not find that message" in slack.ephemerals[-1][1]

    meeting = Meeting.objects.get()
    made_up = Button(label="Share the notes", action="share", target=f"{meeting.pk}:{lee.member.pk}")
    notify(meeting.bringer, meeting.agent, "Made up.", buttons=[made_up])
    work()
    Notice.objects.all().delete()
    slack.click(slack.posts(channel=slack.dm())[-1], "Share the notes")
    work()
    assert "no longer stands" in slack.ephemerals[-1][1] and not meeting.readers.exists()
