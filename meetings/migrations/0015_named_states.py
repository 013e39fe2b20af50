from django.db import migrations, models

ORDERS = [("attend", "Attend"), ("leave", "Leave"), ("dismissed", "Dismissed")]
COLLECTIONS = [("awaited", "Awaited"), ("transcript", "Transcript"), ("all", "All"), ("no_transcript", "No Transcript")]
FROM_FLAGS = """
UPDATE meetings_bot SET
    orders = CASE WHEN wanted THEN 'attend' WHEN dismissed THEN 'dismissed' ELSE 'leave' END,
    collection = CASE WHEN collected AND has_final_transcript THEN 'all' WHEN collected THEN 'no_transcript'
                      WHEN has_final_transcript THEN 'transcript' ELSE 'awaited' END
"""


class Migration(migrations.Migration):
    dependencies = [("meetings", "0014_stopping_and_consent")]

    operations = [
        migrations.AddField("bot", "orders", models.CharField(choices=ORDERS, default="attend", max_length=10)),
        migrations.AddField(
            "bot", "collection", models.CharField(choices=COLLECTIONS, default="awaited", max_length=20)
        ),
        migrations.RunSQL(FROM_FLAGS),
        *(migrations.RemoveField("bot", flag) for flag in ("wanted", "dismissed", "collected", "has_final_transcript")),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("meeting", "platform", "service"),
                migrations.AlterField(
                    "meeting",
                    "service",
                    models.CharField(
                        choices=[
                            ("zoom", "Zoom"),
                            ("google_meet", "Google Meet"),
                            ("microsoft_teams", "Teams"),
                            ("webex", "Webex"),
                        ],
                        db_column="platform",
                        max_length=20,
                    ),
                ),
            ]
        ),
    ]
