from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made import dataset, line
from sklearn.metrics import roc_auc_score

import blend
from blend import Settings
from blend.analysis.choice import candidates, pick, picks_in_folds
from blend.analysis.contributions import Catches
from blend.analysis.holdout import Plan, Split, trials
from blend.data.folds import deal
from blend.methods.registry import METHODS, Method
from blend.roc.goals import Goal
from blend.views import sentences
from blend.workers import quiet

DATA = line(n_ok=400, n_ng=120)


@pytest.fixture(scope="module")
def compared():
    return blend.compare(DATA)


def test_held_out_auc_is_the_mean_over_folds_and_decisions_are_pooled(compared):
    row, splits = compared["logistic"], compared.splits()
    aucs, escapes = [], 0
    for fit, split in zip(row.fold_fits, splits, strict=True):
        scores = fit.formula.score(split.test.scores)
        aucs.append(roc_auc_score(split.test.ng, scores))
        escapes += (scores[split.test.ng] < fit.cut(split.train, Goal())[1]).sum()
    assert (row.held_out.auc, row.counts.fn, row.counts.n_ng) == (
        pytest.approx(np.mean(aucs)),
        escapes,
        120,
    )


def test_every_model_and_method_has_a_row(compared):
    assert {row.name for row in compared.rows} == {*DATA.models, *METHODS, "auto"}
    assert compared.figure().data and len(compared.table()) == len(compared.rows)


def test_models_that_catch_different_defects_are_combined(compared):
    assert compared.recommended != "single"
    assert compared.quoted.held_out.auc > compared["single"].held_out.auc + 0.2
    assert blend.fit(DATA).rule.formula == compared[compared.recommended].fit.formula


def test_one_good_model_is_kept_alone():
    rng = np.random.default_rng(0)
    ng = rng.random(600) < 0.3
    result = blend.compare(dataset(ng, noise=rng.normal(size=600), sum=rng.normal(2.0 * ng)))
    assert sentences.recommendation(result).startswith("Keep sum alone")
    assert result["sum alone"].held_out.auc > result["sum"].held_out.auc


def test_another_goal_refits_nothing(compared, monkeypatch):
    monkeypatch.setattr(Method, "fit", None)
    strict = compared.at(Goal("escape"))
    assert strict["linear"].counts.fn < compared["linear"].counts.fn
    assert strict["thresholds"].counts.fp > compared["thresholds"].counts.fp


def test_sharing_inner_fits_gives_the_picks_of_plain_nested_validation():
    data = line(5, 60, 30, models=2)
    plan = Plan.of(data, 0, repeats=1)
    entries = [
        e for e in candidates(data, Settings()) if e.name in ("single", "sum", "power", "vote")
    ]
    expected = []
    for outer in range(5):
        inner = [
            Split(plan.parts(0, outer, k, inside=False), plan.parts(0, k))
            for k in range(5)
            if k != outer
        ]
        expected.append(pick({t.entry.name: t.held_out for t in trials(entries, inner, quiet)}))
    assert picks_in_folds(plan, plan.splits(), entries, quiet) == expected


def test_on_pure_noise_the_quoted_auc_is_chance(monkeypatch):
    # These take most of the time. The benchmark `guarantee` has them too.
    for name in ("bagging", "boosting", "two-stage"):
        monkeypatch.delitem(METHODS, name)
    quoted, flattered = [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        result = blend.compare(
            dataset(np.arange(200) < 100, **{f"m{j}": rng.normal(size=200) for j in range(20)})
        )
        quoted.append(result.quoted.held_out.auc)
        flattered.append(max(row.held_out.auc for row in result.rows))
    # One study's standard error is about 0.05.
    assert np.mean(quoted) == pytest.approx(0.5, abs=0.045)
    assert np.mean(flattered) > 0.56


def test_groups_stay_together_and_folds_stay_mixed():
    rng = np.random.default_rng(0)
    lots = rng.integers(23, size=len(DATA))
    for groups in (lots, np.where(DATA.ng, lots % 6, 6 + lots % 5)):
        fold = deal(replace(DATA, roles={"group": pd.Categorical(groups)}), 5, 0)
        assert (pd.Series(fold).groupby(groups).nunique() == 1).all()
        assert (pd.crosstab(fold, DATA.ng) > 0).to_numpy().sum() == 10


def test_two_lots_are_enough_and_one_lot_of_ng_parts_is_explained():
    small = line(models=2)
    assert (
        blend.compare(replace(small, roles={"group": pd.Categorical(np.arange(len(small)) % 2)}))
        .summary()["held_out_on"]
        .startswith("2 folds")
    )
    with pytest.raises(blend.InputError, match="single lot"):
        blend.compare(replace(small, roles={"group": pd.Categorical(small.ng)}))


def test_a_test_file_replaces_the_folds_and_does_not_steer_the_choice(compared):
    test = line(9)
    result = blend.compare(DATA, test=test)
    expected = roc_auc_score(test.ng, result["power"].fit.formula.score(test.scores))
    assert result["power"].held_out.auc == pytest.approx(expected)
    assert (
        result.recommended
        == compared.recommended
        == blend.compare(DATA, test=replace(test, ng=~test.ng)).recommended
    )
    with pytest.raises(blend.InputError, match="lacks the column 'm2'"):
        blend.compare(DATA, test=line(models=2))


def test_why_it_helps():
    data = blend.example("line")
    shares = Catches.at_overkill(data, 0.02).by_defect_type().to_numpy()
    assert (shares.argmax(axis=1) == [0, 1, 2]).all() and shares[0, 1] < 0.1
    noisy = replace(
        DATA, scores={**DATA.scores, "noise": np.random.default_rng(0).normal(size=len(DATA))}
    )
    lost = blend.without(noisy, "logistic").table().set_index("without")["auc_lost"]
    assert lost["noise"] < 0.01 < 0.05 < lost.drop("noise").min()
