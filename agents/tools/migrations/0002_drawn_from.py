from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tools", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="note",
            name="drawn_from",
            field=models.TextField(blank=True, default=""),
        ),
    ]
