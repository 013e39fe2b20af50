"""The cast, and a Willow in this process that is called over real HTTP. Jobs run when a test calls `work()`."""

import fcntl
import hashlib
import ipaddress
import os
import shutil
import socket
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
import pytest
import time_machine
from django.apps import apps
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from hypothesis import settings as hypothesis_settings

from tests import environment
from tests.client import MEET, Client
from tests.process import Installation
from tests.standins.harness import Harness
from tests.standins.models import Models
from tests.standins.recall import Recall

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
hypothesis_settings.load_profile("seeded")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("WILLOW_TEST_SKIP_NOTHING") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A test that would reach another machine fails before any connection is made."""
    connect = socket.socket.connect

    def guarded(self, address):
        if (
            self.family != socket.AF_UNIX
            and address[0] != "localhost"
            and not ipaddress.ip_address(address[0]).is_loopback
        ):
            pytest.fail(f"A test tried to reach {address[0]}")
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", guarded)


class QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def web_server():
    from willow.wsgi import application

    server = ThreadedWSGIServer(("127.0.0.1", 0), QuietHandler, connections_override={})
    server.set_app(application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


@pytest.fixture
def database(django_db_setup, django_db_blocker):
    """Real commits, and empty tables afterwards. Django's own flush takes longer than most tests do."""
    from django.db import connection, transaction

    with django_db_blocker.unblock():
        yield
        tables = connection.introspection.django_table_names(only_existing=True, include_views=False)
        with transaction.atomic(), connection.cursor() as cursor:
            for table in tables:
                cursor.execute(f'DELETE FROM "{table}"')
        connection.close()


@pytest.fixture(scope="session")
def empty_sqlite(pytestconfig):
    """Migrating takes longer than a hundred tests, so a migrated file is kept until a migration changes."""
    sources = sorted(path for app in apps.get_app_configs() for path in Path(app.path).glob("migrations/*.py"))
    folder = pytestconfig.cache.mkdir("schema")
    kept = folder / hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    with (folder / "lock").open("w") as lock, tempfile.TemporaryDirectory() as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            Installation(scratch, shared=False).run("migrate")
            shutil.move(f"{scratch}/data/willow.sqlite3", kept)
    return kept


@pytest.fixture(scope="session")
def django_db_setup(request, django_test_environment, django_db_blocker):
    from django.db import connection
    from django.test.utils import setup_databases, teardown_databases

    if embedded := connection.vendor != "postgresql":
        shutil.copy(request.getfixturevalue("empty_sqlite"), connection.settings_dict["TEST"]["NAME"])
    with django_db_blocker.unblock():
        made = setup_databases(verbosity=0, interactive=False, keepdb=embedded, serialized_aliases=[])
    yield
    with django_db_blocker.unblock():
        if embedded:
            teardown_databases(made, verbosity=0)
            return
        connection.close()
        connection.close_pool()
        # By force, since one of this process's server threads may still hold a connection.
        with psycopg.connect(environment.POSTGRESQL, autocommit=True) as server:
            server.execute(f"DROP DATABASE {connection.settings_dict['NAME']} WITH (FORCE)")


@pytest.fixture
def site(database, web_server, settings):
    """Willow's address."""
    settings.BASE_URL, settings.ALLOW_PRIVATE_HOSTS = web_server, ["127.0.0.1"]
    return web_server


@pytest.fixture
def clock():
    with time_machine.travel(time.time()) as traveller:
        yield traveller


@pytest.fixture
def still_clock(clock):
    """Only `work` moves the time, so a busy machine changes nothing."""
    clock.move_to(time.time(), tick=False)


@pytest.fixture
def work(site, clock):
    """`work()` runs every job that is due; `work(seconds=30)` lets that much time pass first."""
    from willow.outbox.models import Job
    from willow.outbox.scheduler import drain

    def run(**passing):
        drain()
        if passing:
            clock.shift(timedelta(**passing))
            drain()
        # A retry gives its reason in words; a crash leaves only the name of an exception.
        assert not list(Job.objects.filter(error__regex=r"^\w+$").values_list("key", "error"))

    return run


@pytest.fixture
def at_ten(work):
    """For what goes by the hour: reminders wait for the morning, and "tomorrow" is in doubt after midnight."""
    now = datetime.now(UTC)
    work(seconds=((now + timedelta(days=1)).replace(hour=10, minute=0) - now).total_seconds())


def _client(site, member):
    from willow.orgs.keys import create_key

    return Client(site, create_key(member), member)


@pytest.fixture
def dana(site):
    """Acme's admin."""
    from willow.orgs.actions import NewOrganization, create_organization

    member = create_organization(NewOrganization(name="Acme", admin="dana@acme.example"))
    member.name = "Dana"
    member.save()
    return _client(site, member)


@pytest.fixture
def lee(site, dana):
    """A member of Acme."""
    from willow.orgs.actions import NewMember, add_member

    return _client(site, add_member(dana.member, NewMember(email="lee@acme.example", name="Lee")))


@pytest.fixture
def outsider(site, dana):
    """Another organization's admin."""
    from willow.orgs.actions import NewOrganization, create_organization

    return _client(site, create_organization(NewOrganization(name="Other", admin="olga@other.example")))


@pytest.fixture
def recall(site, settings):
    with Recall() as standin:
        settings.RECALL_API_KEY, settings.RECALL_BASE_URL = standin.key, standin.url
        settings.RECALL_WEBHOOK_SECRETS = [standin.secret]
        standin.status_url = f"{site}/hooks/recall"
        yield standin


@pytest.fixture
def harness():
    with Harness() as standin:
        yield standin


@pytest.fixture
def models(monkeypatch):
    from agents.platforms.willow import vendors

    with Models() as standin:
        for name, value in standin.environment().items():
            monkeypatch.setenv(name, value)
        vendors.shared_model.cache_clear()  # its clients hold the last stand-in's address
        yield standin


@pytest.fixture
def agent(dana, recall):
    """Support Agent, with no model."""
    return dana.add_agent()


@pytest.fixture
def custom_agent(dana, recall, harness):
    """Support Agent, on the harness."""
    return dana.add_agent(harness=harness)


@pytest.fixture
def bring(dana, recall, work):
    """Takes the agent into a call, and returns the meeting and the call."""

    def bring(url=MEET, by=dana, **fields):
        meeting = by.book(url, **fields)
        work()
        call = list(recall.bots.values())[-1].admit()
        work()
        return meeting, call

    return bring


@pytest.fixture(scope="session")
def migrated(request, tmp_path_factory):
    """Migrating takes longer than most tests of real processes do, so they copy this one's empty tables."""
    with Installation(tmp_path_factory.mktemp("migrated")) as willow:
        if willow.shared:
            willow.run("migrate")
        else:
            (willow.folder / "data").mkdir(mode=0o700)
            shutil.copy(request.getfixturevalue("empty_sqlite"), willow.folder / "data/willow.sqlite3")
        yield willow


@pytest.fixture
def installation(tmp_path, migrated):
    """Willow as real processes, not yet started, with Recall's stand-in as `.recall`."""
    with Recall() as recall, Installation(tmp_path, like=migrated, **recall.environment()) as willow:
        recall.status_url, recall.retries, willow.recall = f"{willow.url}/hooks/recall", 30, recall
        yield willow
