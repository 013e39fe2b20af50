import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.models import Session, Turn
from meetings.features.advisors.models import Card
from meetings.text.cards import read_card
from tests.standins.harness import rpc
from tests.standins.server import Response
from willow.errors import Refusal

CARD = {"kind": "risk", "text": "Thursday leaves no time for review.", "why": "Legal needs a week."}
KIND = "meeting_advisor"


@pytest.fixture
def advised(dana, bring, work):
    """Arms advisors, and gives a function that lets a minute of talk go by."""

    def advised(*advisors):
        meeting, call = bring()
        for advisor in advisors or [{"role": "risk_spotter"}]:
            dana.post(f"/meetings/{meeting['id']}/advisors", advisor)

        def talk(about="the launch"):
            call.speak("Priya", f"This is about {about}. " + "It goes on and on. " * 10)
            work(seconds=61)

        return meeting, call, talk

    return advised


def cards_of(client):
    return [notice for notice in client.get("/inbox")["items"] if notice["kind"] == "card"]


def test_an_advisor_reads_only_new_talk_with_no_tools_and_passes(dana, custom_agent, harness, advised, work):
    offered = []
    harness.answer = lambda turn: offered.extend(rpc(turn, "tools/list").json()["result"]["tools"]) or "PASS"
    _, call, talk = advised({"instructions": "Watch for jargon."})
    call.speak("Ana", "Penguins cost nine dollars.")
    talk("walruses")
    work(minutes=2)
    talk("otters")
    first, second = harness.of_kind(KIND)
    assert "Watch for jargon." in first["instructions"] and not first["memory"] and first["fresh"]
    assert "walruses" in str(first["meeting"]) and "otters" in second["meeting"]["transcript"][-1]["text"]
    assert (offered, dana.get("/inbox")["items"], call.answers) == ([], [], [])


def test_a_card_goes_to_the_bringer_alone_who_can_post_it_once(dana, lee, custom_agent, harness, advised, work):
    harness.answer = lambda turn: json.dumps(CARD)
    meeting, call, talk = advised()
    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    talk()
    (card,) = cards_of(dana)
    assert CARD.items() <= card["data"].items()
    assert (cards_of(lee), call.answers, dana.texts(meeting, role="agent")) == ([], [], [])
    lee.get(f"/meetings/{meeting['id']}/cards", expect=403)
    lee.post(f"/meetings/{meeting['id']}/advisors", {"role": "fact_checker"}, expect=403)

    press = {name: card["buttons"][0][name] for name in ("action", "target")}
    lee.post("/buttons", press, expect=404)
    dana.post("/buttons", {**press, "target": "x"}, expect=404)
    dana.post("/buttons", press)
    dana.post("/buttons", press)
    work()
    assert call.answers == [CARD["text"]]
    assert dana.get(f"/meetings/{meeting['id']}/cards")["items"][0]["posted"]


def test_cards_come_three_minutes_apart_however_many_advise(dana, custom_agent, harness, advised):
    harness.answer = lambda turn: json.dumps(CARD)
    _, _, talk = advised({"role": "risk_spotter"}, {"role": "fact_checker"})
    for _ in range(3):
        talk()
    assert len(cards_of(dana)) == len(harness.turns) == 1
    talk()
    assert [card["data"]["advisor"] for card in cards_of(dana)] == ["fact checker", "risk spotter"]


def test_advisors_stop_at_the_budget_and_say_so_once(dana, custom_agent, harness, advised, settings):
    settings.ADVISOR_TOKENS, harness.answer = 1500, lambda turn: "PASS"
    meeting, _, talk = advised()
    for _ in range(5):
        talk()
    shown = dana.get(f"/meetings/{meeting['id']}/advisors")
    assert len(harness.turns) == 2 and 1000 < shown["tokens_spent"] <= 1500
    (notice,) = dana.get("/inbox")["items"]
    assert "budget of 1,500 tokens" in notice["text"] and shown["problem"] in notice["text"]


def test_the_room_and_the_bringer_never_wait_for_an_advisor(dana, custom_agent, harness, advised, work):
    harness.answer = lambda turn: Response(202) if turn["kind"] == KIND else "At once."
    meeting, call, talk = advised()
    talk()
    call.write("Tom", "@Support Agent hello?")
    dana.send("hello?", meeting["session_id"])
    work()
    assert Turn.objects.get(kind=KIND).state == "waiting"
    assert call.answers == dana.texts(meeting, role="agent") == ["At once."]


def test_on_a_model_it_is_one_request_within_the_count(dana, recall, models, settings, advised):
    settings.MODEL = "anthropic:claude-sonnet-5-6"
    dana.add_agent()
    models.script = [f"```json\n{json.dumps(CARD)}\n```"]
    meeting, _, talk = advised()
    talk()
    (request,) = models.requests
    assert not request.json.get("tools") and len(cards_of(dana)) == 1
    assert len(models.prompt()) / 4 < dana.get(f"/meetings/{meeting['id']}/advisors")["tokens_spent"]


def test_with_no_model_the_bringer_is_told_once(dana, agent, advised):
    _, _, talk = advised()
    talk()
    talk()
    (notice,) = dana.get("/inbox")["items"]
    assert "no model is set up" in notice["text"]


def test_arming_and_removing(dana, custom_agent, harness, recall, work):
    meeting = dana.book()
    path = f"/meetings/{meeting['id']}/advisors"
    dana.post(path, {}, expect=422)
    armed = [dana.post(path, {"instructions": f"Watch {number % 5}."}) for number in range(6)]
    assert armed[0] == armed[5]
    dana.post(path, {"role": "fact_checker"}, expect=409)
    for advisor in armed[1:5]:
        dana.delete(f"{path}/{advisor['id']}")
    work()
    call = next(iter(recall.bots.values())).admit()
    call.speak("Priya", "It goes on and on. " * 10)
    work(minutes=2)
    (turn,) = harness.of_kind(KIND)
    assert "Watch 0." in turn["instructions"]


def test_opting_out_erases_advisors_and_cards(dana, custom_agent, harness, advised, work):
    harness.answer = lambda turn: json.dumps(CARD)
    _, call, talk = advised()
    talk()
    assert cards_of(dana)
    call.write("Tom", "@Support Agent opt out")
    work(minutes=1)
    assert not (cards_of(dana) or Card.objects.exists() or Turn.objects.exists())
    assert not Session.objects.filter(key__startswith="advisor:").exists()


@pytest.mark.parametrize("text", ["PASS", "pass.", "**PASS**\n\nNothing here needs attention.", ""])
def test_passing(text):
    assert read_card(text) is None


@pytest.mark.parametrize("text", ["Passwords are weak.", '{"kind": "gossip", "text": "a", "why": "b"}', "{}", "}{"])
def test_anything_else_is_no_card(text):
    with pytest.raises(Refusal):
        read_card(text)


@given(st.lists(st.text("ab 語\n", min_size=1, max_size=40), max_size=90))
def test_a_card_is_cut_to_its_limits(words):
    text = " ".join(["x", *words])
    card = read_card(json.dumps({"kind": "idea", "text": text, "why": text}))
    assert len(card.text.split()) <= 40 and len(card.why.split()) <= 20 and len(card.text) <= 400


def test_a_reading_brings_the_earlier_lines_that_bear_on_it(custom_agent, harness, advised):
    harness.answer = lambda turn: "PASS"
    _, call, talk = advised({"role": "fact_checker"})
    call.speak("Ana", "Penguins cost nine dollars.")
    for number in range(60):
        call.speak("Tom", f"Slide {number} shows rain over the hills again.")
    talk("nothing")
    talk("penguins at ninety dollars")
    shown = [line["text"] for line in harness.turns[-1]["meeting"]["transcript"]]
    assert "Penguins cost nine dollars." in shown and len(shown) < 40
