"""A lower-is-NG model is negated inside a formula, but users see and type its own units."""

import numpy as np

from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.roc.gaps import just_under
from blend.rules.formulas import Formula, direction


def from_own_units(value: float, formula: Formula, data: Dataset) -> float:
    """A threshold as the user gave it, on the formula's score."""
    if direction(formula) > 0:
        return value
    refuse_negated(value, formula.terms[0].column, data)
    return -value + 0.0


def refuse_negated(value: float, model: str, data: Dataset) -> None:
    """A value beyond all scores, whose negative fits them better, would pass every part or none."""
    scores = data.scores[model]
    low, high = float(scores.min()), float(scores.max())

    def distance(threshold: float) -> float:
        return max(low - threshold, threshold - high, 0)

    if distance(-value) >= distance(value):
        return
    # Blend's own thresholds for flagging nothing and everything must read back.
    oriented = -scores
    classes = [np.sort(oriented[rows]) for rows in (data.labels, ~data.labels)]
    if -value not in (just_under(end, *classes) for end in (-np.inf, np.inf)):
        raise InputError("goal.negated", model=model, low=low, high=high, value=value, meant=-value)
