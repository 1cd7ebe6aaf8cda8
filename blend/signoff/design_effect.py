"""Parts of one lot that score alike are less evidence than as many independent ones."""

import math

import numpy as np

from blend.arrays import Counts, Floats
from blend.data.dataset import Dataset
from blend.rules.rule import Spec


def design_effect(scores: Floats, lots: Counts, limit: float | None) -> float:
    """How many of these parts are worth one independent part, for a rate near the limit.

    The few mistakes cannot show whether they cluster, but the scores can. Their correlation within
    lots comes from an analysis of variance of their normal scores. That gives the correlation of
    two parts both lying in the tail, and from it Kish's design effect.
    """
    from scipy.special import fdtri, ndtri, owens_t  # SciPy is slow to import

    scores, lots = scores[lots >= 0], lots[lots >= 0]
    sizes = np.bincount(lots)
    n, k = len(scores), int(np.count_nonzero(sizes))
    if limit is None or not 0 < limit < 1 or not 2 <= k < n:
        return 1.0
    _, which, ties = np.unique(scores, return_inverse=True, return_counts=True)
    normal = ndtri((np.cumsum(ties) - ties / 2) / n)[which]
    normal -= normal.mean()
    between = float((np.bincount(lots, normal) ** 2 / np.maximum(sizes, 1)).sum())
    within = max(float(normal.var()) * n - between, 1e-12)
    ratio = between / (k - 1) / (within / (n - k))
    if ratio <= fdtri(k - 1, n - k, 0.95):
        return 1.0
    # A few lots may understate their spread, so take its upper 80% bound.
    ratio /= float(fdtri(k - 1, n - k, 0.2))
    companions = float(sizes @ sizes) / n
    alike = (ratio - 1) / (ratio - 1 + (n - companions) / (k - 1))
    both = limit - 2 * owens_t(float(ndtri(limit)), math.sqrt((1 - alike) / (1 + alike)))
    return max(round(1 + (companions - 1) * float(both - limit**2) / (limit - limit**2), 2), 1.0)


def design_effects(data: Dataset, scores: Floats, spec: Spec) -> tuple[float, float]:
    """Of the NG parts and of the OK parts."""
    if data.group is None:
        return 1.0, 1.0
    lots, ng = data.group.codes.astype(np.int64), data.labels
    return (
        design_effect(scores[ng], lots[ng], spec.max_escape),
        design_effect(scores[~ng], lots[~ng], spec.max_overkill),
    )
