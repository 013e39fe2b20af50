"""Reads every table, whichever apps are installed."""

from django.apps import apps
from django.db import connection

from willow.secrets import decrypt


def _readable(value):
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode("latin-1")
    return str(decrypt(value) if isinstance(value, str) and value.startswith("gAAAAA") else value)


def tables_holding(word):
    """By SQL, so that the search index and other tables without a model count. Encrypted values are opened."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if any(word.lower() in _readable(value).lower() for row in cursor.fetchall() for value in row):
                found.add(table)
    return found


def everything():
    """Each model's rows, as Django reads them."""
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
    }
