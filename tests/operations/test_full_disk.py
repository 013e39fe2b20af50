"""Real processes on a disk that fills up."""

import resource
import subprocess
from contextlib import suppress

import psutil
import pytest
import requests

from tests.process import Installation, eventually
from tests.standins.recall import Recall

pytestmark = pytest.mark.own_setup


@pytest.fixture
def small_disk(tmp_path):
    (data := tmp_path / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", data], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield data
    subprocess.run(["umount", "--lazy", data], check=True)


@pytest.fixture
def in_a_call(tmp_path, migrated):
    with Recall() as recall, Installation(tmp_path, like=migrated, **recall.environment()) as willow:
        recall.status_url, dana = f"{willow.url}/hooks/recall", willow.set_up()
        willow.serve()
        dana.add_agent()
        meeting = dana.book()
        call = eventually(lambda: recall.bots and recall.bot).admit()
        call.speak("Priya", "We decided on the walrus.")
        yield willow, dana, meeting, call


def health(willow):
    return requests.get(f"{willow.url}/healthz", timeout=30)


def test_the_reserve_lets_opt_out_through_and_every_check_says_why(small_disk, in_a_call):
    willow, dana, meeting, call = in_a_call
    eventually(lambda: (small_disk / "reserve").stat().st_size == 8 * 2**20)
    with (small_disk / "filler").open("wb", buffering=0) as filler, suppress(OSError):
        while filler.write(bytes(2**20)):
            pass
    call.write("Tomas", "@Support Agent opt out")
    assert not dana.transcript(meeting)
    eventually(lambda: call.media_deleted)

    assert health(willow).status_code == 503 and "is full" in health(willow).text
    assert "broken Disk" in willow.run("doctor", check=False).stdout
    assert "WILLOW_DATA_DIR is full" in willow.log.read_text()
    (small_disk / "filler").unlink()
    eventually(lambda: willow.is_up() and (small_disk / "reserve").stat().st_size == 8 * 2**20)
    eventually(lambda: not any(b"walrus" in file.read_bytes() for file in small_disk.iterdir()))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_when_nothing_can_be_stored_the_agent_still_leaves_and_erases_afterwards(in_a_call):
    willow, dana, meeting, call = in_a_call

    def limit_files_to(size):
        for process in psutil.Process(willow.processes[0].pid).children():
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    eventually(lambda: (willow.folder / "data/willow.sqlite3-wal").stat().st_size > 100_000)
    limit_files_to(100_000)
    with pytest.raises(AssertionError, match="got 503"):
        call.speak("Priya", "One line refused is no reason to leave.")
    assert not call.over
    call.recall.status_url = None
    with pytest.raises(AssertionError, match="got 503"):
        call.write("Tomas", "@Support Agent opt out")
    assert call.over and "so I'm leaving" in call.answers[-1]
    assert "disk is full" in dana.book("https://zoom.us/j/85288040723", expect=503)["detail"]
    assert health(willow).status_code == 503 and "disk is full" in willow.log.read_text()
    assert "disk is full" in willow.run("doctor", check=False).stdout

    limit_files_to(resource.RLIM_INFINITY)
    call.recall.status_url = f"{willow.url}/hooks/recall"
    call.notify(
        "bot.call_ended", {"code": "call_ended", "sub_code": None, "updated_at": call.changes[-1]["created_at"]}
    )
    eventually(lambda: call.media_deleted)
    assert not dana.transcript(meeting) and not dana.messages(meeting, kind="summary")
