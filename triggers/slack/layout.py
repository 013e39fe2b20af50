"""A message or a notice as one or more Slack posts, each within Slack's limits."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agents.buttons import Button
from agents.messages import is_markdown
from agents.models import Message, Notice
from meetings.models import Meeting
from meetings.summary.notes import Notes, SectionLine
from triggers.slack import markup
from triggers.slack.client import Json

SECTION_CHARS = 3000
# Slack takes 4,000 in a post's plain text, which repeats its sections for notifications and screen readers.
POST_CHARS = 3900
POST_SECTIONS = 45
LABEL_CHARS = 75
MARKER = "willow_delivery"
LINK = "link"


@dataclass
class Part:
    sections: list[str] = field(default_factory=list)
    buttons: Sequence[Button] = ()

    @property
    def text(self) -> str:
        return "\n\n".join(self.sections)

    def arguments(self, marker: str) -> Json:
        """The marker is there twice, since Slack may refuse either the blocks or the metadata."""
        # Without `verbatim`, Slack would turn names and addresses into mentions and links.
        blocks: list[Json] = [
            {"type": "section", "text": {"type": "mrkdwn", "text": section, "verbatim": True}}
            for section in self.sections
        ]
        blocks[0]["block_id"] = f"{MARKER}:{marker}"
        if self.buttons:
            blocks.append({"type": "actions", "elements": [_button(*each) for each in enumerate(self.buttons)]})
        metadata = {"event_type": MARKER, "event_payload": {"id": marker}}
        return {"text": self.text, "blocks": blocks, "metadata": metadata}


def marker_of(post: Json) -> str:
    if (metadata := post.get("metadata") or {}).get("event_type") == MARKER:
        return str(metadata.get("event_payload", {}).get("id", MARKER))
    name, _, marker = str((post.get("blocks") or [{}])[0].get("block_id")).partition(":")
    return marker if name == MARKER else ""


def lay_out(content: Message | Notice) -> list[Part]:
    return pack(_paragraphs(content), content.buttons)


def pack(paragraphs: Sequence[str], buttons: Sequence[Button] = ()) -> list[Part]:
    parts = [Part()]
    for section in [each for paragraph in paragraphs for each in markup.split(paragraph, SECTION_CHARS)] or ["…"]:
        if len(parts[-1].text) + len(section) > POST_CHARS or len(parts[-1].sections) == POST_SECTIONS:
            parts.append(Part())
        parts[-1].sections.append(section)
    parts[-1].buttons = buttons
    return parts


def _paragraphs(content: Message | Notice) -> list[str]:
    if content.kind == "summary":
        body = _notes(Notes.model_validate(content.data)) if content.data else [markup.from_markdown(content.text)]
        page = [f"<{markup.escape(each['url'])}|Transcript and notes>" for each in content.buttons if "url" in each]
        title = Meeting.objects.filter(pk=content.subject).values_list("title", flat=True).first()
        return [f"*{markup.literal(title or 'Meeting summary')}*", *body, *page[:1]]
    text = markup.from_markdown(content.text) if is_markdown(content) else markup.literal(content.text)
    # What came from a meeting is never made a link; nor is what may be edited in, as an edit cannot forbid a preview.
    return [text if content.confidential or content.key else markup.with_links(text)]


def _notes(notes: Notes) -> list[str]:
    lists = ["\n".join([f"*{markup.literal(heading)}*", *map(_entry, entries)]) for heading, entries in notes.outline()]
    return [markup.literal(notes.gist), *lists, "\n".join(f"> {markup.literal(each)}" for each in notes.caveats)]


def _entry(entry: SectionLine) -> str:
    if entry.url:
        return f"• {markup.literal(entry.text)} (<{markup.escape(entry.url)}|{entry.time}>)"
    return f"• {markup.literal(str(entry))}"


def _button(index: int, button: Button) -> Json:
    does = {"url": button["url"]} if "url" in button else {"value": button.get("target") or " "}
    return {
        "type": "button",
        "action_id": f"{button.get('action', LINK)}#{index}",  # they must differ within a post
        "text": {"type": "plain_text", "text": button["label"][:LABEL_CHARS]},
        **does,
    }


def read_button(action: Json) -> tuple[str, str] | None:
    """The action and target of a button that was pressed; None for one that only opens a page."""
    name = action["action_id"].partition("#")[0]
    return None if name == LINK else (name, action.get("value", "").strip())
