import base64
import hashlib
import hmac
import json
import re
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from tests.client import MEET, ZOOM
from tests.standins import google as google_answers
from tests.standins import graph as graph_answers
from tests.standins import letters
from tests.standins.letters import AGENT, DANA, LEE, PRIYA, letter
from tests.standins.post import PASSWORD, booked, click, hold_meeting, hook, signed_in, soon
from tests.standins.server import Response, StandIn
from tests.web import visitor
from triggers.email.checks import check_mail

TRIGGER = "/agents/support-agent/triggers/email"


@pytest.mark.parametrize("way", ["post", "by_ses", "by_google", "by_microsoft"])
def test_invite_reschedule_cancel_and_summary_by_each_way(request, way, recall, work, harness):
    post, start = request.getfixturevalue(way), soon(hours=2)

    confirmation, acceptance = post.invite(start, also_to=[LEE, PRIYA])
    assert booked(recall) == [(start, MEET)]
    assert confirmation.recipients == [DANA] and "I'll join the Google Meet call" in confirmation.text
    assert post.address in acceptance["From"] and acceptance.part("calendar").get_param("method") == "REPLY"
    answer = acceptance.part("calendar").get_content()
    assert answer.count("ATTENDEE") == 1 and f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{post.address}" in answer
    times = {f"DTSTART:{letters.utc(start)}", f"DTEND:{letters.utc(start + timedelta(minutes=30))}"}
    assert {*times, "SUMMARY:Pricing review"} <= set(answer.splitlines())

    forged = letters.sign(post.invitation(start, method="CANCEL", sequence=9, signed=False), "acme.example", key_of="x")
    (doubt,) = post.send(forged)
    assert doubt.recipients == [DANA] and "can't prove" in doubt.text and booked(recall) == [(start, MEET)]

    post.invite(later := soon(hours=3), url=ZOOM, sequence=1, also_to=[LEE, PRIYA])
    post.invite(soon(hours=5), uid="other")
    assert len(booked(recall)) == 2
    (cancelled,) = post.invite(soon(hours=5), uid="other", method="CANCEL", sequence=1)
    assert booked(recall) == [(later, ZOOM)] and "It was cancelled" in cancelled.text

    work(hours=3)
    hold_meeting(recall.in_calls[0])
    mails = post.news()
    assert sorted(mail.recipients for mail in mails) == [[DANA], [DANA], [LEE]]
    summary, ask = (mail for mail in mails if mail.recipients == [DANA])
    assert "Summary of 1 lines." in summary.text and "Summary of 1 lines." in summary.html
    assert confirmation["In-Reply-To"] in summary["References"]
    assert summary["Subject"] == "Re: Invitation: Pricing review"
    (released,) = post.press(ask, "Release the notes")
    assert released.recipients == [PRIYA] and "Summary of 1 lines." in released.text

    (answer,) = post.write("What did we decide?", reply_to=summary, cc=[PRIYA])
    assert answer.recipients == [DANA] and "You asked: What did we decide?" in answer.text
    assert harness.turns[-1]["meeting"]["transcript"][0]["text"] == "We agreed to ship on Friday."
    assert recall.in_calls == []


def test_ses_is_believed_only_on_its_own_dmarc_verdict_and_a_bad_notice_blocks_nothing(by_ses, dana):
    ses = by_ses.outbox
    ses.sqs.send_message(QueueUrl=ses.queue, MessageBody="not a notice")
    ses.deliver(letter("bounced"), sender="")
    claim = {"Authentication_Results": "amazonses.com; dmarc=pass header.from=acme.example"}
    ses.deliver(letter("claimed", signed=False, **claim), dmarc="PROCESSING_FAILED")
    ses.deliver(letter("vouched for", signed=False), dmarc="PASS", repeats=2)
    ses.deliver(letter("inline"), recipients=["nobody@agents.acme.example", AGENT.upper()], in_s3=False)
    openings = sorted(mail.text.split("\n")[0][:24] for mail in by_ses.news())
    assert openings == ["A mail came in your name", "You asked: inline", "You asked: vouched for"]
    left = ses.sqs.get_queue_attributes(QueueUrl=ses.queue, AttributeNames=["All"])["Attributes"]
    assert left["ApproximateNumberOfMessages"] == left["ApproximateNumberOfMessagesNotVisible"] == "0"
    assert check_mail().state == "ok"


def _mailgun(raw, site):
    signature = hmac.new(b"key", b"17token", hashlib.sha256).hexdigest()
    fields = {"timestamp": "17", "token": "token", "signature": signature}
    return {"data": {**fields, "body-mime": raw, "sender": DANA, "recipient": AGENT}}


def _mandrill(raw, site):
    events = json.dumps([{"event": "inbound", "msg": {"raw_msg": raw.decode(), "email": AGENT}}])
    signed = f"{site.replace('//', f'//{PASSWORD}@')}/hooks/mail/mandrill/mimemandrill_events{events}"
    signature = base64.b64encode(hmac.digest(b"key", signed.encode(), "sha1"))
    return {"data": {"mandrill_events": events}, "headers": {"X-Mandrill-Signature": signature}}


def _mailersend(raw, site):
    data = {"raw": raw.decode(), "sender": {"email": DANA}, "recipients": {"rcptTo": [{"email": AGENT}]}}
    body = json.dumps({"type": "inbound.message", "data": data}).encode()
    return {"data": body, "headers": {"Signature": hmac.new(b"key", body, hashlib.sha256).hexdigest()}}


def _postal(raw, site):
    body = json.dumps({"message": base64.b64encode(raw).decode(), "base64": True, "mail_from": DANA, "rcpt_to": AGENT})
    signature = letters.key("postal").sign(body.encode(), padding.PKCS1v15(), hashes.SHA1())
    return {"data": body, "headers": {"X-Postal-Signature": base64.b64encode(signature)}}


def _postmark(raw, site):
    return {"json": {"RawEmail": raw.decode(), "OriginalRecipient": AGENT}}


def _sparkpost(raw, site):
    content = {"email_rfc822": raw.decode(), "email_rfc822_is_base64": False}
    return {"json": [{"msys": {"relay_message": {"content": content, "msg_from": DANA, "rcpt_to": AGENT}}}]}


def test_each_webhook_hands_over_the_signed_bytes_and_needs_its_password_and_signature(post, site, settings):
    public = letters.key("postal").public_key()
    postal = public.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    keys = ("MAILGUN_WEBHOOK_SIGNING_KEY", "MANDRILL_WEBHOOK_KEY", "MAILERSEND_INBOUND_SECRET")
    settings.ANYMAIL = {
        **settings.ANYMAIL,
        **dict.fromkeys(keys, "key"),
        "POSTAL_WEBHOOK_KEY": base64.b64encode(postal).decode(),
    }
    for write in (_mailgun, _mandrill, _mailersend, _postal, _postmark, _sparkpost):
        provider = write.__name__[1:]
        request = write(letter(f"Grüße über {provider}"), site)
        assert hook(site, provider, "willow:wrong", **request).status_code == 403
        assert post.news() == []
        assert hook(site, provider, **request).ok and hook(site, provider, **request).ok, provider
        (answer,) = post.news()
        assert f"You asked: Grüße über {provider}" in answer.text

    unsigned = _mailgun(letter("hi"), site)["data"] | {"signature": "0"}
    assert hook(site, "mailgun", data=unsigned).status_code == 403
    assert "raw MIME" in hook(site, "postmark", json={"TextBody": "hi"}).json()["detail"]
    settings.ANYMAIL = {}
    assert hook(site, "postmark", **_postmark(letter("hi"), site)).status_code == 404


class Postmark(StandIn):
    def handle(self, request):
        return Response(200, {"ErrorCode": 0, "Message": "OK", "MessageID": "p1", "To": request.json["To"]})


def test_a_service_that_takes_no_calendar_part_gets_the_acceptance_as_an_attachment(post, settings):
    with Postmark() as postmark:
        settings.MAILERS = {"default": {"BACKEND": "anymail.backends.postmark.EmailBackend"}}
        settings.ANYMAIL = {**settings.ANYMAIL, "POSTMARK_SERVER_TOKEN": "t", "POSTMARK_API_URL": postmark.url}
        post.invite(soon(hours=1))
    (attached,) = postmark.requests[1].json["Attachments"]
    calendar = base64.b64decode(attached["Content"])
    assert 'method="REPLY"' in attached["ContentType"] and b"PARTSTAT=ACCEPTED" in calendar
    assert calendar.count(b"\r\n") == calendar.count(b"\n") > 5


class Resend(StandIn):
    def handle(self, request):
        return Response(200, {"id": "r1"})


def test_resend_takes_the_acceptance(post, settings):
    with Resend() as resend:
        settings.MAILERS = {"default": {"BACKEND": "anymail.backends.resend.EmailBackend"}}
        settings.ANYMAIL = {**settings.ANYMAIL, "RESEND_API_KEY": "t", "RESEND_API_URL": resend.url}
        post.invite(soon(hours=1))
    (attached,) = resend.requests[1].json["attachments"]
    assert attached["filename"] == "reply.ics" and 'method="REPLY"' in attached["content_type"]


class MailerSend(StandIn):
    def __init__(self):
        super().__init__()
        self.taken = []

    def handle(self, request):
        if "headers" in request.json:
            return Response(422, {"message": "Upgrade", "errors": {"headers": ["Not on your plan"]}})
        self.taken.append(request.json)
        return Response(202, headers={"X-Message-Id": "m1", "Content-Type": "text/html"})


def test_mailersend_gets_no_header_that_its_plans_refuse_and_a_refusal_is_logged(post, settings, caplog):
    with MailerSend() as service:
        settings.MAILERS = {"default": {"BACKEND": "anymail.backends.mailersend.EmailBackend"}}
        settings.ANYMAIL = {**settings.ANYMAIL, "MAILERSEND_API_TOKEN": "t", "MAILERSEND_API_URL": service.url}
        post.write("hi", Message_ID="<1@a>")
        service.fail("POST", "", Response(422, {"message": "The walrus", "errors": {"to.0.email": ["No walrus"]}}))
        post.write("again")
    assert [each["in_reply_to"] for each in service.taken] == ["<1@a>"]
    assert "with 422 (no code); fields: errors.to.0.email" in caplog.text and "walrus" not in caplog.text


def test_a_mail_that_gmail_took_is_not_sent_again_when_its_new_id_cannot_be_read(by_google, google):
    google.fail("GET", "messages/sent", Response(500))
    assert len(by_google.write("hi")) == 1 and by_google.news() == []


def test_an_accounts_refusal_is_logged_by_its_code(by_account, caplog):
    by_account.outbox.fail("POST", "send", Response(400, {"error": {"code": "BadRecipient", "message": "A walrus"}}))
    by_account.write("hi")
    assert "with 400 (BadRecipient)" in caplog.text and "walrus" not in caplog.text


def test_an_account_is_read_through_paging_expired_state_and_throttling(by_account, work):
    account = by_account.outbox
    assert len(by_account.write("first")) == 1
    for number in range(5):
        account.deliver(letter(f"question {number}", to=[account.address]))
    account.expire_sync_state()
    throttled = google_answers.THROTTLED if isinstance(account, google_answers.Google) else graph_answers.THROTTLED
    account.fail("GET", "history|delta", throttled)
    account.fail("POST", "send", throttled)
    account.fail("GET", account.inbox[1][0], Response(500), times=1000)
    for _ in range(3):
        work(seconds=60)
    assert sorted(mail.text.split("\n")[0] for mail in by_account.news()) == [
        f"You asked: question {n}" for n in range(1, 5)
    ]


def test_lost_access_shows_on_the_trigger_and_in_the_doctor_until_it_is_back(by_account, dana, work):
    by_account.outbox.revoked = True
    assert by_account.write("anyone there?") == []
    assert dana.get(TRIGGER)["problem"].startswith("Reading mail: ") and check_mail().state == "broken"
    by_account.outbox.revoked = False
    work(minutes=3)
    assert len(by_account.news()) == 1 and dana.get(TRIGGER)["problem"] == ""


def test_an_accounts_settings_are_tried_first_and_its_secrets_never_shown(dana, lee, agent, google, graph):
    good, microsoft = google.trigger_settings(), graph.trigger_settings()
    for settings, why in [
        (good | {"google_key": "{}"}, "google_key: must be the whole JSON key"),
        (good | {"address": "ceo@acme.example"}, "did not accept the key"),
        (good | {"address": AGENT.partition("@")[0]}, "address: must be the account's own"),
        (microsoft | {"microsoft_secret": "wrong"}, "did not accept the client ID and secret"),
        (microsoft | {"microsoft_tenant": "unknown.example"}, "does not know this tenant"),
        (microsoft | {"address": "nobody@acme.example"}, "must be a mailbox in this tenant"),
    ]:
        assert why in dana.put(TRIGGER, settings, expect=422)["detail"]
    user = {"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "granted"}
    for settings in (good, good | {"google_key": json.dumps(user)}, microsoft):
        shown = dana.put(TRIGGER, settings)
        assert shown["address"] == google.address and not shown.keys() & {"google_key", "microsoft_secret"}
    graph.address = LEE
    assert "belongs to a member" in dana.put(TRIGGER, graph.trigger_settings(), expect=409)["detail"]


def test_graph_s_token_goes_to_no_other_host(by_microsoft, graph, dana):
    with StandIn() as elsewhere:
        graph.fail("GET", "delta", Response(200, {"value": [], "@odata.nextLink": f"{elsewhere.url}/v1.0/next"}))
        by_microsoft.news()
    assert elsewhere.requests == [] and "another host" in dana.get(TRIGGER)["problem"]


def test_exchanges_mark_of_internal_mail_counts_only_when_chosen(by_microsoft, graph, dana):
    def write(**envelope):
        raw = letter("hi", to=[graph.address], signed=False, X_MS_Exchange_Organization_AuthAs="Internal")
        return by_microsoft.send(raw, **envelope)[0].text

    assert "can't prove" in write(internal=True)
    dana.put(TRIGGER, graph.trigger_settings() | {"trust_exchange": True})
    assert "You asked: hi" in write(internal=True) and "can't prove" in write()


def test_addresses_are_unique_across_organizations(post, outsider, dana):
    outsider.add_agent()
    theirs = outsider.put(TRIGGER, {})["address"]
    assert theirs != AGENT and theirs.startswith("support-agent-") and outsider.put(TRIGGER, {})["address"] == theirs
    outsider.put(TRIGGER, {"address": AGENT}, expect=409)
    outsider.put(TRIGGER, {"address": "me@elsewhere.example"}, expect=422)
    assert post.send(letter("hi", to=[theirs]), recipients=[theirs]) == []
    assert dana.put(TRIGGER, {"address": "Notes"})["address"] == "notes@agents.acme.example"


def test_with_nothing_set_up_mail_is_off_and_says_what_to_set(dana, agent, settings):
    from django.core.mail import send_mail

    from willow.errors import Refusal

    settings.MAILERS = {"default": {"BACKEND": "willow.mail.Off"}}
    shown = dana.put(TRIGGER, {})
    assert shown["address"] == "" and "EMAIL_FROM" in shown["problem"] and check_mail().state == "off"
    with pytest.raises(Refusal, match="Mail is off"):
        send_mail("Hello", "Hello", None, [DANA])


def test_a_busy_mail_server_is_tried_again_and_a_refusal_sends_the_summary_to_the_inbox(post, smtp, recall, work, dana):
    smtp.refusals[DANA] = "451 Try later"
    assert post.write(f"join {MEET}") == []
    smtp.refusals.clear()
    work(seconds=5)
    assert len(post.news()) == 1
    smtp.refusals[DANA] = "550 No such user"
    hold_meeting(recall.bot)
    assert post.news() == []
    assert dana.member.notices.get(kind="summary").text == "Summary of 1 lines." and recall.bot.media_deleted


def test_a_private_notice_comes_by_mail_and_its_button_acts_only_on_a_post_by_its_member(post, dana, lee, bring):
    meeting, _ = bring()
    lee.book()
    (notice,) = post.news()
    assert notice.recipients == [DANA] and notice["From"] == "Willow <willow@acme.example>"
    link = notice.link("Share the notes")
    assert "/sign-in" in click(link).url and signed_in(LEE, link).post(link).status == 403

    assert signed_in(DANA, link).post(link, {"csrfmiddlewaretoken": ""}).status == 403
    browser = visitor.Visitor(link)
    (way_back,) = re.findall(r'name="next" value="(.+?)"', browser.get(link).html)
    page = browser.post("/sign-in", {"login": DANA, "password": visitor.PASSWORD, "next": way_back})
    assert "Lee also asked" in page.text and "csrfmiddlewaretoken" in page.html and browser.http.head(link).ok
    lee.get(f"/meetings/{meeting['id']}/transcript", expect=403)
    assert click(link.replace("/act/n-", "/act/m-")).status_code == 404
    assert "Shared with Lee" in browser.post(link).text
    lee.get(f"/meetings/{meeting['id']}/transcript")
