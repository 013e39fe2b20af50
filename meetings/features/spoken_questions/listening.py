"""Hears questions in the live transcript, and hands each to the chat's own path as a mention by its speaker."""

import re
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from html import escape
from uuid import UUID

from django.dispatch import Signal
from django.utils import timezone

from agents.models import Turn
from meetings.bots import events
from meetings.chat import receiving
from meetings.features.spoken_questions import guessing
from meetings.features.spoken_questions.models import Listening
from meetings.features.spoken_questions.questions import read_speech
from meetings.features.spoken_questions.switch import stands_in
from meetings.models import Bot, Line
from meetings.providers.base import Chat
from meetings.text.commands import STOPS, opening_stop, read_command
from meetings.text.mentions import bare_name
from meetings.text.services import Service
from meetings.text.words import words
from meetings.transcript import own_voice
from meetings.transcript.hearing import GROWS_SECONDS
from meetings.transcript.lines import OWN, Said
from willow.database.connection import select
from willow.database.loading import load
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

# A transcriber cuts speech at every breath. Lines of one speaker that are this close may be one question.
BREATH_SECONDS = 4
MAX_LINES = 4
LONGEST_SECONDS = 15
SENTENCE_ENDS = ("?", ".", "!")
# People wait in silence for a spoken answer, so there a shorter pause ends a question, unless it plainly goes on.
VOICED_BREATH_SECONDS = 1
GOES_ON = re.compile(
    r"(?:,|\b(?:an?|the|our|your|my|their|and|or|but|if|of|to|for|about|with|on|in|at|by|from|is|are|was|were|do|does"
    r"|did|can|could|will|would|should|have|has|i|we|you|they|us|me|what|when|who|which|how|u[mh]+))$",
    re.I,
)

LISTENS = """SELECT bot.name, it."on", it.voiced, member.name
             FROM meetings_bot bot JOIN aloud_listening it ON it.meeting_id = bot.meeting_id
             LEFT JOIN orgs_member member ON member.id = it.stands_in_for_id
             WHERE bot.id = %s AND (it."on" OR it.voiced)"""
SPEAKERS = "SELECT DISTINCT speaker FROM meetings_line WHERE meeting_id = %s AND fingerprint NOT LIKE %s"

# Sent with `line` for whatever an agent that has a voice hears, other than itself.
overheard = Signal()


def on_line_heard(bot_id: UUID, meeting_id: UUID, fingerprint: str, **_: object) -> None:
    """Runs in the webhook, so nothing is written unless the line holds a question for the agent."""
    if fingerprint.startswith(OWN) or not (listens := select(LISTENS, [bot_id])):
        return
    name, on, voiced, stood_in_for = listens[0]
    if not (line := next(iter(_lines(meeting_id, "fingerprint = %s", fingerprint)), None)):
        return
    own = own_voice.own_lines(meeting_id) if voiced else []
    names = [name, *_forms_of(stood_in_for or "")]
    if _is_echo(line, own, _questions(names, [line])):
        # The transcript has it already. A line that is still growing may yet turn out to be a person's.
        if line.speaker == name and not line.grows_until:
            line.delete()
        return
    if voiced:
        overheard.send(None, line=line)
    if not on:
        return
    just_before = "speaker = %s AND finish >= %s AND start < %s ORDER BY start DESC LIMIT 1"
    before = _lines(meeting_id, just_before, line.speaker, line.start - BREATH_SECONDS, line.start)
    before = [each for each in before if not _is_echo(each, own, _questions(names, [each, line]))]
    runs = [[line], [*before, line]] if before else [[line]]
    if not any(question for run in runs for question in _questions(names, run)):
        return
    if not (bot := events.bot_with_id(bot_id)):
        return
    room = Company(bot, line, voiced)
    guesses = voiced and line.grows_until and guessing.is_possible(bot)
    # A question that the line before had begun already has its own job, which takes this line along.
    if before and room.question(before):
        runs.pop()
        if guesses:
            answer_aloud.enqueue(f"{bot_id}:{before[0].pk}")
    if asked := next(filter(room.question, runs), None):
        wait = timedelta(seconds=0 if guesses or line.text.endswith(SENTENCE_ENDS) else _breath(line, voiced))
        answer_aloud.enqueue(f"{bot_id}:{asked[0].pk}", at=timezone.now() + wait)


@job("meetings.answer_aloud", queue="chat", max_pause=10)
def answer_aloud(argument: str) -> datetime | None:
    bot_id, line_id = argument.split(":")
    with atomic():
        bot = events.lock_bot(UUID(bot_id))
        if not bot or not (listening := Listening.objects.filter(meeting=bot.meeting).first()):
            return None
        if int(line_id) in listening.asked:
            return None
        if not listening.on or not (lines := _lines(bot.meeting_id, "id = %s", int(line_id))):
            guessing.review(listening, int(line_id), None)
            return None
        look_at = _consider(bot, listening, lines[0])
    return datetime.fromtimestamp(look_at, UTC) if look_at else None


def _consider(bot: Bot, listening: Listening, first: Line) -> float | None:
    """Asks the question that this line begins, once it is over. Until then, returns when to look again."""
    question = _whole_question(Company(bot, first, listening.voiced), first)
    # The first words of an echo may have been misheard, and only the rest give it away.
    if question and listening.voiced and _is_echo(first, own_voice.own_lines(bot.meeting_id), [question]):
        question = None
    stop = opening_stop(question or "")
    chat = _as_mention(bot, first, stop or question) if question else None
    # A command cannot be taken back, and "can you leave" may go on "out the pricing".
    guesses = listening.voiced and guessing.is_possible(bot) and not stop and not read_command(question or "")
    guessed = guessing.review(listening, first.pk, chat if guesses else None)

    if not stop and (over_at := _over_at(first, listening.voiced)) > time.time():
        if chat and guesses and not guessed:
            if (begin_at := over_at - VOICED_BREATH_SECONDS) > time.time():
                return begin_at
            guessing.begin(listening, bot, first, chat)
        if listening.guess.get("line") == first.pk:
            rows.update(listening, guess=listening.guess | {"until": over_at})
        return over_at
    if question and chat:
        rows.update(listening, asked=[*listening.asked[-200:], first.pk])
        if guessed:
            guessing.confirm(listening)
        # A provider takes time to obey a pause. The room can still say no meanwhile.
        elif not bot.meeting.paused_until or read_command(question):
            _drop_what_followed(bot, first, question, stop)
            receiving.receive(bot, chat, f"line {first.pk}", aloud=listening.voiced)
    return None


def is_whole(turn: Turn) -> bool | None:
    """Whether its question was all that the speaker had to say. None until that is known."""
    guess = guessing.current(UUID(turn.subject))
    if guess.get("turn") != turn.pk:
        return bool(select("SELECT 1 FROM agents_turn WHERE id = %s", [turn.pk]))
    if guess["until"] <= time.time():  # so that a turn, which holds a thread, never waits for another to be free
        answer_aloud.work(f"{guess['bot']}:{guess['line']}")
    return None


def _over_at(first: Line, voiced: bool) -> float:
    """When its speaker will have been silent for long enough."""
    grows = "grows_until > %s AND speaker = %s AND start < %s"
    growing = _lines(first.meeting_id, grows, time.time(), first.speaker, first.start + LONGEST_SECONDS)
    return max(((line.grows_until or 0) - max(GROWS_SECONDS - _breath(line, voiced), 0) for line in growing), default=0)


def _as_mention(bot: Bot, first: Line, question: str) -> Chat:
    text = f"@{bot.name} {question}"
    if bot.meeting.service == Service.MICROSOFT_TEAMS:
        text = escape(text, quote=False)
    return Chat("aloud", f"{first.speaker[:190]} (aloud)", text, None)


def _drop_what_followed(bot: Bot, first: Line, question: str, stop: str | None) -> None:
    """A spoken stop is known only after a pause, in which people go on talking."""
    command = read_command(stop or question)
    if command and command.name in STOPS and bot.meeting.joined_at:
        since = first.start - 0.001 if stop else first.finish + 0.01
        until = timezone.now() if command.name == "pause" else None
        bot.disregard(bot.meeting.joined_at + timedelta(seconds=since), until)


def _lines(meeting_id: UUID, where: str, *values: object) -> list[Line]:
    """In SQL, since some of this is read for every word that is heard."""
    return load(Line, f"meeting_id = %s AND {where}", [meeting_id, *values])


def _breath(line: Line, voiced: bool) -> float:
    return VOICED_BREATH_SECONDS if voiced and not GOES_ON.search(line.text[-20:]) else BREATH_SECONDS


def _questions(names: list[str], run: list[Line]) -> Iterator[str]:
    """What it would ask, whoever else were there."""
    return filter(None, (read_speech(name, _joined(run), alone=True) for name in names))


def _is_echo(line: Line, own: list[Said], questions: Iterable[str]) -> bool:
    """A stop with a word that the agent did not say is a person's: "Willow, stop recording this call" is nearly all
    in its first words.
    """
    said = Said(line.pk, line.speaker, line.text, line.start, line.finish)
    if not own_voice.is_echo(said, own):
        return False
    spoken = set(own_voice.words_during(said, own))
    requests = (opening_stop(question) or question for question in questions)
    commands = (read_command(each) for each in requests if not spoken.issuperset(words(each)))
    return not any(command and command.name != "explain" for command in commands)


def _forms_of(person: str) -> list[str]:
    return list(dict.fromkeys([person, *person.split()[:1]])) if person else []


def _whole_question(room: Company, first: Line) -> str | None:
    run = [first]
    later = f"speaker = %s AND start > %s ORDER BY start LIMIT {MAX_LINES - 1}"
    for line in _lines(first.meeting_id, later, first.speaker, first.start):
        if line.start - run[-1].finish > BREATH_SECONDS:
            break
        if room.question(run) and (run[-1].text.endswith(SENTENCE_ENDS) or room.question([line])):
            break
        run.append(line)
    return room.question(run)


def _joined(run: list[Line]) -> str:
    return " ".join(line.text for line in run)


class Company:
    """Who else is there, as one speaker speaks."""

    def __init__(self, bot: Bot, line: Line, voiced: bool) -> None:
        people = events.people_seen(bot)
        present = [name for name, there in people if there]
        # Someone who has spoken is there until seen to leave, even if their arrival went unreported.
        speakers = {line.speaker, *(name for (name,) in select(SPEAKERS, [bot.meeting_id, f"{OWN}%"]))}
        present += speakers - {name for name, _ in people}
        self.names = [bot.name, *_forms_of(bot.meeting.bringer.name if voiced and stands_in(bot.meeting) else "")]
        self.alone = bool(people) and present == [line.speaker]
        self.others = [name for name in present if bare_name(name) != bare_name(line.speaker)]
        agents = receiving.agents_in(bot.meeting.room)
        self.others += [name for name in agents if name != bot.name]
        self.is_an_agent = line.speaker in agents and (voiced or line.speaker != bot.name)

    def question(self, run: list[Line]) -> str | None:
        said = _joined(run)
        by_name = (read_speech(name, said, others=self.others) for name in self.names)
        asked = next(filter(None, by_name), None)
        if not asked and self.alone:
            asked = read_speech(self.names[0], said, alone=True, others=self.others)
        # Voices would answer each other, or themselves, for ever. A person who shares one's name can still say no.
        return None if asked and self.is_an_agent and not read_command(asked) else asked
