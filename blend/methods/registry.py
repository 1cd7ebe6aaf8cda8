"""The table of methods. Adding one takes a `fit` function and a row here."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.methods import thresholds, weights
from blend.methods.meta_labeling import one_stage, two_stage
from blend.methods.settings import MAX_MODELS, Settings
from blend.methods.smooth import smooth
from blend.methods.solution import Solution
from blend.methods.stacking import stack
from blend.roc.goals import Goal
from blend.text import text
from blend.workers import Progress, quiet


@dataclass(frozen=True)
class Method:
    name: str
    complexity: int
    """Of two methods that do equally well, the lower is recommended."""
    run: Callable[[Dataset, Settings, Progress], Solution]
    options: frozenset[str] = frozenset()
    """The fields of `Settings` that it reads, beside the seed."""
    fewest_models: int = 2
    uses_features: bool = False
    only_by_name: bool = False
    """It is no candidate in a comparison."""

    @property
    def title(self) -> str:
        return text(f"method_title.{self.name}")

    @property
    def help(self) -> str:
        return text(f"method_help.{self.name}")

    @property
    def blends(self) -> bool:
        """Whether it makes one score out of several models' scores alone."""
        return self.fewest_models > 1 and not self.uses_features

    def lacks(self, data: Dataset) -> InputError | None:
        """Why the method cannot run on this dataset."""
        if len(data.models) > MAX_MODELS:
            return InputError("method.count", max_models=MAX_MODELS, n=len(data.models))
        if len(data.models) < self.fewest_models and not (self.uses_features and data.features):
            if self.uses_features:
                return InputError("method.needs_more", name=self.name, models=data.models)
            if self.blends:
                return InputError("method.needs_two", name=self.name, models=data.models)
            return InputError("method.needs_one", name=self.name)
        if self.fewest_models > 1 and data.ng is not None and not (data.n_ok and data.n_ng):
            return InputError("method.needs_both", name=self.name)
        return None

    def fit(self, data: Dataset, settings: Settings, progress: Progress = quiet) -> Solution:
        if reason := self.lacks(data):
            raise reason
        return self.run(data, settings.following(Goal()), progress)

    def reads(self, settings: Settings) -> Settings:
        """Without the fields that it ignores, so that they cannot part two equal results."""
        ignored = (f for f in fields(Settings) if f.name not in {"seed", *self.options})
        unset: dict[str, Any] = {f.name: f.default for f in ignored}
        return settings if self.uses_features else replace(settings, **unset)


_GRID = frozenset({"aim", "axes", "pair", "scale"})
_SCALE = frozenset({"scale"})
_ROWS = (
    Method("single", 0, weights.single, frozenset({"model", "aim"}), fewest_models=1),
    Method("sum", 1, weights.plain_sum, _SCALE),
    Method("linear", 2, weights.linear, _GRID | {"exact_ratio"}),
    Method("power", 3, weights.power, _GRID),
    Method("greedy", 3, thresholds.greedy, _SCALE),
    Method("thresholds", 3, thresholds.thresholds, _SCALE),
    Method("vote", 3, thresholds.vote, frozenset({"votes"})),
    Method("logistic", 2, partial(stack, "logistic")),
    Method("curves", 3, partial(stack, "curves")),
    Method("smooth", 4, smooth),
    Method("bagging", 4, partial(stack, "bagging")),
    Method("boosting", 4, partial(stack, "boosting")),
    Method(
        "two-stage",
        5,
        partial(two_stage, lambda name: method(name).run),
        frozenset({"stages"}),
        uses_features=True,
    ),
    Method("one-stage", 5, one_stage, frozenset({"stages"}), uses_features=True, only_by_name=True),
)
METHODS = {row.name: row for row in _ROWS}


def method(name: str) -> Method:
    if name not in METHODS:
        raise InputError("method.unknown", name=name, methods=METHODS)
    return METHODS[name]
