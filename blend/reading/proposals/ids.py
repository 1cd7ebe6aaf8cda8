"""The column that names each row."""

import re
from typing import NamedTuple

from blend.data import words
from blend.data.dataset import Finding
from blend.reading import clues
from blend.reading.options import NONE, Options
from blend.reading.table import Cells, Table
from blend.text import Message

# A serial that never repeats beats a row counter, and one that often does cannot.
_COUNTER = 0.85
_COLLAPSED = re.compile(r"\d[.,]\d{1,5}E\+\d\d", re.IGNORECASE)


class _Merit(NamedTuple):
    named: bool
    variety: float
    text: bool


def id_column(table: Table, options: Options) -> str | None:
    if options.id == NONE:
        return None
    if table.id or options.id:
        return table.id or table.need(options.id or "", "--id")
    return next(iter(candidates(table, options)), None)


def candidates(table: Table, options: Options) -> list[str]:
    """The best first."""
    chosen = (options.label, options.model, *options.roles.values(), *options.scores)
    taken = {table.find(name) for name in chosen if name} - {options.roles.get("part")}
    taken |= {name for name in options.features if name in table.columns}
    merits = {
        name: merit
        for name in table.columns
        if name not in taken and (merit := _merit(table, name))
    }
    return sorted(merits, key=merits.__getitem__, reverse=True)


def _merit(table: Table, name: str) -> _Merit | None:
    cells = table[name]
    if (
        clues.is_context(name)
        or name in words.MODEL
        or name in words.DEFECT_TYPE
        or not cells.sample
    ):
        return None
    named = clues.is_id_name(name, cells)
    if cells.numeric and not named and not _leads_and_counts(table, name):
        return None
    if name in words.LABEL or (not named and (clues.has_label_words(cells) or cells.measured)):
        return None
    variety = len(set(cells.sample)) / len(cells.sample)
    files = bool(re.search(r"\.[A-Za-z]{3,4}$", cells.sample[0]))
    if variety <= (0.02 if named or files else 0.9):
        return None
    proper = files or (named and name not in words.TIME)
    return _Merit(
        proper, _COUNTER if clues.is_counter(cells) else round(variety, 1), not cells.numeric
    )


def _leads_and_counts(table: Table, name: str) -> bool:
    """Numbers under any heading are ids if they come first, and other numbers can be the scores."""
    first, *rest = table.columns
    if name != first or name in words.SCORE or name in words.INDEX:
        return False
    scored = any(table[other].numeric and not clues.is_binary(table[other]) for other in rest[:8])
    return scored and clues.counts_parts(table[name])


def collapsed(name: str, cells: Cells) -> Finding | None:
    """Excel shows a long serial as 4.90123E+12, and saves only that much."""
    example = next(filter(_COLLAPSED.fullmatch, cells.sample), None)
    if example is None:
        return None
    return Finding(
        "collapsed_ids", Message("finding.collapsed_ids", column=name, example=example), name
    )
