from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("orgs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="member",
            name="lockouts",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
