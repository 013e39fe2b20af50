"""Every setting comes from the environment; docs/deploying.md lists the variables."""

from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from willow.settings import environment as env
from willow.settings.production import *  # noqa: F403
from willow.settings.sign_in import *  # noqa: F403
from willow.settings.sign_in import SIGN_IN_APPS

ROOT = Path(__file__).parents[2]
DATA_DIR = Path(env.text("WILLOW_DATA_DIR") or platformdirs.user_data_dir("willow")).expanduser()
SECRET_KEY_IS_GENERATED = not env.text("WILLOW_SECRET_KEY")
# The file holds a second key only while `willow rotatekey` is at work.
SECRET_KEY, *_outgoing = (
    env.generated_key(DATA_DIR).split() if SECRET_KEY_IS_GENERATED else [env.text("WILLOW_SECRET_KEY")]
)
SECRET_KEY_FALLBACKS = _outgoing + env.items("WILLOW_OLD_SECRET_KEYS")
BASE_URL = env.address("WILLOW_BASE_URL", "http://127.0.0.1:8000")
ALLOW_PRIVATE_HOSTS = env.items("WILLOW_ALLOW_PRIVATE_HOSTS")
LIVE_URL = env.address("WILLOW_LIVE_URL")
LIVE_PORT = env.number("WILLOW_LIVE_PORT", 0)
REDIS_URL = env.text("REDIS_URL")
REDIS_PREFIX = env.text("WILLOW_REDIS_PREFIX", "willow:")

_prepare = env.choice("WILLOW_DATABASE_PREPARE", "on", "off") == "on"
if env.text("DATABASE_URL"):
    _connections = env.number("WILLOW_DATABASE_CONNECTIONS", 8)
    DATABASES = {"default": env.postgresql(env.text("DATABASE_URL"), _connections, prepare=_prepare)}
else:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    DATABASES = {"default": env.sqlite(DATA_DIR / "willow.sqlite3")}

MODEL = env.text("WILLOW_MODEL")
CONTEXT_TOKENS = env.number("WILLOW_CONTEXT_TOKENS", 0)
SHARED_MODELS = env.items("WILLOW_SHARED_MODELS")
TOOL_SECONDS = env.number("WILLOW_TOOL_SECONDS", 30)

ADVISOR_TOKENS = env.number("WILLOW_ADVISOR_TOKENS", 200_000)

SPEECH_URL = env.address("WILLOW_SPEECH_URL")
SPEECH_API_KEY = env.text("WILLOW_SPEECH_API_KEY")
SPEECH_MODEL = env.text("WILLOW_SPEECH_MODEL")
SPEECH_VOICES = env.items("WILLOW_SPEECH_VOICES")
ELEVENLABS_API_KEY = env.text("ELEVENLABS_API_KEY")
ELEVENLABS_BASE_URL = env.address("ELEVENLABS_BASE_URL", "https://api.elevenlabs.io")

MEETING_PROVIDER = env.text("WILLOW_PROVIDER", "recall")
RECALL_API_KEY = env.text("RECALL_API_KEY")
RECALL_WEBHOOK_SECRETS = env.items("RECALL_WEBHOOK_SECRET")
RECALL_REGION = env.text("RECALL_REGION")
RECALL_BASE_URL = env.address("RECALL_BASE_URL")
RECALL_TRANSCRIBER = env.text("RECALL_TRANSCRIBER")
RECALL_TRANSCRIBER_OPTIONS = env.json_object("RECALL_TRANSCRIBER_OPTIONS") or (
    {"model": "nova-3", "language": "{language}"} if RECALL_TRANSCRIBER == "deepgram_streaming" else {}
)
RECALL_GOOGLE_LOGIN_GROUP_ID = env.text("RECALL_GOOGLE_LOGIN_GROUP_ID")
RECALL_ZOOM_ZAK_URL = env.address("RECALL_ZOOM_ZAK_URL")
ATTENDEE_API_KEY = env.text("ATTENDEE_API_KEY")
ATTENDEE_WEBHOOK_SECRETS = env.items("ATTENDEE_WEBHOOK_SECRET")
ATTENDEE_BASE_URL = env.address("ATTENDEE_BASE_URL")
ATTENDEE_SIGN_IN = env.items("ATTENDEE_SIGN_IN")
if unknown := set(ATTENDEE_SIGN_IN) - {"google_meet", "teams"}:
    raise SystemExit(f"ATTENDEE_SIGN_IN takes google_meet and teams, not {', '.join(unknown)}.")
ATTENDEE_ZOOM_USER_ID = env.text("ATTENDEE_ZOOM_USER_ID")
# Calls a minute, for all processes together; 0 is no limit.
PROVIDER_RATES = {
    "recall": {
        "create": env.number("RECALL_CREATES_PER_MINUTE", 120),
        "find": env.number("RECALL_LISTS_PER_MINUTE", 60),
    }
}

DEFAULT_FROM_EMAIL = env.sender("EMAIL_FROM")
if bool(DEFAULT_FROM_EMAIL) != bool(env.text("EMAIL_HOST") or env.text("EMAIL_BACKEND")):
    raise SystemExit("To send mail, set both EMAIL_FROM and either EMAIL_HOST or EMAIL_BACKEND.")
MAILERS = {"default": env.mailer()}
EMAIL_AGENT_DOMAIN = env.text("EMAIL_AGENT_DOMAIN").lower().lstrip("@")
EMAIL_DNS_SERVER = env.text("EMAIL_DNS_SERVER")
EMAIL_SQS_URL = env.address("EMAIL_SQS_URL")
EMAIL_SQS_WAIT_SECONDS = env.number("EMAIL_SQS_WAIT_SECONDS", 20)
EMAIL_GOOGLE_URL = env.address("EMAIL_GOOGLE_URL")
EMAIL_GRAPH_URL = env.address("EMAIL_GRAPH_URL", "https://graph.microsoft.com")
EMAIL_MICROSOFT_LOGIN_URL = env.address("EMAIL_MICROSOFT_LOGIN_URL", "https://login.microsoftonline.com")
ANYMAIL = env.json_object("EMAIL_ANYMAIL")
# boto3 would send a mail again by itself after a dropped connection.
ANYMAIL.setdefault("AMAZON_SES_CLIENT_PARAMS", {}).setdefault("config", {"retries": {"total_max_attempts": 1}})

CALENDAR_GOOGLE_CLIENT_ID = env.text("WILLOW_CALENDAR_GOOGLE_CLIENT_ID")
CALENDAR_GOOGLE_CLIENT_SECRET = env.text("WILLOW_CALENDAR_GOOGLE_CLIENT_SECRET")
CALENDAR_MICROSOFT_CLIENT_ID = env.text("WILLOW_CALENDAR_MICROSOFT_CLIENT_ID")
CALENDAR_MICROSOFT_CLIENT_SECRET = env.text("WILLOW_CALENDAR_MICROSOFT_CLIENT_SECRET")
CALENDAR_MICROSOFT_TENANT = env.text("WILLOW_CALENDAR_MICROSOFT_TENANT", "organizations")
for _prefix in ("WILLOW_CALENDAR_GOOGLE_CLIENT", "WILLOW_CALENDAR_MICROSOFT_CLIENT"):
    if bool(env.text(f"{_prefix}_ID")) != bool(env.text(f"{_prefix}_SECRET")):
        raise SystemExit(f"Set both {_prefix}_ID and {_prefix}_SECRET, or neither.")

SLACK_API_URL = env.address("WILLOW_SLACK_API_URL", "https://slack.com/api")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",
    "willow.orgs",
    "willow.outbox",
    "agents",
    "agents.platforms",
    "agents.tools",
    "agents.platforms.willow",
    "meetings",
    "meetings.features.action_items",
    "meetings.features.digests",
    "meetings.features.preparation",
    "meetings.features.reminders",
    "meetings.features.steps",
    "meetings.features.advisors",
    "meetings.features.spoken_questions",
    "meetings.features.voice",  # after spoken questions, whose signals it must follow
    "meetings.features.bridge",
    "meetings.features.webhooks",
    "meetings.features.search",
    "meetings.features.trial_call",
    "triggers.calendar",
    "triggers.email",
    "triggers.own_calendar",
    "triggers.slack",
    "triggers.web_chat",
    "operations",
    "operations.leaving",
    "operations.privacy",
    "willow",  # last of Willow's, since it registers the parts below
    "allauth",
    "allauth.account",
    *SIGN_IN_APPS,
]

PARTS_WITHOUT_TABLES = ["meetings.features.imports", "triggers.api", "triggers.looped_meet", "web"]
TASK_MODULES = [
    f"{package}.tasks"
    for package in ("willow", "agents", "meetings", "triggers", "operations", "operations.privacy", "web")
]

MIDDLEWARE = [
    "willow.net.middleware.machines_first",  # webhooks, the API and MCP skip the rest
    "operations.middleware.FrontDoor",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "web.middleware.Pages",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["web.templatetags.web"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

ROOT_URLCONF = "web.urls"
ALLOWED_HOSTS = [urlsplit(BASE_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
AUTH_USER_MODEL = "orgs.Member"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ROOT / "web" / "static"]
WHITENOISE_USE_FINDERS = True  # served from where they are, with no collecting step
TIME_ZONE = "UTC"
USE_I18N = False
