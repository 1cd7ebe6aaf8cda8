"""The ROC curve as a value to query. Every count and area here comes from `Curve.steps`."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.roc.confusion import Confusion
from blend.roc.gaps import just_under
from blend.roc.goals import Goal


class Steps(NamedTuple):
    """The counts at each distinct NG score, highest first, after a step that flags nothing.

    Any other threshold flags more OK parts than one of these and catches no more.
    """

    at: Floats
    tp: Counts
    fp: Counts
    fp_above: Counts
    """Without the OK parts that tie with the step's score."""


@dataclass(frozen=True, eq=False)
class Curve:
    ok: Floats
    ng: Floats
    """Both sorted upward."""
    effects: tuple[float, float] = (1.0, 1.0)
    """How many NG and OK rows are worth one part."""
    floor: float = -math.inf
    """The score of the parts that a detector never reports. No threshold can flag them."""

    @classmethod
    def of(cls, scores: Floats, ng: Mask) -> "Curve":
        scores = np.asarray(scores, np.float64)
        # Indexing by a mask is quicker for long runs, compress for an even mix.
        mixed = 0.1 < np.count_nonzero(ng) / max(len(ng), 1) < 0.9
        ok_scores = scores.compress(~ng) if mixed else scores[~ng]
        ng_scores = scores.compress(ng)
        ok_scores.sort()
        ng_scores.sort()
        return cls(ok_scores, ng_scores)

    @classmethod
    def on(cls, data: Dataset, scores: Floats) -> "Curve":
        floor = -math.inf if data.silent is None else scores[data.silent].max(initial=-math.inf)
        return replace(cls.of(scores, data.labels), effects=data.effects, floor=float(floor))

    @property
    def n_ok(self) -> int:
        return len(self.ok)

    @property
    def n_ng(self) -> int:
        return len(self.ng)

    @cached_property
    def steps(self) -> Steps:
        padded = np.append(self.ng, np.inf)
        first = np.flatnonzero(np.append(True, padded[1:] != padded[:-1]))
        at = padded[first]
        under = np.searchsorted(self.ok, at)
        up_to = under.copy()
        if self.n_ok:
            tied = np.flatnonzero(self.ok.take(under, mode="clip") == at)
            up_to[tied] = np.searchsorted(self.ok, at[tied], side="right")
        return Steps(
            at[::-1], self.n_ng - first[::-1], self.n_ok - under[::-1], self.n_ok - up_to[::-1]
        )

    def flagged(self, thresholds: Floats) -> tuple[Counts, Counts]:
        """How many NG and how many OK parts each threshold flags."""
        return (
            self.n_ng - np.searchsorted(self.ng, thresholds),
            self.n_ok - np.searchsorted(self.ok, thresholds),
        )

    def counts(self, threshold: float) -> Confusion:
        tp, fp = (int(count[0]) for count in self.flagged(np.array([threshold])))
        return Confusion(tp, self.n_ng - tp, fp, self.n_ok - fp)

    def just_under(self, score: float) -> float:
        return just_under(score, self.ok, self.ng)

    def lifted(self, threshold: float) -> float:
        """The threshold, or the lowest that the line could run."""
        if threshold > self.floor:
            return threshold
        return self.just_under(float(np.nextafter(self.floor, np.inf)))

    def at_limit(self, goal: Goal) -> float:
        """The threshold that uses all that a limit allows, whatever the other class does."""
        goal = goal.in_sample(self.n_ng, self.n_ok, self.effects)
        if goal.kind == "escape":
            flagged = self.ng[min(goal.allowed(self.n_ng), self.n_ng - 1)]
        else:
            highest_passed = self.ok[max(self.n_ok - 1 - goal.allowed(self.n_ok), 0)]
            flagged = np.nextafter(highest_passed, np.inf)
        return self.lifted(self.just_under(float(flagged)))

    def threshold(self, goal: Goal) -> float:
        if goal.kind == "threshold":
            return self.lifted(goal.value)
        if not {"escape": self.n_ok, "overkill": self.n_ng}.get(goal.kind, True):
            return self.at_limit(goal)
        if not (self.n_ok and self.n_ng):
            raise InputError("goal.one_class", name=goal.name, n_ok=self.n_ok, n_ng=self.n_ng)
        at, tp, fp, _ = self.steps
        usable = np.count_nonzero(at > self.floor)
        goal = goal.in_sample(self.n_ng, self.n_ok, self.effects)
        return self.just_under(
            at[goal.pick(self.n_ng - tp[:usable], fp[:usable], self.n_ng, self.n_ok)]
        )

    @cached_property
    def auc(self) -> float | None:
        pairs = 2 * self.n_ok * self.n_ng
        if not pairs:
            return None
        _, tp, fp, fp_above = self.steps
        return (pairs - int(np.diff(tp) @ (fp + fp_above)[1:])) / pairs

    def corners(self) -> tuple[Counts, Counts]:
        """The overkill and catch counts at each bend, from flagging nothing to everything."""
        _, tp, fp, fp_above = self.steps
        x = np.append(np.column_stack([fp[:-1], fp_above[1:]]), [fp[-1], self.n_ok])
        y = np.repeat(tp, 2)
        moved = np.append(True, (np.diff(x) > 0) | (np.diff(y) > 0))
        return x[moved], y[moved]

    def partial_auc(
        self, limit: float, of: Literal["overkill", "escape"] = "overkill", *, raw: bool = False
    ) -> float | None:
        """The area where that rate is within the limit, on McClish's 0.5 to 1 scale unless raw."""
        if self.auc is None:
            return None
        fp, tp = self.corners()
        x, y = fp / self.n_ok, tp / self.n_ng
        if of == "escape":
            x, y = 1 - y[::-1], 1 - x[::-1]
        end = int(np.searchsorted(x, limit))
        last = np.interp(limit, x[end - 1 : end + 1], y[end - 1 : end + 1])
        area = float(np.trapezoid(np.append(y[:end], last), np.append(x[:end], limit)))
        chance = limit**2 / 2
        return area if raw else (1 + (area - chance) / (limit - chance)) / 2

    def precision_recall(self) -> tuple[Floats, Floats]:
        _, tp, fp, _ = self.steps
        return tp[1:] / (tp[1:] + fp[1:]), tp[1:] / self.n_ng

    @property
    def average_precision(self) -> float | None:
        if self.auc is None:
            return None
        precision, recall = self.precision_recall()
        return float(np.diff(recall, prepend=0) @ precision)
