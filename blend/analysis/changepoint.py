"""Whether a figure of the latest lots has left its ordinary variation, and since when.

Each lot is judged as it would have been on its own day: the last few lots, for several values of
"few", against the sign-off data and the earlier lots. How much lots ordinarily differ is learned
from both.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from blend.arrays import Counts, Floats, Mask

_WINDOWS = {1: 0.2, 2: 0.3, 3: 0.1, 5: 0.1, 8: 0.1, 13: 0.1, 21: 0.05, 34: 0.05}
"""Each number of latest lots, and its share of the risk of a false alarm."""
_USUAL, _USUAL_WEIGHT = 0.1, 2
"""Before any lot is seen: how much lots differ, in standard deviations, and as how many lots."""
_AT_MOST = 0.12
"""Few lots leave any variation possible. Unless they show more, it is taken to be at most this."""
_BASELINE = 80
"""Later lots do not join the baseline, which a slow drift would otherwise take along."""
_BACK = 2.5


@dataclass(frozen=True)
class Reference:
    """What the sign-off data says about a figure."""

    value: float
    noise: float
    between_lots: float
    lots: int


@dataclass(frozen=True)
class Shift:
    since: int
    size: float


@dataclass(frozen=True, eq=False)
class Series:
    values: Floats
    """For each lot. NaN says nothing."""
    noise: Floats
    """The variance that each has from its number of parts alone."""
    reference: Reference | None

    def _between_lots(self, before: Counts, window: Counts) -> tuple[float, float]:
        """The variance, and its degrees of freedom. Steps from lot to lot leave a drift out."""
        own, reference = self.values[before], self.reference
        steps = np.diff(self.values[window])
        known = 0 if reference is None else reference.lots - 1
        pieces = [
            (_USUAL_WEIGHT, _USUAL**2),
            (known, reference.between_lots if reference else 0.0),
            (len(own) - 1, own.var(ddof=1) - self.noise[before].mean()) if len(own) > 1 else (0, 0),
            (0.6 * len(steps), (steps**2).mean() / 2 - self.noise[window].mean())
            if len(steps)
            else (0, 0),
        ]
        freedom = sum(weight for weight, _ in pieces)
        return max(float(sum(w * variance for w, variance in pieces)) / freedom, 0.0), freedom

    def _difference(self, before: Counts, window: Counts, between: float) -> tuple[float, float]:
        """With its standard error."""
        values, weights = self.values[before], 1 / (between + self.noise[before])
        if (reference := self.reference) is not None:
            values = np.append(values, reference.value)
            weights = np.append(weights, 1 / (between / reference.lots + reference.noise))
        own = 1 / (between + self.noise[window])
        size = self.values[window] @ own / own.sum() - values @ weights / weights.sum()
        return float(size), math.sqrt(1 / own.sum() + 1 / weights.sum())

    def compared(self, before: Counts, window: Counts) -> tuple[float, float, float]:
        """The shift, the chance of one so large, and the standard deviation of the last lot."""
        from scipy.special import ndtr, stdtr  # SciPy is slow to import

        between, freedom = self._between_lots(before, window)
        size, error = self._difference(before, window, between)
        chance = 2 * stdtr(freedom, -abs(size) / error)
        cautious, error = self._difference(before, window, max(_AT_MOST**2, 2 * between))
        chance = min(chance, 2 * ndtr(-abs(cautious) / error))
        return size, float(chance), math.sqrt(between + self.noise[window[-1]])

    def shifts(self, risk: float) -> list[Shift | None]:
        """For each lot. `risk` is about the share of stable lots that get one."""
        found: list[Shift | None] = [None] * len(self.values)
        usable, changed = np.isfinite(self.values), np.zeros(len(self.values), np.bool_)
        open_: Shift | None = None
        for lot in np.flatnonzero(usable).tolist():
            if open_ is not None and self._is_back(lot, open_, usable & ~changed):
                # What is over must not count against the lots that follow.
                usable[open_.since : lot], open_ = False, None
            lots = np.flatnonzero(usable[: lot + 1])
            if (shift := self._latest(lots, changed, risk)) is not None:
                same = open_ is not None and open_.size * shift.size > 0
                open_ = found[lot] = replace(shift, since=open_.since) if open_ and same else shift
                changed[shift.since : lot + 1] = True
        return found

    def _has_baseline(self, before: Counts) -> bool:
        return self.reference is not None or len(before) > 0

    def _is_back(self, lot: int, shift: Shift, ordinary: Mask) -> bool:
        before = np.flatnonzero(ordinary[: shift.since])[:_BASELINE]
        if not self._has_baseline(before):
            return False
        size, _, deviation = self.compared(before, np.array([lot]))
        return abs(size) < abs(size - shift.size) > _BACK * deviation

    def _latest(self, lots: Counts, changed: Mask, risk: float) -> Shift | None:
        def tried(length: int) -> tuple[float, float, Counts]:
            window, before = lots[-length:], lots[:-length]
            before = before[~changed[before]][:_BASELINE]
            size, chance, _ = (
                self.compared(before, window) if self._has_baseline(before) else (0, 1, 0)
            )
            return chance, size, before

        def is_evident(length: int) -> bool:
            chance, size, before = tried(length)
            # The last lot must itself lie on that side.
            return (
                chance < risk * _WINDOWS[length]
                and self.compared(before, lots[-1:])[0] / size > 0.3
            )

        if not any(is_evident(length) for length in _WINDOWS if length <= len(lots)):
            return None
        tries = {n: tried(n) for n in range(1, min(len(lots), max(_WINDOWS)) + 1)}
        length = min(tries, key=lambda n: tries[n][0])
        return Shift(int(lots[-length]), tries[length][1])
