import json

from tests.client import MEET
from tests.process import eventually
from tests.standins import letters
from tests.standins.dns import Dns
from tests.standins.letters import AGENT, DANA, PRIYA, ics, letter
from tests.standins.post import PASSWORD, booked, hold_meeting, soon, to_sendgrid
from tests.standins.smtp import Smtp
from tests.web import visitor


def test_an_invitation_reaches_its_summary_through_the_real_server(installation):
    willow, recall = installation, installation.recall
    with Dns() as dns, Smtp() as smtp:
        dns.records = letters.dkim_records()
        willow.variables |= smtp.environment() | {
            "EMAIL_AGENT_DOMAIN": letters.DOMAIN,
            "EMAIL_DNS_SERVER": dns.address,
            "EMAIL_ANYMAIL": json.dumps({"WEBHOOK_SECRET": PASSWORD}),
        }
        dana = willow.set_up()
        willow.serve()
        dana.add_agent()
        assert dana.put("/agents/support-agent/triggers/email", {})["address"] == AGENT

        start = soon(hours=1)
        versions = [ics(soon(hours=2)), ics(start, sequence=2), ics(soon(hours=3), sequence=1)]
        for calendar in versions:
            to_sendgrid(willow.url, letter(calendar=calendar, cc=[PRIYA]))
        eventually(lambda: booked(recall) == [(start, MEET)])
        to_sendgrid(willow.url, letter(calendar=ics(soon(), sequence=3), cc=[PRIYA]))
        eventually(lambda: booked(recall) == [(None, MEET)])
        hold_meeting(recall.in_calls[0], "We decided to ship on Friday.")

        (ask,) = eventually(lambda: [mail for mail in smtp.sent if "Release the notes" in mail.text])
        assert {address for mail in smtp.sent for address in mail.recipients} == {DANA}
        browser = visitor.Visitor(willow.url)
        browser.post(willow.run("password", DANA).stdout.strip(), {"name": "Dana", "password": visitor.PASSWORD})
        assert browser.post(ask.link("Release the notes")).status == 200
        (notes,) = eventually(lambda: [mail for mail in smtp.sent if mail.recipients == [PRIYA]])
        assert "ship on Friday" in notes.html
    assert "Traceback" not in willow.log.read_text()
