"""Running a call that the gateway has let through, and keeping one that changes something from running twice."""

import re
from datetime import timedelta
from importlib import import_module
from typing import Any

import orjson
from django.conf import settings
from django.utils import timezone

from agents.models import Turn
from agents.tools.base import Result, Tool
from agents.tools.catalog import AnyTool
from agents.tools.connections import credentials
from agents.tools.connections.errors import ServerFailed, SignInNeeded
from agents.tools.models import Call, ConnectedTool, Connection
from agents.tools.policy import in_meeting
from willow.errors import Refusal
from willow.orgs import audit
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import digest
from willow.validation import validate

MAX_ARGUMENT_BYTES = 100_000
MAX_RESULT_CHARS = 60_000
KEPT_FOR = timedelta(days=30)

CALL_FAILED = "Its last call failed"
TURN_OVER = "That turn is over."
UNKNOWN = "The call was sent, but its outcome is unknown. It may have taken effect, so it was not repeated."

LINK = re.compile(r"https?://[^\s\"<>]+", re.IGNORECASE)
SIGN_IN = re.compile(r"[/.](o?auth\d?|authori[sz]e|log-?in|sign-?in|sso)\b|[?&](client_id|redirect_uri)=", re.I)


def record(turn: Turn, action: str, tool_name: str | None, **detail: object) -> None:
    agent, subject = turn.session.agent.slug, turn.subject or turn.session_id
    audit.record(turn.member, action, subject, tool=tool_name, agent=agent, turn=str(turn.public_id), **detail)


def checked(tool: AnyTool, given: object) -> dict[str, Any]:
    """A connected tool's arguments are its own server's to judge."""
    try:
        size = len(orjson.dumps([[given]]))  # it is stored and sent two levels down
    except orjson.JSONEncodeError:
        raise Refusal("The arguments are nested too deeply, or are not JSON.") from None
    if not isinstance(given, dict):
        raise Refusal("The arguments must be a JSON object.")
    if size > MAX_ARGUMENT_BYTES:
        raise Refusal(f"The arguments are over the limit of {MAX_ARGUMENT_BYTES:,} bytes.")
    if isinstance(tool, Tool):
        validate(tool.arguments, given)
    return given


def fingerprint(tool: AnyTool, arguments: dict[str, Any]) -> str:
    return digest(tool.name, orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS).decode())


def made_before(turn: Turn, tool: AnyTool, arguments: dict[str, Any]) -> Call | None:
    """The same call for the same request: in this turn, an earlier attempt at it, or a turn that it continues."""
    turns = [turn.pk, *turn.data.get("earlier_turns", [])]
    return Call.objects.filter(turn__in=turns, fingerprint=fingerprint(tool, arguments), started=True).first()


def outcome(call: Call) -> Result:
    return Result(UNKNOWN, is_error=True) if call.result is None else Result(call.result, call.failed)


def note_call(turn: Turn, tool: AnyTool, arguments: dict[str, Any], *, started: bool) -> tuple[Call, bool]:
    """Inside a transaction. Returns the row, and whether it is new."""
    if not Turn.objects.select_for_update().filter(pk=turn.pk, state__in=Turn.UNDER_WAY).values_list("pk"):
        raise Refusal(TURN_OVER)
    return turn.calls.get_or_create(
        fingerprint=fingerprint(tool, arguments),
        defaults={
            "attempt": turn.deadline,
            "name": tool.name,
            "tool": tool if isinstance(tool, ConnectedTool) else None,
            "arguments": arguments,
            "started": started,
        },
    )


def get_ready() -> None:
    """Before a call is marked as started. A crash in the second that the SDK takes to load would lose it."""
    import_module("agents.tools.connections.client")


def run_once(turn: Turn, tool: AnyTool, arguments: dict[str, Any]) -> Result:
    get_ready()
    with atomic():
        call, new = note_call(turn, tool, arguments, started=True)
    return keep(call, run(turn, tool, arguments)) if new else outcome(call)


def keep(call: Call, result: Result) -> Result:
    call.result, call.failed = result.text, result.is_error
    Call.objects.filter(pk=call.pk).update(result=call.result, failed=call.failed)
    return result


def run(turn: Turn, tool: AnyTool, arguments: dict[str, Any], **audited: object) -> Result:
    record(turn, "tool.called", tool.name, **audited)
    try:
        if isinstance(tool, Tool):
            return Result.of(tool.run(turn, validate(tool.arguments, arguments)))
        result = _run_connected(turn, tool, arguments)
    except Refusal as refusal:
        result = Result(str(refusal), is_error=True)
    if result.is_error:
        record(turn, "tool.failed", tool.name)
    return _for_the_room(result) if in_meeting(turn) else result


def _run_connected(turn: Turn, tool: ConnectedTool, arguments: dict[str, Any]) -> Result:
    from agents.tools.connections import client  # on first use: the SDK costs a second and 40 MB

    connection, seconds = tool.connection, float(settings.TOOL_SECONDS)
    if turn.state in Turn.UNDER_WAY and turn.deadline:
        # The model is left time to say what happened.
        seconds = min(seconds, (turn.deadline - timezone.now()).total_seconds() / 2)
    try:
        result = credentials.using(
            connection, turn.member, lambda token: client.call_tool(tool, arguments, token, seconds)
        )
    except SignInNeeded:
        raise credentials.ask_to_sign_in(turn, connection) from None
    except ServerFailed as failure:
        # What the server said, in brackets, may quote the member's arguments.
        _report(connection, f"{CALL_FAILED}: {str(failure).partition(' (')[0]}.")
        caution = " The call may have taken effect; do not repeat it." * (failure.may_have_run and not tool.read_only)
        raise Refusal(f"{connection.name} failed: {failure}.{caution}") from None
    if connection.problem.startswith(CALL_FAILED):
        _report(connection, "")
    if len(result.text) > MAX_RESULT_CHARS:
        advice = "Ask for less." if tool.read_only else "The call did run; do not repeat it."
        raise Refusal(f"The result is over the limit of {MAX_RESULT_CHARS:,} characters. {advice}")
    return result


def _report(connection: Connection, problem: str) -> None:
    if connection.problem != problem:
        rows.update(connection, problem=problem)


def _for_the_room(result: Result) -> Result:
    """Some servers answer with a link to sign in, which would give the bringer's place to whoever opened it."""
    text = LINK.sub(
        lambda link: "(link withheld)" if result.is_error or SIGN_IN.search(link[0]) else link[0], result.text
    )
    return Result(text, result.is_error)


def forget_old_calls() -> None:
    Call.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
