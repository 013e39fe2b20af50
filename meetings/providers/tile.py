"""The picture that stands where a bot's camera would be. It is seen also by those who never open the chat."""

import base64
import io
from functools import lru_cache

SIZE, MARGIN = (1280, 720), 80
PAPER, INK, RED = "#17302a", "#f4f7f2", "#ff5a4d"
MEDIA_TYPE = "image/jpeg"


@lru_cache(maxsize=100)
def tile(name: str) -> str:
    """In base64."""
    from PIL import Image, ImageDraw, ImageFont  # only a process that orders bots needs it

    picture = Image.new("RGB", SIZE, PAPER)
    draw = ImageDraw.Draw(picture)

    def write(text: str, top: int, size: float) -> None:
        size *= min(1, (SIZE[0] - 2 * MARGIN) / max(draw.textlength(text, ImageFont.load_default(size)), 1))
        draw.text((SIZE[0] / 2, top), text, INK, ImageFont.load_default(size), anchor="mm")

    # Pillow's own font has few letters, and the call shows the name under the picture anyway.
    legible = name.isascii()
    draw.ellipse((610, 70, 670, 130), RED)
    write(name if legible else "", 220, 110)
    write("AI note-taker, recording", 360, 84)
    write("To stop me, remove me or write in the chat:", 510, 54)
    write(f"@{name} leave" if legible else "@, my name, and leave", 595, 72)
    picture.save(saved := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(saved.getvalue()).decode()
