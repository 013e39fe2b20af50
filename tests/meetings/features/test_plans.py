"""Whose a plan and a title are, when a meeting is moved, taken over or repeated."""

from datetime import datetime, timedelta
from importlib import import_module

import pytest
from django.apps import apps

from agents.models import Agent
from meetings.features.preparation.plans import note_event
from meetings.models import Request
from tests.client import MEET, ZOOM
from tests.meetings.features.test_preparation import AGENDA, briefs, later, plan
from tests.standins.harness import call_tool
from tests.standins.post import soon
from tests.triggers.email.conftest import dns, post, smtp  # noqa: F401
from tests.triggers.slack.conftest import slack, workspace  # noqa: F401

SECRET = "Last try before we drop Initech"


def told_in(call, harness, work):
    call.write("Tom", "@Support Agent what is this call?")
    work()
    assert harness.turns[-1]["kind"] == "meeting_chat"
    return harness.turns[-1]


def move(client, meeting, **ahead):
    moved = client.patch(f"/meetings/{meeting['id']}", {"join_at": soon(**ahead).isoformat()})
    assert moved["id"] != meeting["id"]
    return moved


def test_a_title_from_before_the_room_was_told_titles_stays_private(dana, custom_agent, harness, recall, work):
    meeting = later(dana, title=SECRET)
    import_module("meetings.features.preparation.migrations.0003_earlier_plans").keep_as_they_were(apps, None)
    note_event(Request.objects.get(), soon(hours=2), [])
    work(hours=1)
    assert "Initech" not in str(told_in(recall.in_calls[-1].admit(), harness, work))
    assert dana.meeting(meeting)["title"] == SECRET


def test_a_move_takes_the_plan_along_and_leaves_a_colleague_none_of_it(dana, lee, custom_agent, harness, recall, work):
    meeting = later(dana, title=SECRET)
    note_event(Request.objects.get(), soon(hours=2), [], private=True)
    given = plan(dana, meeting, agenda=AGENDA, minutes=30, keep_time=True, series="Zoo", people=["a@b.example"])
    later(lee)
    moved = move(dana, meeting, hours=3)
    assert plan(dana, moved) | {"ends_at": None} == given | {"ends_at": None} and moved["title"] == SECRET
    assert not lee.meeting(meeting)["title"] and not plan(lee, meeting, series="Mine")["agenda"]
    lee.post(f"/meetings/{meeting['id']}/leave", {})
    work(hours=3)
    assert "Initech" not in str(turn := told_in(recall.in_calls[-1].admit(), harness, work)) and "Budget" in str(turn)


def test_a_colleague_who_moves_their_invitation_does_not_get_the_bringers_title(dana, lee, post, work):
    later(lee, title=SECRET)
    post.invite(soon(hours=1), url=MEET)
    post.invite(soon(hours=3), url=MEET, sequence=1)
    assert len(theirs := dana.get("/meetings")["items"]) == 2 and "Initech" not in str(theirs)


@pytest.mark.parametrize("marked", ["PUBLIC", "PRIVATE", "CONFIDENTIAL"])
def test_the_room_is_not_told_the_title_of_a_private_invitation(marked, dana, post, harness, recall, work):
    dana.patch("/agents/support-agent", {"platform": "custom", "config": {"url": harness.url}})
    harness.secret = Agent.objects.get().signing_secret
    post.invite(soon(minutes=30), f"CLASS:{marked}", url=MEET)
    work(minutes=30)
    assert bool(told_in(recall.in_calls[-1].admit(), harness, work)["meeting"]["title"]) == (marked == "PUBLIC")


def test_a_colleague_who_comes_early_does_not_start_the_bringers_agenda(dana, lee, agent, hold, recall, work):
    hold("Tom: We decided to keep the walrus.")
    meeting = dana.book(join_at=(start := soon(hours=1)).isoformat())
    lee.book(join_at=(start - timedelta(minutes=14)).isoformat())
    planned = plan(dana, meeting, agenda=AGENDA, minutes=30, keep_time=True)
    assert datetime.fromisoformat(planned["ends_at"]) == start + timedelta(minutes=30)
    work(minutes=46)
    assert f"starts at {start:%H:%M}" in briefs(dana)[0]["text"]
    call = recall.in_calls[-1].admit()
    work()
    work(minutes=11.5)
    assert not call.answers
    work(minutes=14)
    assert "the time for “Budget” is up" in call.answers[0]


def test_an_agenda_is_the_series_only_if_the_bringer_says_so(dana, lee, agent, bring, work, visit):
    first, second = later(dana), later(dana, ZOOM)
    plan(dana, first, agenda=AGENDA, for_series=True, expect=422)
    plan(dana, first, agenda=["Tom's notice (5 min)"], series="Zoo")
    assert not plan(dana, second, series="Zoo")["agenda"]
    typed = {"agenda": "\n".join(AGENDA), "minutes": 30, "keep_time": "on", "series": "Zoo", "for_series": "on"}
    visit(dana).post(f"/meetings/{first['id']}/plan", typed)
    assert len(plan(dana, second)["agenda"]) == 3
    assert not plan(dana, second, keep_time=False)["keep_time"] and plan(dana, first)["keep_time"]
    assert not plan(lee, lee.book(join_at=soon(hours=5).isoformat()), series="Zoo")["agenda"]

    meeting, call = bring()
    visit(dana).post(f"/meetings/{meeting['id']}/plan", {"series": "Zoo"})
    work(minutes=11.2)
    assert call.answers == ["By the agenda, the time for “Budget” is up. Next: “Hiring”."]
    plan(dana, meeting, agenda=[], minutes=None, keep_time=False, for_series=True)
    assert not plan(dana, first)["agenda"] and plan(dana, second)["agenda"]


def test_last_time_is_sent_once_however_often_a_model_asks(dana, slack, harness, hold, work):
    harness.answer = lambda turn: "We decided to keep the walrus."
    hold("Tom: We decided to keep the walrus.")
    harness.answer = lambda turn: [call_tool(turn, "last_time")[0] for _ in range(3)][-1]
    slack.say("@agent what's still open from last time?")
    work()
    (brief,) = briefs(dana)
    assert "Nothing was decided" not in brief["text"]  # notes in plain text list nothing
