"""How much Blend reads, so that a huge or malformed file is refused before it fills the memory."""

from blend.errors import InputError

MAX_BYTES = 4 * 10**9
MAX_UNPACKED_BYTES = 10**9
MAX_ROWS = 50_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_JSON_LETTERS = 50_000_000
MAX_JSON_VALUES = 7_000_000


def check(name: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"limit.{unit}", file=name, limit=limit)


def check_shape(name: str, rows: int, columns: int) -> None:
    check(name, rows, MAX_ROWS, "rows")
    check(name, columns, MAX_COLUMNS, "columns")
    check(name, rows * columns, MAX_CELLS, "cells")
