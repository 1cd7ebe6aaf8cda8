"""Excel and OpenDocument workbooks."""

import re
import zipfile
from dataclasses import replace
from functools import reduce

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from blend.data import words
from blend.errors import InputError
from blend.reading import numbers, proposals
from blend.reading.formats import limits, merged, sheet_marks, signatures
from blend.reading.formats.layout import HEAD_ROWS, find_layout, to_columns, to_table
from blend.reading.source import Source
from blend.reading.table import Table
from blend.text import Message, english


def read_workbook(source: Source, sheet: str | None, decimal: str | None) -> Table:
    try:
        with source.open() as file:
            book = CalamineWorkbook.from_filelike(file)
    except CalamineError:
        signatures.check_old_office(source)
        raise
    pages = [page for page in book.sheets_metadata if page.typ == SheetTypeEnum.WorkSheet]
    names = tuple(page.name for page in pages)
    if sheet is not None:
        wanted = [name for name in names if words.key(name) == words.key(sheet)]
        if not wanted:
            raise InputError("file.no_sheet", file=source.name, sheet=sheet, names=names)
    else:
        wanted = [page.name for page in pages if page.visible == SheetVisibleEnum.Visible]

    tables = []
    for name in wanted:
        try:
            tables.append(_read_sheet(book, name, source, decimal))
        except InputError:
            if sheet is not None:
                raise
    if not tables:
        raise InputError("file.empty_sheets", file=source.name)
    best = max(tables, key=lambda table: (_promise(table), len(table)))
    rivals = [t.sheet for t in tables if t is not best and _promise(t) == _promise(best)]
    if rivals:
        best = best.noting(
            "sheet",
            Message("finding.sheet", file=source.name, sheet=best.sheet, rivals=rivals),
        )
    return replace(best, sheets=names)


def _promise(table: Table) -> int:
    scored = any(cells.numeric for cells in table.columns.values())
    return 2 * scored + bool(proposals.label_columns(table))


def _read_sheet(book: CalamineWorkbook, sheet: str, source: Source, decimal: str | None) -> Table:
    name = english("file.sheet", file=source.name, sheet=sheet)
    try:
        page = book.get_sheet_by_name(sheet, load_merged_cells=True)
        merges = page.merged_cell_ranges
    except MergedCellsNotSupported:
        page, merges = book.get_sheet_by_name(sheet, load_merged_cells=False), []
    limits.check_shape(name, page.height, page.width)
    grid = page.to_python(skip_empty_area=False)
    marks = sheet_marks.marks_of(source, sheet, len(grid))
    merges += marks.merges
    head = [list(map(_text, row)) for row in grid[:HEAD_ROWS]]
    layout = merged.with_whole_header(find_layout(head), head, merges)
    merged.fill_down(grid, merges, layout.start)
    rows = (list(map(_text, row)) for row in grid[layout.start :])
    arrays = to_columns(name, rows, max(map(len, head), default=0))
    typed_in = [cell for row in grid[:HEAD_ROWS] for cell in row[:60] if isinstance(cell, str)]
    commas = any("," in cell and numbers.is_number(cell) for cell in typed_in)
    table = to_table(name, layout, arrays, decimal or (None if commas else "."))
    hidden = [grid[row] for row in marks.hidden if layout.start <= row < len(grid)]
    if n := sum(any(cell != "" for cell in row) for row in hidden):
        table = table.noting("hidden", Message("format.hidden", file=name, n=n))
    return replace(table, sheet=sheet)


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    # A further zero shows that 1.234 is a stored number, and cannot be 1234 with a separator.
    return f"{cell}0" if str(cell)[-4:-3] == "." and "e" not in str(cell) else str(cell)


def check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """The reader fills the rectangle around all cells, so one stray cell can take every byte."""
    for member in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
            continue
        rows = columns = 0
        with archive.open(member) as xml:
            rest = b""
            while block := xml.read(1 << 22):
                cells = re.findall(rb' r="([A-Z]+)([0-9]+)"[^>]*(?<!/)><[^/]', rest + block)
                rest = block[-200:]
                rows = max(rows, max((int(row) for _, row in cells), default=0))
                for letters in {letters for letters, _ in cells}:
                    columns = max(columns, reduce(lambda n, c: 26 * n + c - 64, letters, 0))
        limits.check(name, rows * columns, limits.MAX_SHEET_CELLS, "sheet_cells")
