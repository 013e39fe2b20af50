from django.apps.registry import Apps
from django.db import migrations


def keep_as_they_were(apps: Apps, _: object) -> None:
    """No title that was given in private reaches a room, and no stored agenda gives way to a series'."""
    plans = apps.get_model("preparation", "Plan").objects
    plans.exclude(agenda=[], minutes=None, keep_time=False).update(has_own_timing=True)
    # One that failed or was called off can still be moved to a new time.
    titled = apps.get_model("meetings", "Meeting").objects.exclude(title="").exclude(state__in=["ended", "done"])
    for meeting_id, bringer_id in titled.values_list("pk", "bringer_id"):
        plans.update_or_create(meeting_id=meeting_id, bringer_id=bringer_id, defaults={"hides_title": True})


class Migration(migrations.Migration):
    dependencies = [("preparation", "0002_series_timing")]

    operations = [migrations.RunPython(keep_as_they_were, migrations.RunPython.noop)]
