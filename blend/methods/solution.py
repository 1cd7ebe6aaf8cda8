"""What every method returns: a formula, and the candidates that it tried."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.methods.own_units import from_own_units
from blend.methods.settings import Aim
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import Formula, Gate, Margins, Sum, ranking
from blend.text import Message, english
from blend.workers import Progress


@dataclass(frozen=True, eq=False)
class Grid:
    """Blends over two models' parameters. The first model's axis is the outer one."""

    models: tuple[str, str]
    parameter: str
    axes: tuple[Floats, Floats]
    merits: Floats
    aim: Aim
    formula: Callable[[int, int], Sum]
    parameters: Callable[[int, int], tuple[float, ...]]
    """Of every model, in the dataset's order."""

    @property
    def values(self) -> Floats:
        return np.abs(self.merits)

    @property
    def best(self) -> tuple[int, int]:
        row, column = divmod(int(self.merits.argmax()), self.merits.shape[1])
        return row, column

    @property
    def ties(self) -> Mask:
        return np.asarray(self.merits == self.merits.max())

    @property
    def on_edge(self) -> bool:
        """No cell as good as the best lies inside, so a wider grid may hold a better one."""
        return not self.ties[1:-1, 1:-1].any()


@dataclass(frozen=True, eq=False)
class Frontier:
    """Rules with one threshold per model, in order of rising overkill."""

    thresholds: Floats
    """A row for each rule, in the models' own units. A model that is off has an infinite one."""
    votes: Counts
    tp: Counts
    fp: Counts
    n_ng: int
    n_ok: int
    formula: Callable[[Sequence[float], int], Margins]
    """The same rule with its thresholds moved into the gaps between scores."""
    visits: Counts | None = None
    """For a recipe, the row of the NG part that each step looked at."""
    thinned: bool = False

    @property
    def area(self) -> float:
        x, y = np.r_[0, self.fp, self.n_ok], np.r_[0, self.tp, self.n_ng]
        return float(np.trapezoid(y, x)) / (self.n_ok * self.n_ng)


def runnable(formula: Formula, threshold: float, data: Dataset) -> float:
    """No threshold reaches the parts that a detector never reports."""
    if data.silent is None:
        return threshold
    return Curve.on(data, ranking(formula, data.columns)).lifted(threshold)


@dataclass(frozen=True, eq=False)
class Solution:
    """A formula on whose score a goal sets one threshold."""

    formula: Formula
    parameters: tuple[float, ...] = ()
    candidates: Callable[[Progress], Grid | Frontier] | None = None
    """On request, because validation has no use for them."""
    notes: tuple[Message, ...] = ()

    def scores(self, data: Dataset) -> Floats:
        """The fitting parts' scores from which to choose a threshold."""
        return ranking(self.formula, data.columns)

    def curve(self, data: Dataset) -> Curve:
        return Curve.on(data, self.scores(data))

    def goal_name(self, goal: Goal) -> str:
        return goal.name

    def cut(self, data: Dataset, goal: Goal) -> tuple[Formula, float]:
        """The formula and threshold that meet the goal on the fitting parts."""
        if goal.kind == "threshold":
            return self.formula, runnable(
                self.formula, from_own_units(goal.value, self.formula, data), data
            )
        return self.formula, self.curve(data).threshold(goal)


@dataclass(frozen=True, eq=False, kw_only=True)
class PerModel(Solution):
    """The goal sets each model's threshold, and the formula's own stays at 0."""

    for_goal: Callable[[Dataset, Goal], Margins]

    def cut(self, data: Dataset, goal: Goal) -> tuple[Formula, float]:
        if goal.kind == "threshold":
            return super().cut(data, goal)
        formula = self.for_goal(data, goal)
        return formula, runnable(formula, 0.0, data)


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossFitted(Solution):
    """The formula's own scores would flatter its parts, so each has one from out of its fold."""

    unseen_scores: Floats

    def scores(self, data: Dataset) -> Floats:
        return self.unseen_scores


@dataclass(frozen=True, eq=False, kw_only=True)
class Staged(Solution):
    formula: Gate = field(kw_only=False)
    first: Solution
    """Stage one by itself."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossFittedStages(Staged, CrossFitted):
    """The default way to two stages."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassicStages(Staged):
    """The recipe prescribes its own threshold, unless a goal is named."""

    def goal_name(self, goal: Goal) -> str:
        return english("goal_name.recipe") if goal == Goal() else goal.name

    def cut(self, data: Dataset, goal: Goal) -> tuple[Formula, float]:
        return (self.formula, 0.5) if goal == Goal() else super().cut(data, goal)
