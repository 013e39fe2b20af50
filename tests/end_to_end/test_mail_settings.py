import pytest

from tests.standins.smtp import Smtp
from triggers.email.checks import check_mail
from willow.settings.environment import SMTP


@pytest.mark.parametrize(
    ("written", "shown"),
    [("Acme Inc.", "Acme Inc."), ("Zoë, of Acme [AI]", "Zoë, of Acme [AI]"), ('"Acme, Inc."', "Acme, Inc.")],
)
def test_the_servers_sender_may_have_any_name(written, shown, installation):
    with Smtp() as smtp:
        variables = smtp.environment() | {"EMAIL_FROM": f"{written} <willow@acme.example>"}
        installation.run("sendtestemail", "dana@acme.example", **variables)
    (sender,) = smtp.sent[0]["From"].addresses
    assert (sender.display_name, sender.addr_spec) == (shown, "willow@acme.example")


@pytest.mark.parametrize(
    ("written", "works"),
    [("Willow <w@acme.example> (bot)", True), ("Willow", False), ("a@acme.example, b@acme.example", False)],
)
def test_doctor_names_a_sender_that_is_not_one_address(written, works, database, settings):
    with Smtp() as smtp:
        settings.DEFAULT_FROM_EMAIL = written
        settings.MAILERS = {"default": {"BACKEND": SMTP, "OPTIONS": {"host": "127.0.0.1", "port": smtp.port}}}
        finding = check_mail()
    assert ("EMAIL_FROM is not one address" not in str(finding)) == ("Sends as" in str(finding)) == works
