"""This package's Celery tasks."""

from meetings.bots.meeting_end import tend_meeting
from meetings.bots.ordering import tend_bot
from meetings.bots.quiet import ask_about_quiet_calls
from meetings.chat.questions import refuse_questions
from meetings.chat.receiving import answer_privately
from meetings.chat.turn import say_on_it
from meetings.core.limits import measure_transcript
from meetings.features.action_items.listing import relist
from meetings.features.advisors.rounds import advise
from meetings.features.preparation.brief import send_brief
from meetings.features.preparation.timekeeping import keep_time
from meetings.features.reminders.sending import remind
from meetings.features.search.index import index_meeting
from meetings.features.spoken_questions.listening import answer_aloud
from meetings.features.steps.running import tend_steps
from meetings.features.voice.playing import play_clips
from meetings.features.voice.speaking import make_clips
from meetings.features.webhooks.sending import deliver

__all__ = [
    "advise",
    "answer_aloud",
    "answer_privately",
    "ask_about_quiet_calls",
    "deliver",
    "index_meeting",
    "keep_time",
    "make_clips",
    "measure_transcript",
    "play_clips",
    "refuse_questions",
    "relist",
    "remind",
    "say_on_it",
    "send_brief",
    "tend_bot",
    "tend_meeting",
    "tend_steps",
]
