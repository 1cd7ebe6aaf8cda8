"""Judging a method on parts that it did not see."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blend.arrays import Counts
from blend.data.dataset import Dataset
from blend.data.folds import deal, most_folds
from blend.errors import InputError
from blend.methods.registry import Method
from blend.methods.settings import Settings
from blend.methods.solution import Solution
from blend.roc import delong
from blend.roc.confusion import Confusion
from blend.roc.delong import Placements
from blend.roc.goals import Goal
from blend.rules.formulas import Formula, ranking
from blend.text import Message
from blend.workers import Progress, each, quiet

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    train: Dataset
    test: Dataset
    repeat: int = 0
    fold: int = 0


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds that all methods share."""

    data: Dataset
    folds: int
    dealt: tuple[Counts, ...]
    """Each part's fold, for each repeat."""

    @classmethod
    def of(cls, data: Dataset, seed: int, repeats: int | None = None) -> "Plan":
        folds, fewer = min(FOLDS, most_folds(data)), int(min(data.labels.sum(), data.n_ok))
        if fewer < 3:
            raise InputError("compare.too_few", n_ok=data.n_ok, n_ng=data.n_ng)
        if folds < 2:
            raise InputError("compare.single_lot")
        repeats = repeats or (3 if fewer < 50 else 2 if fewer < 100 else 1)
        return cls(data, folds, tuple(deal(data, folds, seed + r) for r in range(repeats)))

    def parts(self, repeat: int, *folds: int, inside: bool = True) -> Dataset:
        chosen = np.isin(np.arange(self.folds), folds) == inside
        return self.data.take(np.flatnonzero(chosen[self.dealt[repeat]]))

    def splits(self) -> list[Split]:
        splits = (
            Split(self.parts(repeat, fold, inside=False), self.parts(repeat, fold), repeat, fold)
            for repeat in range(len(self.dealt))
            for fold in range(self.folds)
        )
        return [split for split in splits if split.train.n_ok and split.train.n_ng]

    @property
    def described(self) -> Message:
        code = "folds.repeated" if len(self.dealt) > 1 else "folds.once"
        lots = "" if self.data.group is None else "_by_lot"
        return Message(code + lots, folds=self.folds, repeats=len(self.dealt))


def placements(formula: Formula, parts: Dataset) -> Placements | None:
    """None for a fold with one class: its AUC is undefined, and stays out of the mean."""
    if not (parts.n_ng and parts.n_ok):
        return None
    return Placements.of(ranking(formula, parts.columns), parts.labels, parts.effects)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Parts are ranked only within their own fold, since each fit has its own scale."""

    folds: Sequence[Placements | None]
    repeats: int = 1

    @cached_property
    def auc(self) -> float | None:
        aucs = [fold.ng.mean() for fold in self.folds if fold is not None]
        return round(float(np.mean(aucs)), 14) if aucs else None

    def _pooled(self) -> Placements:
        folds = [fold for fold in self.folds if fold is not None]
        ng, ok = (np.concatenate([getattr(f, c) for f in folds]) for c in ("ng", "ok"))
        effects = np.mean([fold.effects for fold in folds], axis=0)
        return Placements(ng, ok, (float(effects[0]), float(effects[1])))

    @cached_property
    def interval(self) -> delong.Interval:
        if self.auc is None:
            return delong.interval(None, None, 0)
        pooled = self._pooled()
        # Repeats reuse the same parts, so they earn no narrower interval.
        fewer = delong.fewer_parts(len(pooled.ng), len(pooled.ok), pooled.effects) // self.repeats
        spread = pooled.variance() * self.repeats if fewer > 1 else None
        return delong.interval(self.auc, spread, fewer)

    def error_against(self, other: "HeldOut") -> float:
        """The standard error of the difference in AUC, on the same parts."""
        return math.sqrt((self._pooled() - other._pooled()).variance() * self.repeats)


@dataclass(frozen=True)
class Entry:
    """A method with its settings, as one row of a comparison."""

    name: str
    method: Method
    settings: Settings
    model: str | None = None
    """The model, in a row for one model alone."""

    def fit(self, data: Dataset, progress: Progress = quiet) -> Solution:
        # The candidates would keep every fold's copy of the data alive.
        return replace(self.method.fit(data, self.settings, progress), candidates=None)


def decide(fit: Solution, split: Split, goal: Goal) -> Confusion:
    """The held-out counts under the rule that the training parts give for the goal."""
    formula, threshold = fit.cut(split.train, goal)
    return Confusion.of(ranking(formula, split.test.columns) >= threshold, split.test.labels)


@dataclass(frozen=True, eq=False)
class Trial:
    entry: Entry
    fits: tuple[Solution, ...]
    held_out: HeldOut


def trials(
    entries: Sequence[Entry], splits: Sequence[Split], progress: Progress
) -> Iterator[Trial]:
    """Each entry over all splits, as it finishes."""

    def attempt(task: tuple[Entry, Split]) -> tuple[Solution, Placements | None]:
        entry, split = task
        fit = entry.fit(split.train)
        return fit, placements(fit.formula, split.test)

    results = each(attempt, ((entry, split) for entry in entries for split in splits))
    for number, entry in enumerate(entries):
        found = []
        for done in range(len(splits)):
            progress(
                (number + done / len(splits)) / len(entries),
                Message("progress.trying", title=Message(f"method_title.{entry.method.name}")),
            )
            found.append(next(results))
        fits, folds = zip(*found, strict=True)
        yield Trial(entry, fits, HeldOut(folds, splits[-1].repeat + 1))
