"""Agents, their triggers and chatting with them."""

from typing import Literal

import pytest
from django.test import RequestFactory
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from agents.models import Agent, Trigger
from agents.platform import platforms
from agents.triggers import TriggerKind, trigger_kinds
from tests.client import AGENT, MEET, ZOOM
from web.forms import Form
from willow.text import Text
from willow.validation import Input

HOME = f"/agents/{AGENT}"
DETAILS = {"name": "Support Agent", "access": "organization", "platform": "willow"}


class Pager(TriggerKind):
    name, label, description = "pager", "Pager", "Pages someone."

    class Settings(Input):
        token: Text = Field(repr=False)
        rooms: list[Text] = ["lobby"]
        loud: bool = True
        tone: Literal["beep", "buzz"] = "beep"
        tries: int | None = Field(None, ge=1)


def test_a_new_kind_of_trigger_gets_a_block_with_no_page_of_its_own(dana, agent, visit, monkeypatch):
    monkeypatch.setitem(trigger_kinds._entries, "pager", Pager())
    admin, url = visit(dana), f"{HOME}/triggers/pager"
    assert url in admin.get(f"{HOME}/triggers").html
    refused = admin.post(url, {"pager-tries": "0", "pager-rooms": "a\r\nb"})
    assert refused.error("pager-token") == "Token is required."
    assert refused.error("pager-tries") == "Tries should be greater than or equal to 1."
    assert "a\nb</textarea>" in refused.html

    assert "hush" not in admin.post(url, {"pager-token": "hush", "pager-loud": "on"}).html
    admin.post(url, {"pager-token": "", "pager-rooms": "a\r\n\r\nb", "pager-tone": "buzz"})
    stored = Trigger.objects.filter(kind="pager")
    assert stored.get().settings == {"token": "hush", "rooms": ["a", "b"], "loud": False, "tone": "buzz", "tries": None}
    stored.update(problem="The token was revoked.")
    assert "The token was revoked." in admin.get(f"{HOME}/triggers").text


@given(st.dictionaries(st.sampled_from(list(Pager.Settings.model_fields)), st.text()))
def test_whatever_is_typed_is_accepted_or_named_and_stays_text(typed):
    form = Form(Pager.Settings, RequestFactory().post("/", {name: f"{text}<x>" for name, text in typed.items()}))
    with form:
        form.cleaned()
    assert (form.status == 422) == any(field.error for field in form)
    assert "<x>" not in str(form)


def test_every_platform_and_trigger_has_its_fields_on_the_page(dana, agent, visit):
    admin = visit(dana)
    page = admin.get("/agents/+new").html
    assert all(f'name="{each.name}-{field}"' in page for each in platforms for field in each.Config.model_fields)
    for kind in trigger_kinds:
        if kind.addable and not kind.why_ineligible(Agent.objects.get()):
            page = admin.get(f"{HOME}/triggers/{kind.name}").html
            assert all(f'name="{kind.name}-{field}"' in page for field in kind.Settings.model_fields)


def test_an_agents_key_is_kept_when_blank_and_can_be_removed(dana, agent, visit):
    admin, model = visit(dana), {"willow-model": "openai:gpt-6"}
    assert "sk-hush" not in admin.post(f"{HOME}/settings", {**DETAILS, **model, "willow-api_key": "sk-hush"}).html
    admin.post(f"{HOME}/settings", {**DETAILS, **model, "instructions": "Be\r\nbrief"})
    assert (Agent.objects.get().config["api_key"], Agent.objects.get().instructions) == ("sk-hush", "Be\nbrief")
    admin.post(f"{HOME}/settings", {**DETAILS, "willow-api_key-clear": "on"})
    assert (Agent.objects.get().config, Agent.objects.get().instructions) == ({}, "")


@pytest.mark.parametrize(
    ("typed", "field", "error"),
    [
        ({"name": " "}, "name", "Name is required."),
        ({"name": "support agent"}, "name", "Name must differ from every other agent's."),
        ({"name": "B", "platform": "custom"}, "custom-url", "Harness address is required."),
        ({"name": "B", "willow-region": "EU!"}, "willow-region", "Region is not in the expected form."),
    ],
)
def test_a_refused_agent_keeps_what_was_typed(dana, agent, visit, typed, field, error):
    page = visit(dana).post("/agents/+new", {**DETAILS, "instructions": "Be kind", **typed})
    assert (page.status, page.error(field)) == (422, error) and "Be kind" in page.text


def test_a_member_makes_only_personal_agents(lee, visit):
    member = visit(lee)
    assert member.post("/agents/+new", DETAILS).status == 403
    assert member.post("/agents/+new", {**DETAILS, "access": "personal"}).path == f"{HOME}/triggers"


def test_removing_meetings_first_says_which_it_affects(dana, agent, bring, visit, work):
    _, call = bring()
    booked = dana.book(ZOOM, join_at=f"{dana.member.created_at.year + 1}-06-01T10:00:00Z")
    admin = visit(dana)
    warning = admin.get(f"{HOME}/triggers/meetings/remove").text
    assert "affects 2 meetings" in warning and "It leaves now" in warning and "It will not join" in warning
    assert not call.over
    admin.post(f"{HOME}/triggers/meetings/remove")
    work()
    assert call.over and dana.meeting(booked)["state"] == "cancelled"


def test_a_chat_sends_the_agent_into_a_call_and_its_button_brings_it_back(dana, agent, recall, visit, work):
    member = visit(dana)
    chat = member.post(f"{HOME}/chat", {"text": f"Please join {MEET}"}).path
    work()
    call = next(iter(recall.bots.values())).admit()
    call.speak("Priya", "We decided to launch on Thursday.")
    work()
    meeting_id = dana.get("/meetings")["items"][0]["id"]
    assert f'name="target" value="{meeting_id}">Leave' in member.get(chat).html
    press = {"action": "leave", "target": meeting_id}
    assert member.post("/buttons", press, headers={"Referer": member.site + chat}).path == chat
    work(seconds=30)
    assert call.over and "launch on Thursday" in member.get(chat).text
