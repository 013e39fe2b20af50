from django.db import migrations, models

import willow.secrets


class Migration(migrations.Migration):
    dependencies = [
        ("willow", "0004_mark_reached"),
    ]

    operations = [
        migrations.CreateModel(
            name="Setting",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("value", willow.secrets.EncryptedField()),
            ],
        ),
    ]
