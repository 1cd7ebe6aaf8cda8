"""What the scores of one class show beyond their counts: lots that differ, and a trend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blend.arrays import Counts, Floats, Mask
from blend.signoff import drift, lots_alike
from blend.signoff.entries import Entry

NG, OK = 0, 1
"""The sides, as places in every pair of a record."""

_FOR_A_TREND = 20_000
_CLEAR_Z = 1.96
_SURE_Z = 3
_LEAST_FALL = 0.15


def lot_numbers(entries: Sequence[Entry]) -> list[Counts]:
    """One name is one lot in every file. A file that marks none is a lot of its own."""
    numbers: dict[object, int] = {}
    found = []
    for place, entry in enumerate(entries):
        lots = entry.parts.group
        if lots is None:
            found.append(np.full(len(entry.scores), numbers.setdefault(place, len(numbers))))
        else:
            own = (numbers.setdefault(str(name), len(numbers)) for name in lots.categories)
            found.append(np.array([*own, -1])[lots.codes])
    return found


@dataclass(frozen=True, eq=False)
class Signs:
    entries: Sequence[Entry]
    side: int
    flattered: bool
    """The formula scores the parts that shaped it visibly better, as trees do."""

    @cached_property
    def _members(self) -> list[Mask]:
        return [entry.parts.labels == (self.side == NG) for entry in self.entries]

    def _gathered(self, values: Sequence[Floats | Counts | Mask]) -> np.ndarray:
        pieces = [each[rows] for each, rows in zip(values, self._members, strict=True)]
        return np.concatenate(pieces) if pieces else np.zeros(0, np.int64)

    @cached_property
    def _margins(self) -> Floats:
        """The scores, turned so that a low one is near a mistake."""
        scores = self._gathered([entry.scores for entry in self.entries])
        return scores if self.side == NG else -scores

    @cached_property
    def _counted(self) -> Mask:
        return self._gathered([entry.counted for entry in self.entries]).astype(bool)

    @cached_property
    def _lots(self) -> Counts:
        """A part whose lot is blank has nothing in common with any other."""
        lots = self._gathered(lot_numbers(self.entries))
        return np.where(lots < 0, lots.max(initial=0) + 1 + np.arange(len(lots)), lots)

    def _ranks(self, rows: Counts | slice) -> Floats:
        margins, ranks = self._margins[rows], np.empty(len(self._margins[rows]))
        apart = self._counted[rows] & self.flattered
        for some in (apart, ~apart):
            ranks[some] = lots_alike.ranks(margins[some])
        return ranks

    @cached_property
    def alike(self) -> lots_alike.IntraLotCorrelation:
        if len(self.entries) < 2 and all(entry.parts.group is None for entry in self.entries):
            return lots_alike.IntraLotCorrelation()
        return lots_alike.alike(self._ranks(slice(None)), self._lots)

    @cached_property
    def mean_lot_size(self) -> float:
        return lots_alike.mean_lot_size(self._lots[self._counted])

    @cached_property
    def scale(self) -> float:
        """A standard deviation, measured in the tail where the mistakes are."""
        margins = self._margins[self._counted]
        return float(np.subtract(*np.quantile(margins, [0.5, 0.023]))) / 2 if len(margins) else 0.0

    @cached_property
    def drift(self) -> drift.Drift:
        step, start = len(self._margins) // _FOR_A_TREND + 1, 0
        rows, when, kinds = [], [], []
        for entry, members in zip(self.entries, self._members, strict=True):
            size, (time, own_kinds) = int(members.sum()), entry.order(self.side == NG, step)
            rows.append(np.arange(start, start + size, step))
            when.append(start + size * time)
            kinds.append(own_kinds)
            start += size
        if not start:
            return drift.Drift()
        taken, kind = np.concatenate(rows), np.unique(np.concatenate(kinds), return_inverse=True)[1]
        return drift.drift(
            self._ranks(taken), np.concatenate(when) / start, kind, self._lots[taken]
        )

    def fall(self, other: "Signs") -> float:
        """How far the scores have moved toward a mistake, if that is beyond chance.

        The other class may be far larger, and so show a common drift that this one only hints at.
        """
        own = self.drift
        if own.z > _CLEAR_Z and own.fall > _LEAST_FALL:
            return own.fall
        if own.z > 0.5 and other.drift.z < -_SURE_Z and -other.drift.fall > _LEAST_FALL:
            return max(own.fall, -other.drift.fall)
        return 0.0

    def surely_falls(self, other: "Signs") -> bool:
        return self.drift.z > _SURE_Z or other.drift.z < -2 * _SURE_Z

    @property
    def last_is_worse(self) -> bool:
        """Whether the last entry lies nearer to a mistake than every other, beyond chance."""
        ends = np.cumsum([members.sum() for members in self._members])
        *earlier, last = np.split(self._margins, ends[:-1])
        if not len(last) or not (earlier := [margins for margins in earlier if len(margins)]):
            return bool(len(last))
        worst = min(earlier, key=np.median)
        chance = self.scale * math.sqrt(1 / len(last) + 1 / len(worst))
        return bool(np.median(last) < np.median(worst) - _SURE_Z * chance)
