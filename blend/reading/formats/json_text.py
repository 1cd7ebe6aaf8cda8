"""Parses JSON and JSON Lines within a bounded memory."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from blend.errors import InputError
from blend.reading.formats import json_records, json_shapes, limits
from blend.reading.formats.encoding import open_text
from blend.reading.source import Source
from blend.reading.table import Table

# Numbers stay text, to be read as in any other file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_NOT_JSON = ("```", "#", "//")
_LEAD = r"\s*(?:(?:```|#|//).*\s*)?"
_OBJECT = re.compile(_LEAD + r'(\[\s*)?\{\s*("|\}\s*$|$)')
_LIST = re.compile(_LEAD + r'((?:\[\s*)+)(["\]]|(-?[0-9][0-9.eE+-]*|true|false|null|NaN)\s*[,\]])')
_SPACE = re.compile(r"\s*")
_BLOCK = 1 << 20


def is_json(start: str) -> bool:
    if _OBJECT.match(start):
        return True
    if not (opening := _LIST.match(start)):
        return False
    # Rows of text may begin with a printed list, as in '[0.04],OK'. Then more follows the list.
    try:
        _, end = _DECODER.raw_decode(start, opening.start(1))
    except (json.JSONDecodeError, RecursionError):
        return True
    return not start[end:].strip("` \t\r\n")


def read_json(source: Source, encoding: str, key: str | None, decimal: str | None) -> Table:
    name = source.name
    with open_text(source, encoding) as text:
        layout = _layout(text)
        text.seek(0)
        if layout == "document":
            document = _parse(name, _whole(name, text))
            return json_shapes.to_table(name, document, key, decimal)
        if layout == "lines":
            lines = iter(lambda: text.readline(limits.MAX_JSON_LETTERS + 1), "")
            columns = json_records.columns_of(name, _lines(name, lines))
        else:
            columns = json_records.columns_of(name, _elements(name, text))
    table = json_shapes.from_columns(name, columns, decimal)
    rows = json_records.filled_rows(columns)
    return table if len(rows) == len(table) else table.take(rows)


def _layout(text: TextIO) -> str:
    lines = iter(lambda: text.readline(1 << 22), "")
    filled = (line for line in lines if line.strip() and not line.startswith(_NOT_JSON))
    first, second = next(filled, ""), next(filled, "")
    if re.match(r"\s*\[\s*\{", first + second):
        return "list"
    closed = first.lstrip().startswith("{") and first.rstrip().endswith("}")
    # In a document, the first line may close an inner object and leave the outer one open.
    whole = first.count("{") == first.count("}") or second.lstrip().startswith("{")
    return "lines" if closed and whole and second and first[-1] in "\r\n" else "document"


def _whole(name: str, file: TextIO) -> str:
    """Without a comment above or a code fence around. Rows keep their numbers."""
    text = file.read(limits.MAX_JSON_LETTERS)
    _check_size(name, text)
    text = re.sub(r"\A(\s*)(```|#|//).*", r"\1", text, count=1)
    return text.rstrip().removesuffix("```") if "```" in text[-20:] else text


def _check_size(name: str, text: str) -> None:
    """Python takes some seventy bytes for each value, however short it is in the file."""
    if len(text) >= limits.MAX_JSON_LETTERS or (
        len(text) > limits.MAX_JSON_VALUES and sum(map(text.count, ",:[{")) > limits.MAX_JSON_VALUES
    ):
        raise InputError(
            "format.json_size",
            file=name,
            letters=limits.MAX_JSON_LETTERS,
            values=limits.MAX_JSON_VALUES,
        )


def _parse(name: str, text: str, row: int | None = None) -> Any:
    _check_size(name, text)
    try:
        return _DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        # A broken line that ends with a line break was written so.
        if _ends_early(error) and (row is None or not text.endswith(("\r", "\n"))):
            raise InputError("format.cut", file=name, kind="JSON") from None
        row = row or getattr(error, "lineno", 1)
        raise InputError("format.not_json", file=name, row=row) from None


def _ends_early(error: Exception) -> bool:
    if not isinstance(error, json.JSONDecodeError) or error.msg == "Extra data":
        return False
    unfinished = re.compile(r"[\w.+\\-]{0,9}\s*\Z").match(error.doc, error.pos)
    return error.msg.startswith("Unterminated string") or bool(unfinished)


def _lines(name: str, lines: Iterable[str]) -> Iterator[Mapping[str, Any]]:
    """One for each line, empty for an empty line, so that rows keep their numbers."""
    for row, line in enumerate(lines, 1):
        found = _parse(name, line, row) if line.strip() and not line.startswith(_NOT_JSON) else {}
        if not isinstance(found, dict):
            raise InputError("file.not_object", file=name, row=row)
        yield found


def _elements(name: str, file: TextIO) -> Iterator[Mapping[str, Any]]:
    """The objects of a list, a block of text at a time, so that the list may be of any length."""
    text = file.read(_BLOCK)
    opening = re.match(rf"{_LEAD}\[", text)
    at, rows_before = opening.end() if opening else 0, 0
    while True:
        try:
            found, end = _DECODER.raw_decode(text, _skip_space(text, at))
            end = _skip_space(text, end)
            if text[end : end + 1] not in (",", "]"):
                raise json.JSONDecodeError("", text, end)
        except (json.JSONDecodeError, RecursionError) as error:
            if not _ends_early(error):
                row = rows_before + getattr(error, "lineno", 1)
                raise InputError("format.not_json", file=name, row=row) from None
            if not (more := file.read(max(_BLOCK, len(text) - at))):
                raise InputError("format.cut", file=name, kind="JSON") from None
            rows_before += text.count("\n", 0, at)
            text, at = text[at:] + more, 0
            _check_size(name, text)
            continue
        if not isinstance(found, dict):
            row = rows_before + text.count("\n", 0, end) + 1
            raise InputError("file.not_object", file=name, row=row)
        yield found
        at = end + 1
        if text[end] == "]":
            break
    if (text[at:] + file.read(_BLOCK)).strip("` \t\r\n"):
        row = rows_before + text.count("\n", 0, _skip_space(text, at)) + 1
        raise InputError("format.not_json", file=name, row=row)


def _skip_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at
