from functools import partial

import pytest

from tests.standins import letters
from tests.standins.dns import Dns
from tests.standins.google import Google
from tests.standins.graph import Graph
from tests.standins.post import PASSWORD, Post, to_sendgrid
from tests.standins.smtp import Smtp
from willow.settings.environment import SMTP

TRIGGER = "/agents/support-agent/triggers/email"


@pytest.fixture
def dns(settings):
    with Dns() as standin:
        standin.records, settings.EMAIL_DNS_SERVER = letters.dkim_records(), standin.address
        yield standin


@pytest.fixture
def smtp(settings):
    with Smtp() as standin:
        settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": standin.port}, "BACKEND": SMTP}}
        settings.DEFAULT_FROM_EMAIL, settings.EMAIL_AGENT_DOMAIN = "Willow <willow@acme.example>", letters.DOMAIN
        settings.ANYMAIL = {"WEBHOOK_SECRET": PASSWORD}
        yield standin


@pytest.fixture
def post(site, dana, lee, custom_agent, dns, smtp, work):
    """Support Agent on the harness. Mail comes by a webhook, and leaves by SMTP."""
    assert dana.put(TRIGGER, {})["address"] == letters.AGENT
    return Post(letters.AGENT, partial(to_sendgrid, site), smtp, work)


@pytest.fixture
def by_ses(dana, lee, custom_agent, dns, work, settings, monkeypatch):
    from tests.standins.ses import Ses
    from triggers.email.transports.ses import on_starting

    with Ses() as ses:
        for name, value in ses.environment().items():
            monkeypatch.setenv(name, value)
        settings.MAILERS = {"default": {"BACKEND": "anymail.backends.amazon_ses.EmailBackend"}}
        settings.DEFAULT_FROM_EMAIL, settings.EMAIL_AGENT_DOMAIN = f"willow@{letters.DOMAIN}", letters.DOMAIN
        settings.EMAIL_SQS_URL, settings.EMAIL_SQS_WAIT_SECONDS = ses.queue, 0
        dana.put(TRIGGER, {})
        on_starting(roles=["scheduler"])
        yield Post(letters.AGENT, ses.deliver, ses, partial(work, seconds=6))


@pytest.fixture
def google(settings):
    with Google() as standin:
        settings.EMAIL_GOOGLE_URL = standin.url
        yield standin


@pytest.fixture
def graph(settings):
    with Graph() as standin:
        settings.EMAIL_GRAPH_URL = settings.EMAIL_MICROSOFT_LOGIN_URL = standin.url
        yield standin


def _by_account(account, dana, work):
    dana.put(TRIGGER, account.trigger_settings())
    work()
    return Post(account.address, account.deliver, account, partial(work, seconds=31))


@pytest.fixture
def by_google(dana, lee, custom_agent, dns, work, google):
    return _by_account(google, dana, work)


@pytest.fixture
def by_microsoft(dana, lee, custom_agent, dns, work, graph):
    return _by_account(graph, dana, work)


@pytest.fixture(params=["by_google", "by_microsoft"])
def by_account(request, site):
    return request.getfixturevalue(request.param)
