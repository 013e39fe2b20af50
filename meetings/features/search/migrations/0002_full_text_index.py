from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_index USING fts5(
           tokens, content='search_passage', content_rowid='id', tokenize='ascii', detail='none', columnsize=0)""",
        """CREATE TRIGGER search_index_add AFTER INSERT ON search_passage BEGIN
           INSERT INTO search_index (rowid, tokens) VALUES (new.id, new.tokens); END""",
        """CREATE TRIGGER search_index_remove AFTER DELETE ON search_passage BEGIN
           INSERT INTO search_index (search_index, rowid, tokens) VALUES ('delete', old.id, old.tokens); END""",
    ],
    "postgresql": [
        "CREATE INDEX search_index ON search_passage USING gin (array_to_tsvector(string_to_array(tokens, ' ')))",
    ],
}


def create_index(_: object, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
