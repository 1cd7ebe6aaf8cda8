"""Each model by itself, and each pair against each other."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from blend.analysis.result import Result
from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.methods.by_variant import Gain, table_for
from blend.methods.scale import as_is
from blend.methods.settings import MAX_MODELS
from blend.roc import binomial
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.delong import Interval, PairedTest, Placements, auc_interval, paired_test
from blend.roc.goals import Goal
from blend.roc.resampling import in_own_units, threshold_range
from blend.rules.formulas import ByVariant, Formula, Sum, own_scores
from blend.workers import each

PARTIAL_LIMIT = 0.1


@dataclass(frozen=True)
class ModelResult:
    name: str
    goal: Goal
    curve: Curve
    interval: Interval
    threshold: float
    """In the model's own units."""
    counts: Confusion
    shown: bool | None = None
    """For a limit with a confidence, whether the parts prove it."""
    sign: float = 1.0
    by_variant: ByVariant | None = None
    gain: Gain | None = None
    """What those thresholds gain, held out."""

    @cached_property
    def threshold_range(self) -> tuple[float, float] | None:
        return in_own_units(threshold_range(self.curve, self.goal), self.sign)

    @classmethod
    def of(
        cls, data: Dataset, name: str, curve: Curve, goal: Goal, proven: tuple[float, bool] | None
    ) -> "ModelResult":
        sign = data.sign(name)
        cut = curve.lifted(sign * goal.value) if goal.kind == "threshold" else curve.threshold(goal)
        cut, shown = proven or (cut, None)
        interval = auc_interval(curve)
        return cls(name, goal, curve, interval, sign * cut + 0.0, curve.counts(cut), shown, sign)

    def _of_variants(self) -> dict[str, Any]:
        if self.by_variant is None:
            return {}
        held_out = self.gain and {"one": asdict(self.gain.one), "each": asdict(self.gain.each)}
        own = {name: self.sign * value + 0.0 for name, value in self.by_variant.at(0).items()}
        return {"variant_thresholds": own, "variants_held_out": held_out}

    def summary(self) -> dict[str, Any]:
        counts, effects = self.counts, self.curve.effects
        escape = binomial.interval(counts.fn, counts.n_ng, effect=effects[0]) or (None, None)
        overkill = binomial.interval(counts.fp, counts.n_ok, effect=effects[1]) or (None, None)
        rates = ("escape_rate", "overkill_rate", "precision", "recall", "f1", "accuracy")
        return {
            "name": self.name,
            "auc": self.curve.auc,
            "auc_low": self.interval.low,
            "auc_high": self.interval.high,
            "auc_remark": str(self.interval.remark or ""),
            "partial_auc": self.curve.partial_auc(PARTIAL_LIMIT),
            "average_precision": self.curve.average_precision,
            "goal": self.goal.name,
            "goal_shown": self.shown,
            "threshold": self.threshold,
            **self._of_variants(),
            "threshold_range": self.threshold_range,
            **asdict(counts),
            **{rate: getattr(counts, rate) for rate in rates},
            "escape_interval": escape,
            "overkill_interval": overkill,
        }


Pairs = dict[tuple[str, str], PairedTest]


@dataclass(frozen=True, eq=False)
class Evaluation(Result):
    data: Dataset
    goal: Goal
    models: tuple[ModelResult, ...]
    pairs: Pairs

    @property
    def shown(self) -> bool | None:
        """For a limit with a confidence, whether the parts prove it for every model."""
        shown = [model.shown for model in self.models if model.shown is not None]
        return all(shown) if shown else None

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([model.summary() for model in self.models])

    def _glance(self) -> pd.DataFrame:
        rates = ["fn", "fp", "escape_rate", "overkill_rate"]
        return self.table()[["name", "auc", "auc_low", "auc_high", "threshold", *rates]]

    def summary(self) -> dict[str, Any]:
        return {
            "n_ok": self.data.n_ok,
            "n_ng": self.data.n_ng,
            "n_ok_parts": self.data.physical[1],
            "n_ng_parts": self.data.physical[0],
            "n_left_out": 0 if self.data.left_out is None else len(self.data.left_out),
            "goal": self.goal.name,
            "goal_shown": self.shown,
            "lower_is_ng": sorted(self.data.lower_is_ng),
            "models": [model.summary() for model in self.models],
            "pairs": [
                {"a": a, "b": b, **asdict(test), "low": test.low, "high": test.high}
                for (a, b), test in self.pairs.items()
            ],
        }


def alone(data: Dataset, model: str) -> Sum:
    return Sum((as_is(data, model),))


def default_goal(data: Dataset) -> Goal:
    """Best balance, or with one class only, no mistake on that class."""
    if data.n_ok and data.n_ng:
        return Goal()
    return Goal("escape" if data.n_ng else "overkill")


def curves(data: Dataset) -> dict[str, Curve]:
    if not 1 <= len(data.models) <= MAX_MODELS:
        raise InputError("method.count", max_models=MAX_MODELS, n=len(data.models))
    found = each(lambda model: Curve.on(data, data.oriented(model)), data.models)
    return dict(zip(data.models, found, strict=True))


def paired_tests(data: Dataset) -> Pairs:
    if min(data.n_ok, data.n_ng, len(data.models)) < 2:
        return {}
    found = each(
        lambda model: Placements.of(data.oriented(model), data.labels, data.effects), data.models
    )
    placements = dict(zip(data.models, found, strict=True))
    pairs = list(combinations(data.models, 2))
    tests = each(lambda pair: paired_test(placements[pair[0]], placements[pair[1]]), pairs)
    return dict(zip(pairs, tests, strict=True))


def _with_variants(result: ModelResult, data: Dataset, goal: Goal) -> ModelResult:
    formula = alone(data, result.name)
    table = table_for(formula, data.oriented(result.name), data, goal)
    return replace(result, by_variant=table, gain=Gain.of(formula, data, goal))


def evaluate(
    data: Dataset,
    goal: Goal,
    by_hand: Mapping[str, float],
    proven: Mapping[str, tuple[float, bool]],
    *,
    each_variant: bool = False,
) -> Evaluation:
    """`by_hand` has the thresholds that take the goal's place, in the models' own units.

    For a limit with a confidence, `proven` has each model's threshold, and whether it is proven.
    """
    goals = {model: Goal("threshold", value) for model, value in by_hand.items()}
    models = tuple(
        ModelResult.of(data, name, curve, goals.get(name, goal), proven.get(name))
        for name, curve in curves(data).items()
    )
    if each_variant and goal.kind != "threshold":
        models = tuple(_with_variants(model, data, goal) for model in models)
    followed = goal if any(model.goal == goal for model in models) else models[0].goal
    return Evaluation(data, followed, models, paired_tests(data))


def mistakes(
    data: Dataset,
    scores: Floats,
    threshold: float,
    *,
    escapes: bool,
    most: int | None = None,
    formula: Formula | None = None,
) -> pd.DataFrame:
    """The escaped or the overkilled parts, worst first. `formula` gives scores their own units."""
    flagged = ~(scores < threshold)
    rows = np.flatnonzero(data.labels & ~flagged if escapes else flagged & ~data.labels)
    badness = scores[rows] if escapes else -scores[rows]
    if most is not None and len(rows) > most:
        worst = np.sort(np.argpartition(badness, most)[:most])
        rows, badness = rows[worst], badness[worst]
    rows = rows[np.argsort(badness, kind="stable")]
    own = scores[rows] if formula is None else own_scores(formula, data.take(rows).columns)
    lead = {"part": data.ids.take(rows), "score": own}
    return data.listed(rows, lead, ok_only=not escapes)
