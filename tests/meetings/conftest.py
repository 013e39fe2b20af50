import pytest

from tests.web.conftest import fresh_throttles, visit  # noqa: F401


@pytest.fixture
def hold(bring, work):
    """Takes a meeting to its summary. Each line is "Speaker: words"."""

    def hold(*lines, **fields):
        meeting, call = bring(**fields)
        for line in lines:
            call.speak(*line.split(": ", 1))
        call.end()
        call.finish_transcript()
        work(seconds=30)
        return meeting

    return hold


@pytest.fixture
def model(agent, models, settings):
    """Support Agent thinks with the stand-in."""
    settings.MODEL = "openai-chat:gpt-4o"
    return models
