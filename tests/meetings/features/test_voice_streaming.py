"""A voice on Willow Agents: it speaks while the model writes, and begins before a question is known to be over."""

import threading
import time

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agents.models import Turn
from agents.platforms.willow import thinking, vendors  # noqa: F401
from agents.platforms.willow.models import Usage
from meetings.features.spoken_questions.guessing import MAX_GUESSES
from meetings.features.voice.models import Clip
from meetings.features.voice.wording import CHANGED, spoken_part, spoken_so_far
from meetings.models import ChatLine, Meeting
from tests.meetings.features.test_voice import ANSWER, HELLO, Room, speech  # noqa: F401
from tests.process import eventually
from tests.standins.models import UseTool, reviewing, structured
from tests.standins.server import HANG_UP, Response
from willow.database.connection import release_connection
from willow.outbox import jobs
from willow.outbox.models import Job

WHOLE = " ".join(ANSWER)
BEGUN = f"[answer] {WHOLE[: len(ANSWER[0]) + 4]}"
REST = WHOLE[len(ANSWER[0]) + 4 :]
NOTHING = UseTool("pause_recording", {"minutes": 0})  # it is refused, and the model is asked again


@pytest.fixture
def room(dana, recall, speech, models, settings, work):
    settings.MODEL = "openai-chat:gpt-4o"
    vendors.shared_model(settings.MODEL)  # loading its client would use up the second for which a guess lasts
    dana.add_agent(meetings={"speak": True})
    meeting = dana.book()
    work()
    room = Room(meeting, recall.bot.admit(), work)
    for name in ("Tom", "Priya"):
        room.call.arrive(name)
    room.wait()
    return room


def other_workers(*names):
    """They run what is due of these jobs, while the test's own thread is in the turn."""
    for name in names or ("make_clips", "play_clips"):
        for job in Job.objects.filter(key__startswith=f"meetings.{name}:"):
            jobs.run(job.key)
    release_connection()


def until_queued():
    eventually(Clip.objects.exists, 10)
    release_connection()


def until_spoken():
    until_queued()
    other_workers()


@pytest.mark.parametrize(
    "model",
    [
        "anthropic:claude-sonnet-5-6",
        "openai-chat:gpt-4o",
        "openai:gpt-6.1-sol",
        "google:gemini-3.5-flash",
        "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    ],
)
def test_the_first_sentence_is_spoken_while_the_model_writes_but_not_what_precedes_a_tool(
    room, models, settings, model
):
    settings.MODEL, by_then = model, []
    models.script = [
        ["Good question. Let me see. I will look.", other_workers, NOTHING],
        [BEGUN, until_spoken, lambda: by_then.extend(room.heard), REST],
    ]
    room.ask()
    room.wait()
    assert by_then == [HELLO, ANSWER[0]]
    assert room.heard == [HELLO, *ANSWER] and room.call.answers == [WHOLE]


def test_only_a_spoken_question_is_streamed_and_a_server_may_refuse_that(room, models):
    models.script = ["Typed.", Response(400, {"error": {"message": "Unsupported", "param": "stream"}}), BEGUN + REST]
    room.call.write("Priya", "@Support Agent who owns it?")
    room.ask()
    room.wait()
    assert [bool(each.json.get("stream")) for each in models.requests] == [False, True, False]
    assert "[answer]" not in models.prompt(0)
    assert room.heard == [HELLO, *ANSWER] and room.call.answers == ["Typed.", WHOLE]


def test_an_answer_that_turns_into_a_tool_call_is_taken_back(room, models):
    models.script = [["[answer] Let me see. I will look.", until_queued, NOTHING], [other_workers, WHOLE]]
    room.ask()
    room.wait()
    assert room.heard == [HELLO, *ANSWER]


@pytest.mark.parametrize(("again", "then"), [(WHOLE, ANSWER[1:]), (f"It is Thursday. {ANSWER[0]} Yes.", [CHANGED])])
def test_after_a_broken_stream_nothing_is_said_twice(room, models, again, then):
    models.script = [[BEGUN, until_spoken, HANG_UP], f"[answer] {again}"]
    room.ask()
    room.wait()
    assert room.heard == [HELLO, ANSWER[0], *then] and room.call.answers == [again]


@pytest.mark.parametrize("how", ["interruption", "silence", "opt out"])
def test_what_stops_the_first_sentence_stops_those_not_yet_written(dana, room, models, how):
    stop = {
        "interruption": lambda: room.call.speak("Priya", "That changed yesterday."),
        "silence": lambda: dana.patch(f"{room.path}/voice", {"silenced": True}),
        "opt out": lambda: room.call.write("Priya", "@Support Agent opt out"),
    }[how]
    models.script = [[BEGUN, until_spoken, stop, REST]]
    room.ask()
    room.wait()
    assert room.heard == [HELLO, ANSWER[0]] and (WHOLE in room.call.answers) == (how != "opt out")


def test_an_objection_is_acknowledged_while_the_model_is_still_thinking(room, models):
    by_then = []

    def look():
        jobs.run(f"agents.deliver_messages:{Turn.objects.get().session_id}")
        release_connection()
        by_then.extend(room.call.answers)

    models.script = [UseTool("leave_call", {"objected": True}), [look, "Done."]]
    room.ask("Support Agent, is that thing really needed here?")
    assert len(by_then) == 1 and "stopped recording" in by_then[0]


def test_an_answer_that_muting_overtook_is_not_taken_for_said(room, models):
    def mute():
        Meeting.objects.update(muted=True)
        release_connection()

    models.script = [[mute, WHOLE], "Typed."]
    room.ask()
    room.wait()
    Meeting.objects.update(muted=False)
    room.call.write("Priya", "@Support Agent what did you just say?")
    room.wait()
    assert room.heard == [HELLO] and room.call.answers == ["Typed."] and "walrus" not in models.prompt()


def test_the_notes_are_shown_what_an_assent_was_to(room, models):
    models.script = ["Shall we launch on Friday?", structured(overview="The launch is on Friday."), reviewing()]
    room.ask()
    room.wait()
    room.say("Priya", "Yes, agreed.")
    room.call.end()
    room.work(seconds=60)
    assert models.prompt(1).index("launch on Friday") < models.prompt(1).index("Yes, agreed")
    assert "Claims:" in models.prompt(2) and "Shall we" not in models.prompt(2)


def word_by_word(room, recall, text):
    recall.fragments, room.call.clock = 1, time.time() - room.began
    with room.call.holding() as events:
        room.call.speak("Tom", text)
    return events


def deliver(room, events):
    for event in events:
        room.call.deliver(event)


def test_an_answer_is_made_during_the_silence_and_given_only_after_it(room, recall, models, speech):
    deliver(room, word_by_word(room, recall, "Support Agent, when do we launch?"))
    waiting = []

    def look():
        waiting.extend([speech.requests[-1].json["input"], *room.heard])

    models.script = [[BEGUN, until_spoken, look, REST]]
    asked = time.time()
    room.work()
    assert waiting == [ANSWER[0], HELLO] and room.call.played[1].start > asked + 0.9
    room.wait()
    assert room.heard == [HELLO, *ANSWER] and room.call.answers == [WHOLE] and len(models.requests) == 1


@pytest.mark.parametrize(
    ("asked", "half"),
    [
        ("when do we launch walrus", "[answer] Half. An answer."),
        ("when do we launch walrus", UseTool("leave_call", {})),
        ("can you stop talking numbers", UseTool("leave_call", {})),
    ],
)
def test_half_a_question_gets_no_answer_no_tool_and_no_record(room, recall, models, asked, half):
    *first, last = word_by_word(room, recall, f"Support Agent, {asked}")
    deliver(room, first)
    threading.Thread(
        target=lambda: (eventually(lambda: models.requests), time.sleep(0.1), deliver(room, [last]))
    ).start()
    models.script = [half, WHOLE]
    room.work()
    room.wait()
    assert room.heard == [HELLO, *ANSWER] and room.call.answers == [WHOLE] and not room.call.over
    assert [turn.text for turn in Turn.objects.all()] == [asked]
    assert ChatLine.objects.filter(from_agent=False).count() == 1 and "Half" not in models.prompt()


def test_a_guess_that_is_wrong_is_counted_and_does_not_hold_up_the_next(room, recall, models, settings):
    settings.MODEL = "anthropic:claude-sonnet-5-6"
    *first, last = word_by_word(room, recall, "Support Agent, when do we launch Walrus?")
    deliver(room, first)
    overtaken = threading.Event()

    def more_words():
        until_queued()
        deliver(room, [last])
        other_workers("answer_aloud")
        overtaken.wait(30)

    models.script = [[BEGUN, more_words], WHOLE]
    room.work()
    assert room.call.answers == [WHOLE] and time.time() - Turn.objects.get().created_at.timestamp() < 20
    overtaken.set()
    assert Usage.objects.count() == 2


def test_a_long_question_is_guessed_at_only_so_often(room, recall, models):
    guesses = set()
    for event in word_by_word(room, recall, "Support Agent, who owns one two three four five six seven eight?"):
        room.call.deliver(event)
        other_workers("answer_aloud")
        guesses.update(Turn.objects.values_list("pk", flat=True))
    assert len(guesses) == MAX_GUESSES
    room.work(seconds=1.1)
    assert room.call.answers == ["OK."] and "seven eight" in models.prompt()


@pytest.mark.parametrize(("said", "leaves"), [("can you leave out the pricing", False), ("can you please leave", True)])
def test_a_command_is_never_guessed_at_nor_lost_to_a_guess(room, recall, said, leaves):
    for event in word_by_word(room, recall, f"Support Agent, {said}"):
        room.call.deliver(event)
        other_workers("answer_aloud")
    room.work(seconds=1.1)
    assert room.call.over == leaves and Turn.objects.filter(kind="meeting_chat").exists() != leaves


def test_a_question_over_the_limit_is_refused_once_it_is_whole(room, recall, settings):
    settings.LIMIT_MEETING_QUESTIONS = 1
    room.ask()
    room.wait()
    deliver(room, word_by_word(room, recall, "Support Agent, who owns the launch?"))
    other_workers("answer_aloud", "refuse_questions")
    assert room.call.answers == ["OK."]
    room.work(seconds=1.1)
    assert "limit" in room.call.answers[1]


PIECES = [
    "Yes. ",
    "Ask Dr. Lee",
    ". ",
    "\n",
    "- ",
    "1. ",
    "```",
    "*",
    "# ",
    "    ",
    "www.a.example ",
    "[settled]",
    "。",
]


@example(["*J*. Smith. Yes."])
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_what_is_spoken_early_is_how_the_whole_answer_would_have_begun(pieces):
    answer = "".join(pieces)
    whole = spoken_part(answer.strip())
    for length in range(len(answer) + 1):
        early = spoken_so_far(answer[:length])
        assert early == whole[: len(early)]
