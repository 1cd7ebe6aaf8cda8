"""A bound that keeps its confidence however often the user adds parts and looks again.

The first look that could prove the limit is the usual exact test. Being discrete, it leaves some
risk unspent. Later looks share just that, on a boundary that holds wherever the user stops.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from blend.arrays import Counts, Floats
from blend.roc.binomial import most_allowed

Look = tuple[int, int]
"""The mistakes and the parts so far."""

_NEGLIGIBLE = 1e-30


def first_look(looks: Sequence[Look], fewest: float) -> float:
    """How many parts the usual test is made on. `fewest` could prove the limit without a mistake.

    Whoever has seen a mistake collects more parts because of it. A usual test at a size chosen so
    would come on top of the one that the other users get, so theirs stands in for it.
    """
    for wrong, total in looks:
        if total >= fewest:
            return total
        if wrong:
            break
    return fewest


def _at_most(counts: Counts | int, parts: int, rate: float) -> Floats:
    from scipy.special import betainc  # SciPy is slow to import

    rest = parts - np.asarray(counts)
    return np.where(rest > 0, betainc(np.maximum(rest, 1), np.asarray(counts) + 1, 1 - rate), 1.0)


def _chances(parts: int, rate: float) -> tuple[int, Floats]:
    """The binomial distribution without its far tails, and the count at which it starts."""
    from scipy.special import gammaln

    reach = 12 * math.sqrt(parts * rate) + 12
    k = np.arange(max(int(parts * rate - reach), 0), min(int(parts * rate + reach), parts) + 1)
    ways = gammaln(parts + 1) - gammaln(k + 1) - gammaln(parts - k + 1)
    return int(k[0]), np.exp(ways + k * math.log(rate) + (parts - k) * math.log1p(-rate))


def _further(counts: Counts, chances: Floats, most: int, rate: float, risk: float) -> int:
    """The fewest further parts after which so few mistakes have no more than that chance."""
    near = counts <= most
    return bisect_left(
        range(10**13),
        True,
        key=lambda more: float(chances[near] @ _at_most(most - counts[near], more, rate)) <= risk,
    )


@lru_cache(1024)
def later_look(wrong: int, first: int, limit: float, confidence: float) -> tuple[int, float]:
    """The parts that prove the limit with so many mistakes, and the bound's confidence there."""
    most = at_first = most_allowed(first, limit, confidence)
    if wrong <= at_first:
        return first, confidence
    unspent = max(1 - confidence - float(_at_most(at_first, first, limit)), _NEGLIGIBLE)
    # Of a rule that is exactly at the limit: the chance of each count, if it has not yet passed.
    (start, chances), parts, spent = _chances(first, limit), first, 0.0
    while most < wrong:
        counts = start + np.arange(len(chances))
        open_ = (counts > most) & (chances > _NEGLIGIBLE)
        counts, chances = counts[open_], chances[open_]
        most += 1 + (most - at_first) // 20
        # Half of what is left goes by the time that the mistakes have grown fourfold.
        due = unspent * (1 - math.sqrt((at_first + 1) / (most + 1)))
        more = _further(counts, chances, most, limit, due - spent)
        offset, step = _chances(more, limit)
        start, chances, parts = int(counts[0]) + offset, np.convolve(chances, step), parts + more
        spent += float(chances[: max(most + 1 - start, 0)].sum())
    return parts, max(1 - float(_at_most(wrong, parts - 1, limit)), confidence)
