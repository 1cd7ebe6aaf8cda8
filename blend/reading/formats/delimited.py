"""CSV and its relatives: tabs, semicolons, spaces, and cells pasted from a spreadsheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TextIO

import pyarrow as pa
import pyarrow.csv

from blend.data import words
from blend.errors import InputError
from blend.reading import numbers
from blend.reading.formats import cut_off, limits, plain, printed, quoted
from blend.reading.formats.encoding import open_text
from blend.reading.formats.layout import (
    HEAD_ROWS,
    Layout,
    Row,
    find_layout,
    heading,
    to_columns,
    to_table,
)
from blend.reading.options import Question
from blend.reading.source import Source
from blend.reading.table import Table

_LONGEST_LINE = 1 << 21
_ONE_COLUMN = "\x1f"


def read_plain(name: str, text: str) -> Table | None:
    """None unless the text is a small table with nothing around it."""
    if (found := plain.split(text)) is None:
        return None
    header, columns, mark = found
    limits.check_shape(name, len(columns[0]), len(columns))
    arrays = [pa.chunked_array([pa.array(cells, pa.string())]) for cells in columns]
    return to_table(name, Layout(list(map(heading, header)), 1), arrays, mark)


def read_delimited(source: Source, encoding: str, decimal: str | None, end: str) -> Table:
    """`end` is the last of the file's text."""
    with open_text(source, encoding) as text:
        lines, more = _first_lines(source.name, text)
    spills = any(map(printed.spills, lines))
    if spills:
        lines = list(map(printed.values_in, lines))
    spans = quoted.spans_lines(lines)
    separator = _separator(source.name, quoted.folded(lines) if spans else lines, decimal)
    head = list(islice(quoted.rows(source.name, lines, separator, strict=False), HEAD_ROWS))
    limits.check_shape(source.name, 0, max(map(len, head), default=0))
    layout = find_layout(head)
    body = [row for row in head[layout.start :] if any(row)]
    layout = _aligned(layout, body, separator)
    width = len(layout.header or max(body, key=len, default=[]))
    cells = [cell for row in body for cell in row[:60]]
    mark = decimal or numbers.decimal_mark(cells)
    if not mark and separator != ";" and not any("," in c and numbers.is_number(c) for c in cells):
        mark = "."

    whole = body if more and not spans else body[:-1]
    cut_off.check_last_row(source.name, end, separator, whole, width)
    _check_length(source, lines, width)
    arrays = None
    padded = any(f"{separator} " in line or line[0] == " " for line in lines[layout.start :])
    # Arrow counts the rows above the parts by their line breaks.
    line_for_row = not spans or not any(re.search("[\r\n]", "".join(row)) for row in head)
    if more and line_for_row and body and not padded and not spills:
        arrays = _read_regular(source, encoding, separator, layout, body, width, mark)
    if arrays is None:
        with open_text(source, encoding) as text:
            every = map(printed.values_in, text) if spills else text
            rows = quoted.rows(source.name, every, separator, strict=True, skip=layout.start)
            fitted = _fitted(source.name, rows, layout.start + 1, width, separator)
            arrays = to_columns(source.name, fitted, width)
    return to_table(source.name, layout, arrays, mark)


def _first_lines(name: str, text: TextIO) -> tuple[list[str], bool]:
    """Enough lines to show the layout, and whether more follow."""
    every = iter(lambda: text.readline(_LONGEST_LINE), "")
    lines = list(islice(every, HEAD_ROWS))
    limits.check(name, max(map(len, lines), default=0), _LONGEST_LINE - 1, "letters")
    if quoted.spans_lines(lines):
        lines += text.readlines(_LONGEST_LINE // 8)
        lines += quoted.rest_of_cell(lines, every)
    return lines, bool(text.read(1))


def _separator(name: str, lines: Sequence[str], decimal: str | None) -> str:
    filled = [line.strip("\r\n") for line in lines if line.strip() and line[:3] != "```"]
    if filled and re.fullmatch('"?sep=[,;|\t ]"?', filled[0]):
        return filled[0].strip('"')[-1]
    body = [re.sub('"[^"]*"', "q", line[:2000]) for line in filled[len(filled) // 2 :]]
    # A comma may be a decimal mark and a space part of a name, so the other marks come first.
    common = (s for s in "\t;|, " if 2 * sum(s in line.strip(" ") for line in body) > len(body))
    separator = next(common, _ONE_COLUMN)
    # In a file of two or three lines, a last one that is cut off would outvote the header.
    if separator == _ONE_COLUMN and 1 < len(filled) < 5 and lines[-1][-1] not in "\r\n":
        headed = (s for s in "\t;|," if sum(map(words.is_heading, filled[0].split(s))) > 1)
        return next(headed, _ONE_COLUMN)
    if separator != "," or decimal == ".":
        return separator
    if all(re.fullmatch(r"\s*([^\s,]+ +)*(-?[0-9]+,[0-9]+( +|$)){2,}", line) for line in body):
        return " "
    return _ONE_COLUMN if _decimal_commas(name, filled, body, decimal) else ","


def _decimal_commas(
    name: str, lines: Sequence[str], body: Sequence[str], decimal: str | None
) -> bool:
    """Whether rows such as 0,51 are one number each, or two."""
    one_number = all(re.fullmatch(r"\s*-?\d+(,\d+)?([eE]-?\d+| ?%)?\s*", line) for line in body)
    if not one_number or any(re.search(r",\s*\"?[^\W\d]", line) for line in lines):
        return False
    if decimal or "," not in lines[0] or any(re.search(r",(0\d|\d{5})", line) for line in lines):
        return True
    if len({line.partition(",")[2] for line in lines}) <= 2:
        return False
    raise Question(
        "decimal",
        "file.decimal_comma",
        name=name,
        lines=lines[0],
    )


def _aligned(layout: Layout, body: Sequence[Row], separator: str) -> Layout:
    """NumPy starts its header with '#'; R and a printed DataFrame give the row names no heading."""
    header = layout.header
    if header and len(header) > 1 and re.match("# +[^ ]", header[0]):
        header = [header[0].lstrip("# "), *header[1:]]
    if header and separator == " ":
        header = [cell for cell in header[header[0] == "#" :] if cell]
    row_names = header and body and all(len(r) == len(header) + 1 and r[-1] for r in body)
    if header and row_names and separator in " \t":
        header = ["", *header]
    return replace(layout, header=header)


def _fitted(
    name: str, rows: Iterable[list[str]], first: int, width: int, separator: str
) -> Iterator[Row]:
    for number, row in enumerate(rows, first):
        if len(row) != width or separator == " ":
            count = max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)
            if count and row[0].startswith("#") and len(row) != width:
                row = []
            # Between spaces an empty cell leaves no trace, so the later ones would shift.
            elif count > width or (separator == " " and 1 < count < width):
                raise InputError("file.cells", name=name, number=number, count=count, width=width)
        yield row


def _read_regular(
    source: Source,
    encoding: str,
    separator: str,
    layout: Layout,
    body: Sequence[Row],
    width: int,
    mark: str | None,
) -> list[pa.ChunkedArray] | None:
    """Arrow's reader, ten times as fast; None if a row needs a closer look."""
    names = [str(i) for i in range(width)]
    headings = layout.header or names

    # Scores become numbers at once, since their text would take three times the memory.
    def holds_fractions(i: int) -> bool:
        cells = [row[i] for row in body[:30] if i < len(row) and row[i]]
        naming = any(headings[i] in names for names in (words.ID, words.LOT, words.VARIANT))
        if not mark or (naming and headings[i] not in words.SCORE):
            return False
        # A few values that recur may be codes, among which 1.10 is not 1.1.
        if 3 * len({row[i] for row in body if i < len(row)}) < min(len(body), 60):
            return False
        simple = all(re.fullmatch(rf"-?[0-9]*[{mark}]?[0-9]+([eE][+-]?[0-9]+)?", c) for c in cells)
        return simple and any(mark in cell for cell in cells)

    types = {n: pa.float64() if holds_fractions(i) else pa.string() for i, n in enumerate(names)}
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        skip_rows=layout.start,
        encoding=encoding.removesuffix("-sig"),
        block_size=max(1 << 22, width << 12),
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    for kinds in (types, dict.fromkeys(names, pa.string())):
        converting = pyarrow.csv.ConvertOptions(
            column_types=kinds, decimal_point=mark or ".", null_values=["", "NA", "N/A", "null"]
        )
        file = pa.OSFile(source.path) if source.content is None else pa.BufferReader(source.content)
        with suppress(pa.ArrowInvalid, UnicodeError):
            table = pyarrow.csv.read_csv(file, reading, parsing, converting)
            break
    else:
        return None
    limits.check_shape(source.name, *table.shape)
    arrays: list[pa.ChunkedArray] = table.columns
    # A line break inside a cell may be a stray quotation mark that swallowed rows.
    texts = (array for array in arrays if array.type == pa.string())
    return None if any(printed.holds_any(text, b"\n") for text in texts) else arrays


def _check_length(source: Source, lines: Sequence[str], width: int) -> None:
    """Counts the rows before they are read, if the first ones suggest a number near the limit."""
    rows = source.size * len(lines) // max(sum(map(len, lines)), 1)
    if rows > limits.MAX_ROWS / 4 or rows * width > limits.MAX_CELLS / 4:
        count = 0
        with source.open() as file:
            while block := file.read(1 << 24):
                count += block.count(b"\n")
                limits.check_shape(source.name, count - HEAD_ROWS, width)
