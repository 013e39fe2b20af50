from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def store_vector(_: object, editor: BaseDatabaseSchemaEditor) -> None:
    """For common words PostgreSQL reads the latest rows rather than the index, and would build each one's vector."""
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP INDEX search_index")
        editor.execute(
            "ALTER TABLE search_passage ADD COLUMN vector tsvector"
            " GENERATED ALWAYS AS (array_to_tsvector(string_to_array(tokens, ' '))) STORED"
        )
        editor.execute("CREATE INDEX search_index ON search_passage USING gin (vector)")


class Migration(migrations.Migration):
    dependencies = [("search", "0002_full_text_index")]
    operations = [migrations.RunPython(store_vector)]
