from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calendar", "0002_held")]

    operations = [migrations.AddField("invitation", "refused", models.JSONField(default=list))]
