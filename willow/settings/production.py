"""HTTPS, limits, metrics and logs; docs/deploying.md, docs/limits.md and docs/operating.md describe the variables."""

from urllib.parse import urlsplit

from willow.settings import environment as _env

_address = urlsplit(_env.address("WILLOW_BASE_URL"))

if _address.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, _address.netloc
    SECURE_HSTS_SECONDS = _env.number("WILLOW_HSTS_SECONDS", 180 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

DATA_UPLOAD_MAX_MEMORY_SIZE = None  # see `read_body`
LIMIT_BODY_BYTES = _env.number("WILLOW_LIMIT_BODY_BYTES", 1024 * 1024) or 2**31
# For these, 0 is no limit.
LIMIT_TRANSCRIPT_CHARACTERS = _env.number("WILLOW_LIMIT_TRANSCRIPT_CHARACTERS", 6_000_000)
LIMIT_PARTICIPANT_QUESTIONS = _env.number("WILLOW_LIMIT_PARTICIPANT_QUESTIONS", 500)
LIMIT_MEETING_QUESTIONS = _env.number("WILLOW_LIMIT_MEETING_QUESTIONS", 2000)
LIMIT_LIVE_BOTS = _env.number("WILLOW_LIMIT_LIVE_BOTS", 5000)
LIMIT_API_CALLS_PER_MINUTE = _env.number("WILLOW_LIMIT_API_CALLS_PER_MINUTE", 30_000)

METRICS_TOKENS = _env.items("WILLOW_METRICS_TOKEN")

OWN_PACKAGES = ("willow", "agents", "meetings", "triggers", "operations", "web")
_level = _env.choice("WILLOW_LOG_LEVEL", "warning", "info", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "willow.logs.Text"}, "json": {"()": "willow.logs.Json"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": _env.choice("WILLOW_LOG_FORMAT", "text", "json")}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        **{package: {"level": _level} for package in OWN_PACKAGES},
    },
}
