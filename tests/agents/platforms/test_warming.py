"""Nobody in a call waits for an SDK to load."""

from agents.models import Agent
from agents.platform import platforms
from agents.platforms.willow import vendors


def test_the_models_client_is_ready_before_the_first_question_and_has_sent_nothing(agent, models, settings, bring):
    settings.MODEL = "anthropic:claude-sonnet-5-6"
    bring()
    assert vendors.shared_model.cache_info().currsize == 1
    assert not models.requests


def test_a_model_that_cannot_be_loaded_is_left_for_the_first_turn_to_explain(agent, dana, settings, bring, work):
    settings.MODEL = "no-such-vendor:model"
    meeting, call = bring()
    assert dana.meeting(meeting)["state"] == "live"
    call.write("Tomas", "@Support Agent when do we ship?")
    work()
    assert "can't reach my model" in call.answers[0]


def test_every_platform_warms_up_without_a_request(platform):
    agent, before = Agent.objects.get(), len(platform.requests)
    platforms[agent.platform].warm_up(agent)
    assert len(platform.requests) == before
