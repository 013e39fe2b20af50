from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_old_signing_secret"),
        ("meetings", "0008_switching_since"),
        ("orgs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="meeting",
            index=models.Index(fields=["organization", "ended_at"], name="meetings_me_organiz_d0be95_idx"),
        ),
    ]
