"""The text of a Word document. It is streamed, since a small file can unpack to more than a tree of it would fit in."""

import io
import zipfile
import zlib
from xml.parsers import expat

from willow.errors import Refusal

MAX_UNPACKED_BYTES = 32 * 2**20
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main "
MARKS = {W + "p": "\n", W + "br": "\n", W + "cr": "\n", W + "tab": "\t", W + "noBreakHyphen": "-"}
DAMAGED = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, OSError, RuntimeError, ValueError)


def text_of_document(content: bytes) -> str:
    pieces: list[str] = []
    parser = expat.ParserCreate(namespace_separator=" ")

    def opened(name: str, _: object) -> None:
        parser.CharacterDataHandler = pieces.append if name == W + "t" else None

    def closed(name: str) -> None:
        parser.CharacterDataHandler = None
        if name in MARKS:
            pieces.append(MARKS[name])

    def declared(*_: object) -> None:
        raise ValueError("Word declares no entities")

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = opened, closed, declared
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            part = archive.getinfo("word/document.xml")
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("Word packs in no other way")
            if part.file_size > MAX_UNPACKED_BYTES:
                raise Refusal(f"The document unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MB.")
            with archive.open(part) as stream:
                parser.Parse(stream.read(MAX_UNPACKED_BYTES), True)
    except DAMAGED:
        raise Refusal("The file is an archive or a damaged Word document. Unpack it, or save it again.") from None
    return "".join(pieces)
