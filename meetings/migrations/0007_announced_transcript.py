from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("meetings", "0006_room_and_request_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="bot",
            name="announced_transcript",
            field=models.CharField(blank=True, max_length=100),
        ),
    ]
