"""The settings of sessions and signing in; docs/web.md describes the variables."""

from typing import Any

from willow.settings import environment as _env


def _provider(name: str, label: str, issuer: str, **options: object) -> list[dict[str, Any]]:
    variable = f"WILLOW_{name.upper()}_CLIENT"
    client_id, secret = _env.text(f"{variable}_ID"), _env.text(f"{variable}_SECRET")
    if not client_id and not secret:
        return []
    if not (client_id and secret and issuer):
        also = {"microsoft": " and WILLOW_MICROSOFT_TENANT", "oidc": " and WILLOW_OIDC_ISSUER"}.get(name, "")
        raise SystemExit(f"Signing in with {label} needs {variable}_ID, {variable}_SECRET{also}.")
    settings = {"server_url": issuer, "oauth_pkce_enabled": True, **options}
    return [{"provider_id": name, "name": label, "client_id": client_id, "secret": secret, "settings": settings}]


def _microsoft_issuer() -> str:
    tenant = _env.text("WILLOW_MICROSOFT_TENANT")
    if tenant.lower() in ("common", "organizations", "consumers"):
        raise SystemExit("WILLOW_MICROSOFT_TENANT must be your own tenant's id: any other could claim any address.")
    login = _env.address("WILLOW_MICROSOFT_LOGIN_URL", "https://login.microsoftonline.com")
    return tenant and f"{login}/{tenant}/v2.0"


_address = _env.address("WILLOW_BASE_URL")

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _address.startswith("https:")
# Behind a proxy that ends TLS, a request looks like plain HTTP while its Origin does not.
CSRF_TRUSTED_ORIGINS = [_address] if _address else []
CSRF_COOKIE_HTTPONLY = True

ACCOUNT_ADAPTER = "web.accounts.Accounts"
ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if SESSION_COOKIE_SECURE else "http"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {"reset_password": "20/m/ip,5/h/key"}
ALLAUTH_TRUSTED_PROXY_COUNT = _env.number("WILLOW_PROXY_COUNT", 0)
PROXY_COUNT_IS_STATED = bool(_env.text("WILLOW_PROXY_COUNT"))

# It holds only the counts that throttle signing in.
CACHES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": _env.text("REDIS_URL"),
        "KEY_PREFIX": _env.text("WILLOW_REDIS_PREFIX", "willow:"),
    }
    if _env.text("REDIS_URL")
    else {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 100_000}}
}

SIGN_IN_PROVIDERS = [
    *_provider("google", "Google", "https://accounts.google.com"),
    # The issuer fixes the tenant, and `oid` the account in it. Only the ID token says who is a guest.
    *_provider("microsoft", "Microsoft", _microsoft_issuer(), uid_field="oid", fetch_userinfo=False),
    *_provider("oidc", _env.text("WILLOW_OIDC_NAME", "single sign-on"), _env.address("WILLOW_OIDC_ISSUER")),
]
# They lengthen every start, so they are installed only when needed.
SIGN_IN_APPS = ["allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"] if SIGN_IN_PROVIDERS else []
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": SIGN_IN_PROVIDERS}}
SOCIALACCOUNT_EMAIL_AUTHENTICATION = True
SOCIALACCOUNT_ADAPTER = "web.single_sign_on.SingleSignOn"
