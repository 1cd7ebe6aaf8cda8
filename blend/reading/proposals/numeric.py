"""The columns whose numbers measure something."""

from collections.abc import Collection, Sequence

import numpy as np

from blend.data import words
from blend.reading import clues
from blend.reading.table import Cells, Table


def measurements(table: Table, taken: Collection[str | None]) -> list[str]:
    """The numeric columns, without those that number, group or label the parts."""
    found = [
        name
        for name, cells in table.columns.items()
        if name not in taken and cells.numeric and not cells.empty and _measures(table, name, cells)
    ]
    named = {*table.models, *(name for name in found if name in words.SCORE)}
    return [name for name in found if name in named or not clues.counts_parts(table[name])] or found


def _measures(table: Table, name: str, cells: Cells) -> bool:
    if name in table.models:
        return True
    if name in words.THRESHOLD or (name in words.TIME and name not in words.SCORE):
        return False
    if name in words.SETTING:
        # A model may be called after its epoch, but a setting does not vary from part to part.
        return not cells.whole_numbers and len(set(cells.sample)) > min(3, len(cells) - 1)
    if not cells.whole_numbers:
        return True
    if clues.is_prediction(table, name) or clues.is_label_name(name):
        scored = {"score", "prob", "model", "modell", "モデル"} & set(words.tokens(name))
        return (bool(scored) and not clues.is_label_name(name)) or len(set(cells.sample)) > 8
    if name in words.SCORE:
        return True
    if name in words.INDEX or clues.is_id_name(name, cells):
        return False
    return not clues.is_context(name) or clues.is_quantity(name, cells)


def named_scores(table: Table, numeric: Sequence[str]) -> list[str]:
    """The columns whose names say that they are scores, without P(OK) beside P(NG)."""
    found = [name for name in numeric if name in words.SCORE]

    def mirrors(name: str) -> bool:
        if (words.OK | {"0"}).isdisjoint(words.tokens(name)):
            return False
        values = table[name].parsed.values[:100]
        others = (table[other].parsed.values[:100] for other in found[:20] if other != name)
        return any(np.allclose(values + other, 1, atol=1e-3, equal_nan=True) for other in others)

    return [name for name in found if not mirrors(name)] or found
