"""The mail around one agent, by any way in and out: what people send it, and what they get back."""

from datetime import UTC, datetime, timedelta

import requests

from tests.standins import letters
from tests.web import visitor

PASSWORD = "willow:hook-password"


def hook(site, provider, password=PASSWORD, **request):
    with requests.Session() as http:
        http.trust_env = False
        return http.post(f"{site}/hooks/mail/{provider}/mime", auth=tuple(password.split(":")), timeout=30, **request)


def to_sendgrid(site, raw, recipients=(letters.AGENT,), sender="bounces@mail.example", spf="pass"):
    envelope = f'{{"from": "{sender}", "to": {list(recipients)}}}'.replace("'", '"')
    fields = {"email": (None, raw), "envelope": (None, envelope), "SPF": (None, spf)}
    hook(site, "sendgrid", files=fields).raise_for_status()


def soon(**delta):
    return datetime.now(UTC).replace(microsecond=0) + timedelta(**delta)


def click(url, method="POST"):
    with requests.Session() as http:
        http.trust_env = False
        return http.request(method, url, timeout=30)


def signed_in(address, site):
    from django.core.cache import cache

    from willow.orgs.models import Member

    member = Member.objects.get(email=address)
    if not member.check_password(visitor.PASSWORD):
        member.set_password(visitor.PASSWORD)
        member.save(update_fields=["password"])
    cache.clear()  # sign-ins are throttled
    browser = visitor.Visitor(site)
    browser.sign_in(address)
    return browser


class Post:
    """Each action returns the mails that came of it."""

    def __init__(self, address, deliver, outbox, settle):
        self.address, self.deliver, self.outbox, self.settle = address, deliver, outbox, settle
        self._read = 0

    def news(self):
        self.settle()
        sent = self.outbox.sent
        new, self._read = sent[self._read :], len(sent)
        return new

    def send(self, raw, **envelope):
        self.deliver(raw, **envelope)
        return self.news()

    def write(self, text, also_to=(), **fields):
        return self.send(letters.letter(text, to=[self.address, *also_to], **fields))

    def invitation(self, start, *lines, by=letters.DANA, also_to=(), cc=(), signed=True, headers=(), **event):
        calendar = letters.ics(start, *lines, **{"organizer": by, "guests": [self.address, *also_to], **event})
        fields = {"subject": "Invitation: Pricing review", "Auto_Submitted": "auto-generated", **dict(headers)}
        return letters.letter(by=by, to=[self.address, *also_to], cc=cc, calendar=calendar, signed=signed, **fields)

    def invite(self, *arguments, **fields):
        return self.send(self.invitation(*arguments, **fields))

    def press(self, mail, label):
        """As its recipient, who signs in if asked to."""
        browser = visitor.Visitor(link := mail.link(label))
        if browser.get(link).path == "/sign-in":
            browser = signed_in(mail.recipients[0], link)
        page = browser.post(link)
        assert page.status == 200 and "Done" in page.text, page.text
        return self.news()


def booked(recall):
    """The start and link of each bot that is still to come or in its call."""
    return [(call.join_at, call.order["meeting_url"]) for call in recall.in_calls]


def hold_meeting(call, words="We agreed to ship on Friday."):
    call.admit()
    call.speak("Tomas", words)
    call.end()
