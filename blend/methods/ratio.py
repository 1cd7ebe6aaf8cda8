"""The ratio of two linear weights that has the highest AUC of all ratios."""

import numpy as np

from blend.arrays import Floats, Mask
from blend.errors import InputError
from blend.roc.gaps import between

MAX_PAIRS = 10_000_000


def best_ratio(x: Floats, y: Floats, ng: Mask) -> float:
    """The w that maximises the AUC of `w * x + y`.

    An (NG, OK) pair on which the models disagree changes sides at one ratio, so a sweep over those
    ratios meets every AUC there is.
    """
    pairs = int(np.count_nonzero(ng)) * int(np.count_nonzero(~ng))
    if pairs > MAX_PAIRS:
        raise InputError("method.too_many_pairs", max_pairs=MAX_PAIRS, pairs=pairs)
    dx, dy = x[ng, None] - x[~ng], y[ng, None] - y[~ng]
    gains, losses = (np.sort(-dy[k] / dx[k]) for k in ((dx > 0) & (dy < 0), (dx < 0) & (dy > 0)))
    turns = np.sort(np.append(gains, losses))
    if not len(turns):
        return 1.0
    starts, ends = np.append(0, turns), np.append(turns, 2 * turns[-1])
    # Rounding splits equal ratios by an ulp; no real blend lies in such a sliver.
    wide = ends > starts * (1 + 1e-9)
    starts, ends = starts[wide], ends[wide]
    net = np.searchsorted(gains, starts, "right") - np.searchsorted(losses, starts, "right")
    best = int(net.argmax())
    return between(float(starts[best]), float(ends[best]))
