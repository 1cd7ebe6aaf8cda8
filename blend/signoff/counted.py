"""Several rows of one part are one piece of evidence."""

import numpy as np

from blend.arrays import Floats, Mask
from blend.data.dataset import Dataset, hash_rows


def one_row_each(data: Dataset, scores: Floats) -> Mask:
    """The rows that a bound may rest on.

    The line sees one of a part's repeats, so one is drawn by the part's name. While the rows may
    also be views, an OK part counts with its worst, so that the bound holds under either reading.
    """
    if data.part is None:
        return np.ones(len(data), np.bool_)
    codes, ng = data.part.codes.astype(np.int64), data.labels
    # Within a part: its NG rows first, and each class from its worst row down.
    order = np.lexsort((-np.nan_to_num(scores, nan=np.inf), ~ng, codes))
    starts = np.flatnonzero(np.diff(codes[order], prepend=-2))
    rows, ng_rows = np.diff(starts, append=len(order)), np.add.reduceat(ng[order] * 1, starts)
    repeats = data.reading is not None and data.reading.rows == "repeats"
    among = np.where(ng_rows > 0, ng_rows, rows if repeats else 1)
    drawn = hash_rows([data.part[order[starts]]], len(starts)) % among.astype(np.uint64)
    chosen = np.zeros(len(data), np.bool_)
    chosen[order[starts + drawn.astype(np.int64)]] = True
    return chosen


def whole_parts(data: Dataset, rows: Mask) -> Mask:
    """These rows, and every other row of their parts."""
    return rows if data.part is None else np.isin(data.part.codes, data.part.codes[rows])
