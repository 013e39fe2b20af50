"""The quick reads and writes give what Django's own do."""

from datetime import timedelta

import pytest
from django.db import DatabaseError, IntegrityError, OperationalError, connection, transaction
from django.forms import model_to_dict
from django.utils import timezone

from agents.models import Agent, Session
from willow import rows
from willow.database import execute, release_connection


def test_a_prepared_query_returns_what_its_queryset_does(dana, custom_agent):
    def sessions(agent_id, since):
        found = Session.objects.filter(agent_id=agent_id, created_at__gte=since, trigger="api")
        return found.select_related("agent__organization", "bot").order_by("key")

    agent, now = Agent.objects.get(), timezone.now()
    for key, days in [("b", 0), ("a", 1), ("old", 9)]:
        session = Session(agent=agent, member=dana.member, key=key, trigger="api", place={"é": [1]})
        session.created_at = now - timedelta(days=days)
        rows.insert(session)
    arguments = (str(agent.pk), now - timedelta(days=2))
    quick, plain = rows.prepared(sessions)(*arguments), list(sessions(*arguments))
    assert [session.key for session in quick] == ["a", "b"]
    for part in (lambda session: session, lambda session: session.agent, lambda session: session.agent.organization):
        assert [model_to_dict(part(each)) for each in quick] == [model_to_dict(part(each)) for each in plain]
    assert quick[0].place == {"é": [1]} and quick[0].agent.config["url"] and not hasattr(quick[0], "bot")


def test_an_update_writes_only_its_fields_and_only_while_its_condition_holds(lee, custom_agent):
    agent = Agent.objects.get()
    agent.name = "Unsaved"
    assert not rows.update(agent, {"platform": ("willow", "cursor")}, instructions="no")
    assert rows.update(agent, {"platform": ("custom",)}, config={"url": "x"}, owner=lee.member)
    stored = Agent.objects.get()
    assert (stored.name, stored.instructions, stored.config) == ("Support Agent", "", {"url": "x"})
    assert stored.owner == agent.owner == lee.member


def test_a_row_that_is_stored_already_is_left_as_it_is(dana, custom_agent):
    def session(trigger):
        return Session(agent=Agent.objects.get(), member=dana.member, key="same", trigger=trigger)

    assert [rows.insert_if_new(session(trigger)) for trigger in ("api", "web")] == [True, False]
    assert Session.objects.get().trigger == "api"


def test_statements_are_prepared_on_postgresql_unless_a_pooler_cannot_take_that(site, settings):
    execute("SELECT 'usual', %s", [1])
    settings.DATABASE_PREPARE = False
    assert execute("SELECT 'pooled 100%%', %s", [2]) == [("pooled 100%", 2)]
    if connection.vendor == "postgresql":
        prepared = str(execute("SELECT statement FROM pg_prepared_statements"))
        assert "usual" in prepared and "pooled" not in prepared


def test_a_statement_that_fails_raises_djangos_error_and_the_next_one_runs(site):
    insert = "INSERT INTO willow_mark (name, at) VALUES (%s, CURRENT_TIMESTAMP)"
    with pytest.raises(IntegrityError), transaction.atomic():
        execute(insert, ["twice"])
        execute(insert, ["twice"])
    assert execute("SELECT name FROM willow_mark WHERE name = %s", ["twice"]) == []
    if connection.vendor == "postgresql":
        execute("DEALLOCATE ALL")
        with pytest.raises(DatabaseError):
            execute(insert, ["forgotten"])
        execute(insert, ["forgotten"])
        with pytest.raises(OperationalError):
            execute("SELECT pg_terminate_backend(pg_backend_pid())")
        release_connection()
        assert execute("SELECT 1") == [(1,)]
