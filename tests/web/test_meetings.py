"""Joining, watching and reading meetings, and rehearsing."""

import json
import re

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from agents.models import Message
from benchmarks.history import fill
from meetings.core import access
from meetings.models import Meeting, Request
from meetings.transcript.lines import Said
from tests.client import AGENT, MEET, ZOOM
from tests.cutting import send_up_to
from tests.standins.harness import call_tool
from triggers.email.models import Thread
from triggers.web_chat.models import PendingCue
from web.pages.meetings.timeline import MAX_ROWS, WIDTH, timeline

MARKUP = "<script>alert(1)</script>"
JOIN = {"agent": AGENT, "url": MEET}


@pytest.fixture
def member(dana, agent, visit):
    dana.patch(f"/members/{dana.member.pk}", {"time_zone": "Europe/Berlin"})
    return visit(dana)


@pytest.fixture
def next_year(dana):
    return dana.member.created_at.year + 1


def test_a_time_is_read_and_shown_in_the_members_zone(dana, member, next_year):
    page = member.post("/meetings/join", {**JOIN, "join_at": f"{next_year}-07-01T10:00"})
    assert f"1 Jul {next_year}, 10:00" in page.text
    assert dana.get("/meetings")["items"][0]["starts_at"] == f"{next_year}-07-01T08:00:00Z"


def test_a_refused_join_names_the_field_and_keeps_the_rest(member):
    for typed, field, cause in [
        ({"url": "hello"}, "url", "link"),
        ({"url": "https://acme.webex.com/meet/dana"}, "url", "no chat"),
        ({"join_at": "2020-01-01T10:00"}, "join_at", "has passed"),
        ({"join_at": "0001-01-01T00:00"}, "join_at", "has passed"),
        ({"join_at": "2030-10-27T02:30"}, "join_at", "clocks change"),
        ({"join_at": "soon"}, "join_at", "Time should be"),
    ]:
        page = member.post("/meetings/join", {**JOIN, "brief": "Mind the budget", **typed})
        assert cause in page.error(field) and "Mind the budget" in page.text
    assert not Meeting.objects.exists()


def test_a_failed_meeting_says_why_and_offers_to_try_again(member, recall, work):
    path = member.post("/meetings/join", {**JOIN, "url": ZOOM, "brief": "Mind the budget"}).path
    work()
    call = next(iter(recall.bots.values()))
    call.knock()
    assert "needs to admit it" in member.get(path).text
    call.end("timeout_exceeded_waiting_room")
    work(seconds=30)
    page = member.get(path)
    assert "Nobody admitted" in page.text and "Nobody admitted" in member.get("/inbox").text
    again = member.get(re.search(r'href="([^"]+)">Try again', page.html)[1])
    assert ZOOM in again.html and "Mind the budget" in again.text


def test_the_controls_reach_the_call(dana, visit, custom_agent, harness, bring, work):
    meeting, call = bring()
    member, path = visit(dana), f"/meetings/{meeting['id']}"

    def do(action, **data):
        page = member.post(f"{path}/{action}", data)
        work()
        return page

    do("say", **{"say-text": "Hello from Dana"})
    do("control", do="mute")
    call.write("Tom", "@Support Agent are you there?")
    work()
    assert call.answers == ["Hello from Dana"]

    do("control", do="unmute")
    do("instruct", **{"instruct-text": "Don't mention pricing"})
    call.write("Tom", "@Support Agent what does it cost?")
    work()
    assert "Don't mention pricing" in harness.requests[-1].json["instructions"]

    assert "Recording is paused" in do("control", do="pause").text
    assert call.code == "in_call_not_recording"
    do("control", do="resume")
    assert call.code == "in_call_recording"
    do("control", do="leave")
    assert call.over
    assert "This was not sent: Too late" in do("say", **{"say-text": "Too late"}).text


def test_an_admin_stops_a_meeting_that_they_cannot_read(member, lee, bring, work):
    meeting, call = bring(by=lee)
    assert member.post(f"/meetings/{meeting['id']}/control", {"do": "mute"}).status == 403
    member.post(f"/meetings/{meeting['id']}/control", {"do": "leave"})
    work()
    assert call.over


def test_what_the_room_and_the_model_write_stays_text(dana, visit, custom_agent, harness, bring, work):
    harness.answer = lambda turn: MARKUP
    meeting, call = bring(title=MARKUP, brief=MARKUP)
    member, path = visit(dana), f"/meetings/{meeting['id']}"
    call.arrive(MARKUP)
    call.speak(MARKUP, MARKUP)
    call.write(MARKUP, f"@Support Agent {MARKUP}")
    call.write("Tom", "a private word", to="only_bot")
    work()
    pages = [member.get(path)]
    call.end()
    call.finish_transcript()
    work(seconds=30)
    member.post(f"{path}/ask", {"ask-text": MARKUP})
    work()
    assert dana.meeting(meeting)["summary"] == MARKUP
    for page in [*pages, member.get(path), member.get("/meetings")]:
        assert MARKUP in page.text and MARKUP not in page.html and "a private word" not in page.text


def test_a_finished_meeting_has_anchors_a_receipt_and_downloads(dana, member, finished):
    path = finished()
    page, line = member.get(path), dana.get(f"{path}/transcript")["items"][0]
    assert f'id="line-{line["id"]}"' in page.html
    assert re.search(
        r"Recording notice Today, .* Tom: when do we launch\? .* Dana, through API Recording deleted Today, ", page.text
    )
    assert "<v Priya>We decided" in member.get(f"{path}/download.vtt").html
    assert re.search(r"(?s)## Summary.*Thursday.*## Transcript.*\*\*Priya\*\*", member.get(f"{path}/download.md").html)
    assert json.loads(member.get(f"{path}/download.json").html)["transcript"] == [line]


def test_the_receipt_shows_who_is_waiting_for_the_notes(member, finished):
    path, meeting = finished(), Meeting.objects.get()
    meeting.mail_copies.create(address="kim@client.example", thread=Thread.objects.create(agent=meeting.agent))
    assert "kim@client.example, by mail Not released" in member.get(path).text


def test_the_receipt_names_the_tools_that_ran(dana, visit, custom_agent, harness, bring, work):
    def answer(turn):
        if turn["kind"] == "meeting_chat":
            call_tool(turn, "read_transcript")
        return "Done"

    harness.answer = answer
    meeting, call = bring()
    call.speak("Priya", "We launch on Thursday.")
    call.write("Tom", "@Support Agent when?")
    work()
    call.end()
    work(seconds=30)
    assert "Tools that ran read_transcript" in visit(dana).get(f"/meetings/{meeting['id']}").text


def test_sharing_lets_a_member_read_and_ask_and_deleting_takes_it_all_back(member, lee, visit, finished, work):
    path, reader = finished(), visit(lee)
    assert reader.get(path).status == 404
    assert member.post(f"{path}/share").error("share-member") == "Choose a team or a member first."
    assert "Shared with Lee" in member.post(f"{path}/share", {"share-member": lee.member.pk}).text
    assert path in reader.get("/inbox").html
    reader.post(f"{path}/ask", {"ask-text": "What about the walrus, I wonder?"})
    work()
    assert re.search("I wonder.*walrus page on Thursday.*Ask Transcript", reader.get(path).text)
    assert "I wonder" not in member.get(path).text
    assert reader.post(f"{path}/delete").status == 403
    member.post(f"{path}/delete")
    assert reader.get(path).status == member.get(path).status == 404
    assert not Message.objects.filter(text__contains="walrus").exists()


def test_the_list_filters_and_pages(dana, lee, member, bring, next_year):
    bring(by=lee)
    for day in range(1, 28):
        dana.book(ZOOM, join_at=f"{next_year}-06-{day:02}T10:00:00Z", title=f"Day {day}.")

    def titles(query):
        return re.findall(r'class="row-link"[^>]*>([^<]*)', member.get(f"/meetings?{query}").html)

    assert titles("")[:2] == ["Google Meet call", "Day 1."]
    assert titles("show=upcoming&page=2") == ["Day 26.", "Day 27."]
    assert titles("place=google_meet") == titles("show=live") == ["Google Meet call"]
    assert titles("show=live&whose=mine") == titles("show=past") == []
    assert len(titles("show=upcoming&page=x&agent=%00")) == 25


@pytest.mark.parametrize("brought", [300, access.MANY + 1])
def test_a_member_lists_just_what_they_may_see_however_many_they_brought(dana, lee, outsider, agent, visit, brought):
    shared, asked_for, hidden, deleted = fill(4)
    shared.readers.add(lee.member)
    deleted.readers.add(lee.member)
    Meeting.objects.filter(pk=deleted.pk).update(deleted=True)
    Request.objects.create(meeting=asked_for, member=lee.member, session=hidden.requests.get().session)
    own = fill(brought, by=lee.member.email, hours_ago=10)

    listed = [each["id"] for each in lee.get("/meetings?limit=5")["items"]]
    assert listed == [str(each.pk) for each in (shared, asked_for, *own[:3])]
    assert set(access.listed_meetings(lee.member)) == set(access.visible_meetings(lee.member))
    assert not access.listed_meetings(outsider.member)
    browser, last = visit(lee), brought + 2
    assert "26–50 of over 225" in browser.get("/meetings?show=past&page=2").text
    assert f"–{last} of {last}" in browser.get("/meetings?show=past&page=999").text


@pytest.fixture
def room(member, work):
    path = member.post("/meetings/rehearse", {"agent": AGENT}).path
    work()
    return path


def play(member, room, content):
    return member.post(f"{room}/play", files={"file": ("call.txt", content)})


def test_a_played_file_is_answered_from_what_came_before_each_mention(member, room, work):
    play(member, room, b"Ann: We launch on Monday.\nTom (chat): @Support Agent when do we launch?\nAnn: Launch Friday.")
    work(seconds=1)
    meeting = Meeting.objects.get()
    answer = meeting.chat.latest("pk").text
    assert "Monday" in answer and "Friday" not in answer
    assert meeting.lines.count() == 2 and "In the call: Ann, Tom" in member.get(room).text


def test_opting_out_stops_a_file_and_leaves_none_of_it(member, room, work):
    play(member, room, b"Ann: One.\nTom (chat): @Support Agent opt out\nAnn: Two.")
    work(seconds=1)
    assert "has been erased" in member.get(room).text
    assert not PendingCue.objects.exists() and not Meeting.objects.get().lines.exists()


def test_a_file_that_cannot_be_played_says_why(member, room):
    assert "Choose a transcript file" in member.post(f"{room}/play").text
    assert "not UTF-8" in play(member, room, "Zoé: hi".encode("utf-16")).text
    assert "5 MB at most" in play(member, room, b"a" * 6 * 2**20).text


def test_half_a_file_is_not_played(member, room):
    form, files = {"csrfmiddlewaretoken": member.http.cookies["csrftoken"]}, {"file": ("call.txt", "Ann: Yes. No.")}
    upload = member.http.prepare_request(requests.Request("POST", f"{member.site}{room}/play", data=form, files=files))
    assert send_up_to(b" No.", upload).startswith(b"HTTP/1.1 400") and not PendingCue.objects.exists()
    member.http.send(upload)
    assert PendingCue.objects.exists()


def test_nobody_puts_words_into_a_real_call(member, bring):
    meeting, _ = bring()
    assert member.post(f"/meetings/{meeting['id']}/act", {"act-speaker": "Ann", "act-text": "Hi"}).status == 404


@given(st.lists(st.tuples(st.integers(0, 20), st.floats(0, 9000), st.floats(0, 60)), min_size=1))
def test_the_picture_of_who_spoke_stays_in_its_frame(spoken):
    lines = sorted((Said(0, str(who), "", at, at + length) for who, at, length in spoken), key=lambda line: line.start)
    rows = timeline(lines).rows
    assert len(rows) == min(len({line.speaker for line in lines}), MAX_ROWS)
    assert abs(sum(row.percent for row in rows) - 100) <= len(rows) / 2
    for row in rows:
        edges = [int(edge) for edge in re.findall(r"[MH](\d+)", row.path)]
        assert edges == sorted(set(edges)) and edges[-1] <= WIDTH
