"""Merged cells. A workbook stores their value in the first cell only."""

import re
from collections.abc import Sequence
from typing import Any

from blend.data import words
from blend.reading import numbers
from blend.reading.formats.layout import Layout, Row, heading
from blend.reading.formats.sheet_marks import Merge


def fill_down(grid: list[list[Any]], merges: Sequence[Merge], start: int) -> None:
    """Not across, since a remark over two columns is not a value of both."""
    for (top, left), (bottom, _) in merges:
        if start <= top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                # A merged spacer row or footnote holds no part.
                if any(cell != "" for cell in row):
                    row[left] = grid[top][left]


def with_whole_header(layout: Layout, head: Sequence[Row], merges: Sequence[Merge]) -> Layout:
    """Joins the rows of a header that merged cells tie together."""
    if layout.header is None:
        return layout
    merges = [
        ((top, left), end)
        for (top, left), end in merges
        if top < len(head) and left < len(head[top]) and head[top][left].strip()
    ]
    first = last = layout.start - 1 - layout.units
    while first > 0 and _is_upper_row(first - 1, head, merges):
        first -= 1
    while last + 1 < len(head) and _has_lower_row(last, head, merges, units=layout.units):
        last += 1
    if first == last:
        return layout

    rows = [list(row) for row in head[first : last + 1]]
    for (top, left), (_, right) in merges:
        if first <= top <= last:
            row = rows[top - first]
            row[left : right + 1] = [row[left]] * len(row[left : right + 1])
    header = [heading(" ".join(dict.fromkeys(cells))) for cells in zip(*rows, strict=True)]
    return Layout(header, max(layout.start, last + 1), layout.units and layout.start > last + 1)


def _ties(row: int, merges: Sequence[Merge]) -> bool:
    return any(top <= row < bottom for (top, _), (bottom, _) in merges)


def _groups(row: int, head: Sequence[Row], merges: Sequence[Merge]) -> list[int]:
    """The first columns of the row's cells that stand over several filled ones."""
    return [
        left
        for (top, left), (bottom, right) in merges
        if top == bottom == row and sum(map(bool, head[row + 1][left : right + 1])) > 1
    ]


def _is_upper_row(row: int, head: Sequence[Row], merges: Sequence[Merge]) -> bool:
    if _ties(row, merges):
        return True
    groups = _groups(row, head, merges)
    filled = [i for i, cell in enumerate(head[row]) if cell.strip()]
    edge = next((i for i, cell in enumerate(head[row + 1]) if cell), 0)
    # A title is one cell that begins at the table's edge, and a caption states a date or a value.
    title = filled == [edge] or any(re.search("[:：]|[0-9]{4}", cell) for cell in head[row])
    return bool(groups) and not title and all(i in groups or not head[row + 1][i] for i in filled)


def _has_lower_row(row: int, head: Sequence[Row], merges: Sequence[Merge], *, units: bool) -> bool:
    groups = _groups(row, head, merges)
    if _ties(row, merges):
        return bool(groups) or not units
    values = (numbers.is_number(cell) or words.is_label_word(cell) for cell in head[row + 1])
    return bool(groups) and not any(values)
