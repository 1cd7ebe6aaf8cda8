from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made import dataset, line
from sklearn.metrics import roc_auc_score

import blend
from blend import Settings
from blend.analysis import holdout
from blend.analysis.choice import Standing
from blend.analysis.comparing import Contest
from blend.analysis.contributions import Catches
from blend.analysis.holdout import Entry, Plan, Split, Trial
from blend.data.folds import deal
from blend.methods.registry import METHODS, Method
from blend.roc.goals import Goal
from blend.study import comparison
from blend.study.asking import goal_of
from blend.views import sentences

DATA = line(n_ok=400, n_ng=120)


@pytest.fixture(scope="module")
def compared():
    return blend.compare(DATA)


def test_held_out_auc_is_the_mean_over_folds_and_decisions_are_pooled(compared):
    row, aucs, escapes = compared["logistic"], [], 0
    for split in compared.splits:
        fit = METHODS["logistic"].fit(split.train, Settings())
        scores = fit.formula.score(split.test.scores)
        aucs.append(roc_auc_score(split.test.ng, scores))
        escapes += (scores[split.test.ng] < fit.cut(split.train, Goal())[1]).sum()
    assert (row.held_out.auc, row.counts.fn, row.counts.n_ng) == (
        pytest.approx(np.mean(aucs)),
        escapes,
        120,
    )


def test_every_model_and_method_has_a_row(compared):
    assert {row.name for row in compared.rows} == {*DATA.models, *METHODS, "auto"} - {"one-stage"}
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


def test_sharing_inner_fits_gives_the_picks_of_plain_nested_validation():
    rng = np.random.default_rng(3)
    ng = np.arange(300) < 120
    data = dataset(ng, a=rng.normal(1.5 * ng), b=rng.normal(0.35 * ng))
    plan, expected = Plan.of(data, 0), []
    for outer in range(5):
        inner = [
            Split(plan.parts(0, outer, k, inside=False), plan.parts(0, k))
            for k in range(5)
            if k != outer
        ]
        entries = (Entry(name, METHODS[name], Settings()) for name in ("single", "smooth"))
        expected.append(
            Standing({e.name: Trial.of(e, inner).held_out for e in entries}, Goal()).pick()
        )
    assert Contest(data, Settings()).picks_in_folds("smooth", Goal()) == expected
    assert len(set(expected)) == 2


def test_another_goal_refits_only_what_aims_at_it(monkeypatch):
    contest, fitted, fit = Contest(DATA, Settings()), set(), Method.fit
    usual = contest.compared(Goal(), every=True)
    monkeypatch.setattr(
        Method, "fit", lambda self, *more: fitted.add(self.name) or fit(self, *more)
    )
    strict = contest.compared(Goal("escape"), every=True)
    assert fitted == {"single", "linear", "power"}
    assert strict["linear"].counts.fn < usual["linear"].counts.fn


def test_the_single_model_is_the_one_that_suits_the_goal():
    rng = np.random.default_rng(0)
    ng = np.arange(3000) < 1000
    blind = rng.random(3000) < 0.06
    data = dataset(ng, sharp=rng.normal(6.0 * (ng & ~blind)), even=rng.normal(2.2 * ng))
    picked = [
        blend.compare(data, **goal)["single"].fit.formula for goal in ({}, {"max_escape": 0.01})
    ]
    assert [formula.terms[0].column for formula in picked] == ["sharp", "even"]


@pytest.mark.parametrize("goal", [{}, {"max_escape": 0.01}, {"max_overkill": 0.02}])
def test_on_the_line_example_no_row_clearly_beats_the_advice_at_the_goal(goal):
    study = comparison.following(blend.Study.of(blend.example("line")), goal_of(goal) or Goal())
    result = comparison.compared(study)
    quoted = result.quoted.counts
    for row in result.rows:
        assert row.counts.fn > quoted.fn - 3 or row.counts.fp > 0.9 * quoted.fp, row.name
    assert result.simpler is not None and "against" in sentences.simpler(result)


@pytest.mark.parametrize("partner", ["noise", "a noisy copy", "a twin"])
def test_one_model_is_kept_where_the_others_add_nothing(partner):
    def kept(seed):
        rng = np.random.default_rng(seed)
        own, noise = rng.normal(2.0 * (np.arange(600) < 200)), rng.normal(size=600)
        other = {"noise": noise, "a noisy copy": own + noise, "a twin": 10 * own + 3}[partner]
        return Contest(dataset(np.arange(600) < 200, a=own, b=other), Settings()).pick(Goal())

    assert [kept(seed) for seed in range(6)].count("single") >= 5


def test_a_test_file_that_disagrees_is_told_and_does_not_change_the_pick():
    def parts(seed, works):
        rng = np.random.default_rng(seed)
        ng = np.arange(900) < 300
        return dataset(ng, a=rng.normal(2.0 * ng), b=rng.normal(works * ng))

    for works, disagrees in ((2.0, False), (-1.0, True)):
        result = blend.compare(parts(0, 2.0), test=parts(1, works))
        assert result.recommended == "smooth" and bool(sentences.disagreement(result)) == disagrees


def test_very_many_parts_are_all_judged_though_a_sample_trains(monkeypatch):
    monkeypatch.setattr(holdout, "_TRAINED_ON", (1500, 1500))
    data = line(n_ok=4000, n_ng=1000)
    result = Contest(data, Settings()).advice(Goal())
    assert (result.quoted.counts.n_ok, result.quoted.counts.n_ng) == (4000, 1000)
    assert len(result.splits[0].train) < 1400 and result.quoted.whole.parts is data


def test_the_default_beats_the_best_single_model_on_the_panels(shared):
    ratios = []
    for path in sorted((shared / "panels").glob("*.csv"))[::3]:
        data = blend.load(path)
        for half in (0, 1):
            train, test = (data.take(np.arange(n, len(data), 2)) for n in (half, 1 - half))
            formulas = (
                METHODS[name].fit(train, Settings()).formula for name in ("smooth", "single")
            )
            ours, single = (1.002 - roc_auc_score(test.ng, f.score(test.columns)) for f in formulas)
            ratios.append(ours / single)
    assert np.exp(np.log(ratios).mean()) < 0.9


def test_a_limit_is_met_on_new_parts_though_the_blend_flatters_its_own():
    rates = []
    for seed in range(12):
        data, new = line(seed, 300, 200), line(100 + seed, 10, 3000)
        formula, threshold = METHODS["smooth"].fit(data, Settings()).cut(data, Goal("escape", 0.05))
        rates.append(np.mean(formula.score(new.columns)[new.ng] < threshold))
    assert np.mean(rates) == pytest.approx(0.05, abs=0.013)


def test_on_pure_noise_the_quoted_auc_is_chance():
    quoted, flattered = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        data = dataset(np.arange(200) < 100, **{f"m{j}": rng.normal(size=200) for j in range(8)})
        result = Contest(data, Settings()).compared(Goal(), every=False)
        quoted.append(result.quoted.held_out.auc)
        flattered.append(max(row.held_out.auc for row in result.rows))
    # One study's standard error is about 0.05.
    assert np.mean(quoted) == pytest.approx(0.5, abs=0.035)
    assert np.mean(flattered) > 0.55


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
