"""Encryption at rest, keyed by the server's secret key."""

import base64
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from cryptography.fernet import Fernet
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field


@cache
def _cipher(secret_key: str) -> Fernet:
    key = salted_hmac("willow.secrets", "encryption", secret_key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def encrypt(value: object) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(orjson.dumps(value)).decode()


def decrypt(token: str) -> Any:
    return orjson.loads(_cipher(settings.SECRET_KEY).decrypt(token))


class EncryptedField(_Field):
    """Holds any JSON value. It cannot be filtered on."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else decrypt(value)

    def get_prep_value(self, value: object) -> str | None:
        return None if value is None else encrypt(value)
