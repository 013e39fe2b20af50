"""An agent with a voice, at both providers. Their stand-ins fail a test in which it plays over itself."""

import re
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.models import Agent
from meetings.core.eligibility import settings_of
from meetings.features.voice.interrupting import interrupts
from meetings.features.voice.models import Clip
from meetings.features.voice.wording import IN_THE_CHAT, MAX_CHARS, MORE_IN_THE_CHAT, spoken_part
from meetings.models import Meeting
from meetings.transcript.lines import Said
from meetings.transcript.own_voice import is_echo
from tests.agents.tools.conftest import connect, decide, tracker  # noqa: F401
from tests.client import AGENT, MEET
from tests.meetings.providers.conftest import attendee, provider  # noqa: F401
from tests.standins.harness import call_tool, reply_later, writing
from tests.standins.post import soon
from tests.standins.server import HANG_UP, Response
from tests.standins.speech import Speech, hum
from willow.outbox import jobs

TRIGGER = f"/agents/{AGENT}/triggers/meetings"
HELLO = "Hello, I'm Support Agent, an AI here for Dana, and I'm recording this call for notes."
ANSWER = [
    "The walrus page goes live on Thursday.",
    "Priya owns the launch and the mail that announces it.",
    "Legal has yet to review it.",
]
QUESTION = "Support Agent, when do we launch?"
on_recall = pytest.mark.parametrize("provider", ["recall"], indirect=True)


@pytest.fixture
def speech(site, settings):
    with Speech() as standin:
        settings.SPEECH_URL, settings.SPEECH_API_KEY = f"{standin.url}/v1", standin.key
        yield standin


class Room:
    def __init__(self, meeting, call, work):
        self.meeting, self.call, self.work, self.began = meeting, call, work, time.time()
        self.path = f"/meetings/{meeting['id']}"

    @property
    def heard(self):
        return [clip.text for clip in self.call.played]

    def say(self, name, text):
        self.call.clock = max(getattr(self.call, "clock", 0), time.time() - self.began)
        self.call.speak(name, text)
        self.work()

    def ask(self, question=QUESTION):
        """It arrives once it has been said."""
        self.call.clock = max(getattr(self.call, "clock", 0), time.time() - self.began)
        with self.call.holding() as events:
            self.call.speak("Tom", question)
        self.work(seconds=0.4 * len(question.split()) + 1)
        for event in events:
            self.call.deliver(event)
        self.work()

    def wait(self):
        """Until it has no more to say."""
        for _ in range(20):
            self.work(seconds=4)
            if not Clip.objects.exists():
                return
        pytest.fail("It never finished")


@pytest.fixture
def enter(dana, provider, speech, harness, work):
    dana.put(TRIGGER, {"speak": True})
    harness.answer = lambda turn: " ".join(ANSWER)

    def enter(people=("Tom", "Priya"), before=lambda meeting: None, **fields):
        before(meeting := dana.book(MEET, **fields))
        work()
        room = Room(meeting, list(provider.bots.values())[-1].admit(), work)
        for name in people:
            room.call.arrive(name)
        room.wait()
        return room

    return enter


def test_it_says_what_it_is_and_then_answers_aloud_only_what_was_asked_aloud(dana, enter, harness, provider):
    room, provider.repeats = enter(brief="Watch for the marmot."), 2
    room.ask()
    assert room.heard == [HELLO, ANSWER[0]]
    room.wait()
    room.call.write("Priya", "@Support Agent who owns it?")
    room.wait()
    assert room.heard == [HELLO, *ANSWER]
    assert room.call.answers == [" ".join(ANSWER)] * 2
    aloud, typed = harness.of_kind("meeting_chat")
    assert "will be spoken" in aloud["instructions"] and "will be spoken" not in typed["instructions"]
    assert "marmot" not in str(aloud)
    said = [(line["speaker"], line["text"]) for line in dana.transcript(room.meeting)]
    assert said == [("Support Agent", HELLO), ("Tom", QUESTION), *(("Support Agent", each) for each in ANSWER)]


def test_with_speak_off_a_bot_is_as_it_was(dana, provider, speech, work):
    dana.put(TRIGGER, {"ask_aloud": True})
    meeting = dana.book()
    work()
    room = Room(meeting, provider.bot.admit(), work)
    room.ask()
    assert room.call.answers and not room.heard and not speech.requests
    assert "automatic_audio_output" not in room.call.order
    assert dana.get(f"{room.path}/voice")["has_voice"] is False
    dana.patch(f"{room.path}/voice", {"silenced": True}, expect=409)


def test_first_words_to_an_empty_room_are_said_again_and_one_person_needs_no_name(enter):
    room = enter(people=())
    room.call.arrive("Tom")
    room.ask("When do we launch?")
    room.wait()
    assert room.heard == [HELLO, HELLO, *ANSWER]


@on_recall
def test_the_first_sentence_plays_while_the_next_is_made(enter, speech):
    room, make, heard_by_then = enter(), speech.make, []

    def slowly(text):
        if text == ANSWER[1]:  # another worker takes the job that is due
            (worker := threading.Thread(target=jobs.run, args=[f"meetings.play_clips:{room.meeting['id']}"])).start()
            worker.join()
            heard_by_then.extend(room.heard)
        return make(text)

    speech.make = slowly
    room.ask()
    assert heard_by_then == [HELLO, ANSWER[0]]


def test_it_stops_for_an_interruption_but_not_for_a_listener(dana, enter, provider):
    room = enter()
    room.ask()
    room.say("Priya", "Mm-hm. Yeah, okay.")
    room.work(seconds=3)
    room.say("Priya", "Hang on, that changed yesterday.")
    second = room.call.played[-1]
    assert (second.end < second.start + second.seconds) == (provider.name == "recall")  # Attendee cannot stop a clip
    room.wait()
    assert room.heard == [HELLO, *ANSWER[:2]]
    assert room.call.answers == [" ".join(ANSWER)]
    own = [line["text"] for line in dana.transcript(room.meeting) if line["speaker"] == "Support Agent"]
    assert own[-1] == ANSWER[1] + " (cut short)" * (provider.name == "recall")


@on_recall
def test_told_to_be_quiet_it_does_not_say_that_it_will(enter):
    room = enter()
    room.ask()
    room.say("Priya", "Support Agent, can you please stop talking?")
    room.wait()
    assert room.heard == [HELLO, ANSWER[0]] and not room.call.over


@pytest.mark.parametrize(
    ("said", "spoken"), [("Support Agent, stop talking.", []), ("Never mind.", []), ("I think it is Friday.", ANSWER)]
)
def test_told_to_be_quiet_while_it_thinks_it_answers_only_in_the_chat(enter, harness, provider, said, spoken):
    room, answer = enter(), harness.answer
    harness.answer = lambda turn: Response(202)
    room.ask()
    room.say("Priya", said)
    harness.answer = answer
    reply_later(harness.turns[0], {"text": " ".join(ANSWER)})
    room.wait()
    assert room.heard == [HELLO, *spoken] and room.call.answers[0] == " ".join(ANSWER)
    room.ask()
    assert room.heard == [HELLO, *spoken, ANSWER[0]]


@pytest.mark.parametrize("through", ["Support Agent", "Tom"])
def test_its_own_voice_neither_asks_nor_interrupts(dana, enter, harness, through):
    said = ["Support Agent, can you tell me more about which launch?", "Wait, there are two."]
    room, harness.answer = enter(people=["Tom"]), lambda turn: " ".join(said)
    room.ask()
    room.say(through, said[0])
    room.wait()
    room.work(seconds=10)
    assert room.heard == [HELLO, *said] and len(room.call.answers) == 1
    room.call.end()
    room.work(seconds=30)
    assert [line["text"] for line in dana.transcript(room.meeting) if line["speaker"] == "Support Agent"] == room.heard


@on_recall
@pytest.mark.parametrize(
    ("who", "fragments", "lines"),
    [
        ("Priya", 0, ["Support Agent, stop recording this call."]),
        ("Priya", 0, ["Support Agent,", "please leave."]),
        ("Support Agent", 1, ["Support Agent, stop recording this call."]),
    ],
)
def test_a_stop_during_its_first_words_is_no_echo(dana, provider, speech, work, who, fragments, lines):
    dana.put(TRIGGER, {"speak": True})
    meeting, provider.fragments = dana.book(), fragments
    work()
    room = Room(meeting, provider.bot.admit(), work)
    work()
    assert room.heard == [HELLO]
    for line in lines:
        room.say(who, line)
    room.wait()
    assert room.call.over


def test_a_person_who_takes_its_name_is_heard_while_it_speaks(dana, enter, harness):
    room, said = enter(), "Support Agent, why did we cancel that contract yesterday?"
    room.ask()
    room.say("Support Agent", said)
    room.wait()
    assert room.heard == [HELLO, ANSWER[0]] and len(harness.turns) == 1
    room.call.end()
    room.work(seconds=30)
    assert said in [line["text"] for line in dana.transcript(room.meeting)]


def test_an_echo_may_run_over_several_sentences():
    own = [Said(id, "Support Agent", text, 4 * id, 4 * id + 3) for id, text in zip([1, 3, 4], ANSWER, strict=True)]
    assert is_echo(Said(2, "Tom", " ".join(ANSWER), 5.5, 21), own)
    assert not is_echo(Said(2, "Tom", ANSWER[1], 8, 11.9), own)  # the agent repeated him


@on_recall
def test_a_question_that_comes_word_by_word_waits_a_second_unless_it_plainly_goes_on(enter, provider, harness):
    room, provider.fragments = enter(), 1
    room.say("Tom", "Support Agent, what did we decide about")
    room.work(seconds=1.1)
    assert not harness.turns
    room.call.clock -= 1
    room.call.speak("Tom", "the launch?")
    room.work(seconds=1.1)
    assert [turn["text"] for turn in harness.turns] == ["what did we decide about the launch"]
    room.say("Priya", "mm hm")
    room.work(seconds=3)
    room.say("Priya", "that changed yesterday")
    room.wait()
    assert room.heard == [HELLO, *ANSWER[:2]]


@pytest.mark.parametrize("how", ["silence", "mute", "pause", "objection", "speak off"])
def test_it_falls_silent(dana, enter, how):
    room = enter()
    room.ask()
    {
        "silence": lambda: dana.patch(f"{room.path}/voice", {"silenced": True}),
        "mute": lambda: Meeting.objects.update(muted=True),
        "pause": lambda: room.call.write("Priya", "@Support Agent pause"),
        "objection": lambda: room.call.write("Priya", "@Support Agent I don't want to be recorded"),
        "speak off": lambda: dana.put(TRIGGER, {}),
    }[how]()
    room.wait()
    assert room.heard == [HELLO, ANSWER[0]]


@on_recall
def test_silenced_from_the_start_it_answers_in_the_chat_and_its_first_words_still_come_first(dana, lee, enter):
    room = enter(before=lambda meeting: dana.patch(f"/meetings/{meeting['id']}/voice", {"silenced": True}))
    room.ask()
    room.wait()
    assert room.call.answers and not room.heard
    lee.patch(f"{room.path}/voice", {"silenced": False}, expect=404)
    dana.patch(f"{room.path}/voice", {"silenced": False})
    room.ask()
    room.wait()
    assert room.heard == [HELLO, *ANSWER]


@on_recall
def test_what_is_said_after_a_stop_is_not_kept_because_the_agent_was_speaking(dana, enter):
    room = enter()
    room.ask()
    with room.call.holding() as late:
        room.call.clock += 2
        room.call.speak("Priya", "Secret.")
    room.call.write("Priya", "@Support Agent I don't want to be recorded")
    room.call.deliver(late[0])
    assert "Secret" not in str(dana.transcript(room.meeting))
    room.call.write("Priya", "@Support Agent opt out")
    assert not Clip.objects.exists()


@on_recall
@pytest.mark.parametrize("meanwhile", ["Okay, thanks.", "Let us move on to hiring.", "two minutes"])
def test_an_approved_tools_result_is_spoken_only_to_a_room_that_still_waits(enter, harness, connect, decide, meanwhile):
    def answer(turn):
        if "From Willow" in turn["text"]:
            return "It is filed."
        call_tool(turn, "tracker__create_ticket", title="Launch")
        return None

    connect()
    room, harness.answer = enter(), answer
    room.ask("Support Agent, can you file a ticket?")
    room.wait()
    assert "approve" in room.heard[1] and "It is filed." not in room.heard
    room.work(minutes=2) if meanwhile == "two minutes" else room.say("Priya", meanwhile)
    decide("allow_once")
    room.wait()
    assert room.call.answers[-1] == "It is filed."
    assert ("It is filed." in room.heard) == (meanwhile == "Okay, thanks.")


def wav():
    return b"RIFF\x24\x7d\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x80\x3e\0\0\0\x7d\0\0\2\0\x10\0data\0\x7d\0\0" + bytes(32_000)


@on_recall
def test_when_speech_fails_the_answer_is_in_the_chat_and_the_bringer_is_told_once(dana, enter, speech):
    room = enter()
    failures = [
        (Response(500), "answered 500"),
        (HANG_UP, "did not answer"),
        (Response(200, {"error": "busy"}), "not MP3"),
        (Response(200, wav()), "not MP3"),
        (Response(200, hum(1) * 250), "over 1 MB"),
    ]
    for response, why in failures:
        speech.fail("POST", "speech", response)
        room.ask()
        room.wait()
        assert why in dana.get(f"{room.path}/voice")["problem"]
    assert room.heard == [HELLO] and len(room.call.answers) == len(failures)
    (notice,) = dana.get("/inbox")["items"]
    assert "could not speak" in notice["text"]
    room.ask()
    assert room.heard == [HELLO, ANSWER[0]] and not dana.get(f"{room.path}/voice")["problem"]


@pytest.mark.parametrize("acted", [False, True])
def test_a_clip_that_the_provider_fails_is_never_sent_again(dana, enter, provider, acted):
    room = enter()
    provider.fail("POST", "output_audio", HANG_UP if acted else Response(400, {"error": "no"}), after_acting=acted)
    room.ask()
    room.wait()
    assert room.heard == [HELLO, *ANSWER[:acted]] and room.call.answers
    assert [line["text"] for line in dana.transcript(room.meeting) if line["speaker"] != "Tom"] == room.heard


def test_what_it_said_is_no_evidence_for_the_notes(dana, enter, harness):
    room = enter()
    room.say("Priya", "We decided to keep the old logo.")
    room.ask()
    room.say("Priya", ANSWER[0])  # her loudspeaker
    room.wait()
    quotes = ["We decided to keep the old logo.", *ANSWER[:2]]
    harness.answer = writing({"overview": "Logo.", "decisions": [{"text": each, "quote": each} for each in quotes]})
    room.call.end()
    room.work(seconds=30)
    assert [point["text"] for point in dana.meeting(room.meeting)["notes"]["decisions"]] == quotes[:1]
    assert "walrus" not in str(harness.of_kind("meeting_review")[0]["meeting"])


def test_it_leaves_an_empty_room_and_its_own_words_make_no_summary(dana, enter):
    room = enter(people=["Tom"])
    room.call.depart("Tom")
    room.work(seconds=70)
    room.work(minutes=16)
    assert room.call.over and dana.meeting(room.meeting)["state"] == "failed"


def stand_in(dana):
    def before(meeting):
        path = f"/meetings/{meeting['id']}/voice"
        dana.patch(path, {"stands_in": True}, expect=422)
        assert dana.patch(path, {"stands_in": True, "objective": "The design is ready."})["stands_in"]

    return before


def test_a_stand_in_answers_to_its_bringers_name_and_lists_what_they_must_answer(dana, enter, harness):
    room = enter(before=stand_in(dana))
    harness.answer = lambda turn: "It is ready. [settled]" if "design" in turn["text"] else "I will pass that on."
    for question in ("Dana, is the design ready?", "I asked Dana about it.", "Dana, can you ship by Friday?"):
        room.ask(question)
        room.wait()
    room.call.write("Priya", "@Support Agent will Dana pay for it?")
    room.work()
    assert room.heard == [HELLO.replace("here for", "standing in for"), "It is ready.", "I will pass that on."]
    assert room.call.answers[0] == "It is ready."
    for turn in harness.turns:
        assert "The design is ready." in turn["instructions"] and "Commit them to nothing" in turn["instructions"]

    room.call.arrive("Dana")
    room.ask("Dana, can you hear us now?")
    room.work(seconds=5)
    assert len(harness.turns) == 3

    harness.answer = writing({"overview": "They spoke of the design."})
    room.call.end()
    room.work(seconds=30)
    listed = "For Dana to answer\n- Tom (aloud): “can you ship by Friday?”\n- Priya: “will Dana pay for it?”"
    assert listed in dana.meeting(room.meeting)["summary"]


@on_recall
def test_it_stands_in_no_longer_once_speak_is_off(dana, enter, harness):
    room = enter(before=stand_in(dana))
    dana.put(TRIGGER, {})
    room.ask("Dana, can you ship by Friday?")
    room.call.write("Priya", "@Support Agent will Dana pay for it?")
    room.wait()
    (turn,) = harness.turns
    assert "stand in" not in turn["instructions"] and not dana.get(f"{room.path}/voice")["stands_in"]


@on_recall
def test_the_list_follows_a_summary_in_plain_text(dana, enter):
    room = enter(before=stand_in(dana))
    room.ask("Dana, can you ship by Friday?")
    room.call.end()
    room.work(seconds=30)
    assert "can you ship by Friday?" in dana.get("/inbox")["items"][0]["text"]


def test_only_an_admin_gives_a_voice_and_only_with_a_speech_server(dana, lee, agent, request):
    assert "WILLOW_SPEECH_URL" in str(dana.put(TRIGGER, {"speak": True}, expect=422))
    request.getfixturevalue("speech")
    own = lee.add_agent("Mine", access="personal")["slug"]
    lee.put(f"/agents/{own}/triggers/meetings", {"speak": True}, expect=403)


def test_an_admin_allows_a_personal_agent_a_voice_and_its_owner_turns_it_on(dana, lee, outsider, agent, speech, visit):
    own = f"/agents/{lee.add_agent('Mine', access='personal')['slug']}"
    trigger, admin = f"{own}/triggers/meetings", visit(dana)
    lee.put(f"{own}/voice", {}, expect=403)
    outsider.put(f"{own}/voice", {}, expect=404)
    dana.put(f"/agents/{AGENT}/voice", {}, expect=409)
    assert "Allow a voice" in admin.get(f"{own}/triggers").text

    assert "Withdraw its voice" in admin.post(f"{own}/voice-permit", {"allowed": "yes"}).text
    assert "turn on Speak" in lee.get("/inbox")["items"][0]["text"]
    assert not settings_of(mine := Agent.objects.get(name="Mine")).speak
    dana.put(trigger, {"speak": True}, expect=403)
    assert visit(lee).post(f"{own}/voice-preview", {"voice": "nova"}).headers["Content-Type"] == "audio/mpeg"
    lee.put(trigger, {"speak": True, "voice": "nova"})

    dana.delete(f"{own}/voice")
    assert (settings_of(mine).speak, settings_of(mine).voice) == (False, "nova")
    lee.put(trigger, {"speak": True, "voice": "nova"}, expect=403)


def test_a_bot_that_was_booked_before_gets_its_voice(dana, agent, recall, speech, work):
    dana.book(join_at=soon(days=1).isoformat())
    work()
    for _ in range(2):
        dana.put(TRIGGER, {"speak": True})
        work()
    assert ["automatic_audio_output" in call.order for call in recall.bots.values()] == [False, True]
    assert len(recall.in_calls) == 1


@pytest.mark.parametrize("vendor", ["openai", "elevenlabs"])
def test_an_admin_picks_and_previews_a_voice(dana, lee, agent, speech, settings, visit, vendor):
    if vendor == "elevenlabs":
        settings.SPEECH_URL, settings.ELEVENLABS_BASE_URL, settings.ELEVENLABS_API_KEY = "", speech.url, speech.key
        assert "Choose a voice" in str(dana.put(TRIGGER, {"speak": True}, expect=422))
    settings.SPEECH_VOICES = [f"George={speech.voices[2]}", "nova"]
    admin, path = visit(dana), f"/agents/{AGENT}/voice-preview"
    block = admin.get(f"/agents/{AGENT}/triggers").html
    assert path in block and f'<option value="{speech.voices[2]}">George<' in block
    assert admin.post(path, {"voice": ""}).headers["Content-Type"] == "audio/mpeg"
    assert speech.voices[2] in f"{speech.requests[-1].path} {speech.requests[-1].json}"
    assert "check the voice" in admin.post(path, {"voice": "nobody"}).text
    assert visit(lee).post(path, {"voice": "nova"}).status == 403


def test_the_rehearsal_room_plays_it(dana, custom_agent, speech, visit, work):
    dana.put(TRIGGER, {"speak": True})
    member = visit(dana)
    path = member.post("/meetings/rehearse", {"agent": AGENT}).path
    work()
    assert f"{path}/voice/sound" in member.get(path).html
    first = member.get(f"{path}/voice/sound")
    assert HELLO in first.html
    assert member.get(f"{path}/voice/sound?heard=,{first.headers['Willow-Clip']}").status == 204
    assert "Let it speak" in member.post(f"{path}/voice", {"silenced": "yes"}).text
    assert "It stands in for you" in member.post(f"{path}/voice", {"stands_in": "yes", "objective": "Listen."}).text


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("**Thursday**, at 9.30. Ask Dr. Lee.", ["Thursday, at 9.30.", "Ask Dr. Lee."]),
        ("One. Two. Three. Four.", ["One.", "Two.", MORE_IN_THE_CHAT]),
        ("## Tasks\nThere are two:\n- Write it\n2) Send it", ["There are two:", MORE_IN_THE_CHAT]),
        ("It is written. See https://acme.example/a.", ["It is written.", MORE_IN_THE_CHAT]),
        ("See [the plan](https://acme.example) or acme.com/plan.", [IN_THE_CHAT]),
        ("Run this.\n```sh\nmake. test\n```\nThen wait.", ["Run this.", "Then wait.", MORE_IN_THE_CHAT]),
        ("Set `debug` to false.", [IN_THE_CHAT]),
        ("| a | b |\n|---|---|", [IN_THE_CHAT]),
        ("👍", []),
    ],
)
def test_lists_links_and_code_go_only_to_the_chat(answer, said):
    assert spoken_part(answer) == said


@given(st.lists(st.sampled_from(["Yes. ", "\n", "- ", "```", "*", "https://a.example ", "word " * 50]) | st.text()))
def test_any_answer_is_at_most_three_plain_sentences(parts):
    said = spoken_part("".join(parts))
    assert len(said) <= 3 and all(0 < len(each) <= MAX_CHARS and not re.search("://|`|\n", each) for each in said)


def test_a_listeners_noises_are_told_from_an_interruption():
    noises = ["mm-hm", "Uh-huh.", "mhm yeah yeah okay", "Oh, I see. That makes sense.", "[laughter]", "no worries"]
    assert not [each for each in noises if interrupts(each)]
    assert all(map(interrupts, ["wait", "No.", "yeah but what about legal", "Stop talking.", "hold on"]))
