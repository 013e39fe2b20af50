from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("email", "0004_spf_domain"),
    ]

    operations = [
        migrations.AddField(
            model_name="copy",
            name="taken_back",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
