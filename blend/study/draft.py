"""A rule as a page shows it, before it is saved or signed off."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from blend.analysis.evaluate import mistakes
from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.methods.own_units import refuse_negated
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.resampling import in_own_units, threshold_range
from blend.rules.formulas import ByVariant, Formula, Gate, Margins, direction, ranking
from blend.signoff.rule_for_goal import make_rule
from blend.study.choices import Rule, Settings
from blend.study.listing import Listing
from blend.study.value import Study
from blend.text import english


@dataclass(frozen=True, eq=False)
class Dial:
    """A score with one threshold or two, for the user to move."""

    key: Hashable
    """The same for the same curve."""
    curve: Curve
    thresholds: tuple[float, ...]
    """On the curve's scores, of which a higher one is more NG."""
    goal: str
    listing: Listing
    """All parts, in the order of the counts."""
    turned: tuple[str, Dataset] | None = None
    """The model and its data, if the curve's scores are those of a lower-is-NG model, negated."""
    settled: Confusion = Confusion()
    """The parts that other thresholds decide, wherever this one goes."""

    @property
    def sign(self) -> float:
        return 1.0 if self.turned is None else -1.0

    def check_typed(self, value: float) -> None:
        if self.turned is not None:
            refuse_negated(value, *self.turned)


def turned(formula: Formula, data: Dataset) -> tuple[str, Dataset] | None:
    return (formula.terms[0].column, data) if direction(formula) < 0 else None


@dataclass(frozen=True, eq=False)
class Judged:
    """Parts under a formula and its thresholds."""

    data: Dataset
    formula: Formula
    scores: Floats
    passes_below: float
    threshold: float

    @property
    def listing(self) -> Listing:
        return Listing.under(self.formula, self.data)

    @property
    def counts(self) -> Confusion:
        ng = self.data.labels
        return Confusion.of(~(self.scores < np.where(ng, self.passes_below, self.threshold)), ng)

    def mistakes(self, *, escapes: bool, most: int | None = None) -> pd.DataFrame:
        cut = self.passes_below if escapes else self.threshold
        return mistakes(
            self.data, self.scores, cut, escapes=escapes, most=most, formula=self.formula
        )


@dataclass(frozen=True, eq=False)
class Draft:
    study: Study
    method: str
    settings: Settings
    formula: Formula
    threshold: float
    goal: str
    by_hand: bool = False

    @property
    def scores(self) -> Floats:
        return scores_of(self.study, self.formula)

    @property
    def counts(self) -> Confusion:
        return Confusion.of(self.scores >= self.threshold, self.study.data.labels)

    @property
    def auc(self) -> float | None:
        return curve_of(self.study, self.formula).auc

    @property
    def judged(self) -> Judged:
        return Judged(self.study.data, self.formula, self.scores, self.threshold, self.threshold)

    @property
    def threshold_range(self) -> tuple[float, float] | None:
        """Where other samples would put the goal's threshold for this formula, in its own units."""
        study, formula = self.study, self.formula
        if self.by_hand or isinstance(formula, Margins | Gate | ByVariant):
            return None
        key = formula, study.goal
        ends = study.cached(
            "range", key, lambda: threshold_range(curve_of(study, formula), study.goal)
        )
        return in_own_units(ends, direction(formula))

    def dial(self, curve: Curve) -> Dial:
        own = turned(self.formula, self.study.data)
        return Dial(
            self.formula,
            curve,
            (self.threshold,),
            self.goal,
            Listing.under(self.formula, self.study.data),
            own,
        )

    def rule(self) -> Rule:
        """The record of the data takes a while, so it is made only when it is wanted."""
        data = self.study.data
        return make_rule(data, self.method, self.settings, self.formula, self.threshold, self.goal)


def scores_of(study: Study, formula: Formula) -> Floats:
    return study.cached("scores", formula, lambda: ranking(formula, study.data.columns))


def curve_of(study: Study, formula: Formula) -> Curve:
    return study.cached("curve", formula, lambda: Curve.on(study.data, scores_of(study, formula)))


def by_hand() -> str:
    return english("goal_name.threshold")
