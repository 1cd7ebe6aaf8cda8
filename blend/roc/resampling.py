"""How far a goal's threshold would move with another sample of as many parts."""

import numpy as np

from blend.arrays import Counts, Floats
from blend.roc.curve import Curve
from blend.roc.goals import Goal

_RESAMPLES = 400
_MARKS = 100


def _cuts(curve: Curve, threshold: float) -> Floats:
    """Every score near the threshold, and ever fewer away from it."""
    marks = []
    for scores in (each for each in (curve.ok, curve.ng) if len(each)):
        away = np.geomspace(1, len(scores) + 1, _MARKS).astype(int) - 1
        places = np.searchsorted(scores, threshold) + np.append(-away - 1, away)
        marks.append(scores[places.clip(0, len(scores) - 1)])
    return np.unique(np.concatenate(marks))


def threshold_range(curve: Curve, goal: Goal) -> tuple[float, float] | None:
    """The middle 95% of the thresholds that the goal gives on resamples of the parts.

    None where the goal asks for no mistake: no resample reaches past the sample's own extreme.
    """
    limited = goal.kind in ("escape", "overkill")
    total = curve.n_ng if goal.kind == "escape" else curve.n_ok
    if goal.kind == "threshold" or goal.confidence is not None or min(curve.n_ok, curve.n_ng) < 2:
        return None
    if limited and not goal.allowed(total):
        return None
    cuts, random = _cuts(curve, threshold := curve.threshold(goal)), np.random.default_rng(0)
    cuts = cuts[cuts > curve.floor]

    def under(scores: Floats, effect: float) -> Counts:
        """For each resample, the parts under each cut, and then all of them."""
        sizes = np.diff(np.r_[0, np.searchsorted(scores, cuts), len(scores)])
        parts = max(round(len(scores) / effect), 1)
        drawn = random.multinomial(parts, sizes / len(scores), _RESAMPLES).cumsum(1)
        return np.asarray(drawn * len(scores) // parts)

    fn, fp = under(curve.ng, curve.effects[0]), curve.n_ok - under(curve.ok, curve.effects[1])
    loss = goal.loss(fn, fp, curve.n_ng, curve.n_ok)
    # As the goal does: of equals, the fewest escapes, and then the middle of that gap.
    first = loss.argmin(1)[:, None]
    same = np.logical_and(*(c == np.take_along_axis(c, first, 1) for c in (fn, fp)))
    last = same.shape[1] - 1 - same[:, ::-1].argmax(1)
    ends = np.r_[cuts[:1], cuts, cuts[-1:]] if len(cuts) else np.full(2, threshold)
    low, high = np.quantile(ends[first[:, 0]] / 2 + ends[last + 1] / 2, [0.025, 0.975])
    return min(float(low), threshold), max(float(high), threshold)


def in_own_units(ends: tuple[float, float] | None, sign: float) -> tuple[float, float] | None:
    return ends if ends is None or sign > 0 else (-ends[1] + 0.0, -ends[0] + 0.0)
