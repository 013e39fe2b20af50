"""Reads settings from the environment, and stops with the variable's name when one is wrong."""

import json
import os
import re
import secrets
import tempfile
from contextlib import suppress
from email.utils import quote
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

SMTP = "django.core.mail.backends.smtp.EmailBackend"


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal():
        raise SystemExit(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def address(name: str, default: str = "") -> str:
    value = text(name, default).rstrip("/")
    if value and not (urlsplit(value).scheme in ("http", "https") and urlsplit(value).hostname):
        raise SystemExit(f"{name} must be an address such as https://willow.example, not {value!r}.")
    return value


def choice(name: str, *choices: str) -> str:
    """The first is the default."""
    if (value := text(name, choices[0]).lower()) not in choices:
        raise SystemExit(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def json_object(name: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(text(name, "{}")), dict):
            return value
    raise SystemExit(f"{name} must be a JSON object.")


def generated_key(folder: Path) -> str:
    """The key kept in the data folder, made on first use."""
    path = folder / "secret.key"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            # Linking never overwrites, so processes that start together agree on one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


def sender(name: str) -> str:
    """Django refuses `Acme Inc. <willow@acme.example>` unless the name is in quotes."""
    found = re.fullmatch(r'(?!"|=\?)([^<>]*[.,:;@\[\]][^<>]*)(<[^<>]+>)', text(name))
    return f'"{quote(found[1].strip())}" {found[2]}' if found else text(name)


def mailer() -> dict[str, Any]:
    backend = text("EMAIL_BACKEND", SMTP if text("EMAIL_HOST") else "willow.mail.Off")
    security = choice("EMAIL_SECURITY", "starttls", "tls", "none")
    smtp = {
        "host": text("EMAIL_HOST", "localhost"),
        "port": number("EMAIL_PORT", 465 if security == "tls" else 587),
        "username": text("EMAIL_HOST_USER"),
        "password": text("EMAIL_HOST_PASSWORD"),
        "use_tls": security == "starttls",
        "use_ssl": security == "tls",
        "timeout": 30,
    }
    return {"BACKEND": backend, "OPTIONS": smtp if backend == SMTP else {}}


def sqlite(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "willow.database.sqlite",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # Taking the write lock up front makes writers queue; upgrading a read lock makes them fail.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }


def postgresql(url: str, connections: int, *, prepare: bool = True) -> dict[str, Any]:
    if urlsplit(url).scheme not in ("postgres", "postgresql"):
        raise SystemExit("DATABASE_URL must start with postgresql://. Leave it unset to use SQLite.")
    database = dict(dj_database_url.parse(url))
    # The pool doubles its pause at each failure, and would stay down for as long again as the server was.
    start_afresh = {"reconnect_timeout": 3, "reconnect_failed": lambda pool: pool.check()}
    pool = {"min_size": 1, "max_size": connections, **start_afresh}
    # psycopg prepares a statement on the server once a connection has run it five times.
    preparing = {"server_side_binding": True, "prepare_threshold": 5} if prepare else {}
    database["OPTIONS"] = {**database.get("OPTIONS", {}), "pool": pool, **preparing}  # type: ignore[dict-item]
    return database
