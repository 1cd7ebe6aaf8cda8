"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from blend.errors import InputError
from blend.reading.options import Question
from blend.reading.source import Source

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")
_SAMPLE = 1 << 19
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\xff]*")
# chardet answers CP1252 when it has too little to go by. The bytes that begin CP932's Greek
# letters, kana and signs would then show as ‚ ƒ or ‡, which no Western score file has.
_NOT_WESTERN = re.compile(rb"[\x81-\x83\x87][\x40-\xfc]+")
_ENDS_EARLY = ("unexpected end of data", "truncated data")


def detect(source: Source) -> str:
    if not (telling := _telling_bytes(source)):
        return "utf-8"
    import chardet

    found = chardet.detect(telling, include_encodings=ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise Question(
            "encoding",
            "file.not_text",
            file=source.name,
        )
    if found["encoding"] == "cp1252" and (word := _NOT_WESTERN.search(telling)):
        western, japanese = (word[0].decode(page, "replace") for page in ("cp1252", "cp932"))
        raise Question(
            "encoding", "format.code_page", file=source.name, western=western, japanese=japanese
        )
    return found["encoding"]


def _telling_bytes(source: Source) -> bytes:
    """Each non-ASCII word near either end, once: digits and repeats would drown the evidence."""
    if b"\0" in (head := source.head(4096)):
        return head
    if source.content is not None and len(source.content) < _SAMPLE and source.content.isascii():
        return b""
    found: dict[bytes, None] = {}
    with source.open() as file:
        for start in (0, max(source.size - _SAMPLE, 0)):
            file.seek(start)
            if start:
                file.readline(_SAMPLE)
            while file.tell() < start + _SAMPLE and len(found) < 200:
                if not (block := file.read(1 << 14) + file.readline(_SAMPLE)):
                    break
                if not block.isascii():
                    found |= dict.fromkeys(_WORD.findall(block))
    return b" ".join(found)


@contextmanager
def open_text(source: Source, encoding: str) -> Iterator[TextIO]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        "".encode(codec)
    except (LookupError, ValueError):
        raise Question("encoding", "file.unknown_encoding", encoding=encoding) from None
    try:
        with io.TextIOWrapper(source.open(), codec, newline="") as text:
            yield text
    except UnicodeError as error:
        if getattr(error, "reason", "") in _ENDS_EARLY:
            raise InputError("format.cut", file=source.name, kind=encoding) from None
        row = _first_bad_row(source, codec)
        raise Question(
            "encoding", "file.wrong_encoding", file=source.name, row=row, encoding=encoding
        ) from None


def _first_bad_row(source: Source, codec: str) -> int:
    try:
        with io.TextIOWrapper(source.open(), codec, "replace") as lines:
            return next((row for row, line in enumerate(lines, 1) if "\ufffd" in line), 1)
    except UnicodeError:
        return 1
