"""Keeps the shapes of a trial call's webhooks, which show how a provider differs from its documentation."""

import re
from functools import lru_cache
from uuid import UUID

from meetings.core import lifecycle
from meetings.features.trial_call.models import TrialCall
from meetings.providers.base import BotEvent
from meetings.providers.fields import code, loaded
from willow.database.connection import select
from willow.outbox.transactions import atomic

# Fields whose values are the provider's own fixed words.
CODES = {"event", "trigger", "action", "code", "sub_code", "old_state", "new_state", "event_type", "event_sub_type"}
MAX_SHAPES = 60
MAX_DEPTH = 10


def shape(value: object, name: str = "", depth: int = 0) -> object:
    """Names and types. Anything that is keyed by more than a field's name loses its keys."""
    if isinstance(value, dict) and depth < MAX_DEPTH:
        return {key if _is_word(key) else "*": shape(inner, key, depth + 1) for key, inner in value.items()}
    if isinstance(value, list) and depth < MAX_DEPTH:
        return [shape(inner, name, depth + 1) for inner in value[:1]]
    if name in CODES and isinstance(value, str) and _is_word(value):
        return code(value)
    return None if value is None else f"<{type(value).__name__}>"


def _is_word(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z_.]{0,60}", text))


@lru_cache(maxsize=20_000)
def _trial_of(bot_id: UUID) -> UUID | None:
    """Asked of the database once for each bot, so that other calls pay next to nothing."""
    sql = "SELECT meeting_id FROM trial_call_trialcall JOIN meetings_bot USING (meeting_id) WHERE id = %s"
    return next((UUID(str(found)) for (found,) in select(sql, [bot_id])), None)


def keep(bot_id: UUID, body: bytes, event: BotEvent | None) -> None:
    if not (meeting_id := _trial_of(bot_id)):
        return
    seen = {"read_as": type(event.what).__name__ if event else None, "shape": shape(loaded(body))}
    with atomic():
        lifecycle.lock_subject(str(meeting_id))
        for trial in TrialCall.objects.filter(pk=meeting_id):
            if seen not in trial.webhooks and len(trial.webhooks) < MAX_SHAPES:
                trial.webhooks.append(seen)
                trial.save()
