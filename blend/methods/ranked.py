"""Scores as ranks among the NG scores, the only places where a per-model threshold matters.

A *cut* c flags the parts of rank c or more: those at or above the model's c-th lowest NG score.
One past the highest rank flags nothing.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from blend.arrays import Counts, Floats
from blend.data.dataset import Dataset
from blend.methods.scale import Landmarks, landmarks, spread
from blend.methods.solution import Frontier
from blend.roc.curve import Curve
from blend.roc.gaps import between
from blend.roc.goals import Goal
from blend.rules.formulas import Margins
from blend.rules.terms import Term

_LEVELS = 2000


class Rules(NamedTuple):
    """A row of cuts for each rule, with its votes and counts."""

    cuts: Counts
    votes: Counts
    tp: Counts
    fp: Counts

    def at(self, rows: Counts | Sequence[int]) -> "Rules":
        return Rules(*(field[rows] for field in self))

    @staticmethod
    def joined(parts: Sequence["Rules"]) -> "Rules":
        return Rules(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    def unbeaten(self) -> "Rules":
        order = np.lexsort((-self.tp, self.fp))
        most = np.maximum.accumulate(self.tp[order])
        return self.at(order[np.diff(most, prepend=-1) > 0])


class Ranked:
    """Models are held in name order, so that the order of the columns cannot matter."""

    def __init__(self, data: Dataset) -> None:
        self.shown, self.models = data.models, sorted(data.models)
        self.signs = [data.sign(model) for model in self.models]
        self.n_ng, self.n_ok = data.n_ng, data.n_ok
        self.ng = np.empty((len(self.models), self.n_ng), np.int32)
        self.ok = np.empty((len(self.models), self.n_ok), np.int32)
        self.ok_order = np.empty_like(self.ok)
        self.values, self.gaps, self.terms, self.overkill, self.overkill_above = [], [], [], [], []
        for j, model in enumerate(self.models):
            ng, ok = data.oriented(model)[data.labels], data.oriented(model)[~data.labels]
            self.ok_order[j] = order = np.argsort(ok)
            curve = Curve(ok[order], np.sort(ng))
            values, flagged = curve.steps.at[::-1], np.append(self.n_ok, curve.steps.fp[::-1])
            self.ng[j] = np.searchsorted(values, ng) + 1
            self.ok[j, order] = np.repeat(np.arange(len(values)), -np.diff(flagged))
            self.values.append(values)
            self.gaps.append(_gaps(curve))
            self.overkill.append(flagged[1:])
            self.overkill_above.append(curve.steps.fp_above[::-1])
            self.terms.append(Term(model, scale=data.sign(model) * spread(_marks(curve))))
        self.off = np.array([len(values) for values in self.values])

    def along(self, path: Counts, votes: Sequence[int] = (1,)) -> Rules:
        """The counts along a path on which no cut ever rises, for each number of votes."""
        counts = []
        for ranks in (self.ng, self.ok):
            first = np.empty(ranks.shape[::-1], np.int32)
            for j, top in enumerate(self.off):
                first[:, j] = np.searchsorted(-path[:, j], -np.arange(top))[ranks[j]]
            first.sort(axis=1)
            steps = [np.bincount(first[:, k - 1], minlength=len(path) + 1) for k in votes]
            counts.append(np.cumsum(steps, axis=1)[:, :-1].ravel())
        return Rules(np.tile(path, (len(votes), 1)), np.repeat(votes, len(path)), *counts)

    @cached_property
    def levels(self) -> Counts:
        """The path on which each model may flag the same number of OK parts, from none to all."""
        allowed = np.unique(np.concatenate(self.overkill))
        if len(allowed) > _LEVELS:
            allowed = allowed[
                np.unique(np.geomspace(1, len(allowed), _LEVELS).round().astype(int)) - 1
            ]
        return np.column_stack([np.searchsorted(-fp, -allowed) + 1 for fp in self.overkill])

    def pick(self, rules: Rules, goal: Goal) -> Rules:
        return rules.at([goal.pick(self.n_ng - rules.tp, rules.fp, self.n_ng, self.n_ok)])

    def thresholds(self, cuts: Counts) -> Floats:
        """In the dataset's order of models, and in their own units."""
        columns = (self.models.index(model) for model in self.shown)
        return np.column_stack([self.values[j][cuts[:, j] - 1] * self.signs[j] for j in columns])

    def formula(self, thresholds: Sequence[float], votes: int) -> Margins:
        terms = []
        for model, threshold in zip(self.shown, thresholds, strict=True):
            j = self.models.index(model)
            gap = self.gaps[j][np.searchsorted(self.values[j], threshold * self.signs[j])]
            terms.append(replace(self.terms[j], shift=between(*gap.tolist()) * self.signs[j]))
        return Margins(tuple(terms), int(votes))

    def margins(self, rule: Rules) -> Margins:
        return self.formula(self.thresholds(rule.cuts)[0].tolist(), int(rule.votes[0]))

    def frontier(
        self, rules: Rules, visits: Counts | None = None, *, thinned: bool = False
    ) -> Frontier:
        return Frontier(
            self.thresholds(rules.cuts),
            *rules[1:],
            self.n_ng,
            self.n_ok,
            self.formula,
            visits,
            thinned,
        )


def _marks(curve: Curve) -> Landmarks:
    return landmarks(curve.ok if curve.ok[-1] > curve.ok[0] else np.append(curve.ok, curve.ng))


def _gaps(curve: Curve) -> Floats:
    """The gap under each distinct NG score, and last the one above every score."""
    at, fp = curve.steps.at[::-1], curve.steps.fp[::-1]
    below = np.maximum(np.append(-np.inf, curve.ok)[curve.n_ok - fp], np.append(-np.inf, at[:-1]))
    gaps = np.column_stack([below, at])
    for end in np.flatnonzero(np.isinf(gaps).any(axis=1)):
        gaps[end] = curve.just_under(at[end])
    return gaps


_known: WeakKeyDictionary[Dataset, Ranked] = WeakKeyDictionary()


def ranked(data: Dataset) -> Ranked:
    """Three methods need the same ranks, at every change of goal."""
    if data not in _known:
        _known[data] = Ranked(data)
    return _known[data]
