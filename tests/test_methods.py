from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made import dataset, line, pairwise_auc
from sklearn.metrics import roc_auc_score, roc_curve

import blend
from blend import Aim, Axis, Settings
from blend.methods import learners, sums
from blend.methods.registry import METHODS
from blend.roc.confusion import Confusion
from blend.roc.goals import Goal, Line

SMALL = (Axis(0, 2, 5), Axis(0.5, 3, 6))
GOALS = [Goal(), Goal("f1"), Goal("escape"), Goal("overkill"), Goal("escape", 0.2)]
GOALS += [Goal("overkill", 0.2), Goal("cost", line=Line(0.1, 20, 1))]


def overkill_at(y, s, limit):
    fpr, tpr, _ = roc_curve(y, s, drop_intermediate=False)
    return fpr[tpr >= 1 - limit - 1e-12].min()


ORACLES = {
    Aim(): roc_auc_score,
    Aim("partial-auc", 0.2): lambda y, s: roc_auc_score(y, s, max_fpr=0.2),
    Aim("overkill", 0.1): lambda y, s: overkill_at(y, s, 0.1),
}


@pytest.mark.parametrize("aim", ORACLES, ids=lambda aim: aim.kind)
@pytest.mark.parametrize("method", ["linear", "power"])
@pytest.mark.parametrize(("models", "n_ok"), [(2, 150), (2, 30), (4, 150)])
def test_every_cell_agrees_with_scikit_learn(aim, method, models, n_ok):
    data = line(models=models, n_ok=n_ok)
    grid = blend.search(data, method, Settings(aim=aim, axes=SMALL, pair=("m1", "m0"))).candidates
    expected = [
        ORACLES[aim](data.ng, grid.formula(*cell).score(data.scores)) for cell in np.ndindex(5, 6)
    ]
    assert grid.values.ravel() == pytest.approx(expected)
    assert grid.values[grid.best] == pytest.approx(
        (min if aim.kind == "overkill" else max)(expected)
    )


def test_a_grid_in_tiles_and_in_blend_order_is_the_same_grid(monkeypatch):
    whole = blend.search(line(models=2), "power").candidates.values
    monkeypatch.setattr(sums, "_TILE_VALUES", 1500)
    monkeypatch.setattr(sums, "_IN_CACHE", 10)
    assert (blend.search(line(models=2), "power").candidates.values == whole).all()


@pytest.mark.parametrize("method", ["sum", "linear", "power"])
def test_negative_scores_and_unlike_scales_work_by_default(method):
    data = blend.example("b")
    unlike = replace(
        data, scores={"a": data.scores["model1"] * 1e4, "b": data.scores["model2"] / 50 - 7}
    )
    found = blend.search(unlike, method)
    assert found.auc > 0.96 and "common scale" in str(found.fit.notes[0])
    assert np.isfinite(
        found.fit.formula.score({"a": np.array([-1e308, 1e308]), "b": np.array([-1e308, 1e308])})
    ).all()


def test_the_edge_is_pointed_out():
    data = blend.example("b")
    assert not blend.search(data, "power").candidates.on_edge
    assert blend.search(data, "power", Settings(axes=(Axis(0.1, 1, 10),) * 2)).candidates.on_edge


def test_limits_are_refused():
    with pytest.raises(blend.InputError, match="2 to 100 steps"):
        Axis(steps=101)
    with pytest.raises(blend.InputError, match="1 to 50 models"):
        blend.search(dataset([0, 1], **{f"m{j}": [0, 1] for j in range(51)}), "linear")


@pytest.mark.parametrize("method", ["linear", "power"])
def test_a_harmful_model_is_dropped(method):
    data = line(n_ok=600, n_ng=300)
    harmful = np.random.default_rng(1).normal(-1.0 * data.ng)
    found = blend.search(replace(data, scores={**data.scores, "bad": harmful}), method)
    assert found.parameters[3] == 0 and all(found.parameters[:3])
    assert found.auc >= blend.search(data, "sum").auc


@st.composite
def two_models(draw):
    n = draw(st.integers(2, 14))
    ng = [True, False, *draw(st.lists(st.booleans(), min_size=n - 2, max_size=n - 2))]
    column = st.lists(st.integers(0, 6), min_size=n, max_size=n)
    return dataset(ng, a=draw(column), b=draw(column))


@given(two_models())
def test_the_exact_ratio_beats_every_ratio(data):
    found = blend.search(data, "linear", Settings(exact_ratio=True, scale="never", axes=SMALL))
    a, b = data.scores.values()
    blends = (w * a + v * b for w, v in product(range(1, 13), repeat=2))
    assert found.auc == pytest.approx(max(pairwise_auc(s[~data.ng], s[data.ng]) for s in blends))


def judged(data, method, goal, chosen=Settings()):
    formula, threshold = METHODS[method].fit(data, chosen).cut(data, goal)
    return Confusion.of(formula.score(data.scores) >= threshold, data.ng)


def loss(goal, c):
    return goal.loss(np.array([c.fn]), np.array([c.fp]), c.n_ng, c.n_ok)[0]


@given(two_models())
def test_two_thresholds_agree_with_brute_force(data):
    a, b = data.scores.values()
    every = {Confusion.of((a >= s) | (b >= t), data.ng) for s, t in product(range(8), repeat=2)}
    for goal in GOALS:
        assert loss(goal, judged(data, "thresholds", goal)) == min(loss(goal, c) for c in every)
    unbeaten = [
        c for c in every if not any(o != c and o.tp >= c.tp and o.fp <= c.fp for o in every)
    ]
    frontier = blend.search(data, "thresholds").candidates
    assert list(zip(frontier.fp, frontier.tp, strict=True)) == sorted(
        (c.fp, c.tp) for c in unbeaten
    )


def test_the_goal_stays_exact_where_the_frontier_is_thinned():
    data = line(models=2, n_ok=3000, n_ng=2200)
    assert blend.search(data, "thresholds").candidates.thinned
    (a, b), ng = data.scores.values(), data.ng
    edges = [np.r_[-np.inf, np.sort(s[ng]), np.inf] for s in (a, b)]
    fn, tn = (np.histogram2d(a[rows], b[rows], edges)[0].cumsum(0).cumsum(1) for rows in (ng, ~ng))
    for goal in GOALS:
        best = goal.loss(fn.ravel().astype(int), 3000 - tn.ravel().astype(int), 2200, 3000).min()
        assert loss(goal, judged(data, "thresholds", goal)) == best


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_more_thresholds_never_end_worse_than_greedy_or_a_pair(seed):
    data = line(seed, 60, 25, models=4)
    for goal in GOALS:
        rivals = [
            judged(data.only(pair), "thresholds", goal) for pair in combinations(data.models, 2)
        ]
        rivals.append(judged(data, "greedy", goal))
        assert loss(goal, judged(data, "thresholds", goal)) <= min(loss(goal, c) for c in rivals)


def test_greedy_follows_the_recipe():
    data = line(3, 40, 25)
    scores = np.column_stack(list(data.scores.values()))
    ok, ng = scores[~data.ng], scores[data.ng]
    thresholds, path = ng.max(axis=0), []
    for part in ng[np.argsort(-ng.sum(axis=1))]:
        above = (ok > part).sum(axis=0)
        if (above == above.min()).sum() == 1:
            thresholds[above.argmin()] = min(thresholds[above.argmin()], part[above.argmin()])
        path.append(thresholds.tolist())
    assert (
        blend.search(data, "greedy", Settings(scale="never")).candidates.thresholds.tolist() == path
    )


@pytest.mark.parametrize(
    ("method", "votes"), [("greedy", None), ("thresholds", None), ("vote", None), ("vote", 2)]
)
def test_each_drawn_point_is_reached_by_its_rule(method, votes):
    data = replace(line(), lower_is_ng=frozenset({"m1"}))
    found = blend.search(data, method, Settings(votes=votes)).candidates
    scores = np.column_stack(list(data.scores.values()))
    assert votes is None or set(found.votes) == {votes}
    for thresholds, k, tp, fp in zip(
        found.thresholds, found.votes, found.tp, found.fp, strict=True
    ):
        flagged = np.where([1, 0, 1], scores >= thresholds, scores <= thresholds).sum(axis=1) >= k
        assert (flagged[data.ng].sum(), flagged[~data.ng].sum()) == (tp, fp)
        assert ((found.formula(thresholds, k).score(data.scores) >= 0) == flagged).all()


@pytest.mark.parametrize("name", ["layer", "logistic", "curves", "bagging", "boosting"])
@pytest.mark.parametrize("with_features", [False, True])
def test_a_formula_scores_as_its_estimator_does(name, with_features):
    data, rng = line(), np.random.default_rng(0)
    if with_features:
        gappy = np.where(rng.random(len(data)) < 0.2, np.nan, rng.normal(data.ng * 1.0))
        kind = pd.Categorical(
            np.where(
                data.ng & (rng.random(len(data)) < 0.5),
                "x",
                rng.choice(["y", "z", None], len(data)),
            )
        )
        data = replace(data, features={"gappy": gappy, "kind": kind}, lower_is_ng=frozenset({"m2"}))
    formula, estimator, design = getattr(learners, name)(data, 0)
    assert formula.score(data.columns) == pytest.approx(
        estimator.predict_proba(design)[:, 1], abs=1e-9
    )


@pytest.mark.parametrize("method", ["bagging", "boosting"])
def test_under_trees_a_worse_score_never_makes_a_part_safer(method):
    data = line()
    formula = blend.search(data, method).fit.formula
    for model, values in data.scores.items():
        worse = formula.score({**data.scores, model: values + values.std() / 2})
        assert (worse >= formula.score(data.scores) - 1e-12).all()
