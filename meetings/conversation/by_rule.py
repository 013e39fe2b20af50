"""Answers a member's message by rule. It acts, through a model's tools, only on what it understood whole."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from django.conf import settings
from django.utils import timezone

from agents.briefing import Reply
from agents.models import Turn
from agents.tools import gateway
from meetings.conversation import library, offers
from meetings.core import status
from meetings.core.access import asked_in
from meetings.core.booking import check_link
from meetings.models import Meeting, State
from meetings.text import links, markdown
from meetings.text.wishes import Wish, is_yes, read_wish
from meetings.tools import links_given
from meetings.transcript.answers import quoted_answer
from meetings.transcript.catching_up import LAST_TIME
from meetings.transcript.lines import Said
from willow.errors import Refusal

EXAMPLE = "Say it like “at 3pm”, “tomorrow at 15:30” or “in 10 minutes”."
# After this long, "in ten minutes" or "tomorrow" in an unanswered message may no longer mean what it did.
FRESH = timedelta(minutes=5)

# Reads the message, given the start of the meeting that it may be about.
type Reader = Callable[[datetime | None], Wish]


def answer_by_rule(turn: Turn, lines: Sequence[Said] | None, why: str) -> Reply:
    across = lines is None and library.is_asked(turn)
    if LAST_TIME.search(turn.text) and not (across and library.names_dates(turn)):
        return Reply(markdown.escape(gateway.call(turn, "last_time", {}).text))
    try:
        answer = _act(turn, why)
    except Refusal as refusal:
        return Reply(str(refusal))
    if answer:
        return answer
    if lines is not None:
        return Reply(markdown.escape(quoted_answer(lines, turn.text, why)))
    if links.names_a_place(turn.text) and not links.find_link(turn.text):
        return Reply(links.why_no_link(turn.text))
    if across:
        return Reply(library.answer(turn, why))
    return Reply(
        f"I can only do a few things, because {why}. Send me “join” and a Zoom, Google Meet or Teams link, with a time "
        "if it is later. Then you can say “leave” or “are you in?”, or ask what was said. In private, you can also "
        "ask about past meetings, such as “what did I promise this week?”"
    )


def _act(turn: Turn, why: str) -> Reply | None:
    member, asked = turn.member, offers.unanswered(turn)
    names = [turn.session.agent.name, member.display_name, member.display_name.partition(" ")[0]]
    offered = [offer["tool"] for offer in asked[-1].data["offers"]] if asked else []
    if len(offered) == 1 and is_yes(turn.text, names):
        return Reply(offers.accept(asked[-1], 0))
    read = _reader(turn, asked, names)
    wish, meetings = read(None), list(asked_in(turn.session)[:20])
    verb, rooms = wish.verb, list(map(offers.room_of, wish.links))
    booked = [each for each in meetings[::-1] if each.state in Meeting.OPEN and (not rooms or each.room in rooms)]
    movable = [each for each in booked if each.state != State.LIVE]
    just_a_time = not verb and wish.understood and wish.when.start

    if verb == "search":
        return Reply(library.search(turn, wish.rest, why))
    if verb == "status":
        about = booked if booked or rooms else meetings[:1]
        return Reply(" ".join(status.describe(each, member) for each in about) or "No. Send me a link, and I'll join.")
    if booked and verb in ("leave", "cancel"):
        # After a question about joining or moving, "cancel" may only be its answer.
        is_answer = verb == "cancel" and bool(asked) and not rooms and "leave_meeting" not in offered
        return _leave(turn, read, booked, sure=not is_answer)
    if movable and (verb == "move" or (not rooms and (verb == "join" or just_a_time))):
        return _move(turn, read, movable)
    if "join" not in wish.verbs and verb and (wish.understood or (rooms and verb != "move")):
        return Reply(f"I'm not in {'that' if rooms else 'a'} call for this conversation, and none is booked.")
    if "join" in wish.verbs or (rooms and (verb or wish.understood or not wish.is_question)):
        return _join(turn, wish)
    return None


def _join(turn: Turn, wish: Wish) -> Reply:
    given = wish.links or ([] if links.names_a_place(turn.text) else list(islice(links_given(turn), 1)))
    if not given:
        return offers.ask(turn, links.why_no_link(turn.text))
    check_link(given[0], settings.MEETING_PROVIDER)
    if wish.when.names_a_day and not wish.when.start:
        return offers.ask(turn, f"At what time? {EXAMPLE}")
    joins = [offers.join(turn, link, wish.when.start or turn.created_at, wish.language) for link in given]
    return offers.do_or_ask(turn, joins, sure=wish.understood and wish.when.sure and bool(wish.links))


def _move(turn: Turn, read: Reader, meetings: list[Meeting]) -> Reply:
    wish = read(meetings[0].starts_at)
    if not wish.when.start and (wish.verb == "move" or wish.when.names_a_day):
        return offers.ask(turn, f"To what time? {EXAMPLE}")
    moves = [offers.move(turn, each, read(each.starts_at).when.start or turn.created_at) for each in meetings]
    return offers.do_or_ask(turn, moves, sure=all([wish.verb, wish.understood, wish.when.sure, wish.when.start]))


def _leave(turn: Turn, read: Reader, meetings: list[Meeting], *, sure: bool) -> Reply:
    wish = read(None)
    under_way = [each for each in meetings if each.state != State.SCHEDULED and wish.verb == "leave"]
    named = [each for each in meetings if read(each.starts_at).when.start == each.starts_at]
    sure &= wish.understood and not wish.when.names_a_day and wish.when.start in (None, turn.created_at)
    return offers.do_or_ask(turn, [offers.leave(turn, each) for each in named or under_way or meetings], sure=sure)


def _reader(turn: Turn, asked: list[Turn], names: list[str]) -> Reader:
    """A link or a time that answers the agent's question is read together with the message that raised it."""
    now, earlier = timezone.localtime(turn.created_at, turn.member.zone), "\n\n".join(each.text for each in asked)
    alone, before = read_wish(turn.text, now, names), read_wish(earlier, now, names)
    has_time = bool(alone.when.start or alone.when.names_a_day)
    fills_a_gap = not (has_time or before.links) if alone.links else has_time
    if not (asked and alone.understood and fills_a_gap and alone.verb in ("", before.verb or "join")):
        return partial(read_wish, turn.text, now, names)
    stale = now - asked[0].created_at > FRESH and bool(before.when.start or before.when.names_a_day)

    def together(booked: datetime | None) -> Wish:
        wish = read_wish(f"{earlier}\n\n{turn.text}", now, names, booked, amended=True)
        return wish._replace(understood=wish.understood and not stale)

    return together
