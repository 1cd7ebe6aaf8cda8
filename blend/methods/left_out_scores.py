"""A fit that knows how much each of its parts has flattered it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blend.arrays import Counts, Floats
from blend.data.dataset import Dataset
from blend.methods.solution import Solution
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import Formula, Kernel
from blend.rules.scoring import ranking_on


@dataclass(frozen=True, eq=False, kw_only=True)
class Smoothed(Solution):
    """A limit is met on scores from which each part's pull on its own has been taken out."""

    fitted_on: Dataset
    optimism: Callable[[], tuple[Counts, Floats]]

    @cached_property
    def _scores(self) -> Floats:
        return ranking_on(self.formula, self.fitted_on)

    @cached_property
    def _curves(self) -> tuple[Curve, Curve]:
        (rows, pull), left_out = self.optimism(), self._scores.copy()
        top = self.formula.guard.top if isinstance(self.formula, Kernel) else math.inf
        left_out[rows] -= np.where(left_out[rows] > top, 0, pull)
        return Curve.on(self.fitted_on, self._scores), Curve.on(self.fitted_on, left_out)

    def scores(self, data: Dataset) -> Floats:
        return self._scores if data is self.fitted_on else super().scores(data)

    def curve(self, data: Dataset) -> Curve:
        return self._curves[0] if data is self.fitted_on else super().curve(data)

    def cut(self, data: Dataset, goal: Goal) -> tuple[Formula, float]:
        if data is not self.fitted_on or goal.kind == "threshold":
            return super().cut(data, goal)
        own, left_out = self._curves
        if goal.kind not in ("escape", "overkill"):
            return self.formula, own.threshold(goal)
        stricter = min if goal.kind == "escape" else max
        return self.formula, stricter(own.threshold(goal), left_out.threshold(goal))
