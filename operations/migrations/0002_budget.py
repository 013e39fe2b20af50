import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("operations", "0001_initial"),
        ("orgs", "0003_assistants_and_cap"),
    ]

    operations = [
        migrations.CreateModel(
            name="Budget",
            fields=[
                (
                    "organization",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="orgs.organization",
                    ),
                ),
                ("monthly_cap", models.FloatField(null=True)),
                ("hour_price", models.FloatField()),
                ("warned_at", models.DateTimeField(null=True)),
            ],
        ),
    ]
