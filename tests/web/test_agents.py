"""Agents, their triggers and chatting with them."""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from django.test import RequestFactory
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from agents.models import Agent, Trigger
from agents.platform import platforms
from agents.triggers import TriggerKind, trigger_kinds
from tests.client import AGENT, MEET, TEAMS, ZOOM
from tests.standins.harness import call_tool
from web.forms import Form
from web.markdown import as_html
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
    refused = admin.post(url, {"pager-token": "hush", "pager-tries": "0"})
    kept = {"pager-token-kept": refused.hidden["pager-token-kept"]}
    assert "hush" not in refused.html and admin.post(url, {**kept, "pager-tries": "0"}).error("pager-token") is None
    admin = visit(dana)  # in another browser
    assert admin.post(url, kept).error("pager-token") == "Token is required."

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


def test_an_earlier_form_undoes_no_change_and_asks_before_replacing_one(dana, agent, visit):
    admin = visit(dana)
    opened = {**admin.get(f"{HOME}/settings").hidden, **DETAILS, "memory": "on"}
    dana.patch(HOME, {"memory": False, "instructions": "Theirs"})
    refused = admin.post(f"{HOME}/settings", {**opened, "name": "Renamed", "instructions": "Mine"})
    assert "changed since you opened" in refused.error("instructions") and "Mine</textarea>" in refused.html
    admin.post(f"{HOME}/settings", {**opened, "name": "Renamed"})
    assert Agent.objects.values_list("name", "memory", "instructions").get() == ("Renamed", False, "Theirs")
    assert "Dana changed the name of Renamed." in admin.get("/settings/audit-log").text


def test_a_form_that_is_sent_twice_at_once_acts_once(dana, visit):
    admin = visit(dana)
    form = {**admin.get("/settings/keys").hidden, "name": "Scripts"}
    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(lambda _: admin.post("/settings/keys", form, allow_redirects=False), range(3)))
    assert {page.status for page in pages} == {302} and dana.member.api_keys.filter(name="Scripts").count() == 1
    assert admin.get("/settings/keys").to_copy.startswith("wlw_")


def test_names_must_differ_only_among_agents_that_are_seen_together(dana, lee):
    def make(by, name, expect=None, **fields):
        return by.post("/agents", {"name": name, "platform": "willow", **fields}, expect)

    make(lee, "Diary", access="personal")
    slugs = [make(dana, name)["slug"] for name in ("C++ Helper", "C# Helper", "Diary")]
    make(dana, "c# helper", expect=409)
    dana.patch(f"/agents/{slugs[0]}", {"name": "C# Helper"}, expect=409)
    assert len({"diary", *slugs}) == 4


def test_deleting_an_agent_cancels_its_bookings_and_keeps_its_meetings(dana, lee, finished, bring, visit, work):
    past, (_, call) = finished(), bring(TEAMS)
    booked = lee.book(ZOOM, join_at=f"{dana.member.created_at.year + 1}-06-01T10:00:00Z")
    lee.delete(HOME, expect=403)
    admin = visit(dana)
    assert "2 live or upcoming meetings" in admin.get(f"{HOME}/settings/delete").text
    dana.delete(HOME, expect=204)
    work(seconds=30)
    assert call.over and lee.meeting(booked)["state"] == "cancelled" and "deleted" in lee.texts(booked)[-1]
    assert "walrus" in admin.get(past).text and "walrus" in dana.get(past)["summary"]
    dana.get(HOME, expect=404)
    assert not dana.get("/agents")["items"] and not Trigger.objects.exists()
    assert dana.add_agent()["slug"] == AGENT


def test_a_new_owner_gets_nothing_earlier_and_the_old_one_nothing_of_theirs(dana, lee, harness, finished, work):
    def search(by, agent):
        harness.answer = lambda turn: call_tool(turn, "search_meetings", question="walrus")[0]
        session = by.send("Search", agent=agent)
        work()
        return by.texts(session, role="agent")[0]

    past = finished()
    lee.add_agent("Gift", harness, access="personal")
    earlier = lee.send("A secret", agent="gift")
    work()
    dana.put("/agents/gift/owner", {"owner_id": str(dana.member.pk)}, expect=403)
    lee.put("/agents/gift/owner", {"owner_id": str(dana.member.pk)})
    lee.get("/agents/gift", expect=404)
    dana.get(f"/sessions/{earlier}/messages", expect=404)
    assert '"items":[]' in search(dana, "gift")  # it still runs on Lee's harness

    dana.put(f"{HOME}/owner", {"owner_id": str(lee.member.pk)})
    lee.get(past, expect=404)
    assert lee.get(HOME)["owner_id"] == str(lee.member.pk)


def test_a_members_own_chat_may_search_and_shows_markdown_safely(dana, agent, harness, finished, visit, work):
    finished()
    dana.add_agent("Finder", harness)
    tricks = "**Found** ![x](https://a.example/x.png) [here](https://b.example) [x](data:text/html,1) <b onclick=x>"
    harness.answer = lambda turn: f"{tricks}\n\n{call_tool(turn, 'search_meetings', question='walrus')[0]}"
    member = visit(dana)
    chat = member.post("/agents/finder/chat", {"text": "search for **walrus**"}).path
    work()
    page = member.get(chat)
    assert "walrus page" in page.text and "search for **walrus**" in page.text
    assert "<strong>Found</strong>" in page.html and "here (https://b.example)" in page.text


@given(st.lists(st.sampled_from([*"[]()<>!*`|\"'\n -:#", "javascript:x", "https://a.example", "img src=x", "&#60;"])))
def test_markdown_makes_nothing_but_text_and_plain_links(pieces):
    for tag in re.findall("<[^>]*>", as_html("".join(pieces))):
        assert re.fullmatch(r'</?(?!img|script)\w+( /| class="[^"]*"| href="https://[^"]*" rel="[a-z ]*")?>', tag)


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


@pytest.mark.parametrize("asked_on_a_page", [False, True])
def test_what_a_deleted_agent_had_heard_is_still_quoted(
    dana, lee, custom_agent, harness, recall, visit, work, asked_on_a_page
):
    dana.patch(HOME, {"access": "restricted", "members": [str(lee.member.pk)]})
    if asked_on_a_page:
        visit(lee).post("/meetings/join", {"url": MEET, "agent": AGENT})
    else:
        lee.book()
    work()
    call = recall.bot.admit()
    work()
    call.speak("Priya", "We decided to launch the walrus page on Thursday.")
    work(seconds=5)
    dana.delete(HOME)
    work(seconds=5)
    call.finish_transcript()
    work(minutes=16)
    (meeting,) = lee.get("/meetings")["items"]
    assert meeting["state"] == "done" and "walrus" in lee.meeting(meeting)["summary"] and not harness.turns
    told = [each["text"] for each in lee.get("/inbox")["items"]] if asked_on_a_page else lee.texts(meeting)
    assert any("walrus" in text for text in told), told
    assert not any("no longer use" in text for text in told)
