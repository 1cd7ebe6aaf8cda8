"""Any supported file to a table. The content decides the format, since extensions often lie."""

import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from blend.errors import InputError
from blend.reading.formats import limits, records
from blend.reading.formats.delimited import read_delimited
from blend.reading.formats.encoding import detect, open_text
from blend.reading.options import Question
from blend.reading.source import Source
from blend.reading.table import Table
from blend.text import Message

STUDY_MEMBER = "study.json"
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def on_disk(path: str, *, keep: bool = False) -> Source:
    """With `keep` the content is held in memory, as is a pipe's, which can be read only once."""
    try:
        return Source(path, Path(path).read_bytes() if keep or Path(path).is_fifo() else None)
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
        size, magic = source.size, source.head(4)
    except (OSError, ValueError) as error:
        raise _unreadable(source.path, error) from None
    limits.check(source.name, size, limits.MAX_BYTES, "bytes")
    if not magic:
        raise InputError("file.empty", file=source.name)
    try:
        if magic in (_ZIP, _OLD_EXCEL, _PARQUET):
            table = _read_binary(source, magic, sheet, decimal)
        else:
            table = _read_text(source, encoding or detect(source), decimal)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        raise InputError("file.memory", file=source.name) from None
    # Each reader has its own errors for a damaged file, and a panic in Rust is not an Exception.
    except BaseException as error:
        raise InputError("file.damaged", file=source.name) from error
    if len(table) == 0:
        raise InputError("file.no_rows", file=source.name)
    return replace(table, path=source.path)


def _unreadable(path: str, error: Exception) -> InputError:
    if isinstance(error, IsADirectoryError):
        return InputError("file.folder", path=path)
    reason = getattr(error, "strerror", None) or Message("file.invalid_path")
    return InputError("file.unopened", path=path, reason=reason)


def unicode_or(source: Source, encoding: str) -> str:
    """Unicode shows itself, whereas one code page cannot be told from another."""
    with suppress(Question, OSError, ValueError):
        if (found := detect(source)).startswith("utf"):
            return found
    return encoding


def _read_text(source: Source, encoding: str, decimal: str | None) -> Table:
    with open_text(source, encoding) as text:
        start = text.read(4096)
    if re.match(r'\s*\{\s*"format":\s*"blend-rule"', start):
        raise InputError("file.rule", file=source.name)
    if re.match(r'\s*((```|#|//).*\s*)?(\[\s*)?\{\s*"', start):
        return replace(records.read_json(source, encoding, decimal), encoding=encoding)
    if re.match(r"\s*(<\?xml|<!doctype|<html|%PDF)", start, re.IGNORECASE):
        raise InputError("file.document", file=source.name)
    return replace(read_delimited(source, encoding, decimal), encoding=encoding)


def _read_binary(source: Source, magic: bytes, sheet: str | None, decimal: str | None) -> Table:
    if magic == _PARQUET:
        return records.read_parquet(source)
    from blend.reading.formats import workbook

    if magic == _ZIP:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(source.name, unpacked, limits.MAX_UNPACKED_BYTES, "unpacked")
            members = archive.namelist()
            if all(member.endswith(".npy") for member in members):
                return records.read_npz(source)
            if STUDY_MEMBER in members:
                raise InputError("file.study", file=source.name)
            if not any(member.startswith(("xl/", "content.xml")) for member in members):
                raise InputError("file.zip", file=source.name)
            workbook.check_extent(archive, source.name)
    return workbook.read_workbook(source, sheet, decimal)
