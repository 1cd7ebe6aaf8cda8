"""A dataset's scores under a formula, worked out once for a verdict, its tables and its checks."""

from weakref import WeakKeyDictionary

from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.rules.formulas import Formula, unscored_on_top

_latest: WeakKeyDictionary[Dataset, tuple[Formula, Floats]] = WeakKeyDictionary()


def scores_on(formula: Formula, data: Dataset) -> Floats:
    """A copy, which the caller may change."""
    known = _latest.get(data)
    if known is None or known[0] != formula:
        known = _latest[data] = formula, formula.score(data.columns)
    return known[1].copy()


def ranking_on(formula: Formula, data: Dataset) -> Floats:
    return unscored_on_top(scores_on(formula, data))
