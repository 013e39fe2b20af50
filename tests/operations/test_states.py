"""A meeting's states, whatever order its events come in, and whichever are repeated or lost."""

import itertools
from collections import defaultdict

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meetings.core import lifecycle
from meetings.models import Line

ORDER = {"joining": 0, "waiting": 1, "live": 2, "ended": 3, "done": 4, "failed": 4, "cancelled": 5}


def talks(call):
    call.knock()
    call.admit()
    call.speak("Priya", "We decided to ship on Friday.")
    call.write("Tom", "@Support Agent when do we ship?")
    call.speak("Tom", "I will write the notes.")


def ends_well(call):
    talks(call)
    call.end()


def crashes(call):
    talks(call)
    call.end("bot_errored", "fatal")


def is_opted_out_of(call):
    talks(call)
    call.write("Mina", "@Support Agent opt out")
    call.end()


def is_turned_away(call):
    call.knock()
    call.end("bot_kicked_from_waiting_room")


def is_silent(call):
    call.admit()
    call.end()


# What the meeting must come to when no member steps in.
OUTCOMES = {
    ends_well: "done",
    crashes: "done",
    is_opted_out_of: "cancelled",
    is_turned_away: "failed",
    is_silent: "failed",
}


def test_any_order_of_events_ends_in_one_outcome(dana, custom_agent, recall, work):
    rooms, moves = itertools.count(85288040000), defaultdict(list)
    recall.limits_rates = False

    def note(meeting, **_):
        moves[str(meeting.pk)].append(ORDER.get(meeting.state, 0))

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(list(OUTCOMES)), st.sampled_from([None, None, "leave", "delete"]), st.data())
    def check(history, member_does, data):
        meeting = dana.book(f"https://zoom.us/j/{next(rooms)}")
        work()
        bots, call = len(recall.bots), list(recall.bots.values())[-1]
        with call.holding() as events:
            history(call)
        lost = data.draw(st.sets(st.sampled_from(range(len(events))), max_size=4))
        repeated = data.draw(st.lists(st.sampled_from(range(len(events))), max_size=3))
        steps = [*sorted(set(range(len(events))) - lost), *repeated, "work", "work", "wait", member_does]
        for step in data.draw(st.permutations(steps)):
            if isinstance(step, int):
                call.deliver(events[step])
            elif step == "leave":
                dana.post(f"/meetings/{meeting['id']}/leave")
            elif step == "delete":
                dana.delete(f"/meetings/{meeting['id']}")
            else:
                work(seconds=7 if step == "wait" else 0)
        for minutes in (6, 16):
            work(minutes=minutes)

        assert moves[meeting["id"]] == sorted(moves[meeting["id"]]), "A meeting only moves forward"
        assert len(recall.bots) == bots and len(call.answers) <= 1 and call.media_deleted >= call.recorded
        summaries, failures = (dana.texts(meeting, kind=kind) for kind in ("summary", "failure"))
        lines = Line.objects.filter(meeting=meeting["id"]).count()
        if member_does == "delete":
            assert not summaries and not lines
            return
        state = dana.meeting(meeting)["state"]
        assert state == OUTCOMES[history] or (member_does and state == "cancelled")
        if state == "done":
            assert lines == 2 and len(summaries) == 1 and not failures
        else:
            assert not summaries and len(failures) == (state == "failed") and dana.meeting(meeting)["reason"]
        assert not (lines and history is is_opted_out_of)

    lifecycle.state_changed.connect(note)
    try:
        check()
    finally:
        lifecycle.state_changed.disconnect(note)
