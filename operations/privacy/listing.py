"""Privacy requests as lines of the data folder's list of erasures, from which a restore carries them out again."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Self
from uuid import UUID

from django.conf import settings
from pydantic import AfterValidator, BaseModel, ValidationError

from operations.privacy.models import Kind, PrivacyRequest

LIST = "erased.txt"
TABLE = "privacy_privacyrequest"
QUERY = f"SELECT id, organization_id, kind, keys, at FROM {TABLE}"


class ListedRequest(BaseModel, frozen=True):
    id: UUID
    organization_id: UUID
    kind: Kind
    keys: str
    # SQLite stores UTC without saying so.
    at: Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]

    @classmethod
    def of_row(cls, row: Sequence[object]) -> Self:
        return cls.model_validate(dict(zip(cls.model_fields, row, strict=True)))

    def __str__(self) -> str:
        return self.model_dump_json()


def entries_in(text: str) -> set[ListedRequest]:
    found = set()
    for line in text.splitlines():
        with suppress(ValidationError):  # a meeting's line, or one that a crash cut short
            found |= {ListedRequest.model_validate_json(line)} if line.startswith("{") else set()
    return found


def stored(**which: object) -> set[ListedRequest]:
    return set(
        map(ListedRequest.of_row, PrivacyRequest.objects.filter(**which).values_list(*ListedRequest.model_fields))
    )


def append(lines: Iterable[object]) -> None:
    # Each begins its own line, so one that a crash cut short spoils no other.
    if text := "".join(f"\n{line}" for line in lines):
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (settings.DATA_DIR / LIST).open("a") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
