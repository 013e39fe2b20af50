"""Understands a member's message by rule, and acts through the same tools as a model would."""

import re
from collections.abc import Sequence

import orjson
from django.utils import timezone

from agents.models import Turn
from agents.tools import gateway
from meetings import status
from meetings.access import asked_in
from meetings.models import Meeting, State
from meetings.quoting.answers import quoted_answer
from meetings.reading import links
from meetings.reading.commands import read_command
from meetings.reading.times import EXAMPLE, read_time
from meetings.tools import links_given
from meetings.transcript.lines import Said
from willow.errors import Refusal

POLITELY = r"^\W*(?:(?:hi|hey|hello|ok|okay|actually|please|no|sorry|(?:can|could|would|will) you)\W+)*"
JOIN = re.compile(rf"{POLITELY}(?:join|attend|hop (?:on|in)|dial in|come to|sit in)\b", re.I)
MOVE = re.compile(rf"{POLITELY}(?:move|reschedule|make (?:it|that)|push|(?:tomorrow )?at \d)", re.I)
CANCEL = re.compile(rf"{POLITELY}(?:cancel|(?:don['’]?t|do not) (?:join|come|attend)|never ?mind)\b", re.I)
SEARCH = re.compile(rf"{POLITELY}search (?:(?:in |through )?(?:all |my |our |the |past )*meetings )?(?:for )?", re.I)
STATUS = re.compile(
    rf"{POLITELY}(?:are you (?:in|there|on|still|recording|coming|joining)\b"
    r"|(?:did|have) you (?:join|get in)|status\W*$)",
    re.I,
)


def answer_by_rule(turn: Turn, lines: Sequence[Said] | None, why: str) -> str:
    try:
        answer = _act(turn)
    except Refusal as refusal:
        return str(refusal)
    if answer:
        return answer
    if lines is not None:
        return quoted_answer(lines, turn.text, why)
    if links.names_a_place(turn.text):
        return links.why_no_link(turn.text)
    return (
        f"I can only do a few things, because {why}. Send me “join” and a Zoom, Google Meet or Teams link, with a time "
        "if it is later. Then you can say “leave” or “are you in?”, or ask what was said."
    )


def _found(result: gateway.Result) -> str:
    if not result.text.startswith("["):
        return result.text
    cite = "“{text}” ({speaker}, {time} into {title}, {starts_at:.10}) {url}"
    return "\n".join(cite.format_map(hit) for hit in orjson.loads(result.text)[:5])


def _act(turn: Turn) -> str | None:
    link, words = links.find_link(turn.text), links.without_links(turn.text)
    meetings = list(asked_in(turn.session)[:20])
    upcoming = [meeting for meeting in reversed(meetings) if meeting.state in Meeting.OPEN]
    command = read_command(words)
    if CANCEL.search(words) or (command and command.name == "leave"):
        return gateway.call(turn, "leave_meeting", {}).text
    if asked := SEARCH.search(words):
        return _found(gateway.call(turn, "search_meetings", {"question": words[asked.end() :][:500]}))
    if STATUS.search(words):
        about = upcoming or meetings[:1]
        return " ".join(status.describe(each, turn.member) for each in about) or "No. Send me a link, and I'll join."

    if not link and not JOIN.search(words) and not (upcoming and MOVE.search(words)):
        return None
    if not link and (links.names_a_place(turn.text) or not (upcoming or any(links_given(turn)))):
        return links.why_no_link(turn.text)
    join_at = read_time(words, timezone.localtime(turn.created_at, turn.member.zone))
    moving = bool(upcoming and MOVE.search(words))
    if moving and not join_at and not re.search(r"\bnow\b", words, re.I):
        return f"To what time? {EXAMPLE}"
    if upcoming and upcoming[0].state != State.LIVE and (not link or (moving and link.url == upcoming[0].url)):
        return gateway.call(turn, "reschedule_meeting", {"join_at": join_at}).text
    if not (link := link or next(links_given(turn), None)):
        return links.why_no_link(turn.text)
    return gateway.call(turn, "join_meeting", {"url": link.url, "join_at": join_at}).text
