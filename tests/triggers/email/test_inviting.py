"""Inviting the agent's address to one event."""

from itertools import permutations
from pathlib import Path

from tests.client import MEET, TEAMS, ZOOM
from tests.standins import letters
from tests.standins.letters import AGENT, DANA, LEE, PRIYA
from tests.standins.post import booked, click, hold_meeting, signed_in, soon
from tests.web.conftest import visit  # noqa: F401
from triggers.calendar.models import Invitation, Version
from triggers.email.models import Copy, Thread
from willow.outbox.models import Job

CASES = Path(__file__).parents[2] / "cases" / "invites"


def forward(post, start, **event):
    """Dana forwards Priya's invitation."""
    return post.invite(start, organizer=PRIYA, guests=[DANA], **event)


def test_versions_give_the_same_result_in_any_order(post, recall):
    first, second, stamp = soon(hours=1), soon(hours=2), soon(minutes=-10)
    versions = [
        (first, {"stamp": stamp}),
        (second, {"sequence": 1, "stamp": stamp}),
        (second, {"sequence": 1, "url": ZOOM}),  # a new link need not raise the sequence
    ]
    cancellation = (second, {"sequence": 1, "method": "CANCEL", "stamp": soon(minutes=1)})
    for number, order in enumerate(permutations(versions)):
        for start, event in order:
            post.invite(start, uid=f"u{number}", **event)
        assert booked(recall) == [(second, ZOOM)]
        post.invite(cancellation[0], uid=f"u{number}", **cancellation[1])
        assert booked(recall) == []
    for start, event in [cancellation, *versions]:
        assert all("accepted" not in mail.text for mail in post.invite(start, uid="overtaken", **event))
    assert booked(recall) == []
    post.invite(second, uid="overtaken", sequence=1, stamp=soon(minutes=2))
    assert booked(recall) == [(second, MEET)]


def test_a_move_minutes_before_or_in_the_waiting_room_takes_the_bot_with_it(post, recall, work):
    post.invite(soon(minutes=3))
    early = recall.bot
    post.invite(start := soon(minutes=20), sequence=1)
    work(minutes=3)
    early.status("joining_call")  # so near its start, the provider takes a bot back only once it has set out
    work(seconds=5)
    assert booked(recall) == [(start, MEET)]
    work(minutes=17)
    recall.in_calls[0].knock()
    post.invite(start, sequence=1, url=ZOOM)
    assert booked(recall) == [(None, ZOOM)]
    recall.in_calls[0].knock()
    post.invite(start := soon(hours=1), sequence=2, url=ZOOM)
    assert booked(recall) == [(start, ZOOM)]
    work(hours=1)
    recall.in_calls[0].knock()
    post.invite(start, sequence=3, method="CANCEL")
    assert booked(recall) == []


def test_a_meeting_brought_forward_to_now_does_not_wait_for_its_old_bot(post, recall, work):
    post.invite(start := soon(minutes=9))
    work(minutes=1)
    post.invite(soon(), sequence=1)
    assert booked(recall) == [(start, MEET), (None, MEET)]


def test_an_edit_that_moves_nothing_leaves_a_bot_in_its_call_even_when_it_runs_over(post, recall, work):
    post.invite(start := soon(minutes=1))
    work(minutes=1)
    call = recall.bot.admit()
    work(minutes=40)
    post.invite(start, "DESCRIPTION:An agenda", also_to=[LEE])
    assert recall.in_calls == [call]


def test_only_the_organizer_and_the_bringer_can_change_it(post, recall):
    (confirmation,) = forward(post, start := soon(hours=1))
    assert confirmation.recipients == [DANA]
    for organizer in (PRIYA, LEE):
        (refusal,) = post.invite(soon(hours=4), by=LEE, organizer=organizer, sequence=50)
        assert "Dana already invited me" in refusal.text
    assert post.invite(start, by="olga@other.example", method="CANCEL", sequence=50) == []
    assert post.invite(start, by=PRIYA, method="CANCEL", sequence=50, signed=False) == []
    assert booked(recall) == [(start, MEET)]

    told, acceptance = post.invite(start := soon(hours=2), by=PRIYA, sequence=7)
    assert booked(recall) == [(start, MEET)] and (told.recipients, acceptance.recipients) == ([DANA], [PRIYA])
    forward(post, start, method="CANCEL")
    assert booked(recall) == []


def test_a_cancellation_that_overtakes_counts_only_from_the_organizer(post, recall):
    post.invite(start := soon(hours=1), by=LEE, method="CANCEL", sequence=5)
    forward(post, start)
    post.invite(start, by=PRIYA, uid="gone", method="CANCEL", sequence=5)
    (reply,) = forward(post, start, uid="gone", url=ZOOM)
    assert booked(recall) == [(start, MEET)] and "It was cancelled" in reply.text


def test_an_outside_organizers_new_link_waits_for_the_bringer(post, recall):
    forward(post, soon(hours=1))
    ask, _ = post.invite(start := soon(hours=2), by=PRIYA, sequence=1, url=ZOOM)
    browser = signed_in(DANA, link := ask.link("Use the new link"))
    assert "/sign-in" in click(link).url and post.news() == []
    assert booked(recall) == [(start, MEET)] and "zoom.us/j/85288040723" in browser.get(link).text
    again, _ = post.invite(start, by=PRIYA, sequence=2, url=TEAMS)
    assert browser.post(link).status == 409
    post.press(again, "Use the new link")
    assert booked(recall) == [(start, TEAMS)]


def test_an_outside_organizer_cannot_add_meetings_or_have_a_third_party_mailed(post, recall):
    start, extra = soon(hours=1), soon(hours=5)
    forward(post, start)
    post.invite(start, f"RECURRENCE-ID:{letters.utc(start)}", uid="one", url=ZOOM, organizer=PRIYA, guests=[DANA])
    for uid in ("e1@google.com", "one"):
        post.invite(extra, f"RECURRENCE-ID:{letters.utc(extra)}", by=PRIYA, uid=uid, sequence=1)
    post.invite(extra, "RRULE:FREQ=DAILY", by=PRIYA, uid="one", sequence=2)
    assert post.invite(start, by=PRIYA, organizer="victim@other.example", sequence=2) == []
    assert booked(recall) == [(start, MEET), (start, ZOOM)]


def test_the_bringer_moves_and_cancels_by_reply_and_the_event_does_not_undo_it(at_ten, post, dana, recall):
    dana.patch("/agents/support-agent", {"platform": "willow"})
    (confirmation,) = forward(post, start := soon(hours=1))
    post.write("move it to tomorrow at 15:00", reply_to=confirmation)
    ((moved, _),) = booked(recall)
    post.invite(start, "DESCRIPTION:An agenda", by=PRIYA)
    assert moved.hour == 15 and booked(recall) == [(moved, MEET)]
    post.write("cancel", reply_to=confirmation)
    (told,) = post.invite(start := soon(hours=3), by=PRIYA, sequence=1)
    assert booked(recall) == [] and "I was called off" in told.text
    post.press(told, "Join after all")
    assert booked(recall) == [(start, MEET)]


def test_real_forwards_and_delegates(post, dana, recall, work):
    def case(name, domain="acme.example"):
        return post.send(letters.sign(next(CASES.glob(f"{name}-*")).read_bytes(), domain))

    work(seconds=(soon().replace(year=2031, month=1, day=2) - soon()).total_seconds())
    (confirmation,) = case("36")
    assert confirmation.recipients == [DANA] and len(recall.bots) == 1
    assert [mail.recipients for mail in case("21")] == [[DANA], ["Dana@Acme.example"]] and len(recall.bots) == 2
    for name in ("22", "27"):
        (doubt,) = case(name, "customer.example")
        known = len(recall.bots)
        assert doubt.recipients == [DANA] and "Link: https://" in click(doubt.link("Confirm"), "GET").text
        post.press(doubt, "Confirm")
        assert len(recall.bots) == known + 1
    assert {each["bringer"] for each in map(dana.meeting, dana.get("/meetings")["items"])} == {DANA}


def test_a_colleagues_outlook_forward_does_not_act_as_the_organizer(post, recall):
    (doubt,) = post.invite(soon(hours=1), headers={"Sender": LEE})
    assert doubt.recipients == [LEE] and not recall.bots


def test_an_invitation_it_cannot_act_on_gets_the_reason(post, dana, recall):
    start = soon(hours=1)
    for why, when, lines, event in [
        ("has no Zoom, Google Meet or Teams link", start, [], {"url": "Room 4"}),
        ("all-day", f"DTSTART;VALUE=DATE:{soon(days=2):%Y%m%d}", [], {}),
        ("in the past", soon(hours=-3), [], {}),
        ("“Mars Time”", f"DTSTART;TZID=Mars Time:{start:%Y%m%dT%H%M%S}", [], {}),
        ("names no time zone", f"DTSTART:{start:%Y%m%dT%H%M%S}", [], {}),
        ("at most once a day", start, ["RRULE:FREQ=SECONDLY"], {}),
        ("cannot be read", "DTSTART:20271345T000000Z", [], {}),
        ("can't join Webex calls", start, [], {"url": "https://acme.webex.com/meet/dana"}),
    ]:
        (reply,) = post.invite(when, *lines, uid=why, **event)
        assert why in reply.text and reply.recipients == [DANA]
    dana.delete("/agents/support-agent/triggers/meetings")
    assert "does not have the Meetings trigger" in post.invite(start)[0].text and not recall.bots


def test_an_update_that_takes_the_link_away_takes_the_bot_away(post, recall):
    post.invite(start := soon(hours=1))
    (told,) = post.invite(start, url="Room 4", sequence=1)
    assert booked(recall) == [] and "has no Zoom" in told.text
    post.invite(start, sequence=2)
    assert booked(recall) == [(start, MEET)]


def test_asked_elsewhere_and_also_invited_it_comes_once(post, dana, recall, work):
    asked = dana.book(join_at=(start := soon(hours=1)).isoformat())
    post.invite(start, url=f"{MEET}?hs=224", also_to=[LEE])
    post.invite(start, by=LEE, uid="lees", also_to=[PRIYA])
    work(hours=1)
    hold_meeting(recall.bot)
    assert sorted(mail.recipients for mail in post.news()) == [[DANA], [LEE]]
    assert len(dana.messages(asked, kind="summary")) == 1


def test_notes_go_to_those_copied_on_the_latest_version_less_agents_and_rooms(post, dana, lee, recall, work, harness):
    dana.add_agent("Scribe")
    scribe, room = dana.put("/agents/scribe/triggers/email", {})["address"], "room@acme.example"
    post.invite(start := soon(minutes=5), also_to=["dropped@customer.example"], stamp=soon(minutes=-1))
    post.invite(start, f"ATTENDEE;CUTYPE=ROOM:mailto:{room}", also_to=[scribe, room, PRIYA], cc=[LEE])
    work(minutes=5)
    hold_meeting(recall.bot)
    by_address = {mail.recipients[0]: mail for mail in post.news()}
    assert by_address.keys() == {DANA, LEE} and f"organization: {PRIYA}." in by_address[DANA].text

    (answer,) = post.write("Who said that?", by=LEE, reply_to=by_address[LEE])
    assert answer.recipients == [LEE] and lee.transcript(harness.turns[-1]["meeting"])
    browser = signed_in(DANA, link := by_address[DANA].link("Release the notes"))
    assert "/sign-in" in click(link).url and browser.get(link).status == 200 and post.news() == []
    (notes,) = post.press(by_address[DANA], "Release the notes")
    assert (notes.recipients, notes["Reply-To"]) == ([PRIYA], DANA) and post.outbox.sent[-1] is notes
    assert browser.post(link).status == 409 and post.news() == []


def test_an_organizer_who_invites_it_after_a_colleague_did_gets_the_notes_too(post, recall, work):
    post.invite(start := soon(minutes=5), organizer=LEE, guests=[DANA], stamp=soon(minutes=-1))
    post.invite(start, by=LEE, also_to=[DANA])
    work(minutes=5)
    hold_meeting(recall.bot)
    assert sorted(mail.recipients for mail in post.news() if "Summary of" in mail.text) == [[DANA], [LEE]]


def test_an_organizer_takes_over_from_a_bringer_who_has_left(post, dana, lee, recall):
    post.invite(start := soon(hours=1), by=LEE, organizer=DANA, guests=[LEE])
    dana.patch(f"/members/{lee.member.pk}", {"is_active": False})
    post.news()
    assert booked(recall) == []
    confirmation, *_ = post.invite(start, sequence=1)
    assert booked(recall) == [(start, MEET)] and confirmation.recipients == [DANA] and "I'll join" in confirmation.text


def test_the_bringer_hears_of_a_copied_address_that_mail_cannot_be_sent_to(post, recall, work):
    post.invite(soon(minutes=5), also_to=["taro.@mobile.example"])
    work(minutes=5)
    hold_meeting(recall.bot)
    (notice,) = post.press(post.news()[-1], "Release the notes")
    assert notice.recipients == [DANA] and "could not be mailed to taro.@mobile.example" in notice.text


def test_an_organization_may_release_always_but_an_outsider_adds_no_reader(post, dana, lee, recall, work):
    lee.put("/mail-policy", {"release_always": True}, expect=403)
    dana.put("/mail-policy", {"release_always": True})
    dana.patch("/agents/support-agent", {"platform": "willow"})
    forward(post, start := soon(minutes=5), cc=[PRIYA])
    post.invite(start, by=PRIYA, sequence=1, also_to=[LEE, "rival@other.example"])
    work(minutes=5)
    hold_meeting(recall.bot, "We decided to ship on Friday.")
    by_address = {mail.recipients[0]: mail for mail in post.news()}
    assert by_address.keys() == {DANA, PRIYA} and "/meetings/" in by_address[DANA].html
    assert "ship on Friday" in by_address[PRIYA].html and "/meetings/" not in by_address[PRIYA].html


def test_the_receipt_shows_which_copy_could_not_be_mailed(post, smtp, dana, recall, work, visit):
    dana.put("/mail-policy", {"release_always": True})
    dana.patch("/agents/support-agent", {"platform": "willow"})
    smtp.refusals[PRIYA] = "550 No such user"
    post.invite(soon(minutes=5), also_to=[LEE, PRIYA])
    work(minutes=5)
    hold_meeting(recall.bot)
    assert any(f"could not be mailed to {PRIYA}" in mail.text for mail in post.news())
    page = visit(dana).get(f"/meetings/{dana.get('/meetings')['items'][0]['id']}")
    assert f"{LEE}, by mail {PRIYA}, by mail Not delivered" in page.text


def test_deleting_the_meeting_erases_the_invitation_and_ends_the_release(post, dana, recall, work):
    post.invite(soon(minutes=5), also_to=[PRIYA])
    work(minutes=5)
    hold_meeting(recall.bot)
    _, ask = post.news()
    dana.delete(f"/meetings/{dana.get('/meetings')['items'][0]['id']}")
    assert click(ask.link("Release the notes")).status_code == 404 and post.news() == []
    assert not Copy.objects.exists() and not Version.objects.exists()
    invitation = Invitation.objects.get()
    assert (invitation.links, invitation.organizer, Thread.objects.get().subject) == ([], "", "")
    assert "Pricing" not in str(list(invitation.session.messages.values()))


def test_a_flood_of_mail_is_not_in_the_queue_that_books_bots(post, dana):
    post.deliver(post.invitation(soon(hours=1)))
    dana.book()
    queues = {key.partition(":")[0]: queue for key, queue in Job.objects.values_list("key", "queue")}
    assert queues["email.read_mail"] != queues["meetings.tend_bot"]


def test_removing_email_takes_back_what_it_could_no_longer_hear_cancelled(post, dana, recall):
    post.invite(soon(hours=1))
    dana.delete("/agents/support-agent/triggers/email")
    post.news()
    assert booked(recall) == []
    assert post.send(letters.letter("hi", to=[AGENT])) == []


def test_sending_the_notes_again_does_not_undo_a_share_that_was_taken_back(post, dana, lee, recall, work):
    post.invite(soon(minutes=5), also_to=[LEE])
    work(minutes=5)
    hold_meeting(recall.bot)
    assert [LEE] in [mail.recipients for mail in post.news()]
    path = f"/meetings/{dana.get('/meetings')['items'][0]['id']}"
    dana.delete(f"{path}/share/{lee.member.pk}")
    dana.post(f"{path}/summary/send")
    work()
    assert [mail.recipients for mail in post.news()] == [[DANA]]
    lee.get(path, expect=404)
