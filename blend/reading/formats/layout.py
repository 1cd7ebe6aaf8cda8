"""Finds the table among titles, units, totals and empty rows in a grid of cells."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blend.data import words
from blend.errors import InputError
from blend.reading import clues, numbers
from blend.reading.formats import limits, printed
from blend.reading.table import FORMULA_START, Table, from_arrays, is_bare
from blend.text import Message

HEAD_ROWS = 200
Row = Sequence[str]

_NOT_CELLS = ("```", "sep=")
_EXCEL_ERROR = "^#[A-Z/0]+[!?]?$"
_UNIT = re.compile(r"[\[(].*[\])]|units?|einheit|単位|[%°℃-].?|a\.u\.|pts?|[a-zµμ]{1,3}")


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    start: int
    """The index of the first row of parts."""
    units: bool = False


def find_layout(head: Sequence[Row]) -> Layout:
    # Sixty columns show the layout as well as five thousand.
    rows = {i: [cell.strip() for cell in row[:60]] for i, row in enumerate(head)}
    rows = {i: row for i, row in rows.items() if any(row) and not row[0].startswith(_NOT_CELLS)}
    if not rows:
        return Layout(None, len(head))
    rows = _as_values(rows)
    body = list(rows.values())[len(rows) // 2 :]
    width = median_high(_filled(row) for row in body)
    columns = list(zip_longest(*body, fillvalue=""))
    numeric = [i for i, cells in enumerate(columns) if _balance(cells) > 0]
    verdicts = [i for i, cells in enumerate(columns) if any(map(words.is_label_word, cells))]

    def is_part(row: Row) -> bool:
        if len(body) < len(rows) and _names_columns(row, body):
            return False
        balance = _balance([row[i] for i in numeric if i < len(row)])
        labelled = any(words.is_label_word(row[i]) for i in verdicts if i < len(row))
        return balance > 0 or (labelled and not any(map(words.is_heading, row)))

    candidates, run = [], 0
    for i, row in rows.items():
        if 2 * _filled(row) >= width + (width == 2):
            if is_part(row):
                run += _filled(row) >= width
                if run == 8:
                    break
            elif _balance(row) < 0 or _names_columns(row, body):
                candidates.append(i)
                run = 0
    # A word among the first scores of a file without a header is a fault, not a header.
    opens_with_part = is_part(next(iter(rows.values())))
    candidates = [
        i
        for i in candidates
        if not opens_with_part
        or any(map(words.is_heading, rows[i]))
        or _filled(rows[i]) > _filled(next(iter(rows.values())))
        or i - 1 not in rows
    ]
    if not candidates:
        return Layout(None, next((i for i, row in rows.items() if not _is_title(row, width)), 0))

    def merit(i: int) -> tuple[int, int]:
        return min(len(set(rows[i]) - {""}), width), sum(map(words.is_heading, rows[i]))

    at = max(candidates, key=merit)
    below = rows.get(at + 1, [])
    units = bool(numeric and below) and not is_part(below) and _is_units(below, numeric)
    return Layout([heading(cell) for cell in head[at]], at + 1 + units, units)


def _as_values(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Only in columns that print their values so: elsewhere, [1] is a unit."""
    lower = list(rows.values())[len(rows) // 2 :][-10:]
    wrapped = {i for row in lower for i, cell in enumerate(row) if printed.value(cell) != cell}
    if not wrapped:
        return rows
    return {
        at: [printed.value(cell) if i in wrapped else cell for i, cell in enumerate(row)]
        for at, row in rows.items()
    }


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _balance(cells: Iterable[str]) -> int:
    """How many more numbers than words."""
    present = [c for c in cells if c[-1:].isdigit() or words.key(c) not in words.MISSING]
    return 2 * sum(map(numbers.is_number, present)) - len(present)


def _names_columns(row: Row, body: Sequence[Row]) -> bool:
    """A header may hold numbers: 'id,label,1,2', or the 0,1,2 of a DataFrame without names."""
    last = body[-1]
    if any(words.is_heading(cell) and cell not in last for cell in row):
        return not any(re.fullmatch(r"-?[0-9]*[.,][0-9]+", cell) for cell in row)
    filled = [cell for cell in row if cell]
    counting = filled == [str(i) for i in range(len(filled))] and (len(filled) > 2 or not row[0])
    return counting and all(any(re.search("[.,a-z]", cell) for cell in other) for other in body)


def _is_title(row: Row, width: int) -> bool:
    cells = [cell for cell in row if cell]
    prose = " " in cells[0] or cells[0].startswith("#") or cells[0].endswith(":")
    return _filled(row) < width and prose and not any(map(words.is_label_word, cells))


def _is_units(row: Row, numeric: Sequence[int]) -> bool:
    under = [words.key(row[i]) for i in numeric if i < len(row)]
    stated = any(cell not in words.MISSING for cell in under) or row[0] in ("", "-")
    # A failed part, such as "a,ERR,ERR", is short words too.
    failed = row[0].isalnum() and len(set(under)) == 1 and under[0] in ("err", "bad", "nil", "x")
    return stated and not failed and all(_UNIT.fullmatch(cell.lower()) for cell in row if cell)


def heading(cell: str) -> str:
    return re.sub(f"^'(?={FORMULA_START})", "", " ".join(cell.replace("\ufeff", "").split()))


def to_columns(name: str, rows: Iterable[Row], width: int) -> list[pa.ChunkedArray]:
    """Rows of at most `width` cells as columns, a batch at a time to keep the memory small."""
    limits.check_shape(name, 0, width)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    rows, count = iter(rows), 0
    while batch := list(islice(rows, max(100, 200_000 // max(width, 1)))):
        count += len(batch)
        limits.check_shape(name, count, width)
        columns = list(zip_longest(*batch, fillvalue=""))
        for i, chunk in enumerate(chunks):
            cells = columns[i] if i < len(columns) else [""] * len(batch)
            chunk.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks]


def to_table(
    name: str, layout: Layout, arrays: Sequence[pa.ChunkedArray], mark: str | None
) -> Table:
    header = layout.header or [str(i + 1) for i in range(len(arrays))]
    header = [*header, *[""] * (len(arrays) - len(header))][: len(arrays)]
    table = printed.unwrapped(from_arrays(name, header, arrays, layout.start + 1, mark))
    used = zip(table.columns.items(), header, strict=True)
    kept = {n: cells for (n, cells), h in used if (h and layout.header) or not cells.empty}
    table = _without_clutter(replace(table, columns=kept))
    if len(table) == 0:
        raise InputError("file.no_rows", file=name)
    if layout.units:
        table = table.noting("skipped", Message("finding.units", name=name, start=layout.start))
    return named_by_content(table) if layout.header is None else table


def named_by_content(table: Table) -> Table:
    return replace(table.renamed(clues.name_columns(table)), headed=False)


def _without_clutter(table: Table) -> Table:
    """Drops empty rows, repeats of the header, comments, and totals under the parts."""
    if len(table) == 0:
        return table
    (title, lead), *others = table.columns.items()
    blank = numbers.mask(pc.is_null(lead.data if lead.typed else lead.text))
    repeated = np.zeros(len(table), np.bool_)
    if not lead.typed:
        repeated = numbers.mask(pc.equal(lead.text, title)) & (not title.isdigit())
        if not is_bare(lead.text):
            blank |= numbers.matches(lead.text, "^#") & ~numbers.matches(lead.text, _EXCEL_ERROR)
        blank[-9:] |= numbers.matches(lead.text[-9:], "^```")
    for name, cells in others:
        if blank.any():
            blank &= numbers.mask(pc.is_null(cells.data if cells.typed else cells.text))
        if repeated.any():
            repeated &= False if cells.typed else numbers.mask(pc.equal(cells.text, name))
    keep = ~blank & ~repeated

    totals = []
    for row in np.flatnonzero(keep)[:0:-1][:10] if others else ():
        cells_in_row = [str(cells.data[row].as_py() or "") for cells in table.columns.values()]
        word = next((cell for cell in cells_in_row if cell.strip()), "")
        if "".join(words.tokens(word)) not in words.TOTALS:
            break
        if any(map(words.is_label_word, cells_in_row)):
            break
        keep[row] = False
        totals.append(word)
    if totals:
        table = table.noting(
            "skipped",
            Message("finding.totals", file=table.name, n=len(totals), totals=totals[-1]),
        )
    if keep.all():
        return table
    rows = np.flatnonzero(keep)
    return replace(table.take(rows), positions=rows - rows[:1] + 1)
