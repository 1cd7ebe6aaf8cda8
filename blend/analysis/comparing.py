"""Methods on the same held-out parts. Each is fitted only when it is asked for, and only once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from blend.analysis import choice, origin, recognising
from blend.analysis.comparison_rows import Comparison, Row, Whole
from blend.analysis.holdout import Entry, HeldOut, Plan, Split, Trial, placements
from blend.data.dataset import Dataset
from blend.data.folds import most_folds
from blend.errors import InputError
from blend.methods.registry import METHODS, method
from blend.methods.settings import Settings
from blend.roc.confusion import Confusion
from blend.roc.delong import Placements
from blend.roc.goals import Goal
from blend.rules.formulas import columns_of
from blend.text import Message
from blend.workers import Progress, each, quiet, within

AUTO = "auto"


def matching(data: Dataset, test: Dataset) -> Dataset:
    if missing := [name for name in data.inputs if name not in test.columns]:
        raise InputError("compare.test_lacks", missing=missing[0])
    if test.labels.all() or not test.labels.any():
        raise InputError("compare.test_one_class")
    columns = list(data.inputs)
    if (again := recognising.met(origin.describe(data, columns), test, columns)[0]).any():
        raise InputError("compare.test_seen", n=int(again.sum()))
    return test


class Contest:
    """Another goal fits again only the methods whose aim follows it."""

    def __init__(self, data: Dataset, settings: Settings, test: Dataset | None = None) -> None:
        self.data, self.settings = data, settings
        self._test = None if test is None else matching(data, test)
        self._trials: dict[Entry, Trial] = {}
        self._wholes: dict[tuple[Entry, bool], Whole] = {}
        self._inner: dict[Entry, list[HeldOut]] = {}
        self._decided: dict[tuple[Entry, Goal], list[Confusion]] = {}

    @cached_property
    def _plan(self) -> Plan:
        return Plan.of(self.data, self.settings.seed)

    @cached_property
    def _splits(self) -> list[Split]:
        return self._plan.splits() if self._test is None else [Split(self.data, self._test)]

    @cached_property
    def _sample(self) -> Dataset:
        if self._test is not None or self._plan.sample.all():
            return self.data
        return self.data.take(np.flatnonzero(self._plan.sample))

    @cached_property
    def _chooser(self) -> "Contest":
        """It has folds, and has not seen a test file."""
        if most_folds(self.data) < 2:
            return Contest(self.data.ungrouped(), self.settings)
        return self if self._test is None else Contest(self.data, self.settings)

    def _entry(self, name: str, goal: Goal, model: str | None = None) -> Entry:
        row = method(name)
        settings = self.settings if row.uses_features else self.settings.following(goal)
        if model is None:
            return Entry(name, row, row.reads(settings))
        title = f"{model} alone" if model in (*METHODS, AUTO) else model
        return Entry(title, row, Settings(seed=settings.seed, model=model), model)

    def _trial(self, entry: Entry, progress: Progress = quiet) -> Trial:
        if entry not in self._trials:
            self._trials[entry] = Trial.of(entry, self._splits, progress)
        return self._trials[entry]

    def _whole(self, entry: Entry, *, on_all: bool) -> Whole:
        if self._test is not None:
            return Whole(self._trial(entry).fits[0], self.data, self.settings)
        parts = self.data if on_all else self._sample
        if (key := (entry, parts is self.data)) not in self._wholes:
            self._wholes[key] = Whole(entry.fit(parts), parts, self.settings)
        return self._wholes[key]

    def _decisions(self, entry: Entry, goal: Goal) -> list[Confusion]:
        if (entry, goal) not in self._decided:
            self._decided[entry, goal] = self._trial(entry).decisions(goal, self.settings)
        return self._decided[entry, goal]

    def _standing(self, goal: Goal, progress: Progress = quiet) -> choice.Standing:
        names, found = choice.contenders(self.data), {}
        for number, name in enumerate(names):
            stretch = within(progress, number / len(names), (number + 1) / len(names))
            found[name] = self._trial(self._entry(name, goal), stretch).held_out
        return choice.Standing(found, goal)

    def pick(self, goal: Goal, progress: Progress = quiet) -> str:
        names = choice.contenders(self.data)
        if len(names) == 1 or min(self.data.n_ok, self.data.n_ng) < 3:
            return names[0]
        picked = self._chooser._standing(goal, progress).pick()
        if picked != choice.SMOOTH:
            return picked
        # The blend's own evidence may say that one model is enough.
        formula = self._chooser._whole(self._entry(picked, goal), on_all=True).fit.formula
        return choice.SINGLE if len(columns_of(formula)) == 1 else picked

    def _inside(self, entry: Entry) -> list[HeldOut]:
        """For each split, how the entry fares on folds of its training parts.

        The other folds serve as the inner ones. A fit without folds a and b is then judged on a for
        b's pick and on b for a's, which halves the fits of nested cross-validation.
        """
        plan, keys = self._plan, [(split.repeat, split.fold) for split in self._splits]
        pairs = [(a, b) for a, b in combinations(keys, 2) if a[0] == b[0]]

        def attempt(pair: tuple[tuple[int, int], tuple[int, int]]) -> list[Placements | None]:
            train = plan.parts(*pair[0], pair[1][1], inside=False)
            if not (train.n_ok and train.n_ng):
                return [None, None]
            formula = entry.fit(train).formula
            return [placements(formula, plan.parts(*key)) for key in reversed(pair)]

        if entry not in self._inner:
            found = defaultdict(list)
            for pair, folds in zip(pairs, each(attempt, pairs), strict=True):
                for key, fold in zip(pair, folds, strict=True):
                    found[key].append(fold)
            self._inner[entry] = [HeldOut(found[key]) for key in keys]
        return self._inner[entry]

    def picks_in_folds(self, picked: str, goal: Goal) -> list[str]:
        """For each split, the method that its training parts alone would pick."""
        names = choice.contenders(self.data)
        if self._test is not None or len(names) == 1 or self._standing(goal).is_sure_of(picked):
            return [picked] * len(self._splits)
        if self._plan.folds < 3:
            return [Contest(split.train, self.settings).pick(goal) for split in self._splits]
        # An upset that all the parts do not show is left out, since it would seldom show in fewer.
        likely = [name for name in names if name in (choice.SINGLE, choice.SMOOTH, picked)]
        inner = {name: self._inside(self._entry(name, goal)) for name in likely}
        return [
            choice.Standing({name: inner[name][number] for name in likely}, goal).pick()
            for number in range(len(self._splits))
        ]

    def _row(self, entry: Entry, goal: Goal, *, on_all: bool = False) -> Row:
        counts = sum(self._decisions(entry, goal), Confusion())
        whole, held_out = self._whole(entry, on_all=on_all), self._trial(entry).held_out
        return Row(
            entry.name, entry.model, entry.method.name, entry.settings, whole, held_out, counts
        )

    def _automatic(self, picked: Row, goal: Goal) -> Row:
        entries = [self._entry(name, goal) for name in self.picks_in_folds(picked.name, goal)]
        folds = [self._trial(entry).held_out.folds[n] for n, entry in enumerate(entries)]
        counts = sum(
            (self._decisions(entry, goal)[n] for n, entry in enumerate(entries)), Confusion()
        )
        return replace(
            picked, name=AUTO, held_out=HeldOut(folds, picked.held_out.repeats), counts=counts
        )

    def _result(self, rows: Sequence[Row], recommended: str, goal: Goal) -> Comparison:
        on = (
            self._plan.described
            if self._test is None
            else Message("compare.on_test", n=len(self._test))
        )
        tested = self._test is not None
        return Comparison(
            self.data, on, self._splits, tuple(rows), recommended, goal, tested=tested
        )

    def alone(
        self, name: str, goal: Goal, progress: Progress = quiet, *, on_all: bool = False
    ) -> Comparison:
        """One method, with no choice to account for."""
        self._trial(entry := self._entry(name, goal), progress)
        return self._result([self._row(entry, goal, on_all=on_all)], name, goal)

    def advice(self, goal: Goal, progress: Progress = quiet) -> Comparison:
        """The recommended rule, and what to expect of it."""
        if goal.kind == "threshold":
            raise InputError("compare.threshold")
        picked = self.pick(goal, within(progress, 0, 0.7))
        progress(0.7, Message("progress.choice"))
        row = self._row(self._entry(picked, goal), goal, on_all=True)
        return self._result([row, self._automatic(row, goal)], picked, goal)

    def compared(self, goal: Goal, progress: Progress = quiet, *, every: bool) -> Comparison:
        """With each model and the simpler rule, or with `every` method."""
        found = self.advice(goal, within(progress, 0, 0.3))
        picked, several = found.recommended, len(choice.contenders(self.data)) > 1
        simpler, close = self._chooser._standing(goal).simpler(picked) if several else (None, False)
        on_test = self._standing(goal) if several and self._test is not None else None
        better = on_test.clearly_over(picked) if on_test else None
        models = self.data.models if len(self.data.models) > 1 else []
        entries = [self._entry(choice.SINGLE, goal, model) for model in models]
        entries += [
            self._entry(row.name, goal)
            for row in choice.candidates(self.data)
            if every or row.name in (picked, simpler, better)
        ]
        rows = []
        for number, entry in enumerate(entries):
            start, end = (0.3 + 0.7 * n / len(entries) for n in (number, number + 1))
            self._trial(entry, within(progress, start, end))
            rows.append(self._row(entry, goal, on_all=entry.name == picked))
        return replace(
            found,
            rows=(*rows, found.quoted),
            simpler=simpler,
            simpler_is_close=close,
            better_on_test=better,
        )
