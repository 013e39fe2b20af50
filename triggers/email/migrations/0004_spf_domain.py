from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("email", "0003_copy_failed")]

    operations = [
        migrations.AddField("incoming", "spf_domain", models.CharField(blank=True, default="", max_length=254)),
    ]
