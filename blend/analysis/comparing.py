"""Every model and method on the same held-out parts, and which to use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from blend.analysis import origin, recognising
from blend.analysis.choice import candidates, choose, pick, picks_in_folds
from blend.analysis.holdout import Entry, HeldOut, Plan, Split, Trial, decide, trials
from blend.analysis.result import Result
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.methods.registry import METHODS, method
from blend.methods.settings import Settings
from blend.methods.solution import Solution
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.goals import Goal
from blend.rules.formulas import columns_of, ranking
from blend.text import Message, text
from blend.workers import Progress, each, quiet, within

AUTO = "auto"


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    model: str | None
    method: str
    fit: Solution
    """On all parts."""
    fitted_auc: float | None
    held_out: HeldOut
    fold_fits: tuple[Solution, ...]
    counts: Confusion = Confusion()
    """Held-out decisions at the goal, pooled over folds and repeats."""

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
    splits: Callable[[], list[Split]]
    rows: tuple[Row, ...]
    recommended: str
    goal: Goal = Goal()

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    @property
    def quoted(self) -> Row:
        """What to expect of the recommended rule, given that it was picked among many."""
        return self.rows[-1]

    def at(self, goal: Goal) -> "Comparison":
        """The same fits under another goal."""
        if goal.kind == "threshold":
            raise InputError("compare.threshold")

        def decisions(task: tuple[int, Split]) -> list[Confusion]:
            fits = [row.fold_fits[task[0]] for row in self.rows]
            counts = {fit: decide(fit, task[1], goal) for fit in set(fits)}
            return [counts[fit] for fit in fits]

        by_row = zip(*each(decisions, enumerate(self.splits())), strict=True)
        rows = zip(self.rows, by_row, strict=True)
        pooled = tuple(replace(row, counts=sum(counts, Confusion())) for row, counts in rows)
        return replace(self, rows=pooled, goal=goal)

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
        }


def _alone(data: Dataset, settings: Settings) -> list[Entry]:
    taken = {*METHODS, AUTO}
    return [
        Entry(f"{m} alone" if m in taken else m, method("single"), replace(settings, model=m), m)
        for m in data.models
        if len(data.models) > 1
    ]


def _row(trial: Trial, data: Dataset, fit: Solution) -> Row:
    entry, fitted = trial.entry, Curve.on(data, ranking(fit.formula, data.columns))
    return Row(
        entry.name, entry.model, entry.method.name, fit, fitted.auc, trial.held_out, trial.fits
    )


def _rows(
    data: Dataset,
    entries: Sequence[Entry],
    splits: Sequence[Split],
    progress: Progress,
    show: Callable[[Sequence[Row]], None],
) -> list[Row]:
    rows: list[Row] = []
    whole = each(lambda entry: entry.fit(data), entries)
    for trial in trials(entries, splits, progress):
        rows.append(_row(trial, data, trial.fits[0] if splits[0].train is data else next(whole)))
        show(rows)
    return rows


def matching(data: Dataset, test: Dataset) -> Dataset:
    if missing := [name for name in data.columns if name not in test.columns]:
        raise InputError("compare.test_lacks", missing=missing[0])
    if test.labels.all() or not test.labels.any():
        raise InputError("compare.test_one_class")
    columns = list(data.columns)
    if (again := recognising.met(origin.describe(data, columns), test, columns)[0]).any():
        raise InputError("compare.test_seen", n=int(again.sum()))
    return test


def compare(
    data: Dataset,
    settings: Settings = Settings(),
    goal: Goal = Goal(),
    *,
    test: Dataset | None = None,
    only: str | None = None,
    progress: Progress = quiet,
    show: Callable[[Sequence[Row]], None] = lambda _: None,
) -> Comparison:
    """With `only`, that one method is judged, and there is no choice to account for."""
    if only is None:
        entries, singles = candidates(data, settings), _alone(data, settings)
    else:
        entries, singles = [Entry(only, method(only), settings)], []
    share = 0.4 if len(entries) > 1 else 0.95
    first, second = within(progress, 0, share), within(progress, share, 0.95)

    if test is not None:
        splits = [Split(data, matching(data, test))]
        rows = _rows(data, singles + entries, splits, first, show)
        picks = [only or choose(data, settings, second)]
        result = Comparison(
            data, Message("compare.on_test", n=len(test)), splits.copy, (), picks[0]
        )
    else:
        plan = Plan.of(data, settings.seed)
        splits = plan.splits()
        rows = _rows(data, singles + entries, splits, first, show)
        picks = [only] * len(splits) if only else picks_in_folds(plan, splits, entries, second)
        best = pick({row.name: row.held_out for row in rows[len(singles) :]})
        result = Comparison(data, plan.described, plan.splits, (), best)

    if only is None:
        named = {row.name: row for row in rows}
        folds = [named[name].held_out.folds[number] for number, name in enumerate(picks)]
        rows.append(
            replace(
                named[result.recommended],
                name=AUTO,
                held_out=HeldOut(folds, rows[0].held_out.repeats),
                fold_fits=tuple(named[name].fold_fits[number] for number, name in enumerate(picks)),
            )
        )
    progress(0.95, Message("progress.counting"))
    return replace(result, rows=tuple(rows)).at(goal)
