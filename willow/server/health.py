"""`willow health ROLE`, for a container's health check. It loads no Django, since it runs every few seconds."""

import argparse
import os
import time
from pathlib import Path

import platformdirs

ROLES = ("web", "worker", "scheduler", "live")
STALE_SECONDS = 35


def _file(role: str) -> Path:
    folder = os.environ.get("WILLOW_DATA_DIR", "").strip() or platformdirs.user_data_dir("willow")
    return Path(folder).expanduser() / f"{role}.alive"


def touch(role: str) -> None:
    _file(role).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _file(role).touch()


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("willow health", description="Fails unless this role runs here and is well.")
    parser.add_argument("role", choices=ROLES)
    file = _file(role := parser.parse_args(arguments).role)
    if not file.exists() or time.time() - file.stat().st_mtime > STALE_SECONDS:
        raise SystemExit(f"No {role} process here has reached the database in the last {STALE_SECONDS} seconds.")
    print("ok")
