"""Which method is expected to do best at the user's goal, from their held-out parts."""

import math
from collections.abc import Mapping

import numpy as np

from blend.analysis.holdout import HeldOut
from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.methods.registry import METHODS, Method
from blend.roc.goals import Goal

SINGLE, SMOOTH, STAGES = "single", "smooth", "two-stage"
SIMPLE = ("sum", "linear", "thresholds")
"""Rules that can be read in a line, simplest first."""
CLEARLY = 1.645
"""In standard errors of a paired difference: one-sided 95%."""
_UPSET = 2.0
_UNCLEAR, _SLIGHT = 0.15, 0.03
"""Shares of one model's mistakes that are not worth a second: in doubt, and even if sure."""


def candidates(data: Dataset) -> list[Method]:
    """Every method that can run on this data, simplest first."""
    rows = sorted(
        (row for row in METHODS.values() if not row.only_by_name), key=lambda row: row.complexity
    )
    if not (found := [row for row in rows if not row.lacks(data)]):
        raise next(reason for row in rows if (reason := row.lacks(data)))
    return found


def contenders(data: Dataset) -> list[str]:
    """Those that the automatic choice picks from. The rest are slow, and seldom better."""
    names = [row.name for row in candidates(data)]
    wanted = (SINGLE, *SIMPLE, SMOOTH, *([STAGES] if data.features else []))
    return [name for name in wanted if name in names]


class Standing:
    """How the methods fare near the overkill at which the goal will put the threshold.

    The few mistakes at one threshold are mostly luck. So each NG part counts by how near it comes
    to escaping there, which lets the parts around the threshold speak too.
    """

    def __init__(self, held_out: Mapping[str, HeldOut], goal: Goal) -> None:
        self._judged = {name: found for name, found in held_out.items() if found.auc is not None}
        self._first = next(iter(held_out))
        if self._judged:
            at = _overkill_at(max(self._judged.values(), key=lambda found: found.auc or 0), goal)
            needs = {name: found.overkill_to_catch**2 for name, found in self._judged.items()}
            self._strain: dict[str, Floats] = {name: n / (n + at**2) for name, n in needs.items()}

    def _gain(self, name: str, over: str) -> tuple[float, float]:
        """With its standard error. Repeats and a part's several rows reuse the same parts."""
        gains, found = self._strain[over] - self._strain[name], self._judged[name]
        effect = max(fold.effects[0] for fold in found.folds if fold is not None)
        error = float(gains.std()) * math.sqrt(found.repeats * effect / len(gains))
        return float(gains.mean()), error

    def lead(self, name: str, over: str) -> float:
        """In standard errors."""
        gain, error = self._gain(name, over)
        return gain / (error + 1e-12)

    def _gains_nothing(self, name: str) -> bool:
        """Few NG parts show no gain clearly. One model stays if they show that there is none."""
        gain, error = self._gain(name, SINGLE)
        whole = float(self._strain[SINGLE].mean())
        unclear = gain <= _UPSET * error and gain + _UPSET * error < _UNCLEAR * whole
        return unclear or gain + _UPSET * error < _SLIGHT * whole

    def pick(self) -> str:
        """The smooth blend, which most often does best, unless these parts say otherwise."""
        names = list(self._judged) or [self._first]
        best = SMOOTH if SMOOTH in names else names[0]
        if len(names) < 2:
            return best
        best = self.clearly_over(best) or best
        return SINGLE if SINGLE in names and self._gains_nothing(best) else best

    def is_sure_of(self, name: str) -> bool:
        """Whether a fifth fewer parts could not change the pick."""
        others = [other for other in (SINGLE, SMOOTH) if other != name and other in self._judged]
        return name != SINGLE and all(self.lead(name, other) > 2 * _UPSET for other in others)

    def _comes_close(self, name: str, best: str) -> bool:
        gain, error = self._gain(best, name)
        return gain <= max(CLEARLY * error, _UNCLEAR * float(self._strain[name].mean()))

    def simpler(self, name: str) -> tuple[str | None, bool]:
        """The simplest rule that comes close to that one, or else the best of the simple ones."""
        order = (SINGLE, *SIMPLE)
        simpler = [
            n for n in order[: order.index(name) if name in order else None] if n in self._judged
        ]
        if close := [other for other in simpler if self._comes_close(other, name)]:
            return close[0], True
        return min(simpler, key=lambda other: self._strain[other].mean(), default=None), False

    def clearly_over(self, name: str) -> str | None:
        """The best of those that clearly do better than that one."""
        better = (other for other in self._judged if self.lead(other, name) > _UPSET)
        return min(better, key=lambda other: self._strain[other].mean(), default=None)


def _overkill_at(found: HeldOut, goal: Goal) -> float:
    """On the held-out curve, and no finer than a fold's OK parts can tell."""
    folds = [fold for fold in found.folds if fold is not None]
    n_ok, needs = sum(len(fold.ok) for fold in folds), np.sort(found.overkill_to_catch)
    fp = np.append(0, (needs * n_ok).round()).astype(np.int64)
    at = fp[goal.pick(np.arange(len(needs), -1, -1), fp, len(needs), n_ok)] / n_ok
    return float(max(goal.value if goal.kind == "overkill" else at, len(folds) / n_ok))
