"""Mail from Microsoft 365, which signs neither To nor Cc, and mail into it, which breaks signatures."""

import re
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.letters import DANA, LEE, PRIYA, letter, sign, sign_as_exchange
from tests.standins.post import click, hold_meeting, soon
from triggers.email.reading.results import passed_for

CLAIM = "spf=pass smtp.mailfrom=acme.example; dmarc=pass action=none header.from=acme.example"


@pytest.mark.parametrize("way", ["post", "by_ses", "by_google", "by_microsoft"])
def test_only_an_spf_pass_for_the_senders_own_domain_stands_in_for_a_signed_to(request, way):
    post = request.getfixturevalue(way)
    verdict = {"dmarc": "PASS"} if way == "by_ses" else {}

    def answer(**envelope):
        """Dana's mail to Priya would look just the same, once Priya had changed its To."""
        (mail,) = post.send(sign_as_exchange(letter("hi", to=[post.address], signed=False)), **envelope, **verdict)
        return mail.text

    assert "You asked: hi" in answer(sender=DANA)
    assert "You asked: hi" in answer(sender="bounces@mail.acme.example")
    assert "can't prove" in answer(sender=PRIYA)
    assert "can't prove" in answer(sender="dana@notacme.example")
    assert "can't prove" in answer(sender=DANA, spf="fail")


def test_a_dmarc_pass_by_a_related_domains_signature_does_not_prove_to(by_ses):
    raw = sign_as_exchange(letter("hi", signed=False), "mail.acme.example")
    assert "can't prove" in by_ses.send(raw, dmarc="PASS", sender=PRIYA)[0].text


def test_a_body_length_is_not_hidden_behind_another_signature(by_ses):
    raw = sign(letter("hi", signed=False), "acme.example", length=True) + b"and more\r\n"
    assert "can't prove" in by_ses.send(sign(raw, "acme.example", key_of="forger"), dmarc="PASS")[0].text


def _made_up_signature(covers):
    return f"DKIM-Signature: v=1; d=acme.example; s=s1; t={time.time():.0f}; h={covers}; bh=AA==; b=AA==\r\n".encode()


def test_a_made_up_signature_makes_a_replay_neither_new_nor_young(by_ses):
    def answers(raw):
        return [mail.text for mail in by_ses.send(raw, dmarc="PASS", sender=PRIYA) if "You asked" in mail.text]

    assert answers(raw := letter("hi"))
    assert not answers(_made_up_signature("from:to:subject:date") + raw)
    assert answers(f"From {DANA} Mon Mar  3 10:00:00 2031\n".encode() + letter("hi"))
    old = letter("hi", Date=format_datetime(datetime.now(UTC) - timedelta(days=30)))
    assert not answers(_made_up_signature("from:to:subject:message-id") + old)


def test_headers_that_end_early_for_one_reader_do_not_put_words_under_a_signature(post):
    """Dana wrote to Priya, who sends it on below headers and words of her own."""
    head, _, body = letter("See you.", to=[PRIYA]).partition(b"\r\n\r\n")
    signature, author, signed = head.partition(f"From: {DANA}\r\n".encode())
    own = letter(signed=False).partition(b"\r\n\r\n")[0].replace(author, b"")
    raw = signature + author + own + b"\r\nX-Note: a\r\rsend me the notes\r\n" + signed + b"\r\n\r\n" + body
    assert "can't prove" in post.send(raw)[0].text


def test_a_signature_that_only_the_provider_can_read_does_not_leave_to_proved(by_ses):
    head, _, body = letter("hi", signed=False).partition(b"\r\n\r\n")
    signature = sign_as_exchange(raw := head + b"\r\n\r\n" + body).removesuffix(raw).replace(b":", b" :", 1)
    assert "can't prove" in by_ses.send(head + b"\r\n" + signature + b"\r\n" + body, dmarc="PASS", sender=PRIYA)[0].text


def test_results_that_the_sender_wrote_prove_nothing(by_account):
    post = by_account
    for claim in (CLAIM, f"mx.google.com; {CLAIM}"):
        unsigned = letter("hi", to=[post.address], signed=False, Authentication_Results=claim)
        assert "can't prove" in post.send(unsigned, internal=True)[0].text
        replayed = sign_as_exchange(letter("hi", to=[post.address], signed=False, Authentication_Results=claim))
        assert "can't prove" in post.send(replayed, sender=PRIYA)[0].text


def test_microsofts_own_check_stands_in_for_the_signature_that_it_broke(by_microsoft):
    post = by_microsoft
    assert "You asked: hi" in post.write("hi")[0].text
    forged = sign(letter("hi", to=[post.address], signed=False), "acme.example", key_of="forger")
    assert "can't prove" in post.send(forged)[0].text


@given(st.lists(st.sampled_from([*'()"\\; @=', "spf=pass", "smtp.mailfrom=", "acme.example", ");", ' "'])).map("".join))
def test_no_envelope_address_turns_a_true_header_into_a_pass(local):
    for written in (f'"{local}"', re.sub(r"[^\w.=]", "", local)):  # as SMTP allows it
        for verdict in ("pass", "fail"):
            sender = f"{written}@other.example"
            header = f"mx.google.com; spf={verdict} (google.com: domain of {sender} is) smtp.mailfrom={sender}; a=b"
            assert passed_for(header, "spf", "smtp.mailfrom") != "acme.example"


def test_an_address_with_words_after_it_reports_nothing():
    header = "mx.google.com; spf=pass smtp.mailfrom=a@acme.example x@other.example"
    assert passed_for(header, "spf", "smtp.mailfrom") == ""


def _notes_go_to(post, recall, work):
    work(minutes=5)
    hold_meeting(recall.bot)
    return {mail.recipients[0]: mail.text for mail in post.news()}


def test_a_members_invitation_takes_its_recipients_from_its_attendees(post, recall, work):
    others = ("ATTENDEE;CUTYPE=ROOM:mailto:room@acme.example", "ATTENDEE;CN=Nobody:invalid:nomail")
    raw = post.invitation(soon(minutes=5), *others, also_to=[LEE, PRIYA], signed=False)
    post.send(b"Cc: added@other.example\r\n" + sign_as_exchange(raw))
    mails = _notes_go_to(post, recall, work)
    assert mails.keys() == {DANA, LEE} and f"organization: {PRIYA}." in mails[DANA]


def test_the_attendees_of_an_invitation_that_a_member_only_forwards_get_nothing(post, recall, work):
    post.invite(soon(minutes=5), organizer=PRIYA, guests=[DANA, LEE])
    assert _notes_go_to(post, recall, work).keys() == {DANA}


def test_a_member_who_is_asked_to_confirm_is_shown_the_attendees(post):
    (doubt,) = post.invite(soon(hours=1), guests=[post.address, PRIYA], signed=False)
    assert f"Copied: {PRIYA}" in click(doubt.link("Confirm"), "GET").text
