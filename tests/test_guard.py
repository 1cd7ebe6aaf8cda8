"""A gross defect must not pass because a rule has learned that a high score can be harmless."""

from pathlib import Path

import numpy as np
import pytest
from made import dataset
from msgspec import structs
from test_contract import contrast, never_lets_go

import blend
from blend import Settings, Stages
from blend.rules.falling import unguarded

DATA = contrast(0)


@pytest.mark.parametrize("method", ["logistic", "curves", "smooth"])
def test_the_guard_is_what_stops_it_and_every_gross_part_is_rejected(method):
    rule = blend.fit(DATA, method).rule
    gross = {**DATA.columns, "b": np.full(len(DATA), 3 * DATA.scores["b"].max())}
    assert set(rule.verdicts(rule.formula.score(gross))) == {"NG"}
    if method != "smooth":
        bare = structs.replace(rule, formula=structs.replace(rule.formula, guard=None))
        assert "OK" in set(bare.verdicts(bare.formula.score(gross))) and unguarded(bare)


@pytest.mark.parametrize(
    "stages",
    [
        Stages(second="logistic"),
        Stages(second="curves", first="sum", inputs=("a",)),
        Stages(second="layer", first="logistic"),
        Stages(first="smooth"),
    ],
)
@pytest.mark.parametrize("method", ["two-stage", "one-stage"])
def test_stages_are_guarded_whichever_way_a_score_reaches_them(method, stages):
    rule = blend.fit(DATA, method, Settings(stages=stages)).rule
    never_lets_go(rule.formula, DATA)
    assert not unguarded(rule)


def test_a_stored_rule_without_the_guard_says_so_everywhere(run, tmp_path):
    rules = {path: blend.open_rule(path) for path in Path(__file__).parent.glob("rules/v1/*.json")}
    falling = [path for path, rule in rules.items() if unguarded(rule)]
    assert 0 < len(falling) < len(rules) / 2
    path = next(path for path in falling if path.name.startswith("b-"))
    for words in (
        ["apply", path, "--example", "b", "--out", "v.csv"],
        ["verify", path, "--example", "b", "--max-escape", "0.1"],
        ["export", path, "--to", "c", "--out", "rule.c"],
    ):
        assert "has no guard" in run(words)[2]
    assert "has no guard" in blend.report(path, blend.example("b"))


@pytest.mark.parametrize("method", ["logistic", "smooth"])
@pytest.mark.parametrize("kind", ["probability", "stray"])
def test_the_fence_can_be_reached_and_no_stray_part_carries_it_away(kind, method):
    rng = np.random.default_rng(0)
    ng, common = np.arange(700) < 100, rng.normal(size=700)
    a, b = common + 1.2 * ng + rng.normal(0, 0.2, 700), common + rng.normal(0, 0.2, 700)
    gross = 12.0
    if kind == "probability":
        a, b, gross = 1 / (1 + np.exp(-a)), 1 / (1 + np.exp(-b)), 1.0
    else:
        b[-1] = 40
    data = dataset(ng, a=a, b=b)
    rule = blend.fit(data, method).rule
    assert set(rule.verdicts(rule.formula.score({"a": a, "b": np.full(700, gross)}))) == {"NG"}
