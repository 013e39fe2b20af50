"""A model's Markdown as HTML. A call may have steered the model, so it loads nothing and hides no link's address."""

import re
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from meetings.text.markdown import meeting_address

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Odd text longer than this could take seconds to read as Markdown.
MAX_CHARS = 20_000


@lru_cache(maxsize=500)  # an open chat asks for the same answers every few seconds
def as_html(text: str) -> SafeString:
    if len(text) > MAX_CHARS:
        return format_html('<p class="text">{}</p>', text)
    return mark_safe(str(_reader().render(text)))


@cache
def _reader() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # A definition of a reference would vanish from the page.
    reader = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    reader.disable(["image", "reference"])
    reader.add_render_rule("link_open", lambda _, tokens, at, *__: tokens[at].content)
    reader.add_render_rule("th_open", lambda *_: "<th>")  # alignment is an inline style, which pages forbid
    reader.add_render_rule("td_open", lambda *_: "<td>")
    reader.core.ruler.push("addresses", _show_addresses)
    return reader


def _show_addresses(state: Any) -> None:
    """A link is its label and then its address, so that the label cannot hide where it leads."""
    for block in state.tokens:
        opened: list[Token] = []
        for token in block.children or ():
            if token.type == "link_close":
                _write_address(token, opened)
            opened = [token] if token.type == "link_open" else [*opened[:1], token]


def _write_address(close: Token, opened: list[Token]) -> None:
    address = str(opened[0].attrs["href"])
    link = escape(address)
    if opened[1:] and re.fullmatch(meeting_address(settings.BASE_URL), address):
        opened[0].content = f'<a href="{link}">'
        return
    if re.match("https?://|mailto:", address, re.IGNORECASE):
        link = f'<a href="{link}" rel="noopener noreferrer nofollow">{link}</a>'
    if is_bare := opened[0].markup == "autolink":
        opened[-1].content = ""
    close.type, close.content = "html_inline", link if is_bare else f" ({link})"
