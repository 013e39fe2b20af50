"""A live feed that goes quiet may be of a call whose end went unannounced. One look covers every call."""

from datetime import datetime, timedelta

from django.db.models import F, Max
from django.utils import timezone

from meetings.bots.events import lock_bot
from meetings.models import Bot, Line, Orders, Stage
from meetings.providers.base import providers
from willow.models import Mark
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

LOOK_EVERY = timedelta(seconds=20)
# 99 a minute, which is a third of Recall.ai's limit on reading a bot.
ASKED_EACH_LOOK = 33


@job("meetings.ask_about_quiet_calls", max_pause=30)
def ask_about_quiet_calls(_: str) -> datetime:
    now, latest_line = timezone.now(), Line.objects.aggregate(latest=Max("pk", default=0))["latest"]
    last_look, first = Mark.objects.get_or_create(name="quiet-calls", defaults={"at": now, "reached": latest_line})
    if first or now < last_look.at + LOOK_EVERY:
        return last_look.at + LOOK_EVERY
    talking = Line.objects.filter(pk__gt=last_look.reached).values("meeting_id").distinct()
    # The others are read often anyway, or have nothing to read.
    trusted = [each.name for each in providers if not each.loses_events and not each.joins_at_once]
    bots = Bot.objects.filter(stage=Stage.RECORDING, orders=Orders.ATTEND, recording_since__lte=last_look.at)
    quiet = bots.filter(meeting__provider__in=trusted).exclude(meeting__in=talking)
    for bot_id in quiet.order_by(F("read_until").asc(nulls_first=True)).values_list("pk", flat=True)[:ASKED_EACH_LOOK]:
        with atomic():
            if bot := lock_bot(bot_id):
                bot.set(check_at=now, read_until=now)
                bot.wake()
    last_look.at, last_look.reached = now, latest_line
    last_look.save()
    return now + LOOK_EVERY


def on_starting(**_: object) -> None:
    ask_about_quiet_calls.enqueue("all")
