"""Writing to the agent, and who is believed."""

from datetime import timedelta
from email.utils import format_datetime

import pytest

from tests.client import MEET, ZOOM
from tests.standins import letters
from tests.standins.letters import AGENT, DANA, LEE, PRIYA, letter, sign
from tests.standins.post import booked, click, hold_meeting, signed_in, soon
from triggers.email.models import Incoming


def test_join_by_mail_gets_a_reply_and_then_the_summary_in_the_same_thread(post, dana, recall):
    dana.patch("/agents/support-agent", {"platform": "willow"})
    (reply,) = post.write(
        f"join {MEET}\n\nThanks,\nDana\nMy room: {ZOOM}",
        subject="Re: <b>Pricing</b>",
        cc=[LEE, PRIYA],
        Message_ID="<1@a>",
    )
    assert booked(recall) == [(None, MEET)] and "I'm joining" in reply.text
    hold_meeting(recall.bot, "We decided to ship <script>it</script> on Friday.")
    (summary,) = post.news()
    for mail in (reply, summary):
        assert (mail.recipients, mail["In-Reply-To"], mail["Subject"]) == ([DANA], "<1@a>", "Re: <b>Pricing</b>")
        assert (mail["Auto-Submitted"], mail["X-Auto-Response-Suppress"]) == ("auto-replied", "All")
    assert "Decisions\n- " in summary.text and "<script>it" in summary.text
    assert ">Decisions</h2>" in summary.html and "&lt;script&gt;it" in summary.html and "<script" not in summary.html
    assert "/mail/act/" not in summary.text

    quoted = f"When do we ship?\n\nOn Mon, 4 Jan 2027 at 10:00, Support Agent <{AGENT}> wrote:\n> join {ZOOM}"
    (answer,) = post.write(quoted, reply_to=summary)
    assert "on Friday" in answer.text and len(recall.bots) == 1


def test_a_forwarded_link_is_offered_and_a_link_in_the_subject_is_joined(post, dana, recall):
    dana.patch("/agents/support-agent", {"platform": "willow"})
    headers = f"From: Priya <{PRIYA}>\nDate: Mon, 4 Jan 2021 at 10:00\nSubject: Call\nTo: <{DANA}>"
    text = f"Please join this.\n\n---------- Forwarded message ---------\n{headers}\n\nWe are here: {ZOOM}"
    (doubt,) = post.write(text, References="<call@customer.example>", signed=False)
    (question,) = post.press(doubt, "Confirm")
    post.press(question, "Join the Zoom call now")
    post.write("", subject=f"join {MEET}")
    assert booked(recall) == [(None, ZOOM), (None, MEET)]


def test_each_sender_in_a_thread_is_authorized_on_their_own(post, dana, lee, recall, harness):
    post.write(f"join {MEET}")
    hold_meeting(recall.bot)
    (summary,) = post.news()
    post.write("Is Lee's raise safe?", reply_to=summary)
    danas = harness.turns[-1]

    (answer,) = post.write("What was said?", by=LEE, reply_to=summary, cc=[DANA])
    assert answer.recipients == [LEE] and harness.turns[-1]["meeting"] is None
    assert harness.turns[-1]["session_key"] != danas["session_key"] and danas["session_key"].startswith("email:")
    assert post.write("What was said?", by=PRIYA, reply_to=summary) == []

    dana.post(f"/meetings/{danas['meeting']['id']}/share", {"member_id": str(lee.member.pk)})
    post.write("And now?", by=LEE, reply_to=answer)
    assert harness.turns[-1]["meeting"]["id"] == danas["meeting"]["id"]

    dana.patch("/agents/support-agent", {"access": "personal"})
    asked = len(harness.turns)
    (refusal,) = post.write("Again?", by=LEE, reply_to=answer)
    assert "You may not use" in refusal.text and len(harness.turns) == asked


def _unsigned(**fields):
    return letter(f"join {MEET}", signed=False, **fields)


def test_what_does_not_prove_a_mail(post, recall, harness, work):
    old = format_datetime(soon(days=-8))
    for name, raw in {
        "no signature": _unsigned(Authentication_Results="mx; dkim=pass; dmarc=pass header.from=acme.example"),
        "another domain's": sign(_unsigned(), "google.com"),
        "the wrong key": sign(_unsigned(), "acme.example", key_of="forger"),
        "a changed body": letter(f"join {ZOOM}").replace(b"852", b"111"),
        "a body length": sign(_unsigned(), "acme.example", length=True) + b"and more\r\n",
        "a replay to someone else": letter(f"join {MEET}", to=[PRIYA]),
        "an added Cc": f"Cc: {AGENT}\r\n".encode() + letter(f"join {MEET}", to=[PRIYA]),
        "a second To": f"To: {AGENT}\r\n".encode() + letter(f"join {MEET}", to=[PRIYA]),
        "an added subject": f"Subject: join {MEET}\r\n".encode() + letter("", subject=""),
        "an old date": letter(f"join {MEET}", Date=old),
        "SHA-1": sign(_unsigned(), "acme.example", signature_algorithm=b"rsa-sha1"),
        "a broken signature": b"DKIM-Signature: v=1; d=acme.example; h=to:date:subject; b=\xff\r\n" + _unsigned(),
    }.items():
        (doubt,) = post.send(raw)
        assert doubt.recipients == [DANA] and "can't prove" in doubt.text, name
        work(minutes=7)
    assert not recall.bots and not harness.turns


def test_a_signature_counts_behind_others_and_a_replay_does_nothing(post, harness):
    raw = sign(letter("hello"), "google.com")
    assert len(post.send(raw)) == 1
    assert post.send(b"Received: again\r\n" + raw) == [] and len(harness.turns) == 1
    no_id = letter("hello", Message_ID="")
    assert len(post.send(no_id)) == 1 and post.send(b"Message-ID: <new@a>\r\n" + no_id) == []


@pytest.mark.parametrize("body", [b"simple", b"relaxed"])
def test_runs_of_spaces_are_signed_like_anything_else(post, body):
    raw = sign(letter("a  \t b  \n", signed=False), "acme.example", canonicalize=(b"relaxed", body))
    assert "You asked: a" in post.send(raw)[0].text


def test_an_unproved_mail_waits_for_a_post_to_the_link_sent_to_the_stored_address(post, recall):
    (doubt,) = post.send(_unsigned(Reply_To=PRIYA, cc=[PRIYA]))
    assert doubt.recipients == [DANA] and MEET not in doubt.text
    assert MEET in click(doubt.link("Confirm"), "GET").text
    assert post.news() == [] and not recall.bots
    (reply,) = post.press(doubt, "Confirm")
    assert "I'm joining" in reply.text and booked(recall) == [(None, MEET)]
    assert click(doubt.link("Confirm")).status_code == 404
    assert not Incoming.objects.filter(raw__isnull=False).exists()


def test_whoever_is_forwarded_the_link_can_neither_read_nor_confirm_the_mail(post, recall):
    (doubt,) = post.send(_unsigned())
    link = doubt.link("Confirm")
    dana, lee = signed_in(DANA, link), signed_in(LEE, link)
    assert MEET not in click(link, "GET").text and "/sign-in" in click(link).url
    assert lee.get(link).status == lee.post(link).status == 403
    assert post.news() == [] and not recall.bots
    assert MEET in dana.get(link).text and "Done" in dana.post(link).text
    assert "I'm joining" in post.news()[0].text


def test_a_forgery_neither_blocks_the_real_mail_nor_floods_the_member(post, work):
    post.send(_unsigned(Message_ID="<1@a>"))
    assert "You asked: real" in post.write("real", Message_ID="<1@a>")[0].text
    for _ in range(15):
        post.deliver(_unsigned())
    asks = post.news()
    assert len(asks) == 9 and "will be dropped" in asks[-1].text
    work(days=4)
    assert click(asks[0].link("Confirm")).status_code == 404


def test_dns_trouble_is_waited_out_and_never_taken_for_a_pass(post, dns, work):
    dns.failing = True
    assert post.write("first") == []
    work(minutes=11)
    assert "can't prove" in post.news()[0].text
    assert post.write("second") == []
    dns.failing = False
    work(seconds=5)
    assert "You asked: second" in post.news()[0].text


def test_strangers_and_machines_get_nothing(post, dana, lee, outsider, dns, harness):
    dana.patch(f"/members/{lee.member.pk}", {"is_active": False})
    for raw in [
        letter("hi", by=PRIYA),
        letter("hi", by=LEE),
        letter("hi", by="olga@other.example"),
        letter("hi", by=AGENT, signed=False),
        letter("hi", by=f'"{DANA}" <{PRIYA}>', signed=False),
        letter("hi", by=f"{DANA}, {PRIYA}", signed=False),
        f"From: {DANA}\r\n".encode() + letter("hi", by=PRIYA),
        letter("away", Auto_Submitted="auto-replied"),
        letter("away", X_Autoreply="yes"),
        letter("away", Precedence="auto_reply"),
        letter("report", Auto_Submitted="auto-generated"),
        letter("news", List_Id="<all.acme.example>"),
        letter("failed", Return_Path="<>", calendar=letters.ics(soon(hours=1))),
        post.invitation(soon(hours=1), method="REPLY"),
        post.invitation(soon(hours=1), by=PRIYA, organizer=DANA),
        b"\xff\x00 not a mail",
        b"From: " + b"(" * 5000 + b"\r\n\r\n",
    ]:
        post.deliver(raw)
    post.deliver(letter("failed"), sender="")
    assert post.news() == [] and not harness.turns and not dns.asked
    assert len(post.write("real", X_Auto_Response_Suppress="All")) == 1


def test_a_responder_that_sets_no_header_is_cut_off(post, work):
    mails, answers = post.write("hello"), 0
    while mails:
        last, answers = mails[0], answers + 1
        mails = post.write("I am away", reply_to=last)
    assert answers == 21 and "too many mails" in last.text
    work(hours=1)
    assert len(post.write("I am back", reply_to=last)) == 1


def test_a_quoted_button_never_reaches_the_agent(post, harness):
    (doubt,) = post.send(_unsigned())
    post.write(f"Is this safe? {doubt.link('Confirm')}")
    assert "/mail/act/" not in harness.turns[-1]["text"]


def _nested(depth):
    opening = b"".join(b'Content-Type: multipart/mixed; boundary="b%d"\r\n\r\n--b%d\r\n' % (n, n) for n in range(depth))
    return f"From: {DANA}\r\nTo: {AGENT}\r\n".encode() + opening + b"\r\nhello\r\n"


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: _nested(5000), "nested at most 12 deep"),
        (lambda: _unsigned() + (b"x" * 998 + b"\r\n") * 10_500, "10 MB"),
    ],
    ids=["deep", "large"],
)
def test_a_mail_past_a_limit_is_refused_and_blocks_nothing(post, make, why):
    post.deliver(make())
    refusal, answer = post.write("next")
    assert why in refusal.text and refusal.recipients == [DANA] and "You asked: next" in answer.text


def test_a_link_expires(post, dana, lee, recall, work):
    meeting = dana.book(join_at=soon(days=60).isoformat())
    lee.book(join_at=meeting["starts_at"])
    (notice,) = post.news()
    work(seconds=timedelta(days=31).total_seconds())
    assert "more than 30 days old" in click(notice.link("Share the notes")).text
