"""Parts of one lot that score alike are less evidence than as many independent ones.

The few mistakes cannot show whether they cluster, but the scores can. Everything here takes each
part's rank in its class, from 0 for the one that is nearest to a mistake up to 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from blend.arrays import Counts, Floats

_TAIL = 0.1
# A part's weight rises toward the end of the tail, and acts like a cut at a third of it.
_TAIL_ACTS_AT = _TAIL / 3
# Two or three lots would leave any correlation possible. The verdict says what so few cover.
_FEWEST_FREEDOM = 4


@dataclass(frozen=True)
class IntraLotCorrelation:
    """The correlation within a lot, of normal scores that would cluster as these do."""

    shown: float = 0.0
    """Where lots differ beyond chance. This costs parts."""
    hinted: float = 0.0
    """Where their tails may. This only makes Blend place a threshold with more care."""


def ranks(scores: Floats) -> Floats:
    _, which, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - ties / 2)[which] / len(scores))


def mean_lot_size(lots: Counts) -> float:
    """The size of a part's lot, on average over the parts."""
    sizes = np.bincount(lots)
    return float(sizes @ sizes) / len(lots) if len(lots) else 1.0


def _in_tail(alike: float, share: float) -> float:
    """The correlation of two parts of one lot both lying in a tail of that size."""
    from scipy.special import ndtri, owens_t  # SciPy is slow to import

    both = share - 2 * owens_t(float(ndtri(share)), math.sqrt((1 - alike) / (1 + alike)))
    return float(both - share**2) / (share - share**2)


def _between_lots(
    values: Floats, lots: Counts, understated: float, explained: float = 0
) -> tuple[float, float]:
    """By analysis of variance: the chance of so much spread, and the correlation at its highest.

    `understated` is the chance that the true correlation is higher still. Only spread beyond an
    `explained` correlation is a sign of anything.
    """
    from scipy.special import fdtrc, fdtri

    sizes, values = np.bincount(lots), values - values.mean()
    n, k = len(values), int(np.count_nonzero(sizes))
    between = float((np.bincount(lots, values) ** 2 / np.maximum(sizes, 1)).sum())
    ratio = between / (k - 1) / (max(float(values @ values) - between, 1e-12) / (n - k))
    high = max(ratio / float(fdtri(max(k - 1, _FEWEST_FREEDOM), n - k, understated)), 1)
    size = (n - mean_lot_size(lots)) / (k - 1)
    chance = float(fdtrc(k - 1, n - k, ratio / (1 + (size - 1) * explained)))
    return chance, (high - 1) / (high - 1 + size)


def alike(rank: Floats, lots: Counts) -> IntraLotCorrelation:
    """Whole lots may shift, or only their share of hard cases may differ. The worse counts."""
    from scipy.special import ndtri

    if not 2 <= (k := np.count_nonzero(np.bincount(lots))) < len(lots):
        return IntraLotCorrelation()
    # Among very few lots a false alarm costs many parts, and each new one would risk another.
    shifted, in_tails, hint = (0.025, 0.05, 0.35) if k > _FEWEST_FREEDOM else (0.01, 0.01, 0.01)
    chance, whole = _between_lots(ndtri(rank), lots, 0.2)
    whole = round(whole, 4) if chance < shifted else 0.0
    weights = np.maximum(np.log(_TAIL / rank), 0)
    chance, in_tail = _between_lots(weights, lots, 0.15, _in_tail(whole, _TAIL_ACTS_AT))
    steps = np.linspace(0, 1, 101)
    tail = np.interp(in_tail, [_in_tail(step, _TAIL_ACTS_AT) for step in steps], steps)
    worse = max(whole, round(float(tail), 4))
    return IntraLotCorrelation(
        worse if chance < in_tails else whole, worse if chance < hint else whole
    )


def effect(correlation: float, lot_size: float, limit: float | None) -> float:
    """Kish's design effect: how many such parts are worth one, for a rate near the limit."""
    if not correlation or limit is None or not 0 < limit < 1:
        return 1.0
    return max(round(1 + (lot_size - 1) * _in_tail(correlation, limit), 2), 1.0)
