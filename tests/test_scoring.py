"""Scores are worked out once, and never go stale."""

import numpy as np
from made import line

import blend
from blend.rules.formulas import Sum
from blend.rules.scoring import scores_on
from blend.rules.terms import Term


def test_remembered_scores_follow_the_formula_and_outlast_a_change_to_a_copy():
    data = line()
    for name in ("m0", "m0", "m1", "m0"):
        found = scores_on(Sum((Term(name),)), data)
        assert (found == data.scores[name]).all()
        found[:] = np.nan


def test_a_verdict_and_its_checks_score_the_parts_once(monkeypatch):
    rule, lot, sizes = blend.fit(line(), "sum", max_escape=0.2).rule, line(1), []
    score = Sum.score

    def counted(self, columns):
        sizes.append(len(columns["m0"]))
        return score(self, columns)

    monkeypatch.setattr(Sum, "score", counted)
    result = blend.verify(rule, lot)
    _ = result.findings, result.summary(), blend.apply(rule, lot).table()
    assert sizes == [len(lot)]
