from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("meetings", "0020_teams")]

    operations = [migrations.AddField("meeting", "awaits_resuming", models.BooleanField(default=False))]
