import time

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

SECONDS_APART = 0.1


def enter_stored_meetings(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Their lines are found at once. Jobs then add titles, notes and people: the latest first, and at an easy pace."""
    meeting, entry, job = map(apps.get_model, ("meetings.Meeting", "search.Entry", "outbox.Job"))
    editor.execute("INSERT INTO search_entry (meeting_id, people) SELECT DISTINCT meeting_id, '' FROM search_passage")
    editor.execute(
        "UPDATE search_passage SET id = id +"
        " (SELECT id << 32 FROM search_entry WHERE search_entry.meeting_id = search_passage.meeting_id)"
    )
    if editor.connection.vendor == "sqlite" and entry.objects.exists():
        editor.execute("INSERT INTO search_index (search_index) VALUES ('rebuild')")
    over = meeting.objects.filter(state__in=("done", "failed"), erased=False).order_by("-starts_at")
    now, jobs = time.time(), []
    for number, (pk, owner) in enumerate(over.values_list("pk", "organization_id")):
        at = now + number * SECONDS_APART
        jobs.append(job(key=f"meetings.index_meeting:{pk}", queue="endings", owner=str(owner), due_at=at, wake_at=at))
    job.objects.bulk_create(jobs, ignore_conflicts=True, batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("search", "0004_index_again"), ("outbox", "0002_job_owner")]
    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("people", models.TextField(blank=True)),
                (
                    "meeting",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="search_entry", to="meetings.meeting"
                    ),
                ),
            ],
        ),
        migrations.RunPython(enter_stored_meetings),
    ]
