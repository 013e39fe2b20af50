import json
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meetings.features.preparation.agenda import AgendaItem, slot_ends
from meetings.features.preparation.plans import note_event
from meetings.features.preparation.timekeeping import Standing, line_for
from meetings.models import Meeting
from tests.client import AGENT, MEET, TEAMS, ZOOM
from tests.operations.tables import tables_holding
from tests.standins.harness import Harness, call_tool, writing
from tests.standins.letters import PRIYA
from tests.standins.models import UseTool
from tests.standins.post import hold_meeting, soon
from tests.standins.server import Response
from tests.triggers.email.conftest import dns, post, smtp  # noqa: F401
from tests.triggers.slack.conftest import slack, workspace  # noqa: F401

TALK = ["Tom: We decided to keep the walrus.", "Tom: I'll send the otter contract.", "Ana: I'll feed the heron."]
DECIDED = "We decided to keep the walrus."
NOTES = {"overview": "A call.", "decisions": [{"text": DECIDED, "quote": DECIDED}]}
STILL_OPEN = "what's still open from last time?"
AGENDA = ["1. Budget (10 min)", "Hiring – 10m", "Any other business"]


def briefs(client):
    return [each for each in client.get("/inbox")["items"] if each["kind"] == "brief"]


def plan(client, meeting, expect=None, **fields):
    return client.patch(f"/meetings/{meeting['id']}/plan", fields, expect)


def later(client, url=MEET, **fields):
    return client.book(url, join_at=soon(hours=1).isoformat(), **fields)


def test_the_brief_comes_once_ten_minutes_ahead_and_goes_with_what_it_quotes(dana, agent, hold, work, visit):
    first = hold(*TALK)
    dana.patch(f"/action-items/{dana.get('/action-items')['items'][0]['id']}", {"state": "done"})
    meeting = later(dana, title="Zoo <b>review</b>")
    work(minutes=49)
    assert not briefs(dana)
    work(minutes=2)
    dana.book(join_at=soon(minutes=5).isoformat())  # an earlier start books it anew
    work(minutes=1)
    (brief,) = briefs(dana)
    assert brief["text"].startswith("“Zoo <b>review</b>” starts at") and "Last time on this link was" in brief["text"]
    assert f"Decided\n- “{DECIDED}”" in brief["text"] and "otter" in brief["text"] and "heron" not in brief["text"]
    browser = visit(dana)
    assert all("otter contract" in browser.get(f"/meetings/{meeting['id']}{page}").text for page in ("", "/plan"))
    dana.delete(f"/meetings/{first['id']}")
    assert not tables_holding("walrus")


def test_a_brief_draws_only_on_what_its_member_may_read_and_can_be_turned_off(dana, lee, agent, hold, work):
    first = hold(*TALK)
    meeting = later(lee)
    work(minutes=51)
    assert not briefs(lee) and not lee.get(f"/meetings/{meeting['id']}/plan")["last_time"]
    dana.get(f"/meetings/{meeting['id']}/plan", expect=403)
    dana.post(f"/meetings/{first['id']}/share", {"member_id": str(lee.member.pk)})
    later(lee)
    work(minutes=51)
    (brief,) = briefs(lee)
    lee.post("/buttons", {name: brief["buttons"][-1][name] for name in ("action", "target")})
    later(lee)
    work(minutes=51)
    assert briefs(lee) == [brief] and lee.get("/digests") == {"briefs": False, "reminders": True}


def test_last_time_is_in_the_series_or_else_with_the_same_people(dana, agent, hold):
    plan(dana, hold(*TALK), people=["Priya@Partner.example", "sam@partner.example"], series="Zoo")
    hold("Tom: We decided to sell the ibex.", url=ZOOM)
    meeting = later(dana, ZOOM)
    assert "ibex" in plan(dana, meeting)["last_time"]
    assert plan(dana, meeting, people=["someone@else.example"])["last_time"] is None
    found = plan(dana, meeting, people=["priya@partner.example", "dana@acme.example"])["last_time"]
    assert "with these people" in found and "walrus" in found and "ibex" not in found
    assert "in this series" in plan(dana, meeting, people=[], series="zoo")["last_time"]
    plan(dana, meeting, people=["Priya"], expect=422)


def test_an_invitation_gives_the_end_and_the_people(dana, post, harness, recall, work):
    harness.answer = writing(NOTES)
    post.invite(soon(seconds=1), also_to=[PRIYA])
    hold_meeting(recall.bot, DECIDED)
    work(seconds=30)
    post.invite(start := soon(minutes=20), url=ZOOM, also_to=[PRIYA], uid="other@google.com")
    work(minutes=11)
    (mail,) = post.news()
    assert mail.recipients == ["dana@acme.example"] and "with these people" in mail.text and DECIDED in mail.text
    work(minutes=9)
    recall.in_calls[-1].admit().write("Tom", "@Support Agent how long have we got?")
    work()
    room = harness.turns[-1]["meeting"]
    assert room["title"] == "Pricing review" and "walrus" not in str(room) and PRIYA not in str(room)
    assert datetime.fromisoformat(room["scheduled_end"]) == start + timedelta(minutes=30)

    note_event(Meeting.objects.get(state="live").requests.get(), start, [], private=True)
    recall.in_calls[-1].write("Tom", "@Support Agent what is this call?")
    work()
    assert harness.turns[-1]["text"] == "what is this call?" and "Pricing" not in str(harness.turns[-1])


def arrive_late(call, work):
    call.arrive("Ana")
    call.speak("Ana", DECIDED)
    work(minutes=5)
    call.clock = 310
    call.arrive("Tom")
    call.speak("Ana", "We decided to sell the ibex.")
    call.write("Tom", "@Support Agent what did I miss?")
    work()


def test_what_did_i_miss_is_about_the_time_before_the_asker_came(agent, bring, work):
    _, call = bring()
    arrive_late(call, work)
    call.write("Ana", "@Support Agent catch me up")
    work()
    toms, anas = call.answers
    assert "walrus" in toms and "ibex" not in toms and "ibex" in anas


def test_a_model_is_told_of_the_room_after_what_it_can_cache(dana, model, bring, work):
    meeting, call = bring(title="Zoo review", brief="Our floor is 38k.")
    plan(dana, meeting, agenda=AGENDA, minutes=30)
    model.script = ["The walrus stays."]
    arrive_late(call, work)
    prompt = json.dumps(model.requests[-1].json, ensure_ascii=False)
    told = ["Title: Zoo review", "Agenda: Budget (10 min)", "Scheduled end", "walrus", "Tom (from 5:0", "missed 0:00"]
    assert (places := [prompt.index(each) for each in told]) == sorted(places) and "38k" not in prompt


def test_the_room_hears_of_last_time_only_where_the_series_is_opened(dana, lee, agent, hold, bring, work):
    plan(dana, first := hold(*TALK), series="Zoo")
    hold("Tom: We decided to sell the ibex.")
    meeting, call = bring()

    def ask():
        call.write("Tom", f"@Support Agent {STILL_OPEN}")
        work(seconds=40)
        return call.sent[-1]["message"]

    plan(dana, meeting, open_last_time=True, expect=422)
    plan(dana, meeting, series="Zoo")
    assert "Dana can ask me privately" in ask()
    dana.send(STILL_OPEN, meeting["session_id"])
    work()
    assert "otter" in dana.texts(meeting)[-1] and "otter" not in str(call.sent)

    dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
    plan(lee, meeting, open_last_time=True, expect=403)
    plan(dana, meeting, open_last_time=True)
    assert "otter" in (answer := ask()) and "ibex" not in answer
    plan(dana, meeting, open_last_time=False)
    assert "otter" not in ask()
    dana.delete(f"/meetings/{first['id']}")
    assert "otter" not in str(dana.messages(meeting))


def test_in_a_channel_last_time_comes_privately(dana, slack, harness, hold, work):
    harness.answer = writing(NOTES)
    hold(f"Tom: {DECIDED}")
    results = []
    harness.answer = lambda turn: results.append(call_tool(turn, "last_time")[0])
    slack.say(f"@agent {STILL_OPEN}")
    work()
    assert "sent that to you privately" in results[0] and DECIDED in briefs(dana)[0]["text"]


def test_last_time_does_not_follow_an_agent_to_a_new_address(dana, lee, custom_agent, harness, hold, bring, work):
    harness.answer = writing(NOTES)
    plan(lee, hold(f"Tom: {DECIDED}", by=lee), series="Zoo", open_last_time=True)
    with Harness() as elsewhere:
        moved = dana.patch(f"/agents/{AGENT}", {"config": {"url": elsewhere.url}})
        elsewhere.secret = moved.get("signing_secret") or harness.secret
        elsewhere.answer = lambda turn: call_tool(turn, "last_time")[0]
        meeting, call = bring(TEAMS, by=lee)
        assert DECIDED in plan(lee, meeting, series="Zoo")["last_time"]
        call.write("Tom", f"@Support Agent {STILL_OPEN}")
        lee.send(STILL_OPEN, meeting["session_id"])
        work()
        assert len(elsewhere.turns) == 2 and "walrus" not in str([elsewhere.turns, lee.messages(meeting)])


def test_it_keeps_time_only_when_asked_and_in_the_agendas_own_words(dana, custom_agent, harness, bring, work):
    meeting, call = bring(brief="Our floor is 38k.")
    plan(dana, meeting, agenda=AGENDA, keep_time=True, expect=422)
    plan(dana, meeting, agenda=AGENDA, minutes=30, keep_time=True)
    _, unasked = bring(ZOOM)
    plan(dana, dana.get("/meetings")["items"][0], agenda=AGENDA, minutes=30)
    for minutes, current, covered in (11.2, 1, []), (10, 3, [1, 2]), (4, 3, [1]):
        output = {"output": {"current": current, "covered": covered}, "text": "Buy a walrus."}
        harness.answer = lambda turn, output=output: Response(200, output)
        work(minutes=minutes)
    work(minutes=10)
    assert call.answers == [
        "“Budget” is over its time. Next: “Hiring”.",
        "Five minutes are left. Not yet covered: “Hiring”.",
    ]
    assert len(harness.turns) == 3 and "38k" not in str(harness.turns) and not unasked.answers
    dana.delete(f"/meetings/{meeting['id']}")
    assert not Meeting.objects.get(pk=meeting["id"]).plans.exists()


def test_with_no_model_it_goes_by_the_clock_and_is_quiet_while_paused(dana, agent, bring, work, visit):
    meeting, call = bring()
    typed = {"agenda": "Budget 10 min\r\n\r\nHiring 10 min\r\n<b>Pay</b> 10 min", "keep_time": "on"}
    page = visit(dana).post(f"/meetings/{meeting['id']}/plan", typed)
    assert "&lt;b&gt;Pay&lt;/b&gt; (10 min)" in page.html and "keeps time" in page.text
    work(minutes=11.2)
    dana.post(f"/meetings/{meeting['id']}/pause", {"minutes": 11})
    work(minutes=10)
    assert [each for each in call.answers if "“" in each] == [
        "By the agenda, the time for “Budget” is up. Next: “Hiring”."
    ]


def test_an_agenda_from_a_conversation_holds_only_what_the_member_just_wrote(dana, model, bring, work):
    meeting, call = bring(brief="Our floor is 38k.")
    for title, expected in ("Our floor is 38k", []), ("Budget", [{"title": "Budget", "minutes": 10}]):
        model.script = [UseTool("keep_time", {"agenda": [{"title": title, "minutes": 10}], "minutes": 30}), "Right."]
        dana.send("Keep time: budget for ten of the 30 minutes.", meeting["session_id"])
        work()
        assert plan(dana, meeting)["agenda"] == expected
    model.script = [UseTool("final_result", {"current": 1, "covered": []})]
    work(minutes=11.2)
    assert call.answers == ["“Budget” is over its time."]


@pytest.mark.parametrize(
    ("line", "title", "minutes"),
    [
        ("2) Q3 budget: 15 minutes", "Q3 budget", 15),
        ("• 5 min – Hello", "Hello", 5),
        ("Hiring\xa0[10′]", "Hiring", 10),
        ("Raise $5m", "Raise $5m", None),
        ("Budget of 2.5m", "Budget of 2.5m", None),
        ("2027 plans", "2027 plans", None),
        ("10 more ideas", "10 more ideas", None),
    ],
)
def test_an_agenda_is_read_as_people_type_it(line, title, minutes):
    assert AgendaItem.model_validate(line) == AgendaItem(title=title, minutes=minutes)


NUMBERS = st.integers(-1, 7)


@given(st.lists(st.none() | st.integers(1, 60), max_size=6), st.none() | NUMBERS, st.lists(NUMBERS))
def test_whatever_a_model_says_only_an_item_whose_time_is_up_is_called_over(lengths, current, covered):
    agenda = [AgendaItem(title=f"Item {number}", minutes=each) for number, each in enumerate(lengths, 1)]
    ends = slot_ends(agenda, 60)
    assert list(ends.values()) == sorted(ends.values()) and len(ends) == len(list(filter(None, lengths)))
    for item in ends:
        line = line_for(item, agenda, Standing(current=current, covered=covered))
        assert not line or (line.startswith(f"“Item {current}” is over") and 1 <= current <= item)
