"""Rotating the secret key: every encrypted value is written again under the current one."""

import secrets as random
from contextlib import nullcontext
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.models import Model, TextField
from django.db.models.functions import Cast

from operations.files import private_file
from willow import secrets
from willow.database.connection import execute
from willow.errors import Refusal
from willow.models import Mark
from willow.outbox.transactions import atomic
from willow.server import lifetime, migrate, processes

BATCH = 200


def reencrypt_all() -> int:
    """Safe beside running servers, and to repeat. Returns the number of values."""
    mine = secrets.fingerprint(settings.SECRET_KEY)
    migrate.migrate()
    if any(process.key != mine for process in processes.running()):
        raise Refusal("A Willow process still writes with another key. Restart it with this WILLOW_SECRET_KEY first.")
    done = sum(
        _reencrypt(model, field)
        for model in apps.get_models()
        for field in model._meta.local_concrete_fields
        if isinstance(field, secrets.EncryptedField)
    )
    Mark.objects.filter(name__startswith=migrate.KEY_MARK).exclude(name=migrate.KEY_MARK + mine).delete()
    return done


def _reencrypt(model: type[Model], field: secrets.EncryptedField) -> int:
    meta, done = model._meta, 0
    table, column, key = map(connection.ops.quote_name, (meta.db_table, str(field.column), str(meta.pk.column)))
    rows = model._base_manager.filter(**{f"{field.name}__isnull": False}).order_by("pk")
    tokens = left = rows.values_list("pk", Cast(field.name, TextField()))
    while batch := list(left[:BATCH]):
        # SQLite would wait for the disk at each row. On PostgreSQL, holding many rows could deadlock with a server.
        with atomic() if connection.vendor == "sqlite" else nullcontext():
            for pk, token in batch:
                # A value that changed meanwhile was written with the current key, and is left alone.
                execute(
                    f"UPDATE {table} SET {column} = %s WHERE {key} = %s AND {column} = %s",
                    [secrets.reencrypt(token), pk, token],
                )
        done, left = done + len(batch), tokens.filter(pk__gt=batch[-1][0])
    return done


def replace_generated_key() -> int:
    """For the key in the data folder. The file holds both keys meanwhile, so a crash loses nothing."""
    migrate.migrate()
    lifetime.require_stopped()
    path = settings.DATA_DIR / "secret.key"
    retired, outgoing = path.with_name("retired.keys"), path.read_text().split()
    _replace(retired, [*(retired.read_text().split() if retired.exists() else ()), *outgoing])
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = random.token_urlsafe(48), list(secrets.keys())
    _replace(path, [settings.SECRET_KEY, *outgoing])
    done = reencrypt_all()
    _replace(path, [settings.SECRET_KEY])
    return done


def _replace(path: Path, keys: list[str]) -> None:
    with private_file(path) as file:
        file.write("\n".join(keys).encode() + b"\n")
