from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaving", "0001_initial")]

    operations = [migrations.AddField("offer", "called_off", models.JSONField(default=dict))]
