"""Notes for an outsider, cut to the time that they were in the room."""

import pytest

from tests.standins.harness import writing
from tests.standins.letters import PRIYA
from tests.standins.post import soon
from tests.standins.server import Response
from tests.web.conftest import fresh_throttles, visit  # noqa: F401

BEFORE, DURING, AFTER = (
    "We decided to offer the walrus discount at most.",
    "We decided to offer a trial in March.",
    "We decided to drop the giraffe account.",
)
WRITTEN = {
    "overview": "The team discussed the walrus discount.",
    "decisions": [
        {"text": BEFORE, "quote": BEFORE},
        {"text": "Offer a trial in March, and the walrus discount.", "quote": DURING},
        {"text": AFTER, "quote": AFTER},
    ],
}


@pytest.fixture
def visited(post, dana, recall, harness, work):
    """Priya, an outsider, is there for the middle minute of three."""

    def visited(summary, answer=lambda turn: "Our CRM says zebra."):
        harness.answer = lambda turn: summary if summary and turn["kind"] == "meeting_summary" else answer(turn)
        post.invite(soon(minutes=5), also_to=[PRIYA])
        work(minutes=5)
        call = recall.bot.admit()
        for minute, (words, then) in enumerate([(BEFORE, call.arrive), (DURING, call.depart), (AFTER, None)]):
            call.clock = minute * 60 + 45
            call.speak("Dana", words)
            call.write("Dana", f"@Support Agent question {minute}?")
            work(minutes=1)
            if then:
                then("Priya N")
            if minute == 0:
                call.speak("Priya N", "Hello, all.")
        call.end()
        post.news()
        return f"/meetings/{dana.get('/meetings')['items'][0]['id']}"

    return visited


@pytest.mark.parametrize("summary", [Response(200, {"output": WRITTEN}), f"{BEFORE} {AFTER}"], ids=["notes", "text"])
def test_a_recap_holds_only_what_was_said_while_they_were_there(visited, post, dana, lee, summary):
    path = visited(summary)
    whole, cut = dana.get(f"{path}/recaps"), dana.get(f"{path}/recaps?present_as=Priya N")
    assert (whole["waiting"], whole["attendees"]) == ([PRIYA], ["Priya N"]) and post.news() == []
    assert "walrus" in whole["summary"] and "zebra" not in str(whole)
    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    lee.get(f"{path}/recaps", expect=403)
    lee.post(f"{path}/recaps", {"address": PRIYA}, expect=403)
    dana.post(f"{path}/recaps", {"address": PRIYA, "present_as": "Nobody"}, expect=422)
    dana.post(f"{path}/recaps", {"address": "rival@other.example"}, expect=409)

    dana.post(f"{path}/recaps", {"address": PRIYA, "present_as": "Priya N"})
    (mail,) = [mail for mail in post.news() if mail.recipients == [PRIYA]]
    assert cut["summary"] in mail.text.replace("\r\n", "\n") and DURING in mail.text
    assert not any(word in mail.text + mail.html for word in ("walrus", "giraffe", "zebra"))


def test_a_limited_recap_follows_a_change_of_their_name(visited, post, dana):
    path = visited(None, answer=writing(WRITTEN, []))
    dana.post(f"{path}/recaps", {"address": PRIYA, "present_as": "Priya N"})
    post.news()
    dana.post(f"{path}/corrections", {"speaker": "Priya N", "name": "Priya Nair"})
    dana.post(f"{path}/summary/send")
    (mail,) = [mail for mail in post.news() if mail.recipients == [PRIYA]]
    assert DURING in mail.text and "walrus" not in mail.text


def test_erasing_them_does_not_send_them_the_rest_of_the_call(visited, post, dana, settings, tmp_path):
    settings.DATA_DIR, path = tmp_path, visited(Response(200, {"output": WRITTEN}))
    dana.post(f"{path}/recaps", {"address": PRIYA, "present_as": "Priya N"})
    post.news()
    dana.put("/mail-policy", {"release_always": True})
    dana.post("/erasures", {"names": ["Priya N"]})
    dana.post("/erasures", {"names": ["Dana"]})
    post.news()
    dana.post(f"{path}/summary/send")
    assert {address for mail in post.news() for address in mail.recipients} == {dana.member.email}


def test_the_bringer_previews_and_releases_on_a_page(visited, post, dana, visit):
    path, browser = visited(Response(200, {"output": WRITTEN})), visit(dana)
    assert "Preview and release" in browser.get(path).text
    page = browser.get(f"{path}/recaps?present_as=Priya N")
    assert DURING in page.text and "giraffe" not in page.text
    assert "Nobody is waiting" in browser.post(f"{path}/recaps", {"address": PRIYA, "present_as": "Priya N"}).text
    (mail,) = post.news()
    assert DURING in mail.text and "giraffe" not in mail.text


@pytest.fixture
def recap(dana, custom_agent, harness, bring, work):
    """Takes a call through its steps, ten seconds each, and returns Priya's recap. A step is words or a function."""

    def recap(*steps, decisions):
        output = {"overview": "A call.", "decisions": decisions}
        harness.answer = lambda turn: Response(200, {"output": output})
        meeting, call = bring()
        for number, step in enumerate(steps):
            call.clock = number * 10 + 2
            step(meeting, call) if callable(step) else call.speak(*step.split(": "))
            work(seconds=10)
        call.end()
        work(seconds=30)
        assert "giraffe" in dana.meeting(meeting)["summary"]
        return dana.get(f"/meetings/{meeting['id']}/recaps?present_as=Priya N")

    return recap


def comes(_, call):
    call.arrive("Priya N")


def goes(_, call):
    call.depart("Priya N")


@pytest.mark.parametrize("then", [[], [comes]], ids=["for good", "and comes back"])
def test_someone_who_left_unseen_gets_nothing_from_after_they_last_spoke(recap, dana, then):
    def goes_during_a_pause(meeting, call):
        dana.post(f"/meetings/{meeting['id']}/pause", {"minutes": 5})

    def resume(meeting, call):
        dana.post(f"/meetings/{meeting['id']}/resume")

    steps = [comes, f"Dana: {DURING}", "Priya N: Thanks, bye.", goes_during_a_pause, resume, f"Dana: {AFTER}", *then]
    cut = recap(*steps, decisions=[{"text": words, "quote": words} for words in (DURING, AFTER)])
    assert DURING in cut["summary"] and "giraffe" not in str(cut)


def test_a_provider_that_loses_events_is_not_trusted_to_have_seen_them_go(recap, dana):
    steps = [comes, f"Dana: {DURING}", "Priya N: Thanks, bye.", f"Dana: {AFTER}"]
    assert (
        "giraffe" in recap(*steps, decisions=[{"text": words, "quote": words} for words in (DURING, AFTER)])["summary"]
    )
    dana.member.brought_meetings.update(provider="attendee")
    cut = dana.get(f"/meetings/{dana.member.brought_meetings.get().pk}/recaps?present_as=Priya N")
    assert DURING in cut["summary"] and "giraffe" not in str(cut)
