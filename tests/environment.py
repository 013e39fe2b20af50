"""Which set-up the tests run on. They never use the developer's own database, keys or data folder."""

import os

POSTGRESQL = os.environ.get("WILLOW_TEST_DATABASE_URL", "")
REDIS = os.environ.get("WILLOW_TEST_REDIS_URL", "")
# With "shared", every test uses the two servers above. Otherwise only those that are about them do.
SHARED = os.environ.get("WILLOW_TEST_SETUP") == "shared"

OUTSIDE = ("WILLOW_", "RECALL_", "ATTENDEE_", "ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_", "AWS_", "SLACK_", "EMAIL_")
OUTSIDE += ("ELEVENLABS_",)


def is_setting(name):
    own = name.startswith(OUTSIDE) or name in ("DATABASE_URL", "REDIS_URL") or name.lower().endswith("_proxy")
    return own and not name.startswith("WILLOW_TEST_")


def clean_environment():
    return {name: value for name, value in os.environ.items() if not is_setting(name) and "DJANGO" not in name}
