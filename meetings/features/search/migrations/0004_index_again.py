import time

from django.apps.registry import Apps
from django.db import migrations

# Arabic, Thai, Japanese and Chinese.
SCRIPTS = "[\u0600-\u06ff\u0e00-\u0e7f\u3040-\u9fff]"


def index_again(apps: Apps, _: object) -> None:
    """Words in these scripts are cut and stemmed differently from here on."""
    lines, job, now = apps.get_model("meetings", "Line").objects, apps.get_model("outbox", "Job"), time.time()
    written = lines.filter(text__regex=SCRIPTS) | lines.filter(speaker__regex=SCRIPTS)
    jobs = [
        job(key=f"meetings.index_meeting:{pk}", queue="default", due_at=now, wake_at=now)
        for pk in written.values_list("meeting_id", flat=True).distinct()
    ]
    job.objects.bulk_create(jobs, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("search", "0003_stored_vector"), ("outbox", "0001_initial")]
    operations = [migrations.RunPython(index_again, migrations.RunPython.noop)]
