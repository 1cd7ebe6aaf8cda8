"""Labels that the user has changed, and parts that they have excluded. No file is touched."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from msgspec import structs

from blend.arrays import Counts, Mask
from blend.data.as_read import Correction
from blend.data.dataset import Dataset, Finding
from blend.errors import InputError
from blend.text import Message, Name, english


def rows_named(data: Dataset, names: Collection[str]) -> dict[str, list[int]]:
    wanted = names if data.named else [int(name) for name in names if name.isdecimal()]
    rows, found = np.flatnonzero(data.ids.isin(wanted)), dict[str, list[int]]()
    for row, name in zip(rows.tolist(), data.ids.take(rows).tolist(), strict=True):
        found.setdefault(str(name), []).append(row)
    return found


def matches(data: Dataset, corrections: Sequence[Correction], ng: Mask) -> tuple[Counts, Counts]:
    """Pairs of a correction's place and a row, in the corrections' order.

    They are all rows of its physical part, if that still has the label that was corrected.
    """
    named, pairs = rows_named(data, {each.part for each in corrections}), []
    names_suffice = data.named
    for place, each in enumerate(corrections):
        was_ng = each.was == "NG"
        rows = [row for row in named.get(each.part, ()) if ng.item(row) == was_ng]
        if data.scores and (len(rows) > 1 or not names_suffice):
            rows = [r for r in rows if any(s[r] == each.score for s in data.scores.values())]
        pairs += [(place, row) for row in rows]
    places, rows_found = np.array(pairs, np.int64).reshape(-1, 2).T
    if data.part is None:
        return places, rows_found
    codes = data.part.codes
    parts = pd.DataFrame({"place": places, "part": codes[rows_found]}).drop_duplicates()
    own = np.flatnonzero(np.isin(codes, parts["part"]))
    whole = parts.merge(pd.DataFrame({"row": own, "part": codes[own]}))
    return whole["place"].to_numpy(), whole["row"].to_numpy()


def _relabelled(
    data: Dataset, ng: Mask, corrections: Sequence[Correction]
) -> tuple[Dataset, Mask, Counts]:
    """Also the new labels, and for each row the place of the correction that excludes it, or -1."""
    now, excluded = ng.copy(), np.full(len(data), -1)
    places, rows = matches(data, corrections, ng)
    to = np.array([each.to for each in corrections])[places]
    out = to == "excluded"
    excluded[rows[out]], now[rows[~out]] = places[out], to[~out] == "NG"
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
    places = np.unique(matches(data, corrections, data.ng)[0]).tolist()
    if not (fitting := tuple(corrections[place] for place in places)):
        return data
    parts, ng, excluded = _relabelled(data, data.ng, fitting)
    if not len(kept := np.flatnonzero(excluded < 0)):
        raise InputError("correction.last")
    whole, labels = data.whole, data.whole_labels
    if whole is None or labels is None:
        whole, labels = replace(data, ng=None, notes=()), data.ng.astype(np.int8)
    whole, all_ng, gone = _relabelled(whole, labels == 1, fitting)
    out = np.flatnonzero(excluded >= 0)
    said = [fitting[place].reason for place in excluded[out]]
    worded = {reason: english("correction.excluded", reason=reason) for reason in {*said}}
    reasons = [worded[reason] for reason in said]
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


def unfitting(data: Dataset, corrections: Sequence[Correction]) -> list[Correction]:
    """Those that fit no part of the data as read, unless its files have come to say the same."""
    if data.ng is None:
        return list(corrections)
    adopted = [c if c.to == "excluded" else structs.replace(c, was=c.to) for c in corrections]
    places = {place for each in (corrections, adopted) for place in matches(data, each, data.ng)[0]}
    return [each for place, each in enumerate(corrections) if place not in places]


def left_out_reasons(data: Dataset) -> dict[str, Name]:
    """The messages behind the English reasons in `data.left_out`, by their words."""
    counts = (
        each.figures["reason"]
        for note in data.notes
        if note.code == "left_out"
        for each in cast(Sequence[Message], note.message.figures.get("reasons", ()))
    )
    names = [english(each.code, **each.figures) for each in counts if isinstance(each, Message)]
    names += [english("correction.excluded", reason=each.reason) for each in data.corrections]
    return {name: name for name in names}


def listed(corrections: Sequence[Correction]) -> pd.DataFrame:
    rows = [(each.part, each.was, each.to, each.reason, each.file) for each in corrections]
    return pd.DataFrame(rows, columns=["part", "was", "now", "reason", "file"])
