from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("preparation", "0003_earlier_plans"), ("meetings", "0019_planned")]

    operations = [
        migrations.RunSQL(
            "UPDATE meetings_meeting SET planned = true WHERE id IN (SELECT meeting_id FROM preparation_plan)",
            migrations.RunSQL.noop,
        )
    ]
