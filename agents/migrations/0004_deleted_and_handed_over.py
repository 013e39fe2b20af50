from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_moves"),
        ("orgs", "0002_lockouts"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="agent",
            name="one_agent_per_slug",
        ),
        migrations.AddField(
            model_name="agent",
            name="deleted",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="agent",
            name="handed_over_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted", False)), fields=("organization", "slug"), name="one_agent_per_slug"
            ),
        ),
    ]
