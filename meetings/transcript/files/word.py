"""The text of a Word document. It is streamed, since a small file can unpack to more than a tree of it would fit in."""

import io
import zipfile
import zlib
from typing import IO
from xml.parsers import expat

from willow.errors import Refusal

MAX_UNPACKED_BYTES = 32 * 2**20
# The parser keeps each open element, each name and the whole of a tag, at many times their size.
MAX_DEPTH, MAX_NAMES, MAX_TAG_BYTES = 200, 5000, 2**20
MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Second copies: of a tracked move, and of a text box for older programs.
COPIES = {"moveFrom", "Fallback"}
DAMAGED = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, OSError, RuntimeError, ValueError)


def text_of_document(content: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            part = archive.getinfo("word/document.xml")
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("Word packs in no other way")
            if part.file_size > MAX_UNPACKED_BYTES:
                raise Refusal(f"The document unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MB.")
            with archive.open(part) as stream:
                return _text_in(stream)
    except DAMAGED:
        raise Refusal("The file is an archive or a damaged Word document. Unpack it, or save it again.") from None


def _text_in(stream: IO[bytes]) -> str:
    text, in_a_copy = io.StringIO(), [False]
    names: set[str] = set()
    # Without namespaces, or a long one would be copied into the name of every element.
    parser = expat.ParserCreate()

    def opened(name: str, attributes: dict[str, str]) -> None:
        names.update((name,), attributes)
        if len(in_a_copy) > MAX_DEPTH or len(names) > MAX_NAMES:
            raise ValueError("Word writes nothing so tangled")
        name = name.rpartition(":")[2]
        in_a_copy.append(in_a_copy[-1] or name in COPIES)
        parser.CharacterDataHandler = text.write if name == "t" and not in_a_copy[-1] else None

    def closed(name: str) -> None:
        parser.CharacterDataHandler = None
        if not in_a_copy.pop():
            text.write(MARKS.get(name.rpartition(":")[2], ""))

    def declared(*_: object) -> None:
        raise ValueError("Word declares no entities")

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = opened, closed, declared
    while chunk := stream.read(MAX_TAG_BYTES // 4):
        parser.Parse(chunk)
        if stream.tell() - parser.CurrentByteIndex > MAX_TAG_BYTES:
            raise ValueError("Word writes no tag so long")
    parser.Parse(b"", True)
    return text.getvalue()
