import pytest

from tests.standins.smtp import Smtp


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
