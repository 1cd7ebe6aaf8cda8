"""Signs that a text file ends where a download or a full disk stopped it."""

import csv
import re
from collections.abc import Sequence

from blend.data import words
from blend.errors import InputError
from blend.reading.formats import printed
from blend.reading.formats.layout import Row
from blend.reading.source import Source

_TAIL = 1 << 16
_DECIMAL = re.compile(r"[+-]?[0-9]+(?:[.,]([0-9]*))?([eE][+-]?[0-9]+)?")
_UNFINISHED = re.compile(r"[+-]?[0-9]+([.,]|([.,][0-9]+)?[eE][+-]?)")


def tail(source: Source) -> bytes:
    with source.open() as file:
        if (size := file.seek(0, 2)) <= _TAIL:
            file.seek(0)
            return file.read()
        # UTF-16 needs its mark, and must not be entered in the middle of a letter.
        file.seek(0)
        mark = file.read(4)
        file.seek((size - _TAIL) // 4 * 4)
        return mark + file.read()


def check_padding(name: str, end: bytes) -> None:
    """A copy that reserves its space first leaves zeros. UTF-16 has some too, but throughout."""
    if end.endswith(b"\0" * 4) or (end.endswith(b"\0") and b"\0" not in end.rstrip(b"\0")):
        raise InputError("format.zeros", file=name)


def check_last_row(name: str, end: str, separator: str, others: Sequence[Row], width: int) -> None:
    """`others` are whole rows of parts. Only a file without a final line break is in doubt."""
    line = end[max(end.rfind("\n"), end.rfind("\r")) + 1 :]
    # A line that is longer than the tail, or ends a cell of several lines, is not the whole row.
    if not line.strip() or line == end or line.count('"') % 2:
        return
    last = next(csv.reader([printed.values_in(line)], delimiter=separator, skipinitialspace=True))
    if _is_footer(last, others):
        return
    if separator == " ":
        last, others = list(filter(None, last)), [list(filter(None, row)) for row in others]
    if len(last) < min([width, *map(len, others)]):
        raise InputError("format.short_row", file=name, row=line[-80:], n=len(last), width=width)
    above = [row[len(last) - 1].strip() for row in others if len(row) == len(last)]
    above = [cell for cell in above if words.key(cell) not in words.MISSING]
    closed = line.endswith(('"', " ", ")", "]"))
    if above and not closed and (_is_cut_number(last[-1], above) or _is_cut_word(last[-1], above)):
        raise InputError("format.short_cell", file=name, cell=last[-1], usual=above[-1])


def _is_footer(row: Row, others: Sequence[Row]) -> bool:
    lead = next((cell.strip() for cell in row if cell.strip()), "")
    if lead[:1] in ("", "#", "`", "\x1a") or "".join(words.tokens(lead)) in words.TOTALS:
        return True
    return " " in lead and bool(others) and not any(" " in other[0].strip() for other in others)


def _is_cut_word(cell: str, above: Sequence[str]) -> bool:
    whole = {other for other in above if words.is_label_word(other)}
    known = not cell or cell in above or words.is_label_word(cell)
    return not known and any(other.startswith(cell) for other in whole)


def _is_cut_number(cell: str, above: Sequence[str]) -> bool:
    found = [match for other in above if (match := _DECIMAL.fullmatch(other))]
    if len(found) < len(above):
        return False
    if _UNFINISHED.fullmatch(cell):
        return not any(map(_UNFINISHED.fullmatch, above))
    if not (own := _DECIMAL.fullmatch(cell)) or len(above) < 4:
        return False
    decimals = [match[1] or "" for match in found]
    lacking = min(map(len, decimals)) - len(own[1] or "")
    fixed = len(set(map(len, decimals))) == 1
    if fixed and all(match[2] for match in found):
        return len(own[2] or "") < min(len(match[2]) for match in found)
    if lacking <= 0 or own[2]:
        return False
    # A writer that drops final zeros shortens one number in ten by a digit. That is no cut.
    if fixed and (len(above) >= 50 or any(digits.endswith("0") for digits in decimals)):
        return True
    saturated = cell.replace(",", ".") in ("0.0", "0.5", "1.0", "1")
    return lacking >= (2 if fixed else 4) and not saturated
