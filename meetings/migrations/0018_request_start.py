from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("meetings", "0017_imported_service"),
    ]

    operations = [
        migrations.AddField(
            model_name="request",
            name="starts_at",
            field=models.DateTimeField(null=True),
        ),
    ]
