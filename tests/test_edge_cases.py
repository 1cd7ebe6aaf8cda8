"""Inputs that have broken other ROC tools."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from made import curve, dataset
from sklearn.metrics import roc_auc_score

import blend
from blend.analysis.holdout import HeldOut, placements
from blend.data.folds import deal
from blend.rules.formulas import Sum
from blend.rules.terms import Term


def only(data, **goal):
    return blend.evaluate(data, **goal).summary()["models"][0]


def test_a_tie_counts_half_in_any_row_order():
    for rows in permutations([(0, 0.5), (1, 0.9), (1, 0.5)]):
        ng, s = zip(*rows, strict=True)
        assert only(dataset(ng, s=s))["auc"] == 0.75
    for ng in ([0, 1], [1, 0]):
        found = only(dataset(ng, s=[0.5, 0.5]))
        assert (found["auc"], found["average_precision"]) == (0.5, 0.5)


def test_a_score_at_the_threshold_is_flagged():
    data = dataset([0, 0, 1, 1], s=[0.1, 0.2, 0.6, 0.9])
    assert only(data, threshold=0.6)["fn"] == 0
    verdicts = blend.apply(blend.fit(data, threshold=0.6), data).table()["verdict"]
    assert list(verdicts) == ["OK", "OK", "NG", "NG"]


def test_the_shown_threshold_separates_close_scores():
    assert 0.99991 < float(str(only(dataset([0, 1], s=[0.99991, 0.99996]))["threshold"])) <= 0.99996


def test_float16_scores_are_counted_in_full():
    frame = pd.DataFrame(
        {"label": np.repeat([0, 1], 3000), "score": np.repeat([0.25, 0.75], 3000).astype("float16")}
    )
    found = only(blend.load(frame))
    assert (found["tp"], found["auc"]) == (3000, 1)


def test_missing_scores_are_named_and_never_pass():
    frame = pd.DataFrame(
        {
            "id": list("abcdefg"),
            "label": [0, 0, 1, 1, 0, 1, 0],
            "score": [0.1, 0.2, 0.8, 0.9, None, np.inf, -np.inf],
        }
    )
    data = blend.load(frame)
    assert list(data.left_out["part"]) == ["e", "f", "g"]
    assert list(blend.apply(blend.fit(data), data).table()["verdict"]) == ["OK", "OK", *["NG"] * 5]


def test_a_fold_of_ok_parts_stays_out_of_the_mean():
    folds = [
        placements(Sum((Term("a"),)), dataset(ng, a=[1, 2, 3]))
        for ng in ([0, 0, 0], [0, 1, 0], [0, 0, 1])
    ]
    assert HeldOut(folds).auc == 0.75


def test_only_ok_parts():
    data = dataset([0] * 4, s=[1, 2, 3, 4])
    none, quarter = only(data, max_overkill=0), only(data, max_overkill=0.25)
    assert none["threshold"] > 4 and 3 < quarter["threshold"] <= 4
    assert none["escape_rate"] is none["auc"] is None
    with pytest.raises(blend.InputError, match="needs both OK and NG parts"):
        only(data, goal="f1")


def test_one_ng_part_has_an_auc_without_an_interval():
    found = only(dataset([0, 0, 0, 1], s=[1, 2, 4, 3]))
    assert found["auc"] == pytest.approx(2 / 3)
    assert found["auc_low"] is None and "two NG parts" in found["auc_remark"]


def test_perfect_separation_is_not_certainty():
    found = only(dataset([0] * 5 + [1] * 5, s=range(10)))
    assert found["auc"] == 1 and found["auc_low"] == pytest.approx(0.478, abs=1e-3)


def test_a_reversed_model_is_flipped_only_on_request():
    frame = pd.DataFrame({"label": [1, 1, 0, 0], "score": [0.1, 0.2, 0.8, 0.9]})
    assert only(blend.load(frame))["auc"] == 0
    assert "reversed" in [finding.code for finding in blend.findings(blend.load(frame))]
    flipped = blend.load(frame, lower_is_ng=["score"])
    assert only(flipped)["auc"] == 1
    assert list(blend.apply(blend.fit(flipped), blend.load(frame)).table()["verdict"]) == [
        "NG",
        "NG",
        "OK",
        "OK",
    ]


def test_the_smallest_curve():
    fp, tp = curve([0.3], [0.9]).corners()
    assert list(zip(fp, tp, strict=True)) == [(0, 0), (0, 1), (1, 1)]
    assert 0.9 < curve([0.3], [0.9]).just_under(np.inf) < 2


def test_identical_models():
    data = dataset([0, 1, 0, 1, 1], a=[1, 2, 3, 4, 5], b=[1, 2, 3, 4, 5])
    assert blend.evaluate(data).summary()["pairs"][0]["p"] == 1
    assert "identical" in [finding.code for finding in blend.findings(data)]


@pytest.mark.parametrize("unit", [1, 0.01])
def test_each_cell_has_exactly_its_rules_auc(unit):
    rng = np.random.default_rng(0)
    ng = rng.random(200) < 0.4
    a, b = (rng.integers(0, 7, 200) + ng * rng.integers(0, 3, 200) for _ in "ab")
    data = dataset(ng, a=a * unit, b=b * unit)
    grid = blend.search(data, "linear").candidates
    for i, j in np.ndindex(30, 30):
        s = grid.formula(i, j).score(data.scores)
        assert grid.values[i, j] == curve(s[~ng], s[ng]).auc
        if unit == 1 and (i + j) % 7 == 0:
            assert grid.values[i, j] == pytest.approx(roc_auc_score(ng, (i + 1) * a + (j + 1) * b))


def test_folds_of_a_sorted_file_hold_both_classes():
    data = blend.example("b")
    assert pd.crosstab(deal(data, 5, 0), data.ng).to_numpy().tolist() == [[5, 5]] * 5
