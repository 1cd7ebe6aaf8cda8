"""Exact (Clopper-Pearson) bounds on a rate, and the sample sizes that they call for."""

from bisect import bisect_left
from functools import lru_cache

import numpy as np

from blend.arrays import Counts, Floats


def upper_bounds(counts: Floats, total: Floats | float, confidence: float) -> Floats:
    """One-sided: the true rate is at most this, with that confidence."""
    from scipy.special import betaincinv  # SciPy is slow to import

    rest = total - counts
    return np.where(rest > 0, betaincinv(counts + 1, np.maximum(rest, 1e-9), confidence), 1.0)


def intervals(
    counts: Counts, total: Counts | int, level: float = 0.95, effect: float = 1
) -> tuple[Floats, Floats]:
    """`effect` of the things counted are worth one independent part."""
    side, wrong, whole = (1 + level) / 2, counts / effect, total / effect
    return 1 - upper_bounds(whole - wrong, whole, side), upper_bounds(wrong, whole, side)


def upper_bound(count: float, total: float, confidence: float) -> float:
    return float(upper_bounds(np.array(count), np.array(total), confidence))


def lower_bound(count: float, total: float, confidence: float) -> float:
    return 1 - upper_bound(total - count, total, confidence)


def interval(
    count: int, total: int, level: float = 0.95, effect: float = 1
) -> tuple[float, float] | None:
    low, high = intervals(np.array(count), total, level, effect)
    return (float(low), float(high)) if total else None


@lru_cache(256)
def most_allowed(total: int, limit: float, confidence: float, effect: float = 1) -> int:
    """The highest count that still shows the limit; -1 where even none would not.

    A threshold at this order statistic is the Neyman-Pearson umbrella rule. `effect` parts are
    worth one independent part.
    """

    def too_many(count: int) -> bool:
        return upper_bound(count / effect, total / effect, confidence) > limit

    return bisect_left(range(total + 1), True, key=too_many) - 1


@lru_cache(1024)
def more_needed(
    count: int, total: int, limit: float, confidence: float, effect: float = 1
) -> int | None:
    """Further parts, none of them failing, that would show the limit. No number shows zero."""

    def enough(more: int) -> bool:
        return upper_bound(count / effect, (total + more) / effect, confidence) <= limit

    return bisect_left(range(10**15), True, key=enough) if limit > 0 else None


def mcnemar(fewer: float, more: float) -> float:
    """The exact two-sided chance of so uneven a split."""
    from scipy.special import betainc  # SciPy is slow to import

    fewer, more = sorted((fewer, more))
    return min(2 * float(betainc(more, fewer + 1, 0.5)), 1.0) if more else 1.0
