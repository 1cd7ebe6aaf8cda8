"""A short cut for a small CSV file as a program writes it: a header, then rows of one shape.

Searching for the layout takes many times as long as reading such a file, and a folder may hold
thousands. One pattern shows that there is nothing to search for.
"""

import re
from functools import lru_cache

from blend.data import words
from blend.reading import numbers

MAX_LETTERS = 1 << 16
_MAX_ROWS = 400
_SEPARATORS = ";,\t"
_CELL = r'(?! )[^,;|\t"(\r\n\0]*+'
_NUMBER = r"(?:-?[0-9]++(?:[{marks}][0-9]++)?+(?:[eE][+-]?[0-9]++)?+|nan)?+"
_NAME = re.compile(r"\w++([ .()/-]++\w++)*\)?")
_FRACTION = re.compile(r"-?[0-9]+[.,][0-9]+([eE][+-]?[0-9]+)?")


def split(text: str) -> tuple[list[str], list[list[str]], str] | None:
    """The header, the columns and the decimal mark, or None if the file needs a closer look."""
    text = text.replace("\r\n", "\n")
    if not text.endswith("\n") or not 2 <= text.count("\n") <= _MAX_ROWS:
        return None
    top, _, body = text.partition("\n")
    separator = next((mark for mark in _SEPARATORS if mark in top), ",")
    header = top.split(separator)
    first = body[: body.index("\n")].split(separator)
    fractions = tuple(bool(_FRACTION.fullmatch(cell)) for cell in first)
    if len(first) != len(header) or not any(fractions) or not _is_header(tuple(header)):
        return None
    if not _shape(separator, fractions).fullmatch(body):
        return None
    cells = body[:-1].replace("\n", separator).split(separator)
    mark = numbers.decimal_mark(set(cells)) if separator == ";" else "."
    columns = [cells[i :: len(header)] for i in range(len(header))]
    return (header, columns, mark) if mark else None


@lru_cache(maxsize=64)
def _is_header(cells: tuple[str, ...]) -> bool:
    def is_name(cell: str) -> bool:
        value = numbers.is_number(cell) or words.is_label_word(cell)
        return bool(_NAME.fullmatch(cell)) and not value and words.key(cell) not in words.MISSING

    # pandas leaves the heading of its index empty.
    return all(map(is_name, cells[not cells[0] :])) and any(map(words.is_heading, cells))


@lru_cache(maxsize=64)
def _shape(separator: str, fractions: tuple[bool, ...]) -> re.Pattern[str]:
    number = _NUMBER.format(marks=".," if separator == ";" else ".")
    row = separator.join(number if fraction else _CELL for fraction in fractions)
    return re.compile(rf"(?:{row}\n)++")
