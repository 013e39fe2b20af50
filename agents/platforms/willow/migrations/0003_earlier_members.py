from django.apps.registry import Apps
from django.db import migrations, models


def take_from_turns(apps: Apps, _: object) -> None:
    turns = apps.get_model("agents", "Turn").objects.filter(public_id=models.OuterRef("turn_id"))
    apps.get_model("willow_agents", "Usage").objects.update(member_id=models.Subquery(turns.values("member_id")))


class Migration(migrations.Migration):
    dependencies = [("willow_agents", "0002_member_and_dollars"), ("agents", "0001_initial")]

    operations = [migrations.RunPython(take_from_turns, migrations.RunPython.noop)]
