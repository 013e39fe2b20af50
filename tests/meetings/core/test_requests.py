"""An agent with no model acts on what it understood whole, and asks about the rest."""

import json
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from meetings.text.wishes import read_wish
from tests.client import MEET, ZOOM
from tests.standins.post import booked
from tests.standins.server import Response
from tests.triggers.email.conftest import dns, post, smtp  # noqa: F401

NEW_YORK = ZoneInfo("America/New_York")
NOW = datetime(2031, 3, 4, 10, tzinfo=NEW_YORK)  # a Tuesday
CASES = Path(__file__).parents[2] / "cases"


def cases(name):
    return list(map(json.loads, (CASES / name).read_text(encoding="utf-8").splitlines()))


@pytest.fixture
def tuesday(work, dana):
    dana.patch(f"/members/{dana.member.pk}", {"time_zone": "America/New_York"})
    with time_machine.travel(NOW.timestamp()):
        yield


def bots(recall):
    return sorted([f"{at.astimezone(NEW_YORK):%FT%H:%M}" if at else "now", url] for at, url in booked(recall))


def talk(dana, work, *texts, session=None):
    for text in texts:
        session = dana.send(text, session)
        work()
    return session, dana.messages(session, role="agent")[-1]


def press(member, button, expect=None):
    return member.post("/buttons", {"action": button["action"], "target": button["target"]}, expect)


@pytest.mark.parametrize("case", [c for c in cases("requests.jsonl") if c["via"] == "api"], ids=lambda c: c["kind"])
def test_request_cases(tuesday, dana, agent, recall, work, case):
    _, reply = talk(dana, work, *case["before"], case["text"])
    if reply["buttons"]:
        assert case["may_ask"] and len(bots(recall)) == len(case["before"])
        if bots(recall) != case["right"]:
            press(dana, reply["buttons"][0])
            work()
    assert bots(recall) == case["right"]


@pytest.mark.parametrize("case", [c for c in cases("requests.jsonl") if c["via"] == "mail"], ids=lambda c: c["kind"])
def test_request_cases_by_mail(tuesday, post, dana, recall, case):
    dana.patch("/agents/support-agent", {"platform": "willow"})
    reply = None
    for text in [*["Hello"] * (case["kind"] == "quotation-kept"), *case["before"], case["text"]]:
        (reply,) = post.write(text, reply_to=reply)
    if "Shall I" in reply.text:
        assert case["may_ask"] and not recall.bots
        post.press(reply, "Join the .* call at .*")
    assert bots(recall) == case["right"]


def test_a_time_in_a_mails_subject_counts_and_yes_needs_no_sign_in(tuesday, post, dana, recall):
    dana.patch("/agents/support-agent", {"platform": "willow"})
    (question,) = post.write(f"Please join {MEET}", subject="Kickoff Thursday 3pm")
    assert not recall.bots
    post.write("Yes, please.\n\nOn 04/03/2031 10:00, Support Agent wrote:\n> Shall I?", reply_to=question)
    assert bots(recall) == [["2031-03-06T15:00", MEET]]


@pytest.mark.parametrize("case", cases("phrasings.jsonl"), ids=lambda case: " / ".join(case["say"]))
def test_phrasings(tuesday, dana, agent, recall, work, case):
    def state():
        return [f"{start[5:] or start} {'A' if url == ZOOM else 'B'}" for start, url in bots(recall)]

    texts = [text.replace("<A>", ZOOM).replace("<B>", MEET) for text in case["say"]]
    _, reply = talk(dana, work, *texts)
    assert state() == case["booked"], reply["text"]
    assert case.get("reply", "") in reply["text"]
    assert bool(reply["buttons"]) == ("pressed" in case), reply["text"]
    if reply["buttons"]:
        press(dana, reply["buttons"][0])
        work()
        assert state() == case["pressed"], reply["text"]


def test_only_the_member_who_was_asked_can_press_and_never_back_into_a_call(dana, lee, agent, recall, work):
    _, question = talk(dana, work, f"Priya's on {MEET}")
    (button,) = question["buttons"]
    assert question["text"].startswith("Shall I join the Google Meet call now?")
    press(lee, button, expect=404)
    for target in ("", "x:0", button["target"][:-1] + "1", button["target"][:-1] + "-1"):
        press(dana, {**button, "target": target}, expect=404)
    assert "I'm joining" in press(dana, button)["text"] == press(dana, button)["text"]
    work()
    recall.bot.admit().write("Tomas", "@Support Agent opt out")
    work()
    press(dana, button)
    work()
    assert len(recall.bots) == 1 and not recall.in_calls


def test_an_offer_to_join_now_lapses(dana, agent, recall, work):
    _, question = talk(dana, work, f"Priya's on {MEET}")
    work(hours=2)
    assert "has passed" in press(dana, question["buttons"][0], expect=422)["detail"]


def test_a_late_answer_is_confirmed(tuesday, dana, agent, recall, work):
    session, _ = talk(dana, work, "join in 20 minutes")
    with time_machine.travel(NOW.timestamp() + 900):
        assert "Shall I" in talk(dana, work, MEET, session=session)[1]["text"] and not recall.bots


def test_leave_means_the_call_under_way_and_questions_about_it_stay_questions(dana, agent, recall, work):
    session, _ = talk(dana, work, MEET)
    recall.bot.admit().speak("Tom", "We cancel the launch and move to Berlin.")
    talk(dana, work, f"join {ZOOM} in 3 hours", session=session)
    for text in ("did they cancel the launch?", "why move to Berlin?", f"Was the launch discussed? My room: {ZOOM}"):
        assert "the transcript, because" in talk(dana, work, text, session=session)[1]["text"]
    for text in ("leave out the launch", "leave in 10 minutes", "cancel"):
        assert talk(dana, work, text, session=session)[1]["buttons"] and len(recall.in_calls) == 2
    talk(dana, work, "leave", session=session)
    assert [url for _, url in booked(recall)] == [ZOOM]


def test_a_model_that_is_down_does_not_lead_to_a_guess(dana, recall, models, settings, work):
    settings.MODEL = "openai-chat:gpt-4o"
    dana.add_agent()
    models.fail("POST", "", Response(401), times=5)
    _, reply = talk(dana, work, f"join {MEET} after lunch")
    assert models.requests and reply["buttons"] and not recall.bots


KNOWN = ["join", "please", "at 3pm", "tomorrow", "Thu", "in 20 minutes", "the call", "cancel", "move it to", ",", "\n"]
UNKNOWN = ["not", "mañana", "明天", "after lunch", "if I'm late", "next", "25:00", "3/4", "unless", "9" * 4400, "❌"]


@given(st.lists(st.sampled_from(KNOWN), max_size=5), st.sampled_from(UNKNOWN), st.integers(0, 5))
def test_one_word_that_is_not_known_is_enough_for_doubt(known, unknown, at):
    wish = read_wish(" ".join([*known[:at], unknown, *known[at:], MEET]), NOW)
    assert not (wish.understood and wish.when.sure)


TIMELY = "0 00 7 13 31 99 2031 - : . / + am pm at in the th of feb may fri utc gmt time t z days h noon Europe/ ٣ ²"


@given(st.lists(st.one_of(st.sampled_from([*TIMELY.split(), *" " * 12]), st.text(max_size=2))).map("".join))
def test_any_text_can_be_read(text):
    start = read_wish(f"join {text}", NOW, ["Support Agent"], NOW).when.start
    assert start is None or start.tzinfo


@pytest.mark.parametrize(
    "text", ["join the four pm call {}", "join the EOD sync {}", "join {} and ask me first", "join {}? No, sorry"]
)
def test_a_word_that_may_change_whether_or_when_leads_to_a_question(tuesday, dana, agent, recall, work, text):
    session, reply = talk(dana, work, text.format(MEET))
    talk(dana, work, "sure?", session=session)
    assert reply["buttons"] and not recall.bots


@pytest.mark.parametrize(
    "text", ["cancel https://meet.google.com/abc-defg", "move https://x.example to 4pm", "cancel?"]
)
def test_a_booking_is_not_changed_for_a_link_that_cannot_be_read(tuesday, dana, agent, recall, work, text):
    session, _ = talk(dana, work, f"join {MEET} on Thursday at 3pm")
    before = bots(recall)
    talk(dana, work, text, session=session)
    assert before and bots(recall) == before


def test_a_time_below_a_mails_signature_leads_to_a_question(tuesday, post, dana, recall):
    dana.patch("/agents/support-agent", {"platform": "willow"})
    (reply,) = post.write(f"Please join {MEET}\n\nThanks,\nDana\n\nIt starts at 3pm tomorrow")
    assert "Shall I" in reply.text and not recall.bots
