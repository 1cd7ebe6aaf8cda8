"""Lots in which only some parts have labels. If their verdicts chose them, they are biased."""

import math

import numpy as np

from blend.data.dataset import Dataset
from blend.data.folds import by_lottery
from blend.rules.rule import Rule
from blend.rules.scoring import ranking_on, scores_on

_BY_CHANCE = 3.3


def fair_sample(rule: Rule, data: Dataset) -> Dataset:
    """Thinned until passed and held parts have a label equally often, where they clearly do not."""
    if data.whole is None or (labels := data.whole_labels) is None or (labels == -1).mean() < 0.2:
        return data
    scores = scores_on(rule.formula, data.whole)
    sides = [scores < rule.passes_below, scores >= rule.passes_below]
    sizes, known = np.array([(rows.sum(), (labels[rows] >= 0).sum()) for rows in sides]).T
    if not sizes.all():
        return data
    shares, share = known / sizes, known.sum() / sizes.sum()
    if np.ptp(shares) <= _BY_CHANCE * math.sqrt(share * (1 - share) * (1 / sizes).sum()):
        return data
    held = ranking_on(rule.formula, data) >= rule.passes_below
    ample = held if shares[1] > shares[0] else ~held
    return data.take(np.flatnonzero(~ample | by_lottery(data, 0, shares.min() / shares.max())))
