"""What a column looks like, by its name and its values."""

import re

import numpy as np

from blend.data import words
from blend.reading import labels
from blend.reading.table import Cells, Table

DAY = r"^(?P<day>\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})"


def has_label_words(cells: Cells) -> bool:
    if cells.numeric or len(set(cells.sample)) > 60:
        return False
    # A file sorted by defect may show its first good part only far down.
    found = labels.values_of(cells).keys() if len(cells.levels.categories) <= 200 else set()
    return not (words.OK | words.NG).isdisjoint(found)


def is_binary(cells: Cells) -> bool:
    if (cells.numeric and not cells.whole_numbers) or len(set(cells.sample)) > 8:
        return False
    found = set(labels.values_of(cells))
    return bool(found) and (found <= words.YES | words.NO or found in ({"-1", "1"}, {"1", "2"}))


def counts_parts(cells: Cells) -> bool:
    """Whole numbers that number the parts: padded with zeros, always rising, or a full range."""
    if not cells.whole_numbers:
        return False
    if not cells.typed and any(re.fullmatch("0[0-9]+", cell) for cell in cells.sample):
        return True
    values = cells.parsed.values
    if len(values) < 3 or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    if (steps == 1).all() or (len(values) >= 8 and (steps > 0).all()):
        return True
    serials = values.min() >= 10_000 and values.max() < 1.1 * values.min()
    dense = serials or np.ptp(values) < 1.5 * len(values)
    return bool(len(values) >= 8 and dense and len(np.unique(values)) == len(values))


def is_context(name: str) -> bool:
    """Whether the column says where a part comes from, and not which part it is."""
    return any(name in names for names in (words.LOT, words.FOLD, words.CONTEXT, words.PRODUCT))


def is_quantity(name: str, cells: Cells) -> bool:
    sized = not {"size", "count", "score", "age"}.isdisjoint(words.tokens(name))
    return cells.numeric and (sized or not cells.whole_numbers)


def is_id_name(name: str, cells: Cells) -> bool:
    if not cells.numeric:
        return name in words.ID or name in words.TIME
    # Among numbers, 'image' may as well begin 'image_width', and 'blob_num' be a count.
    last = words.tokens(name)[-1:]
    named = words.ID.exactly(name) or not words.NUMBERED.isdisjoint(last) or name.endswith("番号")
    if last in (("num",), ("number",)) and 2 * len(set(cells.sample)) < len(cells.sample):
        return False
    return (named and name not in words.SCORE and cells.whole_numbers) or name in words.TIME


def is_label_name(name: str) -> bool:
    heading = [word for word in words.tokens(name) if word not in ("is", "has", "flag")]
    return name in words.LABEL or (len(heading) == 1 and words.is_label_word(heading[0]))


def is_prediction(table: Table, name: str) -> bool:
    applied = name == "verdict" and list(table.columns)[1:3] == ["score", "verdict"]
    return (
        name in words.PREDICTION
        and not {"true", "trues", "gt", "truth", "actual"} & set(words.tokens(name))
    ) or applied


def name_columns(table: Table) -> dict[str, str]:
    """Names for a file without a header, by content, so that they are the same in the next file."""
    names = {}
    for position, (old, cells) in enumerate(table.columns.items()):
        leading = position == 0 and len(table.columns) > 1
        if is_binary(cells) or has_label_words(cells):
            names[old] = "label"
        elif cells.numeric and not (leading and (counts_parts(cells) or _never_recurs(cells))):
            names[old] = "score"
        else:
            names[old] = "id" if "id" not in names.values() else f"column{old}"
    scores = [old for old, new in names.items() if new == "score"]
    return names | {old: f"score{i}" for i, old in enumerate(scores, 1) if len(scores) > 1}


def _never_recurs(cells: Cells) -> bool:
    return cells.whole_numbers and 3 <= len(set(cells.sample)) == len(cells.sample)


def is_counter(cells: Cells) -> bool:
    """The row's own number, from 0 or 1. Another file's says nothing about which part it is."""
    if not cells.whole_numbers:
        return False
    values = cells.parsed.values
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def is_date(cells: Cells) -> bool:
    return (
        not cells.typed
        and bool(cells.sample)
        and all(re.match(DAY, cell) for cell in cells.sample[:20])
    )
