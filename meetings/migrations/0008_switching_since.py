from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("meetings", "0007_announced_transcript"),
    ]

    operations = [
        migrations.AddField(
            model_name="bot",
            name="switching_since",
            field=models.DateTimeField(null=True),
        ),
    ]
