"""What the screen says of a search or of two stages can be worked out again from the parts."""

from dataclasses import replace

import numpy as np
import pytest
from made import curve, line
from sklearn.metrics import roc_auc_score

import blend
from blend import Aim, Settings
from blend.roc.confusion import Confusion
from blend.roc.goals import Goal
from blend.roc.resampling import threshold_range
from blend.rules.formulas import Sum
from blend.rules.terms import Term
from blend.study import combination, second_stage
from blend.study.sign_off import rule_choice
from blend.views import curves, formula_text, sentences
from blend.views.blends import scatter


@pytest.fixture(scope="module")
def dust():
    data = blend.example("dust")
    return data.take(np.arange(0, len(data), 3))


def test_two_stages_list_true_scores_and_the_thresholds_that_made_the_counts(dust):
    found = blend.stages(dust)
    own = dict(zip(dust.ids, next(iter(dust.scores.values())), strict=True))
    listed = found.overturned_parts(rightly=True)
    assert len(listed) and listed["stage one"].tolist() == [own[part] for part in listed["part"]]
    assert (listed["stage one"] >= listed["stage one threshold"]).all()
    assert (listed["stage two"] < listed["stage two threshold"]).all()

    scores, alarms = np.array(list(own.values())), Confusion()
    for fold, threshold in zip(found.trained.folds, found.thresholds_used()[0], strict=True):
        alarms += Confusion.of(scores[fold.rows] >= threshold, dust.ng[fold.rows])
    assert alarms == found.before
    by_hand = found.trained.at(Goal(), (0.6, 0.5))
    assert by_hand.before == Confusion.of(scores >= 0.6, dust.ng)


def test_the_single_stage_is_built_with_its_measurements(dust):
    study = blend.Study.of(dust)
    rule = rule_choice.with_brought_rule(study, second_stage.as_one_stage(study)).rules[-1].rule
    assert rule.method == "one-stage" and rule.features and rule.models


def test_a_rule_that_lets_most_parts_escape_is_never_green():
    assert [sentences.tone(Confusion(162 - fn, fn, 1, 999)) for fn in (2, 140)] == [
        "good",
        "warning",
    ]


def test_a_printed_power_formula_gives_the_scores():
    data = replace(line(models=2), scores={"a": line().scores["m0"], "b": line().scores["m1"] / 10})
    formula = blend.search(data, "power", Settings(scale="never")).fit.formula
    written = formula_text.formula(formula).replace("^", "**")
    assert eval(written, {"max": np.maximum, **data.scores}) == pytest.approx(
        formula.score(data.scores)
    )


@pytest.mark.parametrize("method", ["linear", "power"])
def test_the_searched_rule_is_never_worse_than_the_star(method):
    for seed in range(6):
        data = line(seed, 80, 40)
        found = blend.search(data, method)
        auc = roc_auc_score(data.ng, found.fit.formula.score(data.scores))
        assert auc >= found.grid.values.max() - 1e-9


def test_the_aim_and_the_goal_follow_each_other_until_they_are_parted():
    study = blend.Study.of(line(0, 400, 300))
    strict = study.with_goal(Goal("escape", 0.02))
    assert combination.shown(strict).search.grid.aim == Aim("overkill", 0.02)
    assert combination.shown(strict.setting(aim=Aim())).search.grid.aim == Aim()
    aimed = study.setting(aim=Aim("overkill", 0.02))
    assert combination.shown(aimed).draft.counts.fn <= 6 and not combination.aims_elsewhere(aimed)
    assert combination.aims_elsewhere(aimed.with_goal(Goal()))
    assert blend.fit(study.data, "linear", aimed.choices.settings).counts.fn <= 6


@pytest.mark.parametrize("goal", [Goal(), Goal("f1"), Goal("escape", 0.1), Goal("overkill", 0.05)])
@pytest.mark.parametrize("n", [200, 5000])
def test_the_thresholds_range_is_that_of_plain_resampling(goal, n):
    rng = np.random.default_rng(0)
    ok, ng = rng.normal(0, 1, 2 * n), rng.normal(2, 1, n)
    plain = [
        curve(rng.choice(ok, 2 * n), rng.choice(ng, n)).threshold(goal)
        for _ in range(1000 if n < 1000 else 150)
    ]
    low, high = np.quantile(plain, [0.025, 0.975])
    assert threshold_range(curve(ok, ng), goal) == pytest.approx((low, high), abs=(high - low) / 3)


def test_the_band_holds_the_true_curve():
    from scipy.stats import norm

    def holds(seed):
        rng = np.random.default_rng(seed)
        band = curves.roc_band(curve(rng.normal(0, 1, 150), rng.normal(1.5, 1, 60)), "#000000")
        (x, back), (upper, lower) = (np.split(np.asarray(band[axis]), 2) for axis in "xy")
        true = norm.sf(norm.isf(0.1) - 1.5)
        return np.interp(0.1, back[::-1], lower[::-1]) <= true <= np.interp(0.1, x, upper)

    assert np.mean([holds(seed) for seed in range(200)]) >= 0.95


def test_the_scatter_keeps_its_axes_from_one_blend_to_the_next():
    data, ranges = blend.example("pictures"), []
    for weights in ((0.1, 3), (3, 0.1)):
        formula = Sum(tuple(Term(m, weight=w) for m, w in zip(data.models, weights, strict=True)))
        layout = scatter(data, data.models, formula, 30, formula.score(data.scores))["layout"]
        ranges.append([layout[name]["range"] for name in ("xaxis", "yaxis")])
    assert ranges[0] == ranges[1]
