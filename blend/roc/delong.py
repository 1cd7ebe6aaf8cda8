"""DeLong's variance of an AUC, and the paired test between two."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from blend.arrays import Counts, Floats, Mask
from blend.roc.curve import Curve
from blend.text import Message

Z95 = NormalDist().inv_cdf(0.975)


def _runs(curve: Curve) -> tuple[tuple[Floats, Counts], tuple[Floats, Counts]]:
    """For NG then OK parts, highest score first: each run of equal placements, and its length.

    A part's placement is the share of the other class that it is ranked correctly against.
    """
    _, tp, fp, fp_above = curve.steps
    ng = (1 - (fp + fp_above)[1:] / (2 * curve.n_ok), np.diff(tp))
    beaten_by = np.append(np.column_stack([tp[:-1], (tp[:-1] + tp[1:]) / 2]), tp[-1])
    ends = np.append(np.column_stack([fp_above[1:], fp[1:]]), curve.n_ok)
    return ng, (beaten_by / curve.n_ng, np.diff(ends, prepend=0))


def variance(curve: Curve) -> float | None:
    if curve.auc is None or min(curve.n_ok, curve.n_ng) < 2:
        return None
    return sum(
        effect * float(lengths @ (values - curve.auc) ** 2) / (n - 1) / n
        for (values, lengths), n, effect in zip(
            _runs(curve), (curve.n_ng, curve.n_ok), curve.effects, strict=True
        )
    )


@dataclass(frozen=True)
class Interval:
    low: float | None
    high: float | None
    remark: Message | None = None


def fewer_parts(n_ng: int, n_ok: int, effects: tuple[float, float]) -> float:
    return min(n_ng / effects[0], n_ok / effects[1])


def auc_interval(curve: Curve) -> Interval:
    return interval(curve.auc, variance(curve), fewer_parts(curve.n_ng, curve.n_ok, curve.effects))


def interval(auc: float | None, spread: float | None, fewer: float) -> Interval:
    """The 95% interval, or the reason why there is none. `fewer` is the smaller class's size."""
    if auc is None:
        return Interval(None, None, Message("auc.one_class"))
    if spread is None:
        return Interval(None, None, Message("auc.too_few"))
    if auc in (0.0, 1.0):
        # DeLong's variance is zero here. As many disjoint pairs as the smaller class has parts
        # are independent trials that all went one way, which gives an exact bound.
        reach = 0.025 ** (1 / fewer)
        low, high = (reach, 1.0) if auc else (0.0, 1 - reach)
        return Interval(low, high, Message("auc.separated"))
    if not spread:
        return Interval(None, None, Message("auc.constant"))
    reach = Z95 * math.sqrt(spread)
    return Interval(max(auc - reach, 0.0), min(auc + reach, 1.0))


@dataclass(frozen=True, eq=False)
class Placements:
    """Each part's placement, in the parts' own order, so that two scores can be paired."""

    ng: Floats
    ok: Floats
    effects: tuple[float, float] = (1.0, 1.0)

    @classmethod
    def of(
        cls, scores: Floats, ng: Mask, effects: tuple[float, float] = (1.0, 1.0)
    ) -> "Placements":
        classes = scores.compress(ng), scores.compress(~ng)
        orders = [np.argsort(values) for values in classes]
        curve = Curve(ok=classes[1][orders[1]], ng=classes[0][orders[0]])
        for values, order, (placement, lengths) in zip(classes, orders, _runs(curve), strict=True):
            values[order[::-1]] = np.repeat(placement, lengths)
        return cls(*classes, effects)

    def __sub__(self, other: "Placements") -> "Placements":
        return Placements(self.ng - other.ng, self.ok - other.ok, self.effects)

    def variance(self) -> float:
        classes = zip((self.ng, self.ok), self.effects, strict=True)
        return sum(effect * float(values.var(ddof=1)) / len(values) for values, effect in classes)


@dataclass(frozen=True)
class PairedTest:
    difference: float
    error: float
    z: float | None
    p: float | None

    @property
    def low(self) -> float:
        return self.difference - Z95 * self.error

    @property
    def high(self) -> float:
        return self.difference + Z95 * self.error


def paired_test(a: Placements, b: Placements) -> PairedTest:
    """Two-sided, for AUC of a minus AUC of b. Needs two parts of each class."""
    gap = a - b
    difference, error = float(gap.ng.mean()), math.sqrt(gap.variance())
    if error < 1e-15:
        same = abs(difference) < 1e-15
        return PairedTest(difference, 0.0, 0.0 if same else None, 1.0 if same else None)
    z = difference / error
    return PairedTest(difference, error, z, math.erfc(abs(z) / math.sqrt(2)))
