"""Posting once. Slack has no idempotency key, so each attempt is noted first, and an unclear one is looked for."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from agents.models import Message, Notice
from triggers.slack import markup
from triggers.slack.client import Busy, Json, Refused
from triggers.slack.install import KIND, Install
from triggers.slack.layout import Part, marker_of
from triggers.slack.threads import read_posts
from willow.outbox.rows import update
from willow.outbox.transactions import atomic
from willow.text import digest

# How far our clock may be from Slack's; its signatures allow as much.
CLOCK_SLACK_SECONDS = 300
UNPOSTED_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long")
UNEDITABLE = ("message_not_found", "cant_update_message", "edit_window_closed")


class Erased(Exception):
    """What was being sent has been erased, so the rest of it must not go."""


@dataclass
class Progress:
    """Kept in a receipt. It holds ids, and none of the text."""

    channel: str
    # Names the posts. One that replaces another by key takes over its name and its posts.
    name: str
    posts: list[str] = field(default_factory=list)
    written: int = 0
    # When a post was last tried, while its outcome is unknown.
    tried_at: float | None = None


class Posting:
    def __init__(
        self, install: Install, content: Message | Notice, channel: str, thread: str | None, slot: str = KIND
    ) -> None:
        self.install, self.content, self.channel, self.thread, self.slot = install, content, channel, thread, slot
        self.progress = self._resume()

    def _resume(self) -> Progress:
        content = self.content
        if kept := content.receipt.get(self.slot):
            return Progress(**kept)
        if content.key:
            peers = content.session.messages if isinstance(content, Message) else content.member.notices
            earlier = peers.filter(key=content.key, pk__lt=content.pk, receipt__has_key=self.slot).order_by("pk").last()
            # A thread's posts move with its channel; a notice from another agent is in another conversation.
            if earlier and (self.thread or earlier.receipt[self.slot]["channel"] == self.channel):
                return Progress(**{**earlier.receipt[self.slot], "written": 0})
        return Progress(self.channel, digest(type(content).__name__, content.pk, content.created_at, self.slot))

    def send(self, parts: list[Part]) -> None:
        progress = self.progress
        with suppress(Erased):
            if progress.tried_at:
                self._look(progress.tried_at)
            for index, part in list(enumerate(parts))[progress.written :]:
                arguments = part.arguments(f"{progress.name}-{index}")
                if index >= len(progress.posts) or not self._edit(progress.posts[index], arguments):
                    del progress.posts[index:]
                    progress.posts.append(self._post(arguments))
                progress.written, progress.tried_at = index + 1, None
                self._save()
            while len(progress.posts) > len(parts):
                with suppress(Refused):
                    self.install.call("chat.delete", channel=self.channel, ts=progress.posts[-1])
                progress.posts.pop()
                self._save()

    def _look(self, tried_at: float) -> None:
        progress = self.progress
        marker, since = f"{progress.name}-{len(progress.posts)}", f"{tried_at - CLOCK_SLACK_SECONDS:.6f}"
        for post in read_posts(self.install, self.channel, self.thread, oldest=since):
            if post.get("bot_id") == self.install.bot_id and marker_of(post) == marker:
                progress.posts.append(post["ts"])
                # One found for a message that this replaces still shows the old words.
                progress.written += not self.content.key
                break
        progress.tried_at = None

    def _post(self, arguments: Json) -> str:
        self.progress.tried_at = time.time()
        self._save()
        quiet = {"unfurl_links": False, "unfurl_media": False}
        try:
            return str(self._write("chat.postMessage", {**arguments, **quiet, "thread_ts": self.thread})["ts"])
        except Busy:
            self.progress.tried_at = None
            self._save()
            raise

    def _edit(self, ts: str, arguments: Json) -> bool:
        """False if the post was deleted."""
        text = arguments["text"].replace("://", f":{markup.JOINER}//")  # an edit cannot forbid a preview
        try:
            self._write("chat.update", {**arguments, "ts": ts, "text": text, "parse": "none"})
        except Refused as refused:
            if refused.code in UNEDITABLE:
                return False
            raise
        return True

    def _write(self, method: str, arguments: Json) -> Json:
        """Leaves out the blocks or the metadata if Slack will not have them. The plain text says it all."""
        try:
            return self.install.call(method, channel=self.channel, **arguments)
        except Refused as refused:
            if refused.code in UNPOSTED_BLOCKS and arguments["blocks"]:
                return self._write(method, {**arguments, "blocks": []})
            if "metadata" in refused.code and arguments["metadata"]:
                return self._write(method, {**arguments, "metadata": None})
            raise

    def _save(self) -> None:
        if not note(self.content, self.slot, asdict(self.progress)):
            raise Erased


def note(content: Message | Notice, slot: str, value: object) -> bool:
    """Writes one entry of the receipt. False if the content has been erased."""
    content.receipt[slot] = value
    with atomic():
        return update(content, receipt=content.receipt)
