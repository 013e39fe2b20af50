"""Reading back what is in Slack: the link that "join this" points at, and posts of our own."""

import re
from collections.abc import Iterator

from django.utils import timezone

from meetings.text.links import find_link, find_links
from meetings.text.wishes import read_wish
from triggers.slack import markup
from triggers.slack.client import Json, Refused
from triggers.slack.install import Install
from triggers.slack.layout import marker_of

ASKED_INDIRECTLY = re.compile(r"\byou to (join|attend)\b", re.I)


def read_posts(install: Install, channel: str, thread: str | None, **span: str) -> Iterator[Json]:
    """Nothing, where the app may not read."""
    method, parent = ("conversations.replies", {"ts": thread}) if thread else ("conversations.history", {})
    cursor = None
    while True:
        try:
            page = install.call(
                method, channel=channel, cursor=cursor, limit=200, include_all_metadata=True, **parent, **span
            )
        except Refused:
            return
        yield from page["messages"]
        if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
            return


def was_posted(install: Install, channel: str, thread: str | None, ts: str, user: str, text: str) -> bool:
    """An event proves only that its sender has the signing secret, as the admin who made the app does."""
    return any(
        (post["ts"], post.get("user")) == (ts, user) and (post.get("edited") or (post.get("text") or "") == text)
        for post in read_posts(install, channel, thread, oldest=ts, latest=ts, inclusive="1")
    )


def points_at_a_link(text: str) -> bool:
    asked = read_wish(text, timezone.now()).verbs[:1] == ["join"] or ASKED_INDIRECTLY.search(text)
    return bool(asked) and not find_link(text)


def link_above(install: Install, channel: str, thread: str, ts: str) -> str:
    """Empty unless the thread names exactly one call: with two, the agent asks rather than guesses."""
    links = {
        (link.service, link.room): link.url
        for post in read_posts(install, channel, thread, latest=ts)
        # An agent's post may repeat a link that was spoken in a meeting.
        if post.get("user") != install.bot_user_id and not marker_of(post)
        for text in _strings([post.get("attachments"), post.get("blocks"), post.get("text")])
        for link in find_links(markup.read(text))
    }
    return next(iter(links.values())) if len(links) == 1 else ""


def _strings(value: object) -> Iterator[str]:
    """Calendar apps put the link in a button or an attachment."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
