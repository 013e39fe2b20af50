"""An action item that the bringer hands to the agent."""

from tests.agents.tools.test_approvals import CREATE, end, stored_anywhere
from tests.standins.harness import call_tool
from tests.standins.server import Response


def test_do_it_waits_for_approval_and_is_erased_with_the_meeting(dana, script, connect, tracker, bring, decide, work):
    connect()
    dana.patch("/connections/tracker/tools/create_ticket", {"needs_approval": False})
    meeting, room = bring()
    room.speak("Tom", task := "I'll file the walrus ticket.")
    output = {"overview": "A call.", "action_items": [{"text": task, "quote": task}]}
    script.harness.answer = lambda turn: Response(200, {"output": output})
    end(room, work)
    script.harness.answer = script.answer
    (item,) = dana.get("/action-items")["items"]

    script.run(
        lambda turn: call_tool(turn, CREATE, title="walrus"), lambda: dana.post(f"/action-items/{item['id']}/do")
    )
    assert not tracker.calls
    decide("allow_once")
    assert len(tracker.calls) == 1

    dana.delete(f"/meetings/{meeting['id']}")
    work(days=2)
    assert not stored_anywhere("walrus")
