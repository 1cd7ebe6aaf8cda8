"""One threshold for each model: the greedy recipe, the searched OR rule, and votes."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from blend.arrays import Counts
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.methods.quadrant import Corner, Quadrant
from blend.methods.ranked import Ranked, Rules, ranked
from blend.methods.scale import common_scale
from blend.methods.settings import Settings
from blend.methods.solution import Frontier, PerModel, Solution
from blend.roc.goals import Goal
from blend.rules.formulas import Margins
from blend.text import Message
from blend.workers import Progress, each

_WHOLE_FRONTIER = 2000
_ROUNDS = 3


def _fit(
    data: Dataset,
    solve: Callable[[Dataset, Goal], Rules],
    candidates: Callable[[Progress], Frontier],
    end: Rules | None = None,
) -> Solution:
    def for_goal(parts: Dataset, goal: Goal) -> Margins:
        return ranked(parts).margins(solve(parts, goal))

    balanced = solve(data, Goal())
    formula = ranked(data).margins(balanced)
    parameters = ranked(data).thresholds((balanced if end is None else end).cuts)[0]
    return PerModel(
        formula,
        tuple(parameters.tolist()),
        candidates,
        for_goal=lambda parts, goal: formula if goal == Goal() else for_goal(parts, goal),
    )


def _recipe(data: Dataset, settings: Settings) -> tuple[Counts, Counts]:
    """The cuts after each visit, and the row of the part visited."""
    ranks, rows = ranked(data), np.flatnonzero(data.labels)
    terms, _ = common_scale(data, settings)
    total = sum(terms[model].shape(data.scores[model][rows]) for model in ranks.models)
    order = np.lexsort((*ranks.ng[::-1], np.negative(total)))
    own = ranks.ng.T[order]
    above = np.column_stack([fp[own[:, j] - 1] for j, fp in enumerate(ranks.overkill_above)])
    fewest = above == above.min(axis=1, keepdims=True)
    moved = fewest & (fewest.sum(axis=1, keepdims=True) == 1)
    return np.minimum.accumulate(np.where(moved, own, ranks.off - 1)), rows[order]


def _whole_recipe(data: Dataset, settings: Settings) -> Rules:
    """The recipe's path, led in and out along equal overkill so that any goal can be met."""
    ranks, (path, _) = ranked(data), _recipe(data, settings)
    path = path[np.append(True, np.diff(path, axis=0).any(axis=1))]
    lead_in, lead_out = np.maximum(ranks.levels, path[0]), np.minimum(ranks.levels, path[-1])
    return ranks.along(np.vstack([lead_in, path, lead_out]))


def greedy(data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    ranks, (path, visits) = ranked(data), _recipe(data, settings)
    return _fit(
        data,
        lambda parts, goal: ranked(parts).pick(_whole_recipe(parts, settings), goal),
        lambda _: ranks.frontier(ranks.along(path), visits),
        ranks.along(path[-1:]),
    )


def vote(data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    n = len(data.models)
    if settings.votes is not None and not 1 <= settings.votes <= n:
        raise InputError("setting.votes", n=n, votes=settings.votes)
    votes = [settings.votes] if settings.votes else list(range(1, n + 1))

    def rules(parts: Dataset) -> Rules:
        return ranked(parts).along(ranked(parts).levels, votes).unbeaten()

    return _fit(
        data,
        lambda parts, goal: ranked(parts).pick(rules(parts), goal),
        lambda _: ranked(data).frontier(rules(data)),
    )


def _with_pair(cuts: Counts, pair: tuple[int, int], found: Counts, n_ng: int) -> Rules:
    """Rules from rows of (escapes, overkill, cut a, cut b), the other cuts staying."""
    rows = np.tile(cuts, (len(found), 1))
    rows[:, pair] = found[:, 2:]
    return Rules(rows, np.ones(len(found), np.int64), n_ng - found[:, 0], found[:, 1])


def _improve(ranks: Ranked, rule: Rules, pair: tuple[int, int], goal: Goal, alone: bool) -> Rules:
    """Solve one pair exactly: by itself, or with the rule's other thresholds held."""
    cuts, open_parts = (ranks.off if alone else rule.cuts[0]).copy(), None
    cuts[list(pair)] = ranks.off[list(pair)]
    if len(held := np.flatnonzero(cuts < ranks.off)):
        open_parts = np.ones(ranks.n_ng, bool), np.ones(ranks.n_ok, bool)
        for still_open, rank in zip(open_parts, (ranks.ng, ranks.ok), strict=True):
            for j in held:
                still_open &= rank[j] < int(cuts[j])
    fn, fp = ranks.n_ng - rule.tp, rule.fp
    now = Corner(float(goal.loss(fn, fp, ranks.n_ng, ranks.n_ok)[0]), int(fn[0]), int(fp[0]))
    best = Quadrant(ranks, *pair, open_parts).solve(goal, now)
    return rule if best is now else _with_pair(cuts, pair, np.array([best[1:]]), ranks.n_ng)


def _polish(ranks: Ranked, rule: Rules, goal: Goal) -> Rules:
    n = len(ranks.models)
    for turn in range(min(_ROUNDS, n - 1)):
        before = rule
        for pair in sorted({tuple(sorted((j, (j + turn + 1) % n))) for j in range(n)}):
            rule = _improve(ranks, rule, (pair[0], pair[1]), goal, alone=False)
        if rule is before:
            break
    return rule


def _search(ranks: Ranked, starts: Rules, goal: Goal) -> Rules:
    """Exact for two models. For more, never worse than the starts or any pair alone."""
    rule = polished = _polish(ranks, ranks.pick(starts, goal), goal)
    if len(ranks.models) > 2:
        for pair in combinations(range(len(ranks.models)), 2):
            rule = _improve(ranks, rule, pair, goal, alone=True)
    return rule if rule is polished else _polish(ranks, rule, goal)


def thresholds(data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    def starts(parts: Dataset) -> Rules:
        ranks = ranked(parts)
        return Rules.joined([_whole_recipe(parts, settings), ranks.along(ranks.levels)])

    def frontier(progress: Progress) -> Frontier:
        ranks, known = ranked(data), starts(data)
        pairs = list(combinations(range(len(ranks.models)), 2))
        points = max(_WHOLE_FRONTIER // len(pairs), 8)
        thinned = data.n_ng >= points
        escapes = _spaced(data.n_ng, min(points, 400)) if thinned else np.arange(data.n_ng + 1)

        def of_pair(pair: tuple[int, int]) -> Rules:
            found = Quadrant(ranks, *pair).least_overkill(escapes)
            return _with_pair(ranks.off, pair, found, data.n_ng)

        def of_all(allowed: int) -> Rules:
            goal = Goal("escape", allowed / data.n_ng)
            return _polish(ranks, ranks.pick(known, goal), goal)

        found = [known]
        for rules in each(of_pair, pairs):
            found.append(rules)
            progress(len(found) / (len(pairs) + 1) / 2, Message("progress.pairs"))
        known = Rules.joined(found).unbeaten()
        limits = _spaced(data.n_ng, 24).tolist() if len(pairs) > 1 else []
        for done, rules in enumerate(each(of_all, limits)):
            found.append(rules)
            progress((1 + done / len(limits)) / 2, Message("progress.together"))
        return ranks.frontier(Rules.joined(found).unbeaten(), thinned=thinned)

    return _fit(data, lambda parts, goal: _search(ranked(parts), starts(parts), goal), frontier)


def _spaced(most: int, count: int) -> Counts:
    """From 0 to `most`, closest together where escapes are few."""
    return np.unique(np.geomspace(1, most + 1, count).round().astype(np.int64)) - 1
