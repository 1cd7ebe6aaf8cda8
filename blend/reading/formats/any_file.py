"""Any supported file to a table. The content decides the format, since extensions often lie."""

import gzip
import io
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from blend.errors import InputError, not_loaded, reason_for
from blend.reading.formats import (
    cut_off,
    json_text,
    limits,
    numpy_files,
    plain,
    records,
    signatures,
    strays,
)
from blend.reading.formats.delimited import read_delimited, read_plain
from blend.reading.formats.encoding import detect, open_text
from blend.reading.options import Question
from blend.reading.source import Source
from blend.reading.table import Table
from blend.text import Message

STUDY_MEMBER = "study.json"
STUDY_MARK = b"Blnd"
"""A study of format 1 is a zip archive with that member. Later ones have this in their header."""
_SQLITE = b"SQLite format 3\0"
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_GZIP, _NUMPY, _FEATHER = b"\x1f\x8b", b"\x93NUMPY", b"ARROW1\0\0"
_SMALL = 1 << 18


def on_disk(path: str, *, keep: bool = False) -> Source:
    """With `keep` the content is held in memory, as is a pipe's, which can be read only once.

    So is that of a file whose name is in another encoding, since no table could hold that name.
    """
    try:
        legible = path.encode(errors="surrogateescape").decode(errors="replace")
        held = keep or legible != path or Path(path).is_fifo()
        return Source(legible, Path(path).read_bytes() if held else None)
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


def read(
    source: Source,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Table:
    if decimal not in (None, ".", ","):
        raise InputError("file.decimal", decimal=decimal)
    try:
        source = _held_if_small(source)
        size = source.size
    except (OSError, ValueError) as error:
        raise _unreadable(source.path, error) from None
    limits.check(source.name, size, limits.MAX_BYTES, "bytes")
    try:
        table = _read_any(_unpacked(source), encoding, sheet, decimal)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except ImportError as error:
        raise not_loaded(error) from error
    except MemoryError:
        raise InputError("file.memory", file=source.name) from None
    # Each reader has its own errors for a damaged file, and a panic in Rust is not an Exception.
    except BaseException as error:
        raise InputError("file.damaged", file=source.name) from error
    if len(table) == 0:
        raise InputError("file.no_rows", file=source.name)
    return replace(table, path=source.path)


def _held_if_small(source: Source) -> Source:
    """The readers look at a file several times, and opening it takes longer than reading it."""
    if source.content is not None:
        return source
    content = source.head(_SMALL)
    return replace(source, content=content) if len(content) < _SMALL else source


def _unpacked(source: Source) -> Source:
    if source.head(2) != _GZIP:
        return source
    content = io.BytesIO()
    try:
        with source.open() as file, gzip.open(file) as packed:
            while block := packed.read(1 << 22):
                content.write(block)
                limits.check(source.name, content.tell(), limits.MAX_UNPACKED_BYTES, "unpacked")
    except EOFError:
        raise InputError("format.cut", file=source.name, kind="gzip") from None
    return replace(source, content=content.getvalue())


def _unreadable(path: str, error: Exception) -> InputError:
    reason = (isinstance(error, OSError) and reason_for(error)) or Message("file.invalid_path")
    return InputError("file.unopened", path=path, reason=reason)


def unicode_or(source: Source, encoding: str) -> str:
    """Unicode shows itself, whereas one code page cannot be told from another."""
    with suppress(Question, OSError, ValueError, zlib.error):
        if (found := detect(_unpacked(source))).startswith("utf"):
            return found
    return encoding


def _read_any(
    source: Source, encoding: str | None, sheet: str | None, decimal: str | None
) -> Table:
    head = source.head(signatures.HEAD)
    if not head:
        raise InputError("file.empty", file=source.name)
    if head.startswith(_PARQUET):
        return records.read_parquet(source)
    if head.startswith(_FEATHER):
        return records.read_feather(source)
    if head.startswith(_NUMPY):
        return numpy_files.read_npy(source)
    if head.startswith((_ZIP, _OLD_EXCEL)):
        return _read_container(source, head, sheet, decimal)
    if head.startswith(_SQLITE) and head[68:72] == STUDY_MARK:
        raise InputError("file.study", file=source.name)
    signatures.check(source.name, head)
    end = cut_off.tail(source)
    cut_off.check_padding(source.name, end)
    encoding = encoding or detect(source)
    return replace(_read_text(source, encoding, end, sheet, decimal), encoding=encoding)


def _read_text(
    source: Source, encoding: str, tail: bytes, key: str | None, decimal: str | None
) -> Table:
    with open_text(source, encoding) as text:
        first = text.read(plain.MAX_LETTERS)
    whole = len(first) < plain.MAX_LETTERS
    if whole and not decimal and (table := read_plain(source.name, first)) is not None:
        return table
    start, end = first[: strays.START], first if whole else tail.decode(encoding, "replace")
    if re.match(r'\s*\{\s*"format":\s*"blend-rule"', start):
        raise InputError("file.rule", file=source.name)
    if json_text.is_json(start):
        return json_text.read_json(source, encoding, key, decimal)
    strays.check_markup(source.name, start, end)
    strays.check_message(source.name, start)
    return read_delimited(source, encoding, decimal, end)


def _read_container(source: Source, head: bytes, sheet: str | None, decimal: str | None) -> Table:
    from blend.reading.formats import workbook

    if head.startswith(_ZIP):
        with source.open() as file, zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            members = archive.namelist()
            signatures.check_zip(source.name, members, head)
            limits.check(source.name, unpacked, limits.MAX_UNPACKED_BYTES, "unpacked")
            if all(member.endswith(".npy") for member in members):
                return numpy_files.read_npz(source)
            if STUDY_MEMBER in members:
                raise InputError("file.study", file=source.name)
            if not any(member.startswith(("xl/", "content.xml")) for member in members):
                raise InputError("file.zip", file=source.name)
            workbook.check_extent(archive, source.name)
    return workbook.read_workbook(source, sheet, decimal)
