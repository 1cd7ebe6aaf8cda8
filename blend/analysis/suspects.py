"""The parts whose labels are likeliest to be wrong, by scores that have not seen those labels."""

import numpy as np

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.data.folds import deal, most_folds
from blend.errors import InputError
from blend.methods.registry import method
from blend.methods.settings import Settings
from blend.roc.curve import Curve
from blend.rules.formulas import ranking
from blend.text import Message
from blend.workers import Progress, quiet

_FOLDS = 5
_LEAST_DOUBT = 0.25
_MOST = 500


def _doubts(scores: Floats, ng: Mask, curve: Curve) -> Floats:
    """The share of the other class that looks more like this part's label than it does."""
    over_ok = (np.searchsorted(curve.ok, scores) + np.searchsorted(curve.ok, scores, "right")) / 2
    over_ng = (np.searchsorted(curve.ng, scores) + np.searchsorted(curve.ng, scores, "right")) / 2
    return np.where(ng, 1 - over_ok / curve.n_ok, over_ng / curve.n_ng)


def suspects(data: Dataset, progress: Progress = quiet) -> tuple[Counts, Floats]:
    """Their rows, the likeliest first, and the doubt about every part."""
    ng, doubts = data.labels, np.zeros(len(data))
    parts = data.ungrouped()
    if (folds := min(_FOLDS, most_folds(parts))) < 3:
        raise InputError("correction.too_few")
    fold = deal(parts, folds, 0)
    name = "one-stage" if not data.models else "smooth" if len(data.models) > 1 else "single"
    for number in range(folds):
        progress(number / folds, Message("progress.judging"))
        held = fold == number
        fit = method(name).fit(data.take(np.flatnonzero(~held)), Settings())
        scores = ranking(fit.formula, data.columns)
        doubts[held] = _doubts(scores[held], ng[held], Curve.of(scores, ng))
    rows = np.flatnonzero(doubts >= _LEAST_DOUBT)
    return rows[np.argsort(-doubts[rows], kind="stable")][:_MOST], doubts
