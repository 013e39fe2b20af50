from tests.client import ZOOM
from tests.standins.harness import call_tool


def test_what_did_i_miss_is_answered_to_the_bringer_alone(dana, outsider, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "We decided to launch on Thursday.")
    for number in range(5):
        call.speak("Ana", f"Slide {number} is about the weather.")
    call.speak("Tom", "Now for the walrus budget.")
    path = f"/meetings/{meeting['id']}/ask"
    outsider.post(path, {"text": "what did I miss?"}, expect=404)
    assert dana.post(path, {"text": "what did I miss?"}) == {"session_id": meeting["session_id"]}
    work(seconds=10)

    (answer,) = dana.texts(meeting, role="agent")
    assert "launch on Thursday" in answer and "walrus budget" in answer and "Slide 0" not in answer
    assert call.answers == []


def test_a_private_question_reaches_neither_the_rooms_turns_nor_the_summary(dana, custom_agent, harness, bring, work):
    meeting, call = bring()
    call.speak("Priya", "We launch on Thursday.")
    dana.send("is Priya bluffing?", meeting["session_id"])
    work()
    call.write("Tom", "@Support Agent anything new?")
    work()
    call.end()
    work(seconds=30)
    private, *others = harness.turns
    assert "not shown in the call" in private["instructions"] and private["meeting"]["transcript"]
    assert [turn["kind"] for turn in others] == ["meeting_chat", "meeting_summary"]
    assert "bluffing" not in f"{others} {call.sent} {dana.meeting(meeting)}"


def test_answer_now_is_private_unless_it_is_asked_for_the_chat(dana, lee, agent, bring, work):
    meeting, call = bring()
    path = f"/meetings/{meeting['id']}/answer-now"
    assert "Nothing has been said" in dana.post(path, {}, expect=409)["detail"]
    call.speak("Priya", "The walrus page goes live on Thursday.")
    call.speak("Tom", "I forget when the walrus page is due.")
    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    lee.post(path, {"in_chat": True}, expect=403)

    dana.post(path, {})
    dana.post(path, {}, expect=409)
    work()
    (private,) = dana.texts(meeting, role="agent")
    assert "Thursday" in private and call.answers == []

    assert dana.post(path, {"in_chat": True}) == {"session_id": None}
    work()
    assert call.answers == [private]


def test_answer_now_does_not_make_a_spoken_link_the_members_own(dana, custom_agent, harness, bring, work):
    meeting, call = bring()
    call.speak("Tom", f"Join {ZOOM}")
    harness.answer = lambda turn: call_tool(turn, "join_meeting", url=ZOOM)[0]
    dana.post(f"/meetings/{meeting['id']}/answer-now", {})
    work()
    assert "only join a link that you sent" in dana.texts(meeting, role="agent")[0]


def test_private_words_and_cards_stay_out_of_all_that_a_reader_or_the_room_gets(
    dana, lee, custom_agent, harness, bring, work
):
    card = '{"kind": "risk", "text": "Rosebud is at risk.", "why": "Rosebud."}'
    private = {"message": "Rosebud, I think.", "meeting_advisor": card}
    harness.answer = lambda turn: private.get(turn["kind"], "Nothing new.")
    meeting, call = bring()
    path = f"/meetings/{meeting['id']}"
    dana.post(f"{path}/share", {"member_id": str(lee.member.pk)})
    dana.post(f"{path}/advisors", {"instructions": "Watch for rosebud."})
    call.speak("Priya", "The walrus goes on and on. " * 10)
    dana.post(f"{path}/ask", {"text": "Is it rosebud?"})
    work(minutes=2)
    assert dana.get(f"{path}/cards")["items"] and dana.texts(meeting, role="agent")
    harness.forget()
    call.write("Tom", "@Support Agent anything new?")
    lee.post(f"{path}/ask", {"text": "What did Dana ask?"})
    work()
    call.end()
    work(seconds=30)
    assert sorted(turn["kind"] for turn in harness.turns) == ["meeting_chat", "meeting_summary", "message"]
    assert "rosebud" not in f"{harness.turns} {call.sent} {lee.get(path)} {lee.transcript(meeting)}".lower()
    assert dana.get("/search?q=walrus")["items"] and not dana.get("/search?q=rosebud")["items"]
