"""Stuck tools and a crash, on `willow serve`."""

from concurrent.futures import ThreadPoolExecutor

from agents.tools.connections.client import MAX_AT_ONCE
from tests.client import AGENT
from tests.process import eventually
from tests.standins.harness import call_tool
from tests.standins.server import Response
from willow.net.web_threads import MAY_WAIT


def test_stuck_tools_leave_threads_for_webhooks_and_a_crash_repeats_no_call(installation, harness, tracker):
    installation.variables["WILLOW_TOOL_SECONDS"] = "200"
    dana = installation.set_up()
    installation.serve()
    dana.add_agent(harness=harness)
    for slug in "abc":
        dana.put(f"/connections/{slug}", {"url": tracker.url, "token": "team-token"})
        dana.put(f"/connections/{slug}/grants/agents/{AGENT}", {})
        dana.patch(f"/connections/{slug}/tools/hang", {"needs_approval": False})
    meeting = dana.book()
    room = eventually(lambda: list(installation.recall.bots.values()))[0].admit()

    harness.answer = lambda turn: Response(202)
    dana.send("Call everything")
    turn = eventually(lambda: harness.turns)[0]
    with ThreadPoolExecutor(64) as pool:

        def start(slug, count):
            return [pool.submit(call_tool, turn, f"{slug}__hang", number=number) for number in range(count)]

        stuck = start("a", MAX_AT_ONCE)
        eventually(lambda: len(tracker.calls) == MAX_AT_ONCE)
        assert "still to answer" in call_tool(turn, "a__find_ticket", number=1)[0]
        stuck += start("b", MAY_WAIT - MAX_AT_ONCE)
        eventually(lambda: len(tracker.calls) == MAY_WAIT)
        assert "too many other servers" in call_tool(turn, "c__find_ticket", number=1)[0]
        room.speak("Priya", "Can you still hear me?")
        assert [line["text"] for line in dana.transcript(meeting)] == ["Can you still hear me?"]
        tracker.stuck = False
        assert {call.result() for call in stuck} == {("Done at last.", False)}

    tracker.stuck, tracker.calls = True, []
    harness.answer = lambda turn: turn["text"] if "From Willow" in turn["text"] else call_tool(turn, "c__hang")[0]
    room.write("Tomas", "@Support Agent do it")
    (approval,) = eventually(lambda: dana.get("/approvals")["items"])
    dana.post(f"/approvals/{approval['id']}", {"decision": "allow_once"})
    eventually(lambda: tracker.calls)
    installation.kill()
    installation.serve()
    assert "outcome is unknown" in eventually(lambda: dana.get(f"/approvals/{approval['id']}")["result"])
    eventually(lambda: "outcome is unknown" in " ".join(room.answers))
    assert len(tracker.calls) == 1
