"""Picking a method, and measuring the picking itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from blend.analysis.holdout import Entry, HeldOut, Plan, Split, placements, trials
from blend.data.dataset import Dataset
from blend.data.folds import most_folds
from blend.methods.registry import METHODS
from blend.methods.settings import Settings
from blend.roc.delong import Placements
from blend.text import Message
from blend.workers import Progress, each, quiet

# A method is clearly worse when it trails the best by this many standard errors: one-sided 95%.
CLEARLY = 1.645


def candidates(data: Dataset, settings: Settings) -> list[Entry]:
    """Every method that can run on this data, simplest first."""
    rows = sorted(METHODS.values(), key=lambda row: row.complexity)
    entries = [Entry(row.name, row, settings) for row in rows if not row.lacks(data)]
    if not entries:
        raise next(reason for row in rows if (reason := row.lacks(data)))
    return entries


def pick(held_out: Mapping[str, HeldOut]) -> str:
    """The simplest method that is not clearly worse than the best."""
    auc = {name: result.auc for name, result in held_out.items() if result.auc is not None}
    if len(auc) < 2:
        return next(iter(held_out))
    best = max(auc, key=auc.__getitem__)
    by_simplicity = sorted(auc, key=lambda name: (METHODS[name].complexity, -auc[name]))
    return next(
        name
        for name in by_simplicity
        if auc[best] - auc[name] <= CLEARLY * held_out[best].error_against(held_out[name])
    )


def choose(data: Dataset, settings: Settings, progress: Progress = quiet) -> str:
    entries = candidates(data, settings)
    if len(entries) == 1 or min(data.n_ok, data.n_ng) < 3:
        return entries[0].name
    plan = Plan.of(data if most_folds(data) > 1 else data.ungrouped(), settings.seed)
    return pick({t.entry.name: t.held_out for t in trials(entries, plan.splits(), progress)})


def picks_in_folds(
    plan: Plan, splits: Sequence[Split], entries: Sequence[Entry], progress: Progress
) -> list[str]:
    """For each split, the method that its training parts alone would pick.

    The other folds serve as the inner ones. A fit without folds a and b is then judged on a for
    b's pick and on b for a's, which halves the fits of nested cross-validation.
    """
    if len(entries) == 1 or plan.folds < 3:
        return [choose(split.train, entries[0].settings) for split in splits]
    tests = {(split.repeat, split.fold): split.test for split in splits}
    pairs = [(a, b) for a, b in combinations(tests, 2) if a[0] == b[0]]
    Key = tuple[int, int]

    def attempt(pair: tuple[Key, Key]) -> list[tuple[Key, str, Placements | None]]:
        a, b = pair
        train = plan.parts(a[0], a[1], b[1], inside=False)
        formulas = {e.name: e.fit(train).formula for e in entries if train.n_ok and train.n_ng}
        return [
            (outer, name, placements(formula, tests[inner]))
            for name, formula in formulas.items()
            for outer, inner in ((a, b), (b, a))
        ]

    inner: dict[Key, dict[str, list[Placements | None]]] = defaultdict(
        lambda: {entry.name: [] for entry in entries}
    )
    for done, results in enumerate(each(attempt, pairs)):
        progress(done / len(pairs), Message("progress.choice"))
        for outer, name, found in results:
            inner[outer][name].append(found)
    return [pick({name: HeldOut(folds) for name, folds in inner[key].items()}) for key in tests]
