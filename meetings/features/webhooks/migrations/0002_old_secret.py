from django.db import migrations, models

import willow.secrets


class Migration(migrations.Migration):
    dependencies = [
        ("outgoing", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="endpoint",
            name="old_secret",
            field=willow.secrets.EncryptedField(null=True),
        ),
        migrations.AddField(
            model_name="endpoint",
            name="old_secret_until",
            field=models.DateTimeField(null=True),
        ),
    ]
