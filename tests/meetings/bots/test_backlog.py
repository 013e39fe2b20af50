"""What the room needs does not wait behind other work."""

from agents.models import Turn
from meetings.chat.turn import ON_IT, say_on_it
from meetings.models import Bot
from tests.client import MEET, TEAMS, ZOOM
from tests.standins.harness import obliging
from tests.standins.server import Response
from willow.outbox import jobs
from willow.outbox.models import Job


def run_only(queue):
    """As if the other queues' workers had a backlog."""
    for _ in range(10):
        for key in Job.objects.filter(queue=queue).values_list("key", flat=True):
            jobs.run(key)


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


def test_an_answer_shares_no_queue_with_telling_other_rooms_to_wait(custom_agent, harness, bring):
    harness.answer = lambda turn: Response(202) if turn["text"] == "hang?" else obliging(turn)
    (_, stuck), (_, other) = bring(MEET), bring(ZOOM)
    stuck.write("Tomas", "@Support Agent hang?")
    assert Job.objects.filter(key__startswith=say_on_it.name).update(due_at=0)
    other.write("Priya", "@Support Agent two?")

    run_only("chat")
    assert other.answers == ["You asked: two?"] and stuck.sent[-1]["message"] != ON_IT
    run_only("default")
    run_only("chat")
    assert stuck.sent[-1]["message"] == ON_IT
