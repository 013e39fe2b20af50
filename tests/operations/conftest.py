from tests.agents.tools.conftest import connect, decide, script, tracker  # noqa: F401
from tests.operations.history import history, known_key, records  # noqa: F401
from tests.triggers.email.conftest import dns, post, smtp  # noqa: F401
from tests.triggers.slack.conftest import slack, workspace  # noqa: F401
from tests.web.conftest import fresh_throttles, visit  # noqa: F401
