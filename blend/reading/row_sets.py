"""From a file's rows to the parts that can be analysed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blend.arrays import Counts, Mask
from blend.data.dataset import Categories, Dataset, Finding
from blend.data.extras import Extras
from blend.data.roles import PICTURE, ROLES
from blend.data.unique_names import distinct
from blend.data.words import BETWEEN_VIEWS, PICTURE_TYPES
from blend.errors import InputError
from blend.text import Message, english


@dataclass(frozen=True)
class RowSet:
    data: Dataset
    """Its scores may have gaps."""
    known: Mask | None
    """The rows that have a label."""
    conflicts: Mask | None

    def rolled_up(self, part: Categories, id_name: str) -> "RowSet":
        """A part takes each model's worst score, and is NG if any view is.

        The defect comes from an NG view, and all else from the first model's worst view.
        """
        data, codes = self.data, part.codes.astype(np.int64)
        if not data.models:
            raise InputError("shape.views_without_scores")
        starts = np.append(0, np.cumsum(np.bincount(codes))[:-1])

        def first_by(rank: Any) -> Counts:
            return np.lexsort((rank, codes)).take(starts)

        def in_any(rows: Mask) -> Mask:
            return np.bincount(codes, rows) > 0

        order, worst = np.argsort(codes, kind="stable"), first_by(-data.oriented(data.models[0]))
        # A view without a score leaves the part without one, since nobody has judged that side.
        scores = {
            m: data.sign(m)
            * np.maximum.reduceat(
                np.where(np.isinf(data.scores[m]), np.nan, data.oriented(m))[order], starts
            )
            + 0.0
            for m in data.models
        }
        parts = replace(
            data.take(worst), ids=part.categories, id_name=id_name, scores=scores, notes=data.notes
        )
        parts = replace(parts, extras=_with_every_picture(data, codes, starts, parts.extras))
        if data.ng is None or self.known is None:
            return RowSet(parts, None, None)
        ng, defective = in_any(data.ng), first_by(~data.ng)
        defects = {
            r.name: data.roles[r.name][defective]
            for r in ROLES
            if r.ng_only and r.name in data.roles
        }
        conflicts = None if self.conflicts is None else in_any(self.conflicts)
        return RowSet(
            replace(parts, ng=ng, roles={**parts.roles, **defects}),
            ng | ~in_any(~self.known),
            conflicts,
        )

    def usable(self, *, labelled: bool) -> Dataset:
        """Without the rows that lack a score or a label, which are listed."""
        data = self.data
        if not (faults := self._faults()):
            return data
        kept = _leave_out(data, faults, labelled)
        if self.known is None:
            return kept
        labels = np.where(self.known, data.labels, -1).astype(np.int8)
        labels[False if self.conflicts is None else self.conflicts] = -2
        return replace(kept, whole_labels=labels)

    def _faults(self) -> dict[Message, Mask]:
        """The rows that each reason applies to; a row is listed under the first."""
        faults = {}
        if self.known is not None and self.conflicts is not None:
            faults[Message("left_out.conflict")] = self.conflicts
        for name, values in self.data.scores.items():
            if not np.isfinite(values).all():
                faults[Message("left_out.no_score", name=name)] = np.isnan(values)
                faults[Message("left_out.infinite", name=name)] = np.isinf(values)
        if self.known is not None:
            faults[Message("left_out.no_label")] = ~self.known
        return {reason: rows for reason, rows in faults.items() if rows.any()}


def _with_every_picture(rows: Dataset, codes: Counts, starts: Counts, extras: Extras) -> Extras:
    """The names of all of a part's pictures, the worst view first."""
    named = rows.carried(PICTURE)
    if named is None and not str(rows.ids[0]).lower().endswith(PICTURE_TYPES):
        return extras
    names = pa.table({"names": rows.ids if named is None else named})["names"].cast(
        pa.large_string()
    )
    order = np.lexsort((-rows.oriented(rows.models[0]), codes))
    views = pa.LargeListArray.from_arrays(
        np.append(starts, len(order)), names.fill_null("").take(order).combine_chunks()
    )
    joined = pc.binary_join(views, pa.scalar(BETWEEN_VIEWS, pa.large_string()))
    return Extras({**extras.arrays(), rows.heading(PICTURE): pa.chunked_array([joined])})


def judged_by(data: Dataset, columns: Collection[str]) -> Dataset:
    """With the parts that lack only a score that is not among these. They may be the faint ones."""
    if data.whole is None or (labels := data.whole_labels) is None:
        return data
    if len(data.with_unscored().scored_in(columns)) == len(data):
        return data
    whole = replace(
        data.whole.with_columns(columns),
        ng=labels == 1,
        lower_is_ng=data.lower_is_ng & {*columns},
        notes=tuple(note for note in data.notes if note.code != "left_out"),
        arguments=data.arguments,
        reading=data.reading,
    )
    found = RowSet(whole, labels >= 0, labels == -2).usable(labelled=True)
    return replace(found, corrections=data.corrections, uncorrected=data.uncorrected)


def _leave_out(data: Dataset, faults: Mapping[Message, Mask], labelled: bool) -> Dataset:
    reasons = np.full(len(data), -1, np.int32)
    for code, parts in reversed(list(enumerate(faults.values()))):
        reasons[parts] = code
    out = np.flatnonzero(reasons >= 0)
    named = pd.Index(distinct(english(each.code, **each.figures) for each in faults))
    why = pd.Categorical.from_codes(reasons[out], named).remove_unused_categories()
    counts = zip(faults, np.bincount(reasons[out], minlength=len(faults)), strict=True)
    summary = [Message("left_out.count", reason=reason, n=n) for reason, n in counts if n]
    if len(out) == len(data) and labelled:
        raise InputError("left_out.all", file=data.name, reasons=summary)
    lost = 0 if data.ng is None else int(data.ng[out].sum())
    said = Message(
        "finding.left_out_ng" if lost else "finding.left_out",
        n=len(out),
        total=len(data),
        n_ng=lost,
        reasons=summary,
        first=data.ids[out[:3]],
    )
    notes = [*data.notes, Finding("left_out", said)]
    gapped = {
        name: np.where(np.isinf(v), np.nan, v) if np.isinf(v).any() else v
        for name, v in data.scores.items()
    }
    return replace(
        data.take(np.flatnonzero(reasons < 0)),
        notes=tuple(notes),
        left_out=data.listed(out, {"part": data.ids[out], "reason": why}),
        whole=replace(data, ng=None, scores=gapped, notes=()),
    )
