"""Formats that Blend does not read, known by their first bytes, so that a refusal can name them."""

import re
from collections.abc import Sequence

from blend.errors import InputError
from blend.reading.source import Source

HEAD = 520
_PACKED = {
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "RAR": rb"Rar!\x1a\x07",
    "LZ4": rb"\x04\x22\x4d\x18",
    "gzip": rb"\x1f\x8b",
    "tar": rb".{257}ustar(\0|  \0)",
}
_IMAGES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II\*\0|MM\0\*",
    "BMP": rb"BM.{4}\0{4}",
    "WebP": rb"RIFF.{4}WEBP",
}
# An old PyTorch file is also a pickle, and a new MATLAB file also HDF5, so the order matters.
_KNOWN = [
    ("format.pytorch", "", rb"\x80\x02\x8a\x0a\x6c\xfc\x9c"),
    ("format.pickle", "", rb"\x80[\x02-\x05]|\([dl]p0\n|ccopy_reg\n"),
    ("format.store", "MATLAB", rb"MATLAB [0-9.]+ MAT-file"),
    ("format.store", "HDF5", rb"(.{512})?\x89HDF\r\n"),
    ("format.store", "SQLite", rb"SQLite format 3\0"),
    ("format.document", "PDF", rb"\s*%PDF-"),
    ("format.document", "RTF", rb"\{\\rtf"),
    *(("format.packed", kind, pattern) for kind, pattern in _PACKED.items()),
    *(("format.image", kind, pattern) for kind, pattern in _IMAGES.items()),
]
_PATTERNS = [(code, kind, re.compile(pattern, re.S)) for code, kind, pattern in _KNOWN]
_ZIPPED_DOCUMENTS = {"word/document.xml": "Word", "ppt/presentation.xml": "PowerPoint"}


def check(name: str, head: bytes) -> None:
    for code, kind, pattern in _PATTERNS:
        if pattern.match(head):
            raise InputError(code, file=name, kind=kind)


def check_zip(name: str, members: Sequence[str], head: bytes) -> None:
    if any(member.endswith("/data.pkl") for member in members):
        raise InputError("format.pytorch", file=name)
    if b"opendocument.text" in head:
        raise InputError("format.document", file=name, kind="OpenDocument")
    for member, kind in _ZIPPED_DOCUMENTS.items():
        if member in members:
            raise InputError("format.document", file=name, kind=kind)


def check_old_office(source: Source) -> None:
    """Word and Excel share a container. Only a file that is no workbook should be searched."""
    if "WordDocument".encode("utf-16-le") in source.head(1 << 26):
        raise InputError("format.document", file=source.name, kind="Word")
