"""Lines of text to rows of cells, where a cell in quotation marks may span lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from blend.errors import InputError
from blend.reading import numbers

_MOST_LINES = 1000
_QUOTED_CELL = re.compile(r'(?<![^\r\n,;\t| ])"(?:[^"]|"")*+"(?![^\r\n,;\t| ])')


def spans_lines(lines: Iterable[str]) -> bool:
    return any(line.count('"') % 2 for line in lines)


def rest_of_cell(lines: Sequence[str], following: Iterator[str]) -> list[str]:
    """The lines that close a cell which `lines` leave open."""
    marks = sum(line.count('"') for line in lines)
    rest: list[str] = []
    while marks % 2 and len(rest) < _MOST_LINES and (line := next(following, "")):
        rest.append(line)
        marks += line.count('"')
    return rest


def folded(lines: Sequence[str]) -> list[str]:
    """A line for each row, before the separator is known."""
    text = _QUOTED_CELL.sub(lambda cell: re.sub("[\r\n]", " ", cell[0]), "".join(lines))
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def rows(
    name: str, lines: Iterable[str], separator: str, *, strict: bool, skip: int = 0
) -> Iterator[list[str]]:
    lines = iter(lines)
    # A title may use quotation marks freely; among the parts, a stray one would swallow rows.
    row = len(list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), skip)))
    last = ""

    def trimmed() -> Iterator[str]:
        nonlocal last
        for last in lines:
            yield re.sub(r'" +(?=[\r\n]*$)', '"', last) if '" ' in last else last

    reader = csv.reader(trimmed(), delimiter=separator, skipinitialspace=True, strict=strict)
    read = 0
    try:
        for cells in reader:
            if reader.line_num > read + 1 and strict and _swallows_rows(cells, separator):
                raise InputError("file.quotation", name=name, row=row + 1)
            row, read = row + 1, reader.line_num
            yield cells
    except csv.Error as error:
        if "end of data" in str(error) and not last.endswith(("\r", "\n")):
            raise InputError("format.open_quote", file=name, row=row + 1) from None
        raise InputError("file.quotation", name=name, row=row + 1) from None


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Two ditto marks or inch signs enclose a whole row's separators for each line break."""
    for cell in cells:
        lines = cell.splitlines(keepends=True)
        breaks = sum(line.endswith(("\r", "\n")) for line in lines)
        if breaks and separator != " " and cell.count(separator) == breaks * (len(cells) - 1):
            pieces = (piece for line in lines for piece in line.split(separator))
            if any(map(numbers.is_number, pieces)):
                return True
    return False
