"""Saves a database that every later version must migrate whole: `python -m tests.operations.save_database`.

It is named after the version in pyproject.toml. Run it for each release, and keep the earlier files.
"""

import sys
import tomllib
from pathlib import Path

import pytest

SAVED = Path(__file__).parent / "saved"


def test_save(history, capsys):
    from operations import backup
    from tests.operations.tables import everything

    version = tomllib.loads((SAVED.parents[2] / "pyproject.toml").read_text())["project"]["version"]
    SAVED.mkdir(exist_ok=True)
    with (path := SAVED / f"{version}.backup").open("wb") as file:
        rows = backup.write(file)
    empty = [label for label, found in everything().items() if not found]
    with capsys.disabled():
        print(f"\n{path.name}: {rows} rows, {path.stat().st_size:,} bytes. Empty: {', '.join(empty)}")


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "-q", "--tb=short"]))
