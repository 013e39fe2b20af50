from django.apps import apps

from meetings.models import Bot
from willow.database.loading import columns, load


def stored(row):
    return row and [(value := field.value_from_object(row), type(value)) for field in columns(type(row))]


def test_every_table_is_loaded_as_the_orm_reads_it(history):
    models = [model for model in apps.get_models() if model._meta.pk.name == "id" and model.objects.exists()]
    assert len(models) > 25
    for model in models:
        assert list(map(stored, load(model, "true ORDER BY id", []))) == list(map(stored, model.objects.order_by("id")))


def test_related_rows_come_with_it_and_a_missing_one_is_none(agent, bring, django_assert_num_queries):
    bring()
    expected = Bot.objects.get().meeting.agent
    with django_assert_num_queries(1):
        (bot,) = load(Bot, "true", [], ("chat_session", "meeting", "meeting__agent"))
        assert bot.chat_session is None and stored(bot.meeting.agent) == stored(expected)
