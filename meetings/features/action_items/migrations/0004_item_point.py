from django.db import migrations, models

# Notes that were stored without ids number their action items from 1, in the order in which the items were made.
NUMBER_STORED_ITEMS = """
    UPDATE actions_item SET point = (
        SELECT count(*) FROM actions_item AS other
        WHERE other.meeting_id = actions_item.meeting_id AND other.id <= actions_item.id
    )
"""


class Migration(migrations.Migration):
    dependencies = [("actions", "0003_list_stored_items")]
    operations = [
        migrations.AddField(model_name="item", name="point", field=models.PositiveIntegerField(default=0)),
        migrations.RunSQL(NUMBER_STORED_ITEMS, migrations.RunSQL.noop),
    ]
