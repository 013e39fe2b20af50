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


@pytest.mark.parametrize("written", ["Willow", "Willow <willow@acme.example", "a@acme.example, b@acme.example"])
def test_a_sender_that_is_not_one_address_stops_the_start_by_name(written, installation):
    done = installation.run("doctor", check=False, EMAIL_HOST="127.0.0.1", EMAIL_FROM=written)
    assert done.returncode and "EMAIL_FROM must be" in done.stderr
