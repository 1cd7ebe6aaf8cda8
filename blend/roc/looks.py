"""A bound that keeps its confidence however often the user adds parts and looks again.

The first look that could prove the limit is the usual exact test. Being discrete, it leaves some
risk unspent. Later looks share just that, on a boundary that holds wherever the user stops.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from blend.arrays import Counts, Floats
from blend.roc.binomial import most_allowed

Look = tuple[int, int]
"""The mistakes and the parts so far."""

_NEGLIGIBLE = 1e-30
_MOST_PARTS = 10**13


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
    room, chances = most - counts[near], chances[near]

    def is_enough(more: int) -> bool:
        return float(chances @ _at_most(room, more, rate)) <= risk

    bound = 256
    while bound < _MOST_PARTS and not is_enough(bound):
        bound = min(16 * bound, _MOST_PARTS)
    return bisect_left(range(bound), True, key=is_enough)


class _Step(NamedTuple):
    """A point of the boundary: with these parts, up to `most` mistakes prove the limit."""

    most: int
    parts: int
    spent: float
    """The risk that the later looks have taken so far."""
    start: int
    chances: Floats
    """Of a rule exactly at the limit: the chance of each count from `start`, and no pass before."""


@lru_cache(1024)
def _step(number: int, first: int, limit: float, confidence: float) -> _Step:
    """The boundary's steps, from 0 for the first look. Asked for in turn, each is found once."""
    at_first = most_allowed(first, limit, confidence)
    if not number:
        return _Step(at_first, first, 0.0, *_chances(first, limit))
    most, parts, spent, start, chances = _step(number - 1, first, limit, confidence)
    unspent = max(1 - confidence - float(_at_most(at_first, first, limit)), _NEGLIGIBLE)
    counts = start + np.arange(len(chances))
    open_ = (counts > most) & (chances > _NEGLIGIBLE)
    counts, chances = counts[open_], chances[open_]
    most += 1 + (most - at_first) // 20
    # Half of what is left goes by the time that the mistakes have grown fourfold.
    due = unspent * (1 - math.sqrt((at_first + 1) / (most + 1)))
    more = _further(counts, chances, most, limit, due - spent)
    offset, added = _chances(more, limit)
    start, chances = int(counts[0]) + offset, np.convolve(chances, added)
    spent += float(chances[: max(most + 1 - start, 0)].sum())
    return _Step(most, parts + more, spent, start, chances)


@lru_cache(1024)
def later_look(wrong: int, first: int, limit: float, confidence: float) -> tuple[int, float]:
    """The parts that prove the limit with so many mistakes, and the bound's confidence there."""
    if wrong <= most_allowed(first, limit, confidence):
        return first, confidence
    steps = (_step(number, first, limit, confidence) for number in count())
    parts = next(step.parts for step in steps if step.most >= wrong)
    return parts, max(1 - float(_at_most(wrong, parts - 1, limit)), confidence)
