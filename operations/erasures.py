"""What was erased stays erased when an older copy of the database comes back.

Erased meetings, disconnected calendars and privacy requests are listed in the data folder too: the database may be what
is lost.
"""

import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import batched
from pathlib import Path
from urllib.parse import quote, urlsplit
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.db.models import Model

from meetings.core import controls, lifecycle
from meetings.models import Meeting
from operations import scrubbing
from operations.privacy import listing, restoring
from operations.privacy.listing import LIST, ListedRequest
from triggers.own_calendar import connecting
from triggers.own_calendar.models import Calendar
from willow.api.idempotency import erase_responses
from willow.errors import Refusal
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.settings import environment

ENTRY = re.compile(r"([0-9a-f]{32}) (erased|deleted)")
CALENDAR = re.compile(r"([0-9a-f]{32}) disconnected")
QUERY = "SELECT id, deleted FROM meetings_meeting WHERE erased"
REASON = "It was erased after the backup that Willow was restored from."
CHUNK = 500

# A meeting, and whether it was deleted as well as emptied; a calendar; or a privacy request.
type Erasure = tuple[UUID, bool] | UUID | ListedRequest


def on_erased(meeting: Meeting, **_: object) -> None:
    list_erasure.enqueue(meeting.pk)


def on_approval_deleted(instance: Model, **_: object) -> None:
    """The API's kept answer about it quotes the room, but is filed under the approval's own id."""
    erase_responses(str(instance.pk))


@job("operations.list_erasure")
def list_erasure(meeting_id: str) -> None:
    add_to_list(Meeting.objects.filter(pk=meeting_id, erased=True).values_list("pk", "deleted"))


def on_calendar_deleted(instance: Model, **_: object) -> None:
    list_calendar.enqueue(instance.pk)


@job("operations.list_calendar")
def list_calendar(calendar_id: str) -> None:
    add_to_list([UUID(calendar_id)])


def add_to_list(erasures: Iterable[Erasure]) -> None:
    listing.append(map(_line, erasures))


def _line(erasure: Erasure) -> str:
    if isinstance(erasure, tuple):
        return f"{erasure[0].hex} {'deleted' if erasure[1] else 'erased'}"
    return f"{erasure.hex} disconnected" if isinstance(erasure, UUID) else str(erasure)


def _listed(folder: Path) -> set[Erasure]:
    text = (folder / LIST).read_text("latin-1") if (folder / LIST).exists() else ""
    meetings = ((UUID(pk), how == "deleted") for pk, how in ENTRY.findall(text))
    return {*meetings, *map(UUID, CALENDAR.findall(text)), *listing.entries_in(text)}


def learn_from(place: str) -> None:
    """Lists what was erased in a data folder, an SQLite file, or the PostgreSQL database at an address."""
    path = Path(place).expanduser()
    found = _in_folder(path) if os.access(path, os.R_OK) and path.is_dir() else _in_database(place)
    add_to_list(found - _listed(settings.DATA_DIR))


def _in_folder(folder: Path) -> set[Erasure]:
    """Any database there counts, also one that was renamed to make way. One that is damaged spoils no other."""
    found = [_listed(folder)] if os.access(folder / LIST, os.R_OK) else []
    for file in folder.glob("*.sqlite3*"):
        if file != Path(connection.settings_dict["NAME"]) and not file.name.endswith(("-wal", "-shm")):
            with suppress(Refusal):
                found.append(_in_database(str(file)))
    if not found:
        raise Refusal(f"{folder} holds no {LIST}, and no database that can be read.")
    return set().union(*found)


def _in_database(place: str) -> set[Erasure]:
    import psycopg

    try:
        if place.startswith(("postgres://", "postgresql://")):
            with psycopg.connect(place, connect_timeout=10) as server:
                tables = server.execute("SELECT 1 FROM pg_tables WHERE tablename = %s", [listing.TABLE]).fetchall()
                return {*server.execute(QUERY), *map(ListedRequest.of_row, tables and server.execute(listing.QUERY))}
        with closing(sqlite3.connect(f"{Path(place).resolve().as_uri()}?mode=ro", uri=True)) as database:
            tables = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [listing.TABLE]).fetchall()
            meetings = ((UUID(pk), bool(deleted)) for pk, deleted in database.execute(QUERY))
            return {*meetings, *map(ListedRequest.of_row, tables and database.execute(listing.QUERY))}
    except (sqlite3.Error, psycopg.Error) as error:
        why = str(error).partition("\n")[0]
        raise Refusal(f"The old database cannot tell what was erased ({why}).") from None


def origin() -> dict[str, str]:
    """Where a restore should look. It holds no password."""
    name = connection.settings_dict["NAME"] if connection.vendor == "postgresql" else ""
    return {"folder": str(settings.DATA_DIR.resolve()), "database": name}


def learn_from_origin(origin: dict[str, str]) -> bool:
    """False if no place could tell. A PostgreSQL database is looked for on the server that is being restored to."""
    places, told = [str(settings.DATA_DIR), origin.get("folder")], False
    if connection.vendor == "postgresql" and origin.get("database") not in (None, "", connection.settings_dict["NAME"]):
        places.append(urlsplit(environment.text("DATABASE_URL"))._replace(path=quote(origin["database"])).geturl())
    for place in filter(None, places):
        with suppress(Refusal):
            learn_from(place)
            told = True
    return told


def erase_again(**_: object) -> int:
    """Brings the database and the list in line with each other. Returns how many meetings that erased from."""
    entries, known = _listed(settings.DATA_DIR), set(Meeting.objects.filter(erased=True).values_list("pk", "deleted"))
    listed = {each for each in entries if isinstance(each, tuple)}
    unknown = sorted({pk for pk, _ in listed - known if (pk, True) not in known})
    chunks = batched(unknown, CHUNK, strict=False)
    back = [pk for chunk in chunks for pk in Meeting.objects.filter(pk__in=chunk).values_list("pk", flat=True)]
    for pk in back:
        with atomic():
            (controls.wipe if (pk, True) in listed else lifecycle.erase)(lifecycle.lock(pk), REASON)
    for pk in list(Calendar.objects.values_list("pk", flat=True)):
        if pk in entries:
            connecting.disconnect_again(pk)
    redone = restoring.carry_out_again({each for each in entries if isinstance(each, ListedRequest)})
    with suppress(OSError):  # a full disk must not keep Willow from starting; the next start lists them
        add_to_list([*(known - listed), *(listing.stored() - entries)])
    scrubbing.catch_up()
    return len(back) + redone
