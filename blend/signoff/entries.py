"""Parts that came together, as evidence for a formula: each of them new, and counted once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from blend.analysis import origin
from blend.arrays import Counts, Floats, Hashes, Mask
from blend.data.dataset import Dataset
from blend.data.folds import deal, most_folds
from blend.data.roles import GROUP
from blend.reading.row_sets import judged_by
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.rules.formulas import ByVariant, Formula, columns_of
from blend.rules.record import SHARES, Origin, Tally
from blend.rules.scoring import ranking_on
from blend.signoff import drift
from blend.signoff.counted import first_copies, one_row_each
from blend.signoff.lots_alike import mean_lot_size
from blend.signoff.met_before import Recognised
from blend.signoff.worked_out import mark_of, mark_of_parts

_SKETCHED = 200
_STAND_INS = 100_000


def _only(data: Dataset, rows: Mask) -> Dataset:
    return data if rows.all() else data.take(np.flatnonzero(rows))


def distinct_parts(data: Dataset) -> Dataset:
    """A part that lacks one model's score is evidence if the rule turns out not to read that."""
    parts = data.with_unscored()
    return _only(parts, first_copies(parts))


def holdout_bucket(data: Dataset, parts: Dataset) -> Counts:
    """Each of its distinct parts' place in the queue for being set aside.

    Neither a seed nor a correction can move it.
    """
    dealt = parts if data.uncorrected is None else distinct_parts(data.uncorrected)
    queue = deal(dealt, max(min(SHARES, most_folds(dealt)), 1), 0)
    if dealt is parts:
        return queue
    before, now = (each.fingerprints + origin.hashed(each.ids) for each in (dealt, parts))
    return pd.Series(queue).groupby(before).max().reindex(now, fill_value=SHARES).to_numpy()


def _unscored_ok(data: Dataset, columns: Sequence[str]) -> int:
    """Analysis leaves out the OK parts without a score, but on the line they do not pass."""
    parts = data.with_unscored()
    return parts.n_ok - parts.scored_in(columns).n_ok


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    key: str
    rows: Dataset
    """All that are new, to list."""
    parts: Dataset
    """One row of each."""
    scores: Floats
    counted: Mask
    """The others shaped the formula. They prove nothing, but they do show lots and trends."""
    unscored_ok: int = 0
    known: int = 0
    relabelled: int = 0
    given: Dataset | None = None
    """With the rows that were met before."""
    thinned: int = 0
    source: str = ""
    """A hash of what a later lot was made from, with the rows that were met before."""

    @classmethod
    def own(cls, formula: Formula, data: Dataset, set_aside: int = SHARES) -> "Entry":
        """Of the parts that a rule was made on."""
        columns, parts = columns_of(formula), distinct_parts(data)
        counted = (
            np.ones(len(parts), bool)
            if set_aside == SHARES
            else holdout_bucket(data, parts) < set_aside
        )
        scored = parts.has_scores(columns)
        parts, scores, counted = _once(formula, _only(parts, scored), counted[scored])
        share = np.count_nonzero(counted & ~parts.labels) / max(parts.n_ok, 1)
        key = origin.key(_only(parts, counted), columns)
        lost = round(_unscored_ok(data, columns) * share)
        return cls(
            data.name, key, judged_by(data, columns), parts, scores, counted, lost, given=data
        )

    @classmethod
    def later(cls, formula: Formula, data: Dataset, before: Iterable[Origin]) -> "Entry":
        """Of a later lot, without the parts that were met `before`."""
        data = judged_by(data, columns := columns_of(formula))
        return cls.without(formula, data, Recognised.among(data, columns, before))

    @classmethod
    def without(cls, formula: Formula, data: Dataset, old: Recognised) -> "Entry":
        """Of the parts that the formula judges, without those that were recognised."""
        columns, new = columns_of(formula), old.new_rows(data)
        rows = _only(data, new)
        parts = _only(rows, first_copies(rows))
        parts, scores, counted = _once(formula, parts, np.ones(len(parts), bool))
        lost = _unscored_ok(data, columns) if new.any() else 0
        key = origin.key(data, columns)
        known = len(data) - len(rows), old.relabelled
        return cls(data.name, key, rows, parts, scores, counted, lost, *known, data)

    @classmethod
    def sketched(cls, tally: Tally) -> "Entry":
        """Stand-ins for parts that are not at hand. They show signs, and are never counted."""
        sides = []
        for packed, n in zip(tally.sketch, (tally.counts.n_ng, tally.counts.n_ok), strict=True):
            marks, n = np.nan_to_num(np.frombuffer(packed, "<f4")), min(n, _STAND_INS)
            places = np.linspace(0, len(marks) - 1, n if len(marks) else 0)
            sides.append(np.interp(places, np.arange(len(marks)), marks) if len(marks) else places)
        scores = np.concatenate(sides)
        rows, lots = np.arange(len(scores)), max(min(tally.lots, len(scores)), 1)
        names = pd.Index([f"{tally.key} {number}" for number in range(lots)])
        roles = {GROUP.name: pd.Categorical.from_codes(rows % lots, names)}
        parts = Dataset(tally.name, pd.Index(rows), rows < len(sides[0]), {}, roles=roles)
        return cls(tally.name, tally.key, parts, parts, scores, np.ones(len(rows), bool))

    @cached_property
    def mark(self) -> str:
        """A hash of all that this entry adds to a ledger."""
        source = self.source or mark_of_parts(self.given or self.rows, list(self.rows.scores))
        counted = self.scores, self.parts.labels, self.counted, self.unscored_ok
        return mark_of(source, counted, self.known, self.relabelled, self.thinned)

    @cached_property
    def _orders(self) -> dict[tuple[bool, int], tuple[Floats, Hashes]]:
        return {}

    def order(self, ng: bool, step: int) -> tuple[Floats, Hashes]:
        """When every so-manyth part of one class was made, from 0 to 1, and its kind."""
        if (ng, step) not in self._orders:
            rows = np.flatnonzero(self.parts.labels == ng)[::step]
            parts = self.parts.take(rows)
            self._orders[ng, step] = drift.timeline(parts, self.scores[rows]), drift.kinds(parts)
        return self._orders[ng, step]

    @cached_property
    def curve(self) -> Curve:
        return Curve.on(_only(self.parts, self.counted), self.scores[self.counted])

    @cached_property
    def _lots(self) -> tuple[int, tuple[float, float]]:
        """How many are marked, and their size in each class. Unmarked, all parts are one lot."""
        if (lots := self.parts.group) is None:
            return 0, (float(max(self.curve.n_ng, 1)), float(max(self.curve.n_ok, 1)))
        codes, ng = lots.codes[self.counted].astype(np.int64), self.parts.labels[self.counted]
        marked = len(np.unique(codes[codes >= 0]))
        codes = np.where(codes < 0, len(lots.categories) + np.arange(len(codes)), codes)
        return marked, (round(mean_lot_size(codes[ng]), 2), round(mean_lot_size(codes[~ng]), 2))

    @property
    def corrected(self) -> int:
        return 0 if self.given is None else len(self.given.corrections)

    def look(self, ng: bool, low: float, high: float) -> tuple[int, int]:
        """The mistakes and the parts of one class, as in `tally`."""
        if ng:
            return int(self.curve.ng.searchsorted(low)), self.curve.n_ng
        rejected = self.curve.n_ok - int(self.curve.ok.searchsorted(high))
        lost = 0 if low < high else self.unscored_ok
        return rejected + lost, self.curve.n_ok + self.unscored_ok

    def tally(self, low: float, high: float) -> Tally:
        """An escape is an NG part judged OK, and overkill an OK part judged NG."""
        (escaped, n_ng), (rejected, n_ok) = self.look(True, low, high), self.look(False, low, high)
        counts = Confusion(n_ng - escaped, escaped, rejected, n_ok - rejected)
        not_rejected, held = self.look(True, high, high)[0], self.look(False, low, low)[0]
        reviewed = Confusion(tp=not_rejected - escaped, fp=held - rejected)
        met_before = self.known, self.relabelled
        return Tally(
            self.name,
            counts,
            reviewed,
            self.key,
            *self._lots,
            *met_before,
            self._sketch,
            self.corrected,
            self.thinned,
        )

    @cached_property
    def _sketch(self) -> tuple[bytes, bytes]:
        ng, ok = (
            s[np.linspace(0, len(s) - 1, min(len(s), _SKETCHED)).round().astype(int)]
            .clip(-1e38, 1e38)
            .astype("<f4")
            .tobytes()
            for s in (self.curve.ng, self.curve.ok)
        )
        return ng, ok

    def with_ng(self, rows: Mask) -> "Entry":
        """With only these among its NG parts."""
        kept = ~self.parts.labels | rows
        parts = _only(self.parts, kept)
        return replace(self, parts=parts, scores=self.scores[kept], counted=self.counted[kept])


def _once(formula: Formula, parts: Dataset, counted: Mask) -> tuple[Dataset, Floats, Mask]:
    """An NG part of an unknown variant is rejected unseen, which says nothing of the scores."""
    scores = ranking_on(formula, parts)
    rows = one_row_each(parts, scores)
    if isinstance(formula, ByVariant):
        rows &= ~parts.labels | (formula.places(parts.columns) >= 0)
    return _only(parts, rows), scores[rows], counted[rows]
