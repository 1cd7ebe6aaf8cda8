"""The columns that describe a part, such as its lot."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from blend.data import words
from blend.data.dataset import Categories, Finding, as_categories
from blend.data.roles import GROUP, PICTURE, SEVERITY, STATION, TIME, VARIANT, Role
from blend.reading import clues, labels
from blend.reading.labels import Labels
from blend.reading.options import Options
from blend.reading.proposals.proposal import Proposal
from blend.reading.table import Cells, Table
from blend.text import Message

_DIGITS_OF_A_DATE = 8
_MOST_KINDS = 50
_MOST_GRADES = 10


def role_column(
    table: Table, role: Role, options: Options, taken: Collection[str | None], truth: Labels | None
) -> Proposal[str | None]:
    if (chosen := options.roles.get(role.name)) is not None:
        return Proposal(table.need(chosen, role.option) if chosen else None)
    named = (name for names in role.proposed_from for name in table.columns if name in names)
    if role.rare and not role.carried:
        taken = {*taken, *options.scores, *options.features}
    if not role.carried:
        taken = {*taken, *options.roles.values()}
    found = next((n for n in named if n not in taken and _describes(role, n, table[n])), None)
    if found is None and role == TIME:
        dates = (name for name, cells in table.columns.items() if clues.is_date(cells))
        found = next((name for name in dates if name not in taken), None)
    if found is None and role == GROUP:
        return next(_implied_lots(table, taken, truth), Proposal(None))
    return Proposal(found)


def _describes(role: Role, name: str, cells: Cells) -> bool:
    if role == TIME:
        # A column called time may as well be a duration, which does not only rise.
        rises = cells.numeric and bool((np.diff(cells.parsed.values) >= 0).all())
        dated = cells.whole_numbers and min(map(len, cells.sample)) >= _DIGITS_OF_A_DATE
        return (
            rises or dated or any(":" in cell for cell in cells.sample[:1]) or clues.is_date(cells)
        )
    if role in (VARIANT, STATION):
        few = 1 < len(cells.levels.categories) <= min(_MOST_KINDS, len(cells) / 2)
        # An inspector's column may as well hold their verdicts.
        return few and not clues.is_quantity(name, cells) and labels.as_scores(cells) is None
    if role == PICTURE:
        return any(cell.lower().endswith(words.PICTURE_TYPES) for cell in cells.sample)
    if role == SEVERITY:
        grades = 0 < len(cells.levels.categories) <= _MOST_GRADES
        return grades and (cells.whole_numbers or not cells.numeric)
    if role.ng_only:
        return not clues.is_binary(cells) and not cells.empty
    return not clues.is_quantity(name, cells) and 1 < len(cells.levels.categories) < len(cells)


def _implied_lots(
    table: Table, taken: Collection[str | None], truth: Labels | None
) -> Iterator[Proposal[str | None]]:
    """Parts of one file, or of one day, were inspected together."""
    files = [(words.SOURCE, "finding.lot_by_file")] if table.stacked else []
    days = [
        (name, "finding.lot_by_day")
        for name, cells in table.columns.items()
        if clues.is_date(cells) or (name in words.TIME and cells.whole_numbers)
    ]
    for name, code in (*days, *files):
        if (
            name in table.columns
            and name not in taken
            and _are_lots(lots := levels(GROUP, table[name]), truth)
        ):
            said = Message(code, column=name, n=len(lots.categories))
            yield Proposal(name, (Finding("lots", said, name),))


def _are_lots(lots: Categories, truth: Labels | None) -> bool:
    """A file of good parts beside a file of defects is a way of sorting, not two lots."""
    if not 1 < len(lots.categories) <= len(lots) / 2:
        return False
    classes = (
        []
        if truth is None
        else [lots.codes[truth.known & (truth.ng == side)] for side in (True, False)]
    )
    return all(np.ptp(codes) > 0 for codes in classes if len(codes))


def levels(role: Role, cells: Cells) -> Categories:
    if role != GROUP:
        return as_categories(cells.levels) if role == VARIANT else cells.levels
    if clues.is_date(cells):
        days = pc.struct_field(pc.extract_regex(cells.text, clues.DAY), "day")
        return Cells(pc.coalesce(days, cells.text), cells.place).levels
    return _filled_down(cells.levels)


def _filled_down(lots: Categories) -> Categories:
    """Merged cells, once saved as text, have the lot in their first row alone."""
    filled = lots.codes >= 0
    if filled.all() or not filled[0] or np.count_nonzero(filled) != len(lots.categories):
        return lots
    last = np.maximum.accumulate(np.where(filled, np.arange(len(lots)), 0))
    return pd.Categorical.from_codes(lots.codes[last], dtype=lots.dtype)
