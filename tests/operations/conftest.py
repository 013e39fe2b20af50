from tests.web.conftest import fresh_throttles, visit  # noqa: F401
