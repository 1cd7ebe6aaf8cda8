"""The answer of a comparison: a row for each model and method, and which to use."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from blend.analysis.holdout import HeldOut, Split
from blend.analysis.result import Result
from blend.data.dataset import Dataset
from blend.methods import by_variant
from blend.methods.settings import Settings
from blend.methods.solution import CrossFitted, Solution
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import Formula, columns_of, ranking
from blend.text import Message, text


@dataclass(frozen=True, eq=False)
class Whole:
    """A method fitted on all parts, or on the sample of very many that the folds train on."""

    fit: Solution
    parts: Dataset
    settings: Settings
    _cuts: dict[Goal, tuple[Formula, float]] = field(default_factory=dict)

    @cached_property
    def auc(self) -> float | None:
        if isinstance(self.fit, CrossFitted):
            return Curve.on(self.parts, ranking(self.fit.formula, self.parts.columns)).auc
        return self.fit.curve(self.parts).auc

    def cut(self, goal: Goal) -> tuple[Formula, float]:
        if goal not in self._cuts:
            self._cuts[goal] = by_variant.cut(self.fit, self.parts, goal, self.settings)
        return self._cuts[goal]


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    model: str | None
    method: str
    settings: Settings
    whole: Whole
    held_out: HeldOut
    counts: Confusion
    """Held-out decisions at the goal, pooled over folds and repeats."""

    @property
    def fit(self) -> Solution:
        return self.whole.fit

    @property
    def fitted_auc(self) -> float | None:
        return self.whole.auc

    @property
    def title(self) -> str:
        return self.model or text(f"method_title.{self.name}")

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "method": self.method,
            "held_out_auc": self.held_out.auc,
            "held_out_low": self.held_out.interval.low,
            "held_out_high": self.held_out.interval.high,
            "fitted_auc": self.fitted_auc,
            "escape_rate": self.counts.escape_rate,
            "overkill_rate": self.counts.overkill_rate,
        }


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    data: Dataset
    held_out_on: Message
    splits: Sequence[Split]
    rows: tuple[Row, ...]
    recommended: str
    goal: Goal
    simpler: str | None = None
    """The simplest rule that comes close, or else the best of the simple ones."""
    simpler_is_close: bool = False
    tested: bool = False
    """The figures are on a test file, which had no part in the pick."""
    better_on_test: str | None = None

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    @property
    def quoted(self) -> Row:
        """What to expect of the recommended rule, given that it was picked among many."""
        return self.rows[-1]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([row.summary() for row in self.rows])

    def summary(self) -> dict[str, Any]:
        return {
            "n_ok": self.data.n_ok,
            "n_ng": self.data.n_ng,
            "held_out_on": str(self.held_out_on),
            "goal": self.goal.name,
            "methods": [row.summary() for row in self.rows],
            "recommended": self.recommended,
            "recommended_columns": columns_of(self[self.recommended].fit.formula),
            "simpler": self.simpler,
            "better_on_test": self.better_on_test,
        }
