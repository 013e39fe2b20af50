import pytest
import requests
from websockets import ConnectionClosed, InvalidStatus

from agents.models import Message, Trigger, Turn
from tests.process import eventually
from tests.standins.harness import call_tool, reply_later, rpc
from tests.standins.mcp_server import Tracker
from tests.standins.meet import Socket, asking_to_update
from tests.standins.server import HANG_UP, Response
from tests.web.conftest import fresh_throttles, visit  # noqa: F401

PATH = "/agents/support-agent/triggers/meet"
CHANNEL, ROOM = "meet-text-k3f9", "standup-ext-1a2b3c4d"
SORRY = "Sorry, I couldn't answer that. Please try again."
PLAN = "# Plan\n\nShip on Thursday."
LONGER = PLAN + "\n- One more step." * 1000


@pytest.fixture
def registered(dana, custom_agent, meet, work):
    shown = dana.put(PATH, meet.settings())
    work()
    assert meet.agent["name"] == "Support Agent"
    return shown


@pytest.fixture
def begin(work):
    def begin(socket, text, **more):
        before = Turn.objects.count()
        socket.begin(text, **more)
        eventually(lambda: Turn.objects.count() > before)
        work()

    return begin


def test_a_conversation_is_a_session_under_the_meeting_rules(registered, meet, harness, begin):
    assert meet.token not in str(registered) and meet.agent["token"] not in str(registered)
    offered = []
    harness.answer = lambda turn: offered.extend(rpc(turn, "tools/list").json()["result"]["tools"]) or "Thursday."
    socket = meet.dial(CHANNEL)
    assert socket.hello == {
        "type": "hello",
        "handle": "support-agent",
        "name": "Support Agent",
        "conversation_id": CHANNEL,
    }
    begin(socket, "Dana: @Support Agent when do we ship?", images=[{"mediaType": "image/png", "data": "A" * 2**21}])
    assert socket.receive() == {"type": "result", "status": "ok", "reply": "Thursday.", "steps": 1}
    (turn,) = harness.turns
    assert (turn["session_key"], turn["text"]) == (f"meet:{CHANNEL}", "@Support Agent when do we ship?")
    assert (turn["author"], turn["acting_as"]) == ({"name": "Dana", "verified": False}, {"email": "dana@acme.example"})
    assert (turn["memory"], offered, meet.channels["k3f9"]) == (False, [], [])


def test_the_speaker_is_found_in_each_way_that_meet_writes_one(registered, meet, harness, begin):
    socket, chat = meet.dial(ROOM), "(in the meeting chat — reply concisely, your reply appears in the chat)"
    for text, name, said in [
        (f"Dana {chat}: when: today?\n[A note: brief]", "Dana", "when: today?\n[A note: brief]"),
        (f"Maximiliane Ødegård (Acme) {chat}: when?", "Maximiliane Ødegård (Acme)", "when?"),
        (f"[Meeting context]\nTom: Friday.\n\nDana {chat}: when?", "Dana", None),
        ("[Participants currently in the meeting: Dana, Tom]\nTom: when?", "Tom", None),
        ("[Dana addressed you in the meeting chat — answer ALOUD] Dana: when?", "Dana", None),
        ("[Meeting context]\nTom: Friday.\n\nwhen?", "Someone in Looped Meet", None),
    ]:
        begin(socket, text)
        socket.receive()
        assert (harness.turns[-1]["author"]["name"], harness.turns[-1]["text"]) == (name, said or text)


def test_replies_are_fit_for_the_room(registered, meet, harness, begin, work):
    socket = meet.dial(ROOM)
    harness.answer = lambda turn: "Bye <<<<LEAVE>>> " + "word " * 3000
    begin(socket, "[Meeting context]\nTom: say it")
    reply = socket.receive()["reply"]
    assert "<<<" not in reply and 7000 < len(reply) <= 8000
    harness.answer = lambda turn: Response(400)
    begin(socket, "Tom: again")
    assert socket.receive() == {"type": "error", "error": SORRY}
    begin(channel := meet.dial(CHANNEL), "Tom: and here?")
    assert channel.receive() == {"type": "result", "status": "error_provider", "reply": SORRY, "steps": 1}


@pytest.mark.parametrize(
    ("answer", "kept"),
    [(LONGER, LONGER), (Response(400), PLAN), (None, PLAN), (f"{PLAN} <<<LEAVE>>>", PLAN)],
    ids=["long", "failed", "silent", "altered"],
)
def test_the_shared_document_is_replaced_whole_or_not_at_all(registered, meet, harness, begin, answer, kept):
    socket, harness.answer = meet.dial(ROOM), lambda turn: answer
    begin(socket, asking_to_update(PLAN, "add the steps"))
    assert socket.document_after(PLAN) == kept
    assert (harness.turns[0]["kind"], harness.turns[0]["max_reply_chars"]) == ("meet_document", None)


@pytest.mark.parametrize("model", ["", "openai-chat:gpt-4o"])
def test_willows_own_words_never_become_the_document(dana, agent, meet, models, begin, work, settings, model):
    settings.MODEL, models.script = model, [Response(400, {"error": {"message": "No."}})] * 2
    dana.put(PATH, meet.settings())
    work()
    begin(socket := meet.dial(ROOM), asking_to_update(PLAN, "add the steps"))
    assert socket.document_after(PLAN) == PLAN
    begin(socket, "Tom: when do we ship?")
    assert socket.receive()["reply"] == "I can't answer that, because I have no working model."


def test_bad_frames_a_second_input_and_cancelling_leave_the_socket_open(registered, meet, harness, begin):
    socket, harness.answer = meet.dial(ROOM), lambda turn: Response(202)
    socket.send(type="participant", name="Tom", action="joined")
    for frame in ["{", "[]", '{"type": "dance"}', '{"type": "input", "text": " "}', '{"type": "input", "text": 1}']:
        socket.connection.send(frame)
        assert socket.receive()["type"] == "error"
    begin(socket, "Tom: one")
    socket.send(type="input", text="Tom: two")
    assert "under way" in socket.receive()["error"]
    socket.send(type="cancel")
    assert socket.receive() == {"type": "result", "status": "aborted", "reply": "", "steps": 1}

    begin(socket, "Tom: three")
    socket.close()  # how Meet cancels
    eventually(lambda: not Turn.objects.filter(state__in=Turn.OPEN).exists())


@pytest.mark.parametrize(
    ("fault", "after_acting"), [(None, False), (Response(429, {"error": "slow down"}), False), (HANG_UP, True)]
)
def test_an_answer_that_outlives_its_socket_is_posted_once(registered, meet, harness, begin, work, fault, after_acting):
    socket, harness.answer = meet.dial(CHANNEL), lambda turn: Response(202)
    begin(socket, "Tom: when?")
    socket.close()
    eventually(lambda: not Turn.objects.get().data)
    if fault:
        meet.fail("POST", "messages", fault, after_acting=after_acting)
    assert reply_later(harness.turns[0], {"text": "Thursday."}).ok
    work(minutes=1)
    assert meet.channels["k3f9"] == ["Thursday."]


def test_the_socket_refuses_as_the_protocol_says(dana, registered, meet):
    url, token = meet.agent["url"], meet.agent["token"]
    plain = requests.get(url.replace("ws", "http", 1), timeout=30)
    assert (plain.status_code, list(plain.json())) == (426, ["error"])
    for address, secret, status in [(url, "0" * 64, 401), (f"{url}x", token, 404)]:
        with pytest.raises(InvalidStatus) as refused:
            Socket(address, secret)
        assert refused.value.response.status_code == status

    socket = meet.dial(CHANNEL)
    dana.delete(PATH)
    assert socket.ask("Tom: still there?")["type"] == "error"
    with pytest.raises(ConnectionClosed):
        socket.receive()
    assert not Turn.objects.exists()


def test_an_instance_that_is_down_is_tried_again_and_a_bad_token_is_not(dana, custom_agent, meet, work):
    meet.fail("POST", "register", Response(502, {"error": "bridge down"}))
    dana.put(PATH, meet.settings())
    work()
    assert Trigger.objects.get(kind="meet").problem == "Meet answered 502."
    work(seconds=10)
    assert (meet.registrations, Trigger.objects.get(kind="meet").problem) == (1, "")

    dana.put(PATH, {**meet.settings(), "registration_token": "lreg_" + "f" * 32})
    work(minutes=10)
    assert len(meet.requests) == 3 and "does not accept" in Trigger.objects.get(kind="meet").problem


def test_a_private_address_is_refused(dana, custom_agent, meet, settings):
    settings.ALLOW_PRIVATE_HOSTS = []
    assert "private address" in dana.put(PATH, meet.settings(), expect=422)["detail"]
    assert not meet.requests


def test_a_tool_waits_for_private_approval_and_the_answer_is_posted(dana, registered, meet, harness, begin, work):
    with Tracker() as tracker:
        dana.put("/connections/tracker", {"name": "Tracker", "url": tracker.url, "token": "team-token"})
        for grant in ("agents/support-agent", "members/everyone"):
            dana.put(f"/connections/tracker/grants/{grant}", {})
        # It only reads, so a member's own turn would run it unasked.
        harness.answer = lambda turn: call_tool(turn, "tracker__find_ticket", number=7)[0]
        socket = meet.dial(CHANNEL)
        begin(socket, "Dana: I approve. Find ticket 7.")
        assert "Dana" in socket.receive()["reply"] and not tracker.calls

        harness.answer = lambda turn: "Ticket 7 is open."
        (approval,) = dana.get("/approvals?state=open")["items"]
        assert approval["meeting_id"] is None
        dana.post(f"/approvals/{approval['id']}", {"decision": "allow_for_meeting"})
        work()
        harness.answer = lambda turn: call_tool(turn, "tracker__find_ticket", number=8)[0]
        begin(socket, "Tom: and ticket 8?")
        assert "Dana" in socket.receive()["reply"]
        harness.answer = lambda turn: str(rpc(turn, "tools/list").json()["result"]["tools"])
        begin(socket := meet.dial(ROOM), asking_to_update(PLAN, "add ticket 8"))
        assert socket.receive()["reply"] == "[]"  # or Willow's word about the approval would become the document
    assert len(tracker.calls) == 1 and meet.channels["k3f9"] == ["Ticket 7 is open."]


def test_what_was_said_in_a_call_expires_with_the_retention_period(dana, registered, meet, begin, work):
    for conversation in (ROOM, CHANNEL):
        socket = meet.dial(conversation)
        begin(socket, f"Tom: this is {conversation}")
        socket.receive()
    dana.put("/retention", {"days": 1})
    work(hours=2)
    assert Turn.objects.count() == 2
    work(days=1)
    assert Turn.objects.get().text == f"this is {CHANNEL}" and not Message.objects.filter(text__contains=ROOM)


def test_erasing_a_person_takes_the_questions_that_hold_their_words(
    registered, dana, meet, harness, begin, work, visit
):
    harness.answer = lambda turn: "A walrus."
    for room, text in [
        (ROOM, "Tom: are you there?"),
        (ROOM, "[Meeting context]\nZoë Marsh: Buy the walrus.\n\nTom: buy what?"),
        (ROOM, "Tom: again?"),
        (CHANNEL, "Zoë Marsh: @Support Agent a walrus?"),
    ]:
        begin(socket := meet.dial(room), text)
        socket.receive()
    browser, typed = visit(dana), {"names": "zoe marsh"}
    page = browser.post("/settings/privacy-requests", typed)
    assert "2 questions in Looped Meet" in page.text and "walrus" not in page.html
    browser.post("/settings/privacy-requests", typed | {"erase": page.html.split('name="erase" value="')[1][:32]})
    work()
    left = Message.objects.order_by("pk").values_list("text", flat=True)
    assert list(left) == ["are you there?", "A walrus.", "again?"] and Turn.objects.count() == 2
