from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("meetings", "0006_room_and_request_indexes")]

    operations = [migrations.RenameField("bot", "redone_transcript", "transcript_id")]
