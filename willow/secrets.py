"""Encryption at rest, keyed by the server's secret key. Old keys still decrypt, so that it can be rotated."""

import base64
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field


def keys() -> tuple[str, ...]:
    """The one that writes comes first."""
    return (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)


def fingerprint(key: str) -> str:
    """Tells keys apart without giving them away."""
    return salted_hmac("willow.migrate", "key", key, algorithm="sha256").hexdigest()[:16]


@cache
def _cipher(secret_keys: tuple[str, ...]) -> MultiFernet:
    derived = (salted_hmac("willow.secrets", "encryption", key, algorithm="sha256").digest() for key in secret_keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])


def encrypt(value: object) -> str:
    return _cipher(keys()).encrypt(orjson.dumps(value)).decode()


def decrypt(token: str) -> Any:
    return orjson.loads(_cipher(keys()).decrypt(token))


def reencrypt(token: str) -> str:
    return _cipher(keys()).rotate(token).decode()


class EncryptedField(_Field):
    """Holds any JSON value. It cannot be filtered on."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else decrypt(value)

    def get_prep_value(self, value: object) -> str | None:
        return None if value is None else encrypt(value)
