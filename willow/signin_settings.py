"""The settings of sessions and signing in; docs/web.md describes the variables."""

from willow import environment as _env

_address = _env.address("WILLOW_BASE_URL")

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _address.startswith("https:")
# Behind a proxy that ends TLS, a request looks like plain HTTP while its Origin does not.
CSRF_TRUSTED_ORIGINS = [_address] if _address else []
CSRF_COOKIE_HTTPONLY = True

ACCOUNT_ADAPTER = "web.accounts.Accounts"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
