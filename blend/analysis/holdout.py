"""Judging a method on parts that it did not see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.data.folds import by_lottery, deal, most_folds
from blend.errors import InputError
from blend.methods import by_variant
from blend.methods.registry import Method
from blend.methods.settings import Settings
from blend.methods.solution import Solution
from blend.roc import delong
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.delong import Placements
from blend.roc.goals import Goal
from blend.rules.formulas import Formula, ranking
from blend.text import Message
from blend.workers import Progress, each, quiet

FOLDS = 5
_TRAINED_ON = 60_000, 250_000
_RARE_PARTS = 2000


@dataclass(frozen=True, eq=False)
class Split:
    train: Dataset
    test: Dataset
    repeat: int = 0
    fold: int = 0


def _sample(data: Dataset, seed: int) -> Mask:
    """In the classes' own proportions, and larger where one of them is rare."""
    size = np.clip(_RARE_PARTS * len(data) / min(data.n_ok, data.n_ng), *_TRAINED_ON)
    if size >= len(data) or min(data.n_ok, data.n_ng) * size < 100 * len(data):
        return np.ones(len(data), np.bool_)
    return by_lottery(data, seed, size / len(data))


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds that all methods share."""

    data: Dataset
    folds: int
    dealt: tuple[Counts, ...]
    """Each part's fold, for each repeat."""
    sample: Mask
    """Of very many parts, those that the folds train on. They are judged on all."""

    @classmethod
    def of(cls, data: Dataset, seed: int, repeats: int | None = None) -> "Plan":
        folds, fewer = min(FOLDS, most_folds(data)), int(min(data.labels.sum(), data.n_ok))
        if fewer < 3:
            raise InputError("compare.too_few", n_ok=data.n_ok, n_ng=data.n_ng)
        if folds < 2:
            raise InputError("compare.single_lot")
        repeats = repeats or (3 if fewer < 50 else 2 if fewer < 100 else 1)
        return cls(
            data,
            folds,
            tuple(deal(data, folds, seed + r) for r in range(repeats)),
            _sample(data, seed),
        )

    def parts(self, repeat: int, *folds: int, inside: bool = True, every: bool = False) -> Dataset:
        chosen = (np.isin(np.arange(self.folds), folds) == inside)[self.dealt[repeat]]
        return self.data.take(np.flatnonzero(chosen if every else chosen & self.sample))

    def splits(self) -> list[Split]:
        splits = (
            Split(
                self.parts(repeat, fold, inside=False),
                self.parts(repeat, fold, every=True),
                repeat,
                fold,
            )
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

    @cached_property
    def overkill_to_catch(self) -> Floats:
        """For each NG part, the share of its fold's OK parts that score above it."""
        folds = [fold.ng for fold in self.folds if fold is not None]
        return 1 - np.concatenate(folds) if folds else np.zeros(0)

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


@dataclass(frozen=True, eq=False)
class Trial:
    """One entry over all splits."""

    splits: Sequence[Split]
    fits: tuple[Solution, ...]
    curves: tuple[Curve, ...]
    """Of each fit's own formula, on its held-out parts."""
    held_out: HeldOut

    @classmethod
    def of(cls, entry: Entry, splits: Sequence[Split], progress: Progress = quiet) -> "Trial":
        def attempt(split: Split) -> tuple[Solution, Curve, Placements | None]:
            fit, test = entry.fit(split.train), split.test
            scores = ranking(fit.formula, test.columns)
            ranked = (
                Placements.of(scores, test.labels, test.effects)
                if test.n_ng and test.n_ok
                else None
            )
            return fit, Curve.of(scores, test.labels), ranked

        found: list[tuple[Solution, Curve, Placements | None]] = []
        doing = Message("progress.trying", title=Message(f"method_title.{entry.method.name}"))
        for result in each(attempt, splits):
            progress(len(found) / len(splits), doing)
            found.append(result)
        fits, curves, folds = zip(*found, strict=True)
        return cls(splits, fits, curves, HeldOut(folds, splits[-1].repeat + 1))

    def decisions(self, goal: Goal, settings: Settings) -> list[Confusion]:
        """In each split, the held-out counts under the rule that its training parts give."""

        def decide(number: int) -> Confusion:
            fit, split = self.fits[number], self.splits[number]
            formula, threshold = by_variant.cut(fit, split.train, goal, settings, split.test)
            if formula == fit.formula:
                return self.curves[number].counts(threshold)
            return Confusion.of(
                ranking(formula, split.test.columns) >= threshold, split.test.labels
            )

        return list(each(decide, range(len(self.splits))))
