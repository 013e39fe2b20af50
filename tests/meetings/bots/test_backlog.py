"""What the room needs does not wait behind other work."""

from concurrent.futures import ThreadPoolExecutor

from willow.database.lanes import Lane

from agents.models import Message, Turn
from meetings.chat.turn import ON_IT, say_on_it
from meetings.models import Bot
from tests.client import MEET, TEAMS, ZOOM
from tests.process import eventually
from willow.celery import QUEUES
from willow.database.connection import database
from willow.outbox import jobs
from willow.outbox.models import Job


def run_only(queue):
    """As if the other queues' workers had a backlog."""
    for _ in range(10):
        for key in Job.objects.filter(queue=queue).values_list("key", flat=True):
            jobs.run(key, queue)


def test_joining_pausing_and_leaving_share_no_queue_with_calls_that_have_ended(dana, recall, custom_agent, bring):
    (ended, over), (_, paused), (_, left) = bring(MEET), bring(ZOOM), bring(TEAMS)
    over.speak("Priya", "That is all.")
    over.end()
    paused.write("Tomas", "@Support Agent pause")
    left.write("Tomas", "@Support Agent leave")
    dana.book("https://zoom.us/j/12345678901")

    run_only("default")
    assert paused.code != "in_call_recording" and left.over and len(recall.bots) == 4
    assert not any(bot.collected for bot in Bot.objects.all()) and not Turn.objects.exists()
    run_only("endings")
    assert Bot.objects.get(remote_id=over.id).collected and dana.meeting(ended)["state"] == "ended"
    run_only("summaries")
    assert dana.meeting(ended)["state"] == "done"
    assert QUEUES["default"].lane not in (QUEUES["endings"].lane, QUEUES["summaries"].lane)


def test_on_it_waits_while_willow_itself_is_behind(custom_agent, bring):
    _, call = bring()
    call.write("Tomas", "@Support Agent well?")
    turn_id, said = str(Turn.objects.get().pk), Message.objects.filter(text=ON_IT)
    lane = database().lane = Lane(places=1)
    database().take_place()
    with ThreadPoolExecutor(jobs.BACKLOG) as others:
        for _ in range(jobs.BACKLOG):
            others.submit(lambda: lane.enter("", 60) and lane.leave())
        try:
            eventually(lambda: lane.waiting == jobs.BACKLOG)
            assert say_on_it.work(turn_id) and not said.exists()
        finally:
            database().step_aside()
            database().lane = None
    assert not say_on_it.work(turn_id) and said.exists()
