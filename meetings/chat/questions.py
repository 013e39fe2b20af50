"""The limits on a room's questions. docs/limits.md lists them."""

from django.conf import settings

from meetings.chat.sending import say_if_possible
from meetings.models import Bot, Orders, State
from willow.database.connection import select
from willow.outbox.jobs import job

ASKED = "meetings_chatline WHERE meeting_id = %s AND NOT from_agent AND gist > ''"


def least_limit() -> int:
    """A room that has asked fewer questions than this is within both."""
    return int(min(filter(None, [settings.LIMIT_PARTICIPANT_QUESTIONS, settings.LIMIT_MEETING_QUESTIONS, 2**31 - 1])))


def admit(bot: Bot, sender: str) -> bool:
    """Called once the question is stored. The room is told of a refusal once."""
    each, in_all = settings.LIMIT_PARTICIPANT_QUESTIONS, settings.LIMIT_MEETING_QUESTIONS
    if not each and not in_all:
        return True
    asked = dict(select(f"SELECT sender, count(*) FROM {ASKED} GROUP BY sender", [bot.meeting_id]))
    # Refused questions do not count, so one person cannot use up the room's.
    if 0 < each < asked.get(sender, 0):
        refuse_questions.enqueue(f"{bot.pk}:participant:{_first_line(bot, sender)}", owner=bot.meeting.organization_id)
    elif 0 < in_all < sum(min(count, each or count) for count in asked.values()):
        refuse_questions.enqueue(f"{bot.pk}:meeting:", owner=bot.meeting.organization_id)
    else:
        return True
    return False


def _first_line(bot: Bot, sender: str) -> int | None:
    """Stands for a person in a job's key, which is logged."""
    return bot.meeting.chat.filter(sender=sender).order_by("pk").values_list("pk", flat=True).first()


@job("meetings.refuse_questions", queue="chat", max_pause=10)
def refuse_questions(argument: str) -> None:
    bot_id, scope, _ = argument.split(":")
    if (
        bot := Bot.objects.select_related("meeting")
        .filter(pk=bot_id, orders=Orders.ATTEND, meeting__state=State.LIVE)
        .first()
    ):
        limit = (
            f"{settings.LIMIT_PARTICIPANT_QUESTIONS:,} questions from one person, so I can't answer more of yours"
            if scope == "participant"
            else f"{settings.LIMIT_MEETING_QUESTIONS:,} questions in one meeting, so I can't answer more"
        )
        say_if_possible(bot, argument, f"I've reached my limit of {limit}. Leave, pause and opt out still work.")
