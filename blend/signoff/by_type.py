"""The part of the evidence that is about one defect type or severity."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from msgspec import structs

from blend.arrays import Mask
from blend.data.dataset import Dataset
from blend.data.words import key
from blend.errors import InputError
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import Formula
from blend.rules.record import Origin, Proof, Spec, Tally, TypeLimit, TypeProof
from blend.rules.scoring import ranking_on
from blend.signoff.entries import Entry

LedgerLine: TypeAlias = Entry | Tally
_BY_CHANCE = 0.01


def _parts(data: Dataset, rows: Mask) -> int:
    return int(rows.sum()) if data.part is None else len(np.unique(data.part.codes[rows]))


def observed(limit: TypeLimit, formula: Formula, low: float, data: Dataset) -> TypeProof:
    """A part escapes if it does in any of its runs."""
    own, passed = data.of_kind(limit.name), ranking_on(formula, data) < low
    counts = _parts(data, own & passed), _parts(data, own)
    return TypeProof(
        limit, (counts,), untyped=_parts(data, data.perhaps_of_kind(limit.name) & passed)
    )


def highest_holding(limit: TypeLimit, formula: Formula, data: Dataset) -> float:
    """The threshold up to which the limit holds in these rows. Infinite if none is of the type."""
    if not (own := data.of_kind(limit.name)).any():
        return math.inf
    rows = np.flatnonzero(own | ~data.labels)
    curve = Curve.on(data.take(rows), ranking_on(formula, data)[rows])
    return curve.threshold(Goal("escape", limit.rate))


def check_types(spec: Spec, data: Dataset) -> None:
    """A misspelt type would get a limit that never binds."""
    for limit in spec.by_type:
        if not data.defect_kinds:
            raise InputError("types.no_column", name=limit.name)
        if not data.with_unscored().of_kind(limit.name).any():
            raise InputError("types.unknown", name=limit.name, known=data.defect_kinds)


def on_record(limit: TypeLimit, proof: Proof | None) -> TypeProof | None:
    """An observation's counts include parts that can prove nothing, so they serve no other."""
    for each in proof.types if proof else ():
        same = key(each.limit.name) == key(limit.name)
        if same and each.limit.is_observation == limit.is_observation and not each.doubt:
            return each
    return None


def lines_of(
    limit: TypeLimit, lines: Sequence[LedgerLine], proof: Proof | None
) -> tuple[LedgerLine, ...]:
    """With only that type among their NG parts."""
    record = on_record(limit, proof)
    added = dict(zip(proof.ledger, record.added, strict=False)) if record and proof else {}

    def own(line: LedgerLine) -> LedgerLine:
        if isinstance(line, Entry):
            return line.with_ng(line.parts.of_kind(limit.name))
        wrong, total = added.get(line, (0, 0))
        counts = replace(line.counts, tp=total - wrong, fn=wrong)
        return structs.replace(line, counts=counts, sketch=(b"", line.sketch[1]))

    return tuple(map(own, lines))


def for_all_types(line: LedgerLine, spec: Spec, made_on: Origin | None) -> LedgerLine:
    """Without its NG parts, if they were collected for their types: they are not the line's mix."""
    if not isinstance(line, Entry):
        return line
    held = {key(t.name): rows for t in spec.by_type if (rows := line.parts.of_kind(t.name)).any()}
    if not held or np.logical_or.reduce([*held.values()]).sum() < line.parts.n_ng:
        return line
    mix = made_on.types if made_on else {}
    share = sum(n for name, n in mix.items() if key(name) in held) / max(
        made_on.n_ng if made_on else 0, 1
    )
    by_chance = min(share, 1) ** line.parts.n_ng >= _BY_CHANCE
    return line if by_chance else line.with_ng(np.zeros(len(line.parts), np.bool_))
