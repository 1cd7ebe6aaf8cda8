"""Labels that the user has changed, and parts that they have excluded. No file is touched."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from blend.arrays import Counts, Mask
from blend.data.as_read import Correction
from blend.data.dataset import Dataset, Finding
from blend.errors import InputError
from blend.text import Message, english


def rows_of(data: Dataset, correction: Correction, ng: Mask) -> Mask:
    """Every row of that physical part, if it still has the label that was corrected."""
    names = data.ids if data.named else data.ids.astype(str)
    rows = np.asarray(names == correction.part) & (ng == (correction.was == "NG"))
    if data.scores and (not data.named or rows.sum() > 1):
        rows &= np.logical_or.reduce([each == correction.score for each in data.scores.values()])
    return rows if data.part is None else np.isin(data.part.codes, data.part.codes[rows])


def _relabelled(
    data: Dataset, ng: Mask, corrections: Sequence[Correction]
) -> tuple[Dataset, Mask, Counts]:
    """Also the new labels, and for each row the place of the correction that excludes it, or -1."""
    now, excluded = ng.copy(), np.full(len(data), -1)
    for place, correction in enumerate(corrections):
        rows = rows_of(data, correction, ng)
        if correction.to == "excluded":
            excluded[rows] = place
        else:
            now[rows] = correction.to == "NG"
    types = {
        role.name: pd.Categorical.from_codes(np.where(now, values.codes, -1), values.categories)
        for role, values in data.described
        if role.ng_only
    }
    return replace(data, roles={**data.roles, **types}), now, excluded


def corrected(data: Dataset, corrections: Sequence[Correction]) -> Dataset:
    """With these in place of any that it has. One that fits no part does nothing."""
    data = data if data.uncorrected is None else data.uncorrected
    if data.ng is None:
        return data
    if not (fitting := tuple(each for each in corrections if rows_of(data, each, data.ng).any())):
        return data
    parts, ng, excluded = _relabelled(data, data.ng, fitting)
    if not len(kept := np.flatnonzero(excluded < 0)):
        raise InputError("correction.last")
    whole, labels = data.whole, data.whole_labels
    if whole is None or labels is None:
        whole, labels = replace(data, ng=None, notes=()), data.ng.astype(np.int8)
    whole, all_ng, gone = _relabelled(whole, labels == 1, fitting)
    out = np.flatnonzero(excluded >= 0)
    reasons = [
        english("correction.excluded", reason=fitting[place].reason) for place in excluded[out]
    ]
    listed = parts.listed(out, {"part": parts.ids[out], "reason": reasons}) if len(out) else None
    left_out = [each for each in (data.left_out, listed) if each is not None]
    return replace(
        replace(parts, ng=ng).take(kept),
        notes=(*data.notes, Finding("corrected", Message("finding.corrected", n=len(fitting)))),
        left_out=pd.concat(left_out, ignore_index=True) if left_out else None,
        whole=replace(whole, corrections=fitting),
        whole_labels=np.where(gone >= 0, -1, np.where(labels < 0, labels, all_ng)).astype(np.int8),
        corrections=fitting,
        uncorrected=data,
    )


def listed(corrections: Sequence[Correction]) -> pd.DataFrame:
    rows = [(each.part, each.was, each.to, each.reason, each.file) for each in corrections]
    return pd.DataFrame(rows, columns=["part", "was", "now", "reason", "file"])
