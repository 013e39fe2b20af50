"""What was erased is in no file of the data folder, and no restore brings it back."""

import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from meetings.features.search.index import tokens_of
from meetings.models import Line
from operations import erasures, scrubbing
from tests import environment
from tests.client import MEET, TEAMS, ZOOM
from tests.operations.history import KEY, WORDS
from tests.process import Installation, eventually
from willow.models import Mark
from willow.outbox.models import Job


def files_holding(folder, word):
    # In another process, since closing a file that SQLite has open in this one would drop its locks.
    found = subprocess.run(["grep", "-rlaF", word, folder], capture_output=True, text=True, check=False)
    return [Path(line).name for line in found.stdout.splitlines()]


@pytest.fixture
def folder(database):
    if connection.vendor != "sqlite":
        pytest.skip("it is about SQLite's files")
    return Path(connection.settings_dict["NAME"]).parent


@pytest.mark.own_setup
def test_a_deleted_meeting_leaves_no_word_and_no_search_entry_in_any_file(folder, history):
    traces = [*WORDS.values(), *(token[2:] for token in tokens_of("walrus"))]  # the index shares first letters
    assert all(files_holding(folder, each) for each in traces)
    history.dana.delete(history.path)
    history.work(seconds=2)
    assert {each: files for each in traces if (files := files_holding(folder, each))} == {}


@pytest.mark.own_setup
def test_lines_that_shared_pages_with_other_meetings_leave_no_copy(folder, dana, agent, work):
    chance, meetings = random.Random(1), [dana.book(f"https://zoom.us/j/8528804072{n}")["id"] for n in range(8)]
    owners = [chance.choice(meetings) for _ in range(12_000)]
    Line.objects.bulk_create(
        Line(meeting_id=pk, fingerprint=number, text=f"walrus{pk} " + "a" * chance.randrange(200), start=0, finish=0)
        for number, pk in enumerate(owners)
    )
    for pk in meetings[:-1]:
        dana.delete(f"/meetings/{pk}")
    work(seconds=2)
    assert [pk for pk in meetings if files_holding(folder, f"walrus{pk}")] == meetings[-1:]


@pytest.mark.own_setup
def test_a_reader_only_delays_it_and_an_earlier_versions_leftovers_go_at_the_start(folder, dana, agent, bring, work):
    meeting, call = bring()
    call.speak("Priya", "The narwhal is a secret.")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM meetings_line").fetchall()
        dana.delete(f"/meetings/{meeting['id']}")
        work(seconds=2)
        assert "such as a backup" in dana.get("/failures")["items"][0]["reason"]
    Job.objects.all().delete()
    assert files_holding(folder, "narwhal")
    erasures.erase_again()
    work(seconds=2)
    assert not files_holding(folder, "narwhal")


@pytest.mark.own_setup
def test_a_large_file_is_rewritten_once_a_day_or_between_calls(folder, dana, agent, bring, work, monkeypatch):
    def rewritten_after(url):
        before = Mark.last(scrubbing.SCRUBBED)
        dana.delete(f"/meetings/{dana.book(url)['id']}")
        work(seconds=2)
        return Mark.last(scrubbing.SCRUBBED) != before

    monkeypatch.setattr(scrubbing, "LARGE_BYTES", 1)
    _, call = bring()
    assert rewritten_after(ZOOM) and not rewritten_after(TEAMS)
    call.end()
    work(minutes=2)
    assert not Job.objects.filter(key__startswith=scrubbing.scrub.name).exists()


STATES = """
from meetings.models import Meeting
print([(each.erased, each.deleted, each.lines.count()) for each in Meeting.objects.order_by("created_at")])
"""
AS_THEY_WERE, ERASED_AGAIN = str([(False, False, 1)] * 3), str([(True, False, 0), (True, True, 0), (False, False, 1)])


@pytest.fixture
def erased_since(installation):
    """Three calls were under way at the backup. Then a guest opted out of one, and another was deleted."""
    willow = installation
    willow.variables["WILLOW_SECRET_KEY"] = KEY
    dana = willow.set_up()
    willow.serve()
    dana.add_agent()
    meetings = []
    for url, word in [(MEET, "walrus"), (ZOOM, "walrus"), (TEAMS, "otter")]:
        meetings.append(dana.book(url))
        eventually(lambda: len(willow.recall.bots) == len(meetings))
        list(willow.recall.bots.values())[-1].admit().speak("Priya", f"We decided on the {word}.")
    willow.run("backup", "willow.backup")
    next(iter(willow.recall.bots.values())).write("Tomas", "@Support Agent opt out")
    dana.delete(f"/meetings/{meetings[1]['id']}")
    data = willow.folder / "data"
    eventually(lambda: not files_holding(data, "walrus"))
    eventually(lambda: (data / erasures.LIST).exists() and len((data / erasures.LIST).read_text().split()) == 4)
    eventually(lambda: all(call.media_deleted for call in list(willow.recall.bots.values())[:2]))
    willow.kill()
    return willow


def test_a_restore_erases_again_wherever_the_old_database_or_folder_can_tell(erased_since, tmp_path_factory):
    old = erased_since
    file, data, moved = old.folder / "willow.backup", old.folder / "data", old.folder / "moved"

    def new():
        return Installation(tmp_path_factory.mktemp("new"), WILLOW_SECRET_KEY=KEY)

    def states(willow):
        return willow.run("shell", "--no-imports", "-c", STATES).stdout.strip()

    (data / erasures.LIST).rename(old.folder / "list")
    with new() as willow:  # by the old database alone, which it finds by itself
        assert "erased again: 2" in willow.run("restore", file).stdout
        assert states(willow) == ERASED_AGAIN and not files_holding(willow.folder, "walrus")

    shutil.move(data, moved)
    with Installation(tmp_path_factory.mktemp("new"), shared=False, WILLOW_SECRET_KEY=KEY) as willow:
        assert "cannot tell" in willow.run("restore", file, "--erased-in", "nowhere", check=False).stderr
        assert "may be back" in willow.run("restore", file).stderr and states(willow) == AS_THEY_WERE
        shutil.copytree(willow.folder / "data", old.folder / "copy")
        willow.run("restore", "--erased-in", old.variables["DATABASE_URL"] if environment.SHARED else moved)
        assert states(willow) == ERASED_AGAIN

        # An old copy of the database is put back by hand, beside the list.
        shutil.rmtree(willow.folder / "data")
        shutil.move(old.folder / "copy", willow.folder / "data")
        shutil.copy(old.folder / "list", willow.folder / "data" / erasures.LIST)
        willow.serve()
        assert states(willow) == ERASED_AGAIN
        eventually(lambda: not files_holding(willow.folder, "walrus"))
