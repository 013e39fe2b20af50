from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("meetings", "0018_request_start")]

    operations = [migrations.AddField("meeting", "planned", models.BooleanField(default=False))]
