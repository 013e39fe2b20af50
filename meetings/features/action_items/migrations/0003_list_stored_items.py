from django.db import migrations

LIST_STORED_ITEMS = """
    INSERT INTO actions_listing (member_id, item_id, state, owner)
    SELECT reader.member_id, item.id, item.state, item.owner
    FROM actions_item AS item JOIN (
        SELECT id AS meeting_id, bringer_id AS member_id FROM meetings_meeting
        UNION SELECT meeting_id, member_id FROM meetings_meeting_readers
    ) AS reader ON reader.meeting_id = item.meeting_id
"""


class Migration(migrations.Migration):
    dependencies = [("actions", "0002_listing")]
    operations = [migrations.RunSQL(LIST_STORED_ITEMS, migrations.RunSQL.noop)]
