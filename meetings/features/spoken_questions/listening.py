"""Hears questions in the live transcript, and hands each to the chat's own path as a mention by its speaker."""

import time
from datetime import UTC, datetime, timedelta
from html import escape
from uuid import UUID

from django.utils import timezone

from meetings.bots import events
from meetings.chat import receiving
from meetings.features.spoken_questions.models import Listening
from meetings.features.spoken_questions.questions import read_speech
from meetings.models import Bot, Line
from meetings.providers.base import Chat
from meetings.text.commands import read_command
from meetings.text.mentions import bare_name
from meetings.text.services import Service
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

# A transcriber cuts speech at every breath. Lines of one speaker that are this close may be one question.
BREATH_SECONDS = 4
MAX_LINES = 4
LONGEST_SECONDS = 15
SENTENCE_ENDS = ("?", ".", "!")


def on_line_heard(bot_id: UUID, meeting_id: UUID, fingerprint: str, **_: object) -> None:
    """Runs in the webhook, so nothing is written unless the line holds a question for the agent."""
    name = Bot.objects.filter(pk=bot_id, meeting__listening__on=True).values_list("name", flat=True).first()
    lines = Line.objects.filter(meeting=meeting_id)
    if not name or not (line := lines.filter(fingerprint=fingerprint).first()):
        return
    just_before = lines.filter(speaker=line.speaker, finish__gte=line.start - BREATH_SECONDS, start__lt=line.start)
    before = list(just_before.order_by("-start")[:1])
    runs = [[line], [*before, line]] if before else [[line]]
    if not any(read_speech(name, _joined(run), alone=True) for run in runs):
        return
    if not (bot := events.bot_with_id(bot_id)):
        return
    room = Company(bot, line)
    # A question that the line before had begun already has its own job, which takes this line along.
    if before and room.question(before):
        runs.pop()
    if asked := next(filter(room.question, runs), None):
        wait = timedelta(seconds=0 if line.text.endswith(SENTENCE_ENDS) else BREATH_SECONDS)
        answer_aloud.enqueue(f"{bot_id}:{asked[0].pk}", at=timezone.now() + wait)


@job("meetings.answer_aloud", queue="chat", max_pause=10)
def answer_aloud(argument: str) -> datetime | None:
    bot_id, line_id = argument.split(":")
    with atomic():
        bot = events.lock_bot(UUID(bot_id))
        if not bot or not (listening := Listening.objects.filter(meeting=bot.meeting, on=True).first()):
            return None
        first = bot.meeting.lines.filter(pk=line_id).exclude(pk__in=listening.asked).first()
        latest = bot.meeting.lines.filter(grows_until__gt=time.time())
        if first and (growing := latest.filter(speaker=first.speaker, start__lt=first.start + LONGEST_SECONDS).first()):
            return datetime.fromtimestamp(growing.grows_until or 0, UTC)
        if first and (question := _whole_question(Company(bot, first), first)):
            rows.update(listening, asked=[*listening.asked[-200:], first.pk])
            # A provider takes time to obey a pause. The room can still say no meanwhile.
            if bot.meeting.paused_until and not read_command(question):
                return None
            text = f"@{bot.name} {question}"
            if bot.meeting.service == Service.MICROSOFT_TEAMS:
                text = escape(text, quote=False)
            receiving.receive(bot, Chat("aloud", f"{first.speaker[:190]} (aloud)", text, None), f"line {first.pk}")
    return None


def _whole_question(room: "Company", first: Line) -> str | None:
    run = [first]
    later = Line.objects.filter(meeting=first.meeting_id, speaker=first.speaker, start__gt=first.start)
    for line in later.order_by("start")[: MAX_LINES - 1]:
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

    def __init__(self, bot: Bot, line: Line) -> None:
        people = events.people_seen(bot)
        present = [name for name, there in people if there]
        # Someone who has spoken is there until seen to leave, even if their arrival went unreported.
        speakers = {line.speaker, *bot.meeting.lines.values_list("speaker", flat=True).distinct()}
        present += speakers - {name for name, _ in people}
        self.agent_name = bot.name
        self.alone = bool(people) and present == [line.speaker]
        self.others = [name for name in present if bare_name(name) != bare_name(line.speaker)]
        self.others += [name for name in receiving.agents_in(bot.meeting.room) if name != bot.name]

    def question(self, run: list[Line]) -> str | None:
        return read_speech(self.agent_name, _joined(run), alone=self.alone, others=self.others)
