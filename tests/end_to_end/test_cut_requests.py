"""Nobody acts on half a request."""

import json

import requests

from tests.client import AGENT
from tests.cutting import send_up_to
from tests.process import eventually
from tests.standins import letters, post
from tests.standins.dns import Dns
from tests.standins.receiver import Receiver
from tests.standins.smtp import Smtp
from tests.web import visitor


def test_a_stand_in_ignores_half_a_request():
    with Receiver() as receiver:
        assert send_up_to(b"half", requests.Request("POST", f"{receiver.url}/", data="one half").prepare()) == b""
        assert not receiver.requests


def test_willow_takes_neither_half_a_form_nor_half_a_mail(installation, harness):
    willow = installation
    with Dns() as dns, Smtp() as smtp:
        dns.records = letters.dkim_records()
        willow.variables |= smtp.environment() | {
            "EMAIL_AGENT_DOMAIN": letters.DOMAIN,
            "EMAIL_DNS_SERVER": dns.address,
            "EMAIL_ANYMAIL": json.dumps({"WEBHOOK_SECRET": post.PASSWORD}),
        }
        dana = willow.set_up()
        willow.serve()
        dana.add_agent(harness=harness)
        dana.put(f"/agents/{AGENT}/triggers/email", {})

        browser = visitor.Visitor(willow.url)
        browser.post(
            willow.run("password", letters.DANA).stdout.strip(), {"name": "Dana", "password": visitor.PASSWORD}
        )
        form = {"csrfmiddlewaretoken": browser.http.cookies["csrftoken"], "text": "Delete the drafts, but not today"}
        chat = requests.Request("POST", f"{willow.url}/agents/{AGENT}/chat", data=form)
        send_up_to(b"%2C+but", browser.http.prepare_request(chat))

        raw = letters.letter("Send the offer, but not today", signed=True)
        parts = {"envelope": (None, json.dumps({"from": letters.DANA, "to": [letters.AGENT]})), "email": (None, raw)}
        hook = f"{willow.url}/hooks/mail/sendgrid/mime"
        mail = requests.Request("POST", hook, files=parts, auth=tuple(post.PASSWORD.split(":"))).prepare()
        send_up_to(b", but", mail)
        send_up_to(b", but", mail, chunked=True)

        assert browser.http.send(browser.http.prepare_request(chat), allow_redirects=False).ok
        post.to_sendgrid(willow.url, raw)
        eventually(lambda: smtp.sent and len(harness.turns) > 1)
        assert ["but not today" in turn["text"] for turn in harness.turns] == [True, True]
        assert ["but not today" in each.text for each in smtp.sent] == [True]
    assert "Traceback" not in willow.log.read_text()
