"""Telling the parts that a rule has met before, so that none of them is taken for new evidence.

Neither half of a part's identity can be trusted alone: lots reuse names, and coarse scores recur.
So parts count as known when their names and values, or their values alone, agree with the
remembered ones more often than chance would have it.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blend.analysis import origin as origins
from blend.arrays import Counts, Floats, Hashes, Mask, Places
from blend.data.dataset import Dataset
from blend.data.hashing import hash_rows
from blend.rules.record import Origin

_BEYOND_CHANCE = 4
_SAME_PARTS = 0.92
"""A rank correlation that two runs of the same parts reach, and kinds of defect alone do not."""
_ROUNDINGS = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
"""Of the power of ten at or under a column's range."""


def _names(data: Dataset, rows: Counts) -> Iterator[Places]:
    """As they stand, and as they may have been before an extension or a folder was added."""
    if data.named:
        names = data.ids.take(rows)
        yield origins.hashed(names)
        for added in (r"\.[A-Za-z]\w{1,3}$", r"^.*[/\\]"):
            if names.str.contains(added).any():
                yield origins.hashed(names := names.str.replace(added, "", regex=True))


def _among(many: Places, few: Places) -> Mask:
    """As `np.isin`, but without sorting the many."""
    return np.asarray(pd.Index(many).isin(few)) if len(few) else np.zeros(len(many), bool)


def _by_name(known: NDArray[Any], names: Places, values: Floats, near: float) -> Mask:
    """The parts with a remembered name and nearly its value, as after rounding or another run."""
    namesakes = known[_among(known["name"], names) & (known["name"] > 0)]
    if not len(namesakes):
        return np.zeros(len(names), bool)
    pairs = pd.DataFrame({"name": names, "value": values}).reset_index()
    pairs = pairs.merge(pd.DataFrame(namesakes).drop_duplicates("name"), on="name")
    now, then = pairs["value_x"].to_numpy(), pairs["value_y"].to_numpy()
    close, ordered = np.abs(now - then) <= near, np.sort(then)
    within = np.searchsorted(ordered, now + near, "right") - np.searchsorted(ordered, now - near)
    chance = (within - close) / max(len(now) - 1, 1)
    found, rows = np.zeros(len(names), bool), pairs["index"].to_numpy()
    if _go_together(now, then):
        found[rows] = True
    elif close.sum() - chance.sum() > _BEYOND_CHANCE * math.sqrt(chance @ (1 - chance)) + 2:
        found[rows[close]] = True
    else:
        # However few they are, if hardly any other part has such a value.
        same = now == then
        ordered = np.sort(known["value"])
        ties = np.count_nonzero(np.diff(ordered) == 0) + 1
        found[rows[same]] = 2 * ties * len(now) / max(len(ordered), 1) ** 2 < 0.002
    # One name with one value, to many digits and unlike any other, is no chance either.
    has_many_digits = ~np.isclose(now, now.round(5), 1e-10, 0)
    found[rows[(now == then) & has_many_digits & ~pd.Series(then).duplicated(keep=False)]] = True
    return found


def _go_together(now: Floats, then: Floats) -> bool:
    """Closely, and from each row to the next: lots sorted alike agree too, but only broadly."""
    if len(now) <= _BEYOND_CHANCE**2 or not (np.ptp(now) and np.ptp(then)):
        return False
    ranks = pd.DataFrame({"now": now, "then": then}).rank()
    broadly, closely = (table.corr().to_numpy()[0, 1] for table in (ranks, ranks.diff()))
    return bool(broadly > _SAME_PARTS and closely > _SAME_PARTS - 0.1)


class _Meeting:
    """The remembered values and the new ones, counted by value."""

    def __init__(self, known: Floats | Hashes, values: Floats | Hashes) -> None:
        codes, self.distinct = pd.factorize(np.append(known, values), use_na_sentinel=False)
        self.codes = np.split(codes, [len(known)])
        self.old, self.new = (np.bincount(c, minlength=len(self.distinct)) for c in self.codes)
        # A pile of clipped scores says nothing, and would drown the rest.
        self.telling = self.old + self.new <= max(0.05 * len(codes), 4)

    def beyond_chance(self) -> bool:
        """Whether equal values lie across the two sets more often than if they were shuffled."""
        a, b = self.old[self.telling], self.new[self.telling]
        p = a.sum() / max(a.sum() + b.sum(), 1)
        q, n = 1 - p, a + b
        excess = 2 * p * q * (a @ b) - q**2 * (a @ (a - 1)) - p**2 * (b @ (b - 1))
        return bool(excess > _BEYOND_CHANCE * p * q * math.sqrt(2 * (n @ (n - 1))))

    def too_long_for_chance(self) -> bool:
        """Values with all their digits do not meet, unless each set has ties of its own."""
        a, b = self.old[self.telling], self.new[self.telling]
        shared = self.distinct[self.telling][a * b > 0]
        short = (
            np.allclose(shared, shared.round(6), 1e-10, 0) or (shared == shared.astype("f4")).all()
        )
        within = a @ (a - 1) + b @ (b - 1)
        pairs = a.sum() * (a.sum() - 1) + b.sum() * (b.sum() - 1)
        expected = (within + (pairs < 2000)) * float(a.sum()) * float(b.sum()) / max(pairs, 1)
        return not short and bool(a @ b > 5 * expected)

    def pairs(self) -> tuple[Mask, Mask]:
        """One new part for each remembered value, and the reverse."""

        def matched(codes: Counts, others: Counts) -> Mask:
            return np.asarray(pd.Series(codes).groupby(codes).cumcount() < others[codes])

        return matched(self.codes[0], self.new), matched(self.codes[1], self.old)


def _when_rounded(known: Floats, values: Floats, left: Mask, units: Floats) -> Mask:
    """The parts that meet a remembered one of those `left`, on ever coarser grids."""
    found, left = np.zeros(len(values), bool), left.copy()
    for offset, share in product((0, 0.37), _ROUNDINGS):
        if offset and not found.any():
            break
        step = units * share
        old, new = (
            # Multiples keep two columns from standing in for each other.
            hash_rows((np.rint(table / step + offset) * 8 + np.arange(len(step))).T, len(table))
            for table in (known, values[~found])
        )
        meeting = _Meeting(old[left], new)
        if not (meeting.beyond_chance() or (found.any() and _stragglers(meeting, old))):
            continue
        theirs, ours = meeting.pairs()
        left[np.flatnonzero(left)[theirs]] = False
        found[np.flatnonzero(~found)[ours]] = True
    return found


def _stragglers(meeting: _Meeting, known: Hashes) -> bool:
    """Rounding twice puts a few parts in the next cell. On another grid they meet again."""
    ties = np.bincount(pd.factorize(known)[0])
    rate = (float(ties @ (ties - 1)) + 1) / len(known) ** 2
    return bool(meeting.old @ meeting.new > 3 * rate * meeting.old.sum() * meeting.new.sum())


def _met(
    origin: Origin, data: Dataset, columns: Sequence[str]
) -> Iterator[tuple[Counts, Counts, bool]]:
    """Rows that the origin may hold, those that it does, and whether under the same label."""
    sums, table = origins.sums(data, columns), origins.table(data, origin.columns)
    near = float(np.subtract(*np.quantile(sums, [0.95, 0.05]))) / 200
    remembered = origins.remembered(origin)
    ranges = np.ptp(np.concatenate([each.table for each in remembered]), axis=0)
    units = 10.0 ** np.floor(np.log10(np.where(ranges > 0, ranges, 1)))
    # A part is the same part after its label has been corrected.
    for label in (False, True):
        rows = np.flatnonzero(data.labels == label)
        # Two files that are sorted by score would agree in any names that count their rows.
        steps = np.diff(sums[rows])
        in_order = len(rows) > 5 and ((steps >= 0).all() or (steps <= 0).all())
        spellings = [] if in_order else list(_names(data, rows))
        for known in (each for each in remembered if len(each.records) and len(rows)):
            old, left = np.zeros(len(rows), bool), np.ones(len(known.records), bool)
            for names in spellings:
                old |= (named := _by_name(known.records, names, sums[rows], near))
                left &= ~_among(known.records["name"], names[named])
            meeting = _Meeting(known.records["value"][left], sums[rows][~old])
            if meeting.beyond_chance() or meeting.too_long_for_chance():
                theirs, old[~old] = meeting.pairs()
                left[np.flatnonzero(left)[theirs]] = False
            if origin.columns and known.ng == label:
                old[~old] = _when_rounded(known.table, table[rows[~old]], left, units)
            # Of a large class only a sample is remembered, so more old parts hide among the rest.
            hidden = old.sum() * (known.total / len(known.records) - 1)
            yield rows if hidden > 0.01 * len(rows) else rows[old], rows[old], known.ng == label


def met(origin: Origin | None, data: Dataset, columns: Sequence[str]) -> tuple[Mask, Mask]:
    """The parts that cannot be told from the origin's, and those that have another label now."""
    found = np.full(len(data), origins.is_origin(origin, data, columns))
    alike, otherwise = found.copy(), np.zeros(len(data), bool)
    for rows, surely, same_label in (
        () if origin is None or found.all() else _met(origin, data, columns)
    ):
        found[rows] = True
        (alike if same_label else otherwise)[surely] = True
    return found, otherwise & ~alike
