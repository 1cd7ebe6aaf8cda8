"""Everything that a user can set about a fit."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from blend.arrays import Floats
from blend.errors import InputError
from blend.roc.curve import Curve
from blend.roc.goals import Goal, check_rate
from blend.text import Message, english

MAX_STEPS = 100
MAX_MODELS = 50
Learner = Literal["layer", "logistic", "curves", "bagging", "boosting"]


@dataclass(frozen=True)
class Axis:
    """One axis of a grid.

    Args:
        low: The first weight or power.
        high: The last.
        steps: How many there are.
    """

    low: float = 0.1
    high: float = 3.0
    steps: int = 30

    def __post_init__(self) -> None:
        if not 2 <= self.steps <= MAX_STEPS:
            raise InputError("setting.steps", max_steps=MAX_STEPS, steps=self.steps)
        if not 0 <= self.low < self.high <= 1000 or self.high - self.low < 1e-4:
            raise InputError("setting.axis", low=self.low, high=self.high)

    @property
    def values(self) -> Floats:
        return np.linspace(self.low, self.high, self.steps).round(6)


@dataclass(frozen=True)
class Aim:
    """What a search of weights improves.

    Args:
        kind: "goal", "auc", "partial-auc" or "overkill".
        limit: The partial AUC's overkill, or the escape rate at which overkill is counted.
    """

    kind: Literal["auc", "partial-auc", "overkill", "goal"] = "auc"
    """The last is overkill under an escape limit, partial AUC under an overkill limit, or AUC."""
    limit: float = 0.1
    """The overkill rate up to which the area counts, or the escape limit."""

    def __post_init__(self) -> None:
        check_rate(Message("rate.aim"), self.limit)
        if self.kind == "partial-auc" and not self.limit:
            raise InputError("setting.partial_zero")

    @property
    def name(self) -> str:
        return english(f"aim.{self.kind}", limit=self.limit * 100)

    @classmethod
    def of(cls, goal: Goal) -> "Aim":
        if goal.kind == "escape":
            return cls("overkill", goal.value)
        return cls("partial-auc", goal.value) if goal.kind == "overkill" and goal.value else cls()

    @property
    def goal(self) -> Goal | None:
        """The threshold at which the search looks, if it looks at one."""
        return Goal("escape", self.limit) if self.kind == "overkill" else None

    def merit(self, ok: Floats, ng: Floats) -> float:
        """Higher is better. Both arrays are reordered."""
        if self.kind == "overkill":
            missed = min(Goal("escape", self.limit).allowed(len(ng)), len(ng) - 1)
            ng.partition(missed)
            return -int(np.count_nonzero(ok >= ng[missed])) / len(ok)
        ok.sort()
        ng.sort()
        curve = Curve(ok, ng)
        return (curve.auc if self.kind == "auc" else curve.partial_auc(self.limit)) or 0.0


@dataclass(frozen=True)
class Stages:
    """How two stages are trained.

    Args:
        first: Stage one as a method over the scores.
        train_first: Or as a learner on the features.
        recall: The share of NG parts that stage one must flag.
        threshold: Stage one's threshold, in place of that.
        second: "boosting", "bagging", "logistic" or "layer".
        inputs: The columns that stage two sees. None is all.
        classic: Follow the classic recipe.
    """

    first: str | None = None
    """A method over the scores, or None for the best single model, or a learner over features."""
    train_first: Learner | None = None
    """Trains stage one from the features. It is the default where there are no scores."""
    recall: float = 0.99
    threshold: float | None = None
    """Stage one's threshold in its own units, in place of the recall target."""
    second: Learner = "boosting"
    inputs: tuple[str, ...] | None = None
    """What stage two sees beside stage one's score. None is every other column."""
    classic: bool = False

    def __post_init__(self) -> None:
        check_rate(Message("rate.recall"), self.recall)
        if self.threshold is not None and not np.isfinite(self.threshold):
            raise InputError("setting.stage_threshold", threshold=self.threshold)


@dataclass(frozen=True)
class Settings:
    """How methods are fitted. Each reads only its own.

    Args:
        seed: For folds and learners.
        aim: What a search of weights improves.
        axes: The grid's two axes.
        pair: The grid's two models, where there are more.
        scale: "auto", "always" or "never" put the models on a common scale.
        exact_ratio: Search every ratio of two linear weights.
        model: The model of the method "single", or of stage one.
        votes: The models that must agree in a vote.
        stages: For the method "two-stage".
        by_variant: A threshold for each variant.
    """

    seed: int = 0
    aim: Aim = Aim("goal")
    axes: tuple[Axis, Axis] = (Axis(), Axis())
    pair: tuple[str, str] | None = None
    """The two models on the heatmap's axes, where there are more."""
    scale: Literal["auto", "always", "never"] = "auto"
    exact_ratio: bool = False
    model: str | None = None
    """The model of the method `single`. None is the best."""
    votes: int | None = None
    """The k of the method `vote`. None tries each."""
    stages: Stages = Stages()
    by_variant: bool | None = None
    """A threshold for each variant. None gives one only if the user has named their column."""

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32 - 100:
            raise InputError("setting.seed", seed=self.seed)

    def following(self, goal: Goal) -> "Settings":
        """With an aim of its own, or else the goal's."""
        return replace(self, aim=Aim.of(goal)) if self.aim.kind == "goal" else self
