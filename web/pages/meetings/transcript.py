from html import escape

from django.utils.safestring import SafeString, mark_safe

from meetings.transcript.lines import Said, clock


def as_html(lines: list[Said]) -> SafeString:
    """Written here because a template takes ten times as long over a two-hour transcript."""
    return mark_safe(
        "".join(
            f'<li id="line-{id}"><a href="#line-{id}" tabindex="-1">{clock(start)}</a>'
            f'<b>{escape(speaker)}</b><p dir="auto">{escape(text)}</p></li>'
            for id, speaker, text, start, _ in lines
        )
    )
