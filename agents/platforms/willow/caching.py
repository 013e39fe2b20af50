"""Marks the places up to which a vendor may keep a prompt, to charge less for it and answer sooner next time."""

from collections.abc import Sequence

from pydantic_ai import CachePoint
from pydantic_ai.messages import UserContent
from pydantic_ai.models import Model

# Claude takes four marks, and looks 20 blocks back from each. The second is for when the last block changes.
CLAUDES_MARKS = (0, 1, 21, 41)


def marked(blocks: Sequence[str], model: Model, *, is_growing: bool) -> list[UserContent]:
    """OpenAI looks only at marked places, so every block gets one. The client drops those past a vendor's limit."""
    # An hour costs more to keep than five minutes, but the questions in a call are seldom that close together.
    for_an_hour = is_growing and "1h" in model.profile.get("supported_cache_retentions", ())
    content: list[UserContent] = []
    for number, block in enumerate(blocks, 1):
        content.append(block)
        if not for_an_hour:
            content.append(CachePoint())
        elif len(blocks) - number in CLAUDES_MARKS:
            content.append(CachePoint(ttl="1h"))
    return content
