import gzip
import io
import json
import subprocess
from collections import Counter

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from operations import backup
from tests import environment
from tests.operations.history import KEY
from tests.operations.save_database import SAVED
from tests.operations.tables import everything
from tests.process import ROOT, Installation
from willow.errors import Refusal

# Tables, or "table.column", that a migration has since removed or rewritten on purpose.
CHANGED = {f"meetings_bot.{flag}" for flag in ("wanted", "dismissed", "collected", "has_final_transcript")}
CHANGED |= {"search_passage.id"}

DESCRIBE = """
import json
from meetings.features.action_items.listing import latest
from meetings.features.search.finding import Query, find
from tests.operations.tables import everything
from willow.orgs.keys import create_key
from willow.orgs.models import Member

rows = [[model, row] for model, rows in everything().items() for row in rows]
dana = Member.objects.get(email="dana@acme.example")
create_key(dana)  # its audit entry needs the next id to be free
found = [hit.text for hit in find(dana, Query(q="walrus")).items]
found += [item.said.text for item in latest(dana, "open", count=5)]
print(json.dumps({"rows": sorted(json.dumps(row, default=str, sort_keys=True) for row in rows), "found": found}))
"""


def test_a_backup_restores_every_row_or_none(history, settings):
    before, file = everything(), io.BytesIO()
    backup.write(file)
    whole = file.getvalue()
    with pytest.raises(Refusal, match="needs an empty database"):
        backup.restore(io.BytesIO(whole))

    call_command("flush", interactive=False)
    empty = everything()
    cut_between_lines = gzip.compress(b"".join(gzip.decompress(whole).splitlines(keepends=True)[:-3]))
    for damaged in (b"", b"hello", whole[:-200], cut_between_lines):
        with pytest.raises(Refusal, match="not a whole Willow backup"):
            backup.restore(io.BytesIO(damaged))
    settings.SECRET_KEY = "x" * 50
    with pytest.raises(Refusal, match="another secret key"):
        backup.restore(io.BytesIO(whole))
    settings.SECRET_KEY = KEY
    assert everything() == empty

    backup.restore(io.BytesIO(whole))
    assert everything() == before
    assert history.dana.get("/search?q=walrus")["items"] and history.browser.get("/inbox").path == "/inbox"
    assert history.assistant.renew().ok and history.assistant.rpc().ok


def test_a_backup_is_of_one_moment_and_holds_nobody_up(dana, agent, tmp_path):
    booked = []

    def book_meanwhile(execute, sql, *arguments):
        if "orgs_member" in sql and not booked:
            booked.append(dana.book())
        return execute(sql, *arguments)

    with connection.execute_wrapper(book_meanwhile):
        call_command("backup", tmp_path / "willow.backup")
    tables = {table for table, _ in _cells(tmp_path / "willow.backup")}
    assert booked and "agents_agent" in tables and not tables & {"meetings_meeting", "agents_session", "outbox_job"}
    with pytest.raises(CommandError, match="exists already"):
        call_command("backup", tmp_path / "willow.backup")


def _cells(path):
    """Every value in a backup, by table and column."""
    cells = {}
    with path.open("rb") as file:
        for part in backup.read(file):
            for number, column in enumerate(part.get("columns", ())):
                cells.setdefault((part["table"], column), []).extend(row[number] for row in part["rows"])
    return cells


def _describe(willow):
    return json.loads(willow.run("shell", "--no-imports", "-c", DESCRIBE, PYTHONPATH=str(ROOT)).stdout)


@pytest.fixture(scope="module", params=sorted(SAVED.glob("*.backup")), ids=lambda path: path.stem)
def restored(request, tmp_path_factory):
    """A database that an earlier version saved, on SQLite."""
    willow = Installation(tmp_path_factory.mktemp("restored"), shared=False, WILLOW_SECRET_KEY=KEY)
    willow.saved = request.param
    willow.run("restore", willow.saved)
    willow.run("backup", "now.backup")
    willow.described = _describe(willow)
    return willow


@pytest.mark.own_setup
def test_a_saved_database_migrates_whole(restored):
    then, now = _cells(restored.saved), _cells(restored.folder / "now.backup")
    kept = {(table, column) for table, column in then if not {table, f"{table}.{column}"} & CHANGED}
    assert len(kept) > 300
    assert not [place for place in kept if Counter(map(repr, then[place])) - Counter(map(repr, now.get(place, ())))]
    assert all(now["willow_agents_usage", "member_id"])
    *hits, action_item = restored.described["found"]
    assert "walrus" in hits[0] and action_item == "I'll send the walrus contract tomorrow."
    assert (restored.folder / "now.backup").stat().st_mode & 0o077 == 0


@pytest.mark.skipif(
    not (environment.POSTGRESQL and environment.REDIS), reason="needs PostgreSQL and Redis; see docs/developing.md"
)
@pytest.mark.own_setup
def test_the_move_from_sqlite_to_postgresql_loses_nothing(restored, tmp_path):
    with (
        Installation(tmp_path, shared=True, WILLOW_SECRET_KEY=KEY) as moved,
        (restored.folder / "now.backup").open("rb") as file,
    ):
        subprocess.run([*moved.command, "restore", "-"], stdin=file, env=moved.variables, check=True)
        assert _describe(moved) == restored.described
