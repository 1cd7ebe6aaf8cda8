"""What every method promises."""

from dataclasses import replace

import numpy as np
import pytest
from made import dataset, line

import blend
from blend import Settings
from blend.analysis.holdout import Entry, Plan, Trial
from blend.methods.registry import METHODS
from blend.roc.confusion import Confusion
from blend.roc.goals import Goal
from blend.rules.falling import unguarded
from blend.rules.formulas import ranking
from blend.rules.rule import Rule
from blend.signoff.rule_for_goal import make_rule

pytestmark = pytest.mark.parametrize("name", METHODS)
DATA, NEW = line(0), line(1)


def cut(name, data, goal=Goal()):
    return METHODS[name].fit(data, Settings(seed=3)).cut(data, goal)


def test_the_same_seed_gives_the_same_rule(name):
    assert cut(name, line(0)) == cut(name, line(0))


def test_row_order_does_not_matter(name):
    assert cut(name, DATA.take(np.random.default_rng(0).permutation(len(DATA)))) == cut(name, DATA)


def test_column_order_does_not_matter(name):
    (formula, threshold), (other, other_threshold) = (
        cut(name, DATA),
        cut(name, DATA.only(DATA.models[::-1])),
    )
    assert threshold == other_threshold
    assert (formula.score(NEW.scores) == other.score(NEW.scores)).all()


def test_a_model_turned_round_gives_the_same_quality(name):
    turned = replace(
        DATA, scores={**DATA.scores, "m1": -DATA.scores["m1"]}, lower_is_ng=frozenset({"m1"})
    )
    assert blend.search(turned, name).auc == pytest.approx(blend.search(DATA, name).auc, abs=0.02)


def test_json_gives_back_the_rule_and_its_scores(name):
    rule = make_rule(DATA, name, Settings(), *cut(name, DATA), "best balance")
    opened = Rule.from_json(rule.to_json())
    assert opened == rule
    assert (opened.formula.score(NEW.scores) == rule.formula.score(NEW.scores)).all()


def test_a_held_out_part_cannot_change_its_folds_rule(name):
    plan, entry = Plan.of(DATA, 0, repeats=1), Entry(name, METHODS[name], Settings())
    rows = plan.dealt[0] == 0
    changed = replace(
        DATA, ng=DATA.ng ^ rows, scores={m: s + 99 * rows for m, s in DATA.scores.items()}
    )
    before, after = (
        [fit.formula for fit in Trial.of(entry, p.splits()[:2]).fits]
        for p in (plan, replace(plan, data=changed))
    )
    assert before[0] == after[0]
    # The other folds trained on the changed parts, unless the method learns next to nothing.
    assert before[1] != after[1] or name == "single"


@pytest.mark.parametrize("kind", ["escape", "overkill"])
def test_any_limit_can_be_reached(name, kind):
    fit = METHODS[name].fit(DATA, Settings())
    formula, threshold = fit.cut(DATA, Goal(kind))
    counts = Confusion.of(replace(fit, formula=formula).scores(DATA) >= threshold, DATA.ng)
    assert (counts.fn if kind == "escape" else counts.fp) == 0


def test_a_part_with_a_missing_score_never_passes(name):
    rule = make_rule(DATA, name, Settings(), *cut(name, DATA), "")
    for column in rule.columns:
        for gap in (np.nan, -np.inf):
            scores = rule.formula.score({**NEW.scores, column: np.full(len(NEW), gap)})
            assert set(rule.verdicts(scores)) == {"NG"}


AWKWARD = {
    "two parts": dataset([0, 1], a=[1, 2], b=[2, 1]),
    "one NG": dataset([0, 0, 0, 1], a=[1, 2, 3, 4], b=[0, 0, 1, 0]),
    "constant": dataset([0, 1] * 10, a=[5] * 20, b=[0] * 20),
    "wild": replace(
        DATA, scores={**DATA.scores, "m0": np.r_[-1.7e308, 1.7e308, DATA.scores["m0"][2:]]}
    ),
    "denormal": replace(DATA, scores={**DATA.scores, "m0": DATA.scores["m0"] * 1e-310}),
    "tiny": replace(DATA, scores={model: s * 1e-200 for model, s in DATA.scores.items()}),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_a_rule_that_can_be_saved(name, case):
    data = AWKWARD[case]
    rule = make_rule(data, name, Settings(), *cut(name, data), "")
    assert Rule.from_json(rule.to_json()) == rule
    assert np.isfinite(ranking(rule.formula, data.scores)).all()
    assert blend.search(data, name).auc >= (0.6 if len(data) > 100 else 0.5)


def test_a_search_gives_a_table_and_a_figure(name):
    found = blend.search(DATA, name)
    assert len(found.table()) == len(found.summary()["candidates"]) > 0
    assert found.figure().data


def contrast(seed, lower=False):
    """Two models share their noise, so a high `b` makes an NG part look safer."""
    rng = np.random.default_rng(seed)
    ng, shared = np.arange(500) < 150, rng.normal(size=500)
    a, b = 9 + shared + rng.normal(1.3 * ng, 0.4), 9 + shared + rng.normal(0, 0.4, 500)
    data = dataset(ng, a=a, b=-b if lower else b, c=rng.lognormal(0.3 * ng))
    return replace(data, lower_is_ng=frozenset("b" * lower))


def never_lets_go(formula, data):
    """No score falls, so no verdict turns to OK, wherever the threshold is."""
    before = formula.score(data.columns)
    for model in data.models:
        ok, last = data.oriented(model)[~data.ng], before
        for times in (0.51, 2, 30, 1e9):
            gross = np.maximum(data.oriented(model), ok.max() + times * (ok.max() - np.median(ok)))
            after = formula.score({**data.columns, model: data.sign(model) * gross})
            assert (after >= last - 1e-12).all(), (model, times)
            last = after


@pytest.mark.parametrize("lower", [False, True])
def test_a_score_beyond_the_ok_parts_never_makes_a_part_safer(name, lower):
    data = contrast(0, lower)
    rule = make_rule(data, name, Settings(), *cut(name, data), "")
    never_lets_go(rule.formula, data)
    assert not unguarded(rule)
