"""Numbers as people write them, parsed exactly."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Floats, Mask
from blend.data import words


def _pattern(mark: str, thousands: str) -> str:
    whole = rf"([1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+|[0-9]+)"
    return rf"^[+-]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)(e[+-]?[0-9]+)?$"


_POINT, _COMMA = _pattern(".", ", '"), _pattern(",", ". '")
_INFINITE = r"^[+-]?inf(inity)?$"
_ANY = re.compile(f"{_POINT}|{_COMMA}|{_INFINITE}")
_WITH_POINT, _WITH_COMMA = re.compile(_POINT), re.compile(_COMMA)
_ORDINARY = re.compile(r"-?[0-9]+([.,][0-9]+)?")


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where a cell is empty or cannot be read."""
    not_a_number: int | None = None
    """The first cell that holds something else."""
    ambiguous: int | None = None
    """The first cell such as 1,234, if nothing shows which mark is the decimal one."""


def is_number(cell: str) -> bool:
    return bool(_ORDINARY.fullmatch(cell) or _ANY.match(words.key(cell).rstrip("% ")))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove to be the decimal one, if they agree."""
    marks = set()
    for cell in cells:
        if "." not in cell and "," not in cell:
            continue
        plain = cell.strip(" %").lower()
        point, comma = bool(_WITH_POINT.match(plain)), bool(_WITH_COMMA.match(plain))
        if point != comma:
            marks.add("." if point else ",")
    return marks.pop() if len(marks) == 1 else None


def plain_floats(cells: pa.ChunkedArray) -> Floats | None:
    """The cells as a program writes numbers, or None if one of them is anything else."""
    try:
        floats = pc.cast(cells, pa.float64(), safe=False)
    except pa.ArrowInvalid:
        return None
    return np.asarray(floats.to_numpy(), np.float64)


def parse(text: pa.ChunkedArray, mark: str | None) -> Numbers:
    """`mark` is the file's decimal mark; it decides only what the column leaves open."""
    if mark == "." and (values := plain_floats(text)) is not None:
        return Numbers(values)
    text = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    text = pc.if_else(pc.is_in(text, pa.array(sorted(words.MISSING))), None, text)
    if mark == "." and (values := plain_floats(text)) is not None:
        return Numbers(values)

    text = pc.replace_substring(pc.replace_substring(text, "−", "-"), "’", "'")
    # An exponent moves the point without the rounding that a division by 100 would add.
    text = pc.replace_substring_regex(text, " ?%$", "e-2")
    point, comma = matches(text, _POINT) | matches(text, _INFINITE), matches(text, _COMMA)
    has_comma, has_point = matches(text, ","), matches(text, r"\.")
    either = point & comma & (has_comma | has_point)
    proves_point, proves_comma = point & ~comma & has_point, comma & ~point
    if proves_point.any() != proves_comma.any():
        mark = "." if proves_point.any() else ","
    elif mark is None and not has_comma.any() and has_point[point].all():
        mark = "."

    as_comma = proves_comma | (either & (mark == ","))
    swapped = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    bare = pc.replace_substring_regex(pc.if_else(as_comma, swapped, text), "[, ']", "")
    floats = pc.cast(pc.if_else(point | comma, bare, None), pa.float64())
    return Numbers(
        np.asarray(floats.to_numpy(), np.float64),
        first(mask(pc.is_valid(text)) & ~point & ~comma),
        None if mark else first(either),
    )


def mask(flags: pa.ChunkedArray) -> Mask:
    if not pc.any(flags).as_py():
        return np.zeros(len(flags), np.bool_)
    return np.asarray(pc.fill_null(flags, False).to_numpy(zero_copy_only=False), np.bool_)


def matches(text: pa.ChunkedArray, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(text, pattern))


def first(flags: Mask) -> int | None:
    return int(flags.argmax()) if flags.any() else None
