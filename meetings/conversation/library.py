"""Answers a question about past meetings by rule. It only lists and quotes, and says what it looked for."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

import orjson
from django.conf import settings
from django.utils import timezone

from agents.models import Turn
from agents.tools import gateway
from meetings.text.chat import shorten
from meetings.text.links import find_link
from meetings.text.markdown import escape
from meetings.text.periods import Days, read_days
from meetings.text.words import COMMON, QUESTION_MARKS
from meetings.tools import is_private
from willow.text import one_line

# In the place of a conversation that was begun in order to ask such questions.
ASKING = "asking"
SHOWN = 8

QUESTION = re.compile(r"\W*(?:what|which|who|when|where|why|how|did|list|show|find)\b", re.I)
PROMISES = re.compile(
    r"\b(?:promis\w+|owes?|commit(?:ted)? to|commitments?|agreed? to do|action items?|to-?dos?|my tasks)\b", re.I
)
STILL = re.compile(r"\b(?:still|open|outstanding|left|owes?)\b", re.I)
MINE = re.compile(r"\b(?:i|my|mine)\b", re.I)
THEIRS = re.compile(r"\b(?:did|does|has) (?!(?:we|they|anyone|people|everyone)\b)(\w+(?: \w+)??) (?:still )?$", re.I)
MEETINGS = re.compile(r"\b(?:(?:which|what|list|show)(?: (?:me|my|our|the|all))* (?:\w+ )?(?:meetings|calls))\b", re.I)
WITH = re.compile(r"\bwith (\w[\w .'’-]*)", re.I)
# After a word such as "who" or "take", the notes are not what is asked for.
NOTES = re.compile(
    r"\A(?P<before>(?:(?!\b(?:who|why|when|how|which|did|does|say|said|take|taking)\b).)*?)"
    r"\b(?:summari[sz]e|sum up|recap|(?:summary|notes|the minutes) (?:of|from|for))\b",
    re.I | re.S,
)
REQUEST = re.compile(r"\b(?:hi|hey|hello|give|send|write|want|need|quick|short|brief)\b", re.I)
LATEST = re.compile(r"\b(?:last|latest|previous|most recent)\b", re.I)
FRAME = re.compile(r"\b(?:meetings?|calls?|list|show|find|anything|said|says|told|happened|does|ever)\b", re.I)

type Item = dict[str, Any]


def is_asked(turn: Turn) -> bool:
    """Whether a message that is about no one meeting should be taken as such a question."""
    if not is_private(turn) or find_link(turn.text):
        return False
    if NOTES.search(turn.text):
        return True
    asks = QUESTION.match(turn.text) or PROMISES.search(turn.text) or turn.text.rstrip().endswith(QUESTION_MARKS)
    return bool(turn.session.place.get(ASKING) or (asks and (_matter(turn.text) or MEETINGS.search(turn.text))))


def names_dates(turn: Turn) -> bool:
    return any(_days(turn, turn.text)[:2])


def answer(turn: Turn, why: str) -> str:
    days = _days(turn, turn.text)
    if promises := PROMISES.search(days.rest):
        return _promises(turn, days, promises, why)
    if notes := NOTES.search(days.rest):
        after = days.rest[notes.end() :]
        is_last = re.fullmatch(r"\W*(?:please\W*)?", after, re.I)  # as in "Globex recap"
        return _notes(turn, days, REQUEST.sub("", notes["before"]) if is_last else after, why)
    person, matter = WITH.search(days.rest), _matter(WITH.sub("", days.rest))
    if not matter and person:
        name = person[1].strip(" .")[:100]
        # A company is in a title, and a person in the call.
        found = _call(turn, "list_meetings", days, person=name)
        if isinstance(found, dict) and not found["items"]:
            found = _call(turn, "list_meetings", days, title=name)
        return _reply(found, f"meetings with “{name}”", days, _meeting, why)
    if not matter:
        return _reply(_call(turn, "list_meetings", days), "meetings", days, _meeting, why)
    return search(turn, turn.text, why)


def search(turn: Turn, text: str, why: str) -> str:
    days = _days(turn, text)
    words = _matter(days.rest) or days.rest.strip()
    if not words:
        return "Tell me what to search for."
    return _reply(_call(turn, "search_meetings", days, question=words), f"matches for “{words}”", days, _hit, why)


def _notes(turn: Turn, days: Days, named: str, why: str) -> str:
    """Those of the one meeting that fits."""
    name = _matter(LATEST.sub("", named))[:100]
    for way in ("title", "person") if name else ("title",):
        found = _call(turn, "list_meetings", days, limit=50, **{way: name})
        if isinstance(found, str):
            return found
        if held := [each for each in found["items"] if each["state"] == "done"]:
            break
    if name and not held:  # those words were a subject, then
        return _reply(_call(turn, "search_meetings", days, question=name), f"matches for “{name}”", days, _hit, why)
    if len(held) == 1 or (held and LATEST.search(named)):
        return escape(gateway.call(turn, "read_summary", {"meeting_id": held[0]["meeting_id"]}).text)
    page = {"items": held[:SHOWN], "next_cursor": held[SHOWN:]}
    which = "Which meeting do you mean? Open one for its notes, or ask again with its title or day.\n\n"
    return which * bool(held) + _reply(page, "past meetings" + f" that fit “{name}”" * bool(name), days, _meeting, why)


def _promises(turn: Turn, days: Days, verb: re.Match[str], why: str) -> str:
    before, after = days.rest[: verb.start()], days.rest[verb.end() :]
    mine, theirs = bool(MINE.search(before + verb[0])), THEIRS.search(before)
    owner = theirs[1][:100] if theirs and not mine else ""
    is_open, title = bool(STILL.search(days.rest)), _matter(STILL.sub("", after))[:100]
    asked = {"mine": mine, "owner": owner, "title": title, "state": "open" if is_open else "any"}
    what = " ".join(["open"] * is_open + ["action items"] + ["of yours"] * mine + [f"of {owner}"] * bool(owner))
    found = _call(turn, "list_action_items", days, **asked)
    if title and isinstance(found, dict) and not found["items"]:  # those words were its subject, then
        return search(turn, turn.text, why)
    what += f" in the notes of meetings named “{title}”" if title else " in the notes"
    return _reply(found, what, days, _action_item, why)


def _days(turn: Turn, text: str) -> Days:
    return read_days(one_line(text)[:500], timezone.localdate(turn.created_at, turn.member.zone))


def _matter(text: str) -> str:
    """The words that say what it is about."""
    typed = (word.strip('?!.,;:"“”()？') for word in re.sub(r"['’]\w{1,2}\b", "", FRAME.sub(" ", text[:500])).split())
    return " ".join(word for word in typed if word and word.casefold() not in COMMON)


def _call(turn: Turn, tool: str, days: Days, **arguments: object) -> Item | str:
    """The tool's page, or else why it refused."""
    dates = {name: str(day) for name, day in (("since", days.since), ("until", days.until)) if day}
    result = gateway.call(turn, tool, {"limit": SHOWN, **dates, **arguments})
    return result.text if result.is_error else orjson.loads(result.text)


def _reply(found: Item | str, what: str, days: Days, row: Callable[[Item], str], why: str) -> str:
    if isinstance(found, str):
        return found
    items, what = found["items"], escape(what) + _when(days)
    opening = f"{what[0].upper()}{what[1:]}:" if items else f"I found no {what}."
    if items and items[0].get("partial"):
        opening = f"I found no whole {what}. These have some of the words:"
    page = "search" if row is _hit else "meetings" if row is _meeting else "action-items"
    more = f"There are more: see {settings.BASE_URL}/{page}, or name fewer days." if found["next_cursor"] else ""
    closing = filter(None, [more, found.get("note"), f"I can only look things up and quote them, because {why}."])
    return "\n\n".join(filter(None, [opening, "\n".join(f"- {row(each)}" for each in items), " ".join(closing)]))


def _when(days: Days) -> str:
    if days.since and days.until:
        return (
            f" on {_day(days.since)}" if days.since == days.until else f" from {_day(days.since)} to {_day(days.until)}"
        )
    return f" since {_day(days.since)}" if days.since else f" up to {_day(days.until)}" if days.until else ""


def _day(day: date | str) -> str:
    day = date.fromisoformat(str(day)[:10])
    return f"{day.day} {day:%b %Y}"


def _source(item: Item) -> str:
    title = escape(re.sub(r"[\[\]]", "", shorten(item["title"], 80)))  # these would end the link's label
    return f"[{', '.join(filter(None, [title, _day(item['starts_at']), item.get('time')]))}]({item['url']})"


def _meeting(item: Item) -> str:
    return _source(item) + ("" if item.get("state", "done") == "done" else f" ({item['state']})")


def _hit(item: Item) -> str:
    if item["kind"] == "title":
        return _meeting(item)
    text = one_line(item.get("text", ""))
    said = f"{item.get('speaker', 'Someone')}: “{text}”" if item["kind"] == "line" else f"From the notes: {text}"
    return f"{escape(said)} {_source(item)}"


def _action_item(item: Item) -> str:
    remarks = [f"due {_day(item['due_on'])}"] if "due_on" in item else []
    remarks += [item["state"]] * (item["state"] != "open")
    text = " · ".join([one_line(item["text"]), *remarks])
    owned = f"{item['owner']}: {text}" if "owner" in item else text
    return f"{escape(owned)} {_source(item)}"
