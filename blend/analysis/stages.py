"""Does a second stage pay? Two stages on held-out parts, beside fair baselines."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from blend.analysis.comparing import matching
from blend.analysis.holdout import Plan, Split
from blend.analysis.result import Result
from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.methods.meta_labeling import beside
from blend.methods.registry import method
from blend.methods.settings import Settings
from blend.methods.solution import Solution, Staged
from blend.roc.binomial import mcnemar
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import Gate, Trees, direction, ranking
from blend.rules.terms import LARGEST, STAGE_ONE
from blend.text import Message
from blend.workers import Progress, each, quiet, within

# The baselines that decide whether two stages pay: at equal recall, only overkill differs.
ALONE, SINGLE = "first_same_recall", "single_same_recall"
CHANCE = 0.05
_DRIVERS, _PROBES = 40, 200


@dataclass(frozen=True, eq=False)
class _Fold:
    train: Dataset
    rows: Counts
    """Its held-out parts."""
    fit: Staged
    single: Solution


@dataclass(frozen=True, eq=False)
class Trained:
    """Every fit that the study needs. Choosing thresholds needs no more."""

    data: Dataset
    held_out: Dataset
    held_out_on: Message
    fit: Staged
    folds: tuple[_Fold, ...]

    @cached_property
    def scores(self) -> tuple[Floats, Floats, Floats]:
        """Each part's own, held out: of stage one, stage two, and the learner as one stage."""
        scores = np.full((3, len(self.held_out)), np.nan)
        for fold in self.folds:
            columns = self.held_out.take(fold.rows).columns
            stages = fold.fit.formula.stages(columns)
            scores[:, fold.rows] = *stages, ranking(fold.single.formula, columns)
        # A part without a score never passes either stage.
        scores[:2, np.isnan(scores[:2]).any(axis=0)] = LARGEST
        return scores[0], scores[1], scores[2]

    @cached_property
    def _lined_up(self) -> Floats:
        first = self.scores[0].copy()
        for fold, offset in zip(self.folds, self._offsets, strict=True):
            first[fold.rows] += offset
        return first

    def at(self, goal: Goal, thresholds: tuple[float, float] | None = None) -> "TwoStages":
        """Each fold sets its own thresholds for the goal, unless both are given."""
        (first, second, single), gate = self.scores, self.fit.formula
        if thresholds is not None:
            gate = structs.replace(gate, threshold=thresholds[0])
        threshold = self.fit.cut(self.data, goal)[1] if thresholds is None else thresholds[1]
        cuts, own_best = np.zeros((2, len(first))), np.zeros((2, len(first)), bool)
        for fold, offset in zip(self.folds, self._offsets, strict=True):
            rows, own = fold.rows, fold.fit.formula
            alarm_from = thresholds[0] - offset if thresholds else own.threshold
            cut = threshold if thresholds else fold.fit.cut(fold.train, goal)[1]
            # A strict escape limit can reach below stage one's own threshold.
            cuts[:, rows] = [[alarm_from + min(cut, 0) * own.scale], [max(cut, 0)]]
            own_best[0, rows] = first[rows] >= fold.fit.first.cut(fold.train, goal)[1]
            own_best[1, rows] = single[rows] >= fold.single.cut(fold.train, goal)[1]
        alarms, ng = first >= cuts[0], self.held_out.labels
        flagged = alarms & (second >= cuts[1])
        missed = Goal("escape", Confusion.of(flagged, ng).escape_rate or 0.0)
        baselines = {
            "first_best": own_best[0],
            ALONE: self._lined_up >= Curve.of(self._lined_up, ng).threshold(missed),
            "single": own_best[1],
            SINGLE: single >= Curve.of(single, ng).threshold(missed),
        }
        return TwoStages(
            self, gate, threshold, goal, (cuts[0], cuts[1]), alarms, flagged, baselines
        )

    def surface(self, steps: int = 25) -> tuple[Floats, Floats, Counts, Counts]:
        """Both stages' thresholds, and the held-out tp and fp at each pair of them."""
        first, second, ng = self._lined_up, self.scores[1], self.held_out.labels
        curve = Curve.of(first, ng)
        missed = np.unique((np.linspace(0, 0.5, steps) ** 2 * curve.n_ng).astype(int))
        spaced = np.quantile(curve.ok, np.linspace(0.05, 0.95, 7), method="nearest")
        marks = [*curve.ng[missed], *spaced[spaced < curve.ng[0]]]
        xs = np.unique([self.fit.formula.threshold, *map(curve.just_under, marks)])
        ys = np.array([0, 0.01, 0.02, *np.linspace(0.05, 0.95, 19).round(2), 0.98, 0.99])
        bins = np.append(xs, np.inf), np.append(ys, np.inf)
        tp, fp = (
            np.histogram2d(first[rows], second[rows], bins)[0][::-1, ::-1]
            .cumsum(0)
            .cumsum(1)[::-1, ::-1]
            for rows in (ng, ~ng)
        )
        return xs, ys, tp.astype(np.int64), fp.astype(np.int64)

    @cached_property
    def _offsets(self) -> list[float]:
        """What lines each fold's stage one up with the rule's, unless they are one formula."""
        whole = self.fit.formula
        same = all(fold.fit.formula.first == whole.first for fold in self.folds)
        return [
            0.0 if same else whole.threshold - fold.fit.formula.threshold for fold in self.folds
        ]


def _fit(data: Dataset, settings: Settings, progress: Progress) -> Staged:
    fit = method("two-stage").fit(data, settings, progress)
    assert isinstance(fit, Staged)
    return fit


@dataclass(frozen=True, eq=False)
class TwoStages(Result):
    trained: Trained
    gate: Gate
    threshold: float
    goal: Goal
    cuts: tuple[Floats, Floats]
    """For each held-out part, the thresholds of both stages in its fold."""
    alarms: Mask
    flagged: Mask
    baselines: dict[str, Mask]

    def counts(self, flags: Mask) -> Confusion:
        return Confusion.of(flags, self.trained.held_out.labels)

    @property
    def before(self) -> Confusion:
        return self.counts(self.alarms)

    @property
    def after(self) -> Confusion:
        return self.counts(self.flagged)

    def against(self, baseline: str) -> tuple[int, float]:
        """How many fewer OK parts two stages reject, and McNemar's exact two-sided p."""
        ok, other = ~self.trained.held_out.labels, self.baselines[baseline]
        wins = int(np.count_nonzero(ok & other & ~self.flagged))
        losses = int(np.count_nonzero(ok & self.flagged & ~other))
        effect = self.trained.held_out.effects[1]
        return wins - losses, mcnemar(wins / effect, losses / effect)

    def table(self) -> pd.DataFrame:
        rules = {"alarms": self.alarms, "both": self.flagged, **self.baselines}
        rows = [
            (name, c.fn, c.fp, c.errors, c.precision, c.recall, c.f1, c.accuracy)
            for name, flags in rules.items()
            for c in [self.counts(flags)]
        ]
        names = ["rule", "escapes", "overkill", "errors", "precision", "recall", "f1", "accuracy"]
        return pd.DataFrame(rows, columns=names)

    @property
    def sign(self) -> float:
        """Gives stage one's score and threshold their own units."""
        return direction(self.gate.first)

    @property
    def pays(self) -> bool:
        """Clearly better than stage one alone, and not clearly worse than one learner."""
        saved, p = self.against(ALONE)
        return saved > 0 and p < CHANCE and not self.single_is_better

    @property
    def single_is_better(self) -> bool:
        """Clearly better than two stages, and better than stage one alone, which is simpler."""
        saved, p = self.against(SINGLE)
        return saved < min(self.against(ALONE)[0], 0) and p < CHANCE

    def thresholds_used(self) -> list[list[float]]:
        """Of each stage, fold by fold. Stage one's are in its own units."""
        rows = [fold.rows[0] for fold in self.trained.folds if len(fold.rows)]
        return [(self.cuts[0][rows] * self.sign + 0.0).tolist(), self.cuts[1][rows].tolist()]

    def summary(self) -> dict[str, Any]:
        table = self.table()
        return {
            "held_out_on": str(self.trained.held_out_on),
            "stage_one_threshold": self.gate.threshold * self.sign + 0.0,
            "threshold": self.threshold,
            "thresholds_by_fold": self.thresholds_used(),
            "false_alarms_removed": self.before.fp - self.after.fp,
            "escapes_added": self.after.fn - self.before.fn,
            "pays": self.pays,
            "rules": table.astype(object).where(table.notna(), None).to_dict("records"),
        }

    def overturned_parts(self, *, rightly: bool) -> pd.DataFrame:
        rows, (first, second, _) = self.overturned(rightly=rightly), self.trained.scores
        scores = {"stage one": first[rows] * self.sign + 0.0, "stage two": second[rows]}
        scores["stage one threshold"] = self.cuts[0][rows] * self.sign + 0.0
        scores["stage two threshold"] = self.cuts[1][rows]
        parts = self.trained.held_out
        return parts.listed(rows, {"part": parts.ids.take(rows), **scores}, ok_only=rightly)

    def overturned(self, *, rightly: bool) -> Counts:
        """Rows of the held-out alarms that stage two dismissed, the surest first."""
        ng = self.trained.held_out.labels
        rows = np.flatnonzero(self.alarms & ~self.flagged & (ng != rightly))
        return rows[np.argsort(self.trained.scores[1][rows], kind="stable")]

    def drivers(self) -> "pd.Series[float]":
        """How far an overturned part's score rises when one column takes a real alarm's value."""
        parts, second = self.trained.held_out, self.gate.second
        rows = np.flatnonzero(self.alarms & ~self.flagged)[:_PROBES]
        donors = np.flatnonzero(self.flagged & parts.labels)
        use = np.abs([term.weight for term in second.terms])
        if isinstance(second, Trees):
            splits = np.concatenate([tree.term for tree in second.trees])
            use = np.bincount(splits[splits >= 0], minlength=len(use))
        used = pd.Series(use).groupby([term.column for term in second.terms]).sum()
        names = [name for name in used.nlargest(_DRIVERS).index if name != STAGE_ONE]
        if not (len(rows) and len(donors) and names):
            return pd.Series(np.zeros(0))
        # One block of the overturned parts as they are, then one for each column swapped.
        own = np.tile(rows, len(names) + 1)
        lent = np.tile(np.random.default_rng(0).choice(donors, len(rows)), len(names) + 1)
        block = np.repeat(np.arange(-1, len(names)), len(rows))
        columns = {**parts.take(own).columns, STAGE_ONE: self.trained.scores[0][own]}
        for number, name in enumerate(names):
            columns[name] = parts.columns[name][np.where(block == number, lent, own)]
        scores = np.nan_to_num(second.score(columns)).reshape(-1, len(rows))
        return pd.Series((scores[1:] - scores[0]).mean(axis=1), names).sort_values(ascending=False)


def train(
    data: Dataset, settings: Settings, test: Dataset | None = None, progress: Progress = quiet
) -> Trained:
    def fold(parts: Dataset, rows: Counts, watch: Progress) -> _Fold:
        fit = _fit(parts, settings, within(watch, 0, 0.7))
        return _Fold(parts, rows, fit, beside(parts, settings, fit, within(watch, 0.7, 1)))

    if test is not None:
        only = fold(data, np.arange(len(matching(data, test))), progress)
        return Trained(data, test, Message("compare.on_test", n=len(test)), only.fit, (only,))

    plan = Plan.of(data, settings.seed, repeats=1)
    whole = _fit(data, settings, within(progress, 0, 0.2))

    def of_split(split: Split) -> _Fold:
        return fold(split.train, np.flatnonzero(plan.dealt[0] == split.fold), quiet)

    folds: list[_Fold] = []
    for done in each(of_split, plan.splits()):
        folds.append(done)
        progress(0.2 + 0.8 * len(folds) / plan.folds, Message("progress.judging"))
    return Trained(data, data, plan.described, whole, tuple(folds))
