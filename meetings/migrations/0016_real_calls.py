from django.apps.registry import Apps
from django.db import migrations, models


def count_rooms_as_told(apps: Apps, _: object) -> None:
    """Until here, the provider posted every bot's notice as it got in."""
    apps.get_model("meetings", "Bot").objects.update(told_room_at=models.F("recording_since"))


class Migration(migrations.Migration):
    dependencies = [
        ("meetings", "0015_named_states"),
    ]

    operations = [
        migrations.AddField(
            model_name="bot",
            name="untold_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="bot",
            name="told_room_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="bot",
            name="transcription_error",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="line",
            name="grows_until",
            field=models.FloatField(null=True),
        ),
        migrations.AlterField(
            model_name="bot",
            name="collection",
            field=models.CharField(
                choices=[
                    ("awaited", "Awaited"),
                    ("transcript", "Transcript"),
                    ("improving", "Improving"),
                    ("all", "All"),
                    ("no_transcript", "No Transcript"),
                ],
                default="awaited",
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("grows_until__isnull", False)), fields=["meeting", "grows_until"], name="growing"
            ),
        ),
        migrations.RunPython(count_rooms_as_told, migrations.RunPython.noop),
    ]
