"""Whatever a subject, a name or a sender's Message-ID holds, the mail can be written and has only its own headers."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agents.models import Agent
from tests.standins.letters import DANA, Sent
from triggers.email.composing import Draft, as_bytes, compose
from triggers.email.models import Mailbox
from triggers.email.reading.headers import Mail

HEADERS = {
    *("MIME-Version", "Content-Type", "Subject", "From", "To", "Date", "Message-ID"),
    *("Auto-Submitted", "X-Auto-Response-Suppress"),
}
SECOND_HEADER = "=?utf-8?q?a=0D=0ABcc:_x?="
OUTLOOK = f"AM0PR02MB4561{'A1B2C3D4' * 8}@AM0PR02MB4561.eurprd02.prod.outlook.com"

marks = st.sampled_from([*'()[]@,;:\\".=?', "a", "word", "x" * 80, SECOND_HEADER])
ids = st.lists(marks, min_size=1, max_size=6).map("".join)
texts = st.lists(marks | st.sampled_from([" ", "Zoë", "会議", "<b>", "\u2028"]), max_size=12).map("".join)


def sent(subject="Hello", name="Ada", headers=None):
    mailbox = Mailbox(agent=Agent(name=name), name="ada@acme.example")
    mail = Sent(as_bytes(compose(Draft("1", DANA, subject, "Hi", "Ada", headers=headers or {}), mailbox.sender)))
    assert set(mail.mail) == HEADERS | set(headers or ())
    assert mail.recipients == [DANA] and mail.text.startswith("Hi")
    return mail


@given(texts)
@example(SECOND_HEADER)
def test_a_subject_stays_text(subject):
    assert "".join(sent(subject=subject)["Subject"].split()) == "".join(subject.split())


@given(texts)
@example(SECOND_HEADER)
@example('Zoë, the "AI" (agent) of ' + "会議" * 30)
def test_an_agents_name_stays_a_name(name):
    (sender,) = sent(name=name)["From"].addresses
    assert sender.addr_spec == "ada@acme.example"
    assert "".join(sender.display_name.split()) == "".join(name.split())


def reply_to(written):
    parent = Mail(f"Message-ID: <{written}>\n\n".encode()).message_id
    return Mail(sent(headers={"In-Reply-To": parent, "References": f"<first@a> {parent}"}).raw)


@given(ids)
def test_a_mail_with_a_malformed_id_can_be_answered(written):
    assert reply_to(written).header("References").startswith("<first@a>")


@pytest.mark.parametrize("written", [OUTLOOK, "CAB+x=y_z-1@mail.gmail.com", "1$2$3@[10.0.0.1]", "no-domain"])
def test_a_reply_names_its_parent_exactly(written):
    assert reply_to(written).header("In-Reply-To") == f"<{written}>"
