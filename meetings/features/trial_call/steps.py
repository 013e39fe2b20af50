"""How far a trial call has got, read from the rows that any meeting leaves."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

from django.db import connection
from django.utils import timezone

from agents.models import DeliveryState, Message, Role, Turn, TurnState
from meetings.core import lifecycle
from meetings.features.trial_call.models import TrialCall
from meetings.models import Bot, Meeting, Stage
from meetings.models.bot import bot_job
from meetings.providers.base import posts_notice_on_joining, providers
from meetings.text.services import HOW_TO_ADMIT
from willow.models import Mark
from willow.outbox.models import Job

# A provider has sent something by then, if it can.
WEBHOOK_PATIENCE = timedelta(seconds=30)


@dataclass(frozen=True)
class Step:
    name: str
    state: Literal["ok", "waiting", "broken", "skipped"]
    detail: str = ""


class Sign(NamedTuple):
    """What shows that a step worked."""

    name: str
    seen: object
    meanwhile: str = ""
    # Why it never will be seen, once that is known.
    failure: str = ""
    note: str = ""
    # The steps after it mean nothing without it.
    vital: bool = False


def steps(trial: TrialCall) -> list[Step]:
    found, blocked = [], False
    for sign in _signs(trial):
        if blocked:
            found.append(Step(sign.name, "skipped"))
        elif sign.seen:
            found.append(Step(sign.name, "ok", sign.note))
        else:
            found.append(Step(sign.name, "broken" if sign.failure else "waiting", sign.failure or sign.meanwhile))
            blocked = sign.vital
    return found


def is_over(found: list[Step]) -> bool:
    return all(step.state != "waiting" for step in found)


def _signs(trial: TrialCall) -> Iterator[Sign]:
    meeting = lifecycle.read(trial.pk)
    bot, provider = lifecycle.bots_of(meeting)[-1], providers[meeting.provider]
    read_as = {each["read_as"] for each in TrialCall.objects.get(pk=trial.pk).webhooks}
    closed, mention, retrying = meeting.state not in Meeting.OPEN, f"@{bot.name}", _retrying(bot)
    stopped = (meeting.reason or "The call ended first.") + f" ({bot.ending_code})" * bool(bot.ending_code)

    yield Sign(
        "Ordered", bot.remote_id, retrying or f"Asking {provider.label} for a bot.", stopped * closed, vital=True
    )
    yield Sign(
        "Admitted",
        bot.recording_since,
        f"Let {bot.name} in. {HOW_TO_ADMIT.get(meeting.service, '')} {retrying}".strip(),
        stopped * closed,
        vital=True,
    )
    overdue = closed or timezone.now() > (bot.recording_since or timezone.now()) + WEBHOOK_PATIENCE
    unsubscribed = f"No status came: in {provider.label}'s dashboard, send every event to {_hook(meeting)}."
    yield Sign(
        "Webhooks signed",
        read_as,
        "Waiting for the first.",
        _why_no_webhook(meeting) * overdue,
        note=unsubscribed * ("Status" not in read_as),
    )
    yield Sign(
        "Notice",
        bot.told_room_at or posts_notice_on_joining(meeting),
        "Posting the recording notice.",
        stopped * closed,
        note=f"{provider.label} took it, and gives no receipt. Check that you see it in the call's chat.",
    )
    unheard = f"No speech arrived during the call{_error(bot)}. Check the microphone, and the agent's language."
    slow = "" if provider.hears_at_once(meeting.language) else " In this language it takes minutes to arrive."
    yield Sign("Line heard", read_as & {"Speech", "Caption"}, f"Say a sentence aloud.{slow}", unheard * closed)
    answers = Message.objects.filter(session__bot=bot, role=Role.AGENT, kind="text", turn__state=TurnState.DONE)
    failed = Turn.objects.filter(session__bot=bot, state=TurnState.FAILED).values_list("error", flat=True).last()
    yield Sign(
        "Mention answered",
        answers.filter(delivery=DeliveryState.SENT).exists(),
        f"Write in the call's chat: {mention} what did I say?",
        f"The agent failed: {failed}" if failed else _why_no_answer(meeting, answers.exists(), read_as) * closed,
    )
    leaving = "Leaving." if closed else f"Write in the call's chat: {mention} leave"
    yield Sign("Left", bot.stage == Stage.ENDED, retrying or leaving, vital=True)
    none = f"{provider.label} has no transcript{_error(bot)}. Check the language, and its transcriber's key there."
    yield Sign(
        "Transcript",
        bot.has_final_transcript,
        retrying or f"Waiting for {provider.label}'s final transcript.",
        meeting.reason if meeting.erased else none * bot.collected,
    )
    yield Sign("Deleted", bot.recording_deleted_at, retrying or "The recording is deleted within about 15 minutes.")


def _retrying(bot: Bot) -> str:
    errors = Job.objects.filter(key=f"{bot_job.name}:{bot.pk}").exclude(error="").values_list("error", flat=True)
    return "".join(f"{error.rstrip('.')}. Willow tries again." for error in errors)


def _error(bot: Bot) -> str:
    return f" ({bot.transcription_error})" if bot.transcription_error else ""


def _hook(meeting: Meeting) -> str:
    return f"<WILLOW_BASE_URL>/hooks/{meeting.provider}"


def _why_no_webhook(meeting: Meeting) -> str:
    if Mark.last(providers[meeting.provider].mark("bad-signature")):
        return f"Webhooks came with a wrong signature. Check {meeting.provider.upper()}_WEBHOOK_SECRET."
    return f"None arrived. Check that {_hook(meeting)} reaches this server from the internet."


def _why_no_answer(meeting: Meeting, was_written: bool, read_as: set[str]) -> str:
    if was_written:
        return "The answer was written, but the provider did not post it. Your inbox has the reason."
    if "Chat" not in read_as:
        return "No chat message reached Willow. Write to everyone, and check that guests may use the chat."
    return f"No question was answered. Open it with @{meeting.agent.name}, and wait for the answer before `leave`."


def report(trial: TrialCall) -> dict[str, Any]:
    """For a bug report, so it holds no speech, link or secret. Reasons can name people, so only codes are given."""
    meeting = lifecycle.read(trial.pk)
    codes = ("ending", "ending_code", "transcription_error", "collection", "deaf")
    return {
        "willow": version("willow"),
        "python": platform.python_version(),
        "database": connection.vendor,
        **{name: getattr(meeting, name) for name in ("provider", "service", "language", "state")},
        "steps": {step.name: step.state for step in steps(trial)},
        "bots": list(meeting.bots.order_by("created_at").values(*codes)),
        "webhooks": TrialCall.objects.get(pk=trial.pk).webhooks,
    }
