"""A gross defect must not pass because a rule has learned that a high score can be harmless."""

from pathlib import Path

import numpy as np
import pytest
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
