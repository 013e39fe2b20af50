"""An installed Willow works outside the checkout. Dependencies are borrowed from this environment."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import requests

from tests.process import ROOT, Installation

PIP = [sys.executable, "-m", "pip", "--quiet"]
BUILD = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


@pytest.mark.skipif(not (ROOT / ".git").exists() or not shutil.which("git"), reason="needs a git checkout")
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.own_setup
def test_an_installed_copy_rehearses_and_serves(tmp_path, source, migrated):
    copy, home = tmp_path / "source", tmp_path / "venv"
    files = [Path(name) for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines()]
    for file in filter(lambda file: (ROOT / file).exists(), files):
        (copy / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, copy / file)
    venv.create(home)
    packages = next(home.glob("lib/*/site-packages"))
    # A plain path, so that the checkout's own editable install there stays inactive.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    if source == "wheel":
        run(*PIP, "wheel", *BUILD, "--wheel-dir", tmp_path, copy)
        (wanted,) = tmp_path.glob("*.whl")
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@t.example", "commit", "-m", "t"],
        ):
            run("git", *step, cwd=copy)
        wanted = f"git+{copy.as_uri()}"
    run(home / "bin/python", *PIP[1:], "install", *BUILD, "--ignore-installed", wanted)
    shutil.rmtree(copy)

    installed = {path.name for path in packages.iterdir()} - {"tests", "benchmarks"}
    assert not [
        file
        for file in files
        if file.parts[0] in installed and (ROOT / file).exists() and not (packages / file).exists()
    ]
    like = None if source == "wheel" else migrated  # migrating from nothing is slow
    with Installation(tmp_path, like=like, command=[home / "bin/willow"]) as willow:
        assert "Thursday the 11th" in willow.run("rehearse").stdout
        willow.serve()
        assert "swagger" in requests.get(f"{willow.url}/api/v1/docs", timeout=10).text
