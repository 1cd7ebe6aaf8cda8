"""An export that is given a file's cells as they stand judges each part as Blend does."""

import csv
import runpy

import numpy as np
import pandas as pd
import pytest
from made import saved
from test_export_runners import runner  # noqa: F401

import blend
from blend.rules.export import TARGETS, export
from blend.rules.export.steps import inputs_of

# ruff: noqa: F811 (a fixture is imported, then named as an argument)

N = 150
SPELLINGS = {
    "A": ["A", " A", "A ", "\xa0A", "A\u3000"],
    "line B": ["line B", " line  B", "line B\t"],
    "a": ["a"],
    "True": ["TRUE", "True", "true", " true"],
    "False": ["FALSE", "False", "false"],
}


def clean(n, seed):
    rng = np.random.default_rng(seed)
    line, wet = rng.choice(["A", "line B", "a"], n), rng.choice(["True", "False"], n)
    width = rng.normal(size=n).round(3)
    ng = rng.normal(size=n) + 2 * (line == "A") + 2 * (wet == "True") + width > 1.5
    width[rng.random(n) < 0.15] = np.nan
    score = rng.normal(1.0 * ng).round(3)
    table = {"label": np.where(ng, "NG", "OK"), "score": score, "width": width}
    return pd.DataFrame(table | {"station": line, "wet": wet})


@pytest.fixture(scope="module")
def rule():
    data = blend.load(clean(900, 0), features=["width", "station", "wet"])
    stages = blend.Stages(second="layer")
    return blend.fit(data, "two-stage", settings=blend.Settings(stages=stages)).rule


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def python(rule, folder):
    (folder / "rule.py").write_bytes(export(rule, "python"))
    return runpy.run_path(str(folder / "rule.py"))


def as_number(cell, otherwise):
    try:
        return float(cell)
    except ValueError:
        return otherwise


@pytest.mark.parametrize("target", TARGETS)
def test_spaces_case_and_words_for_a_gap(rule, runner, target, tmp_path):
    rng, table = np.random.default_rng(2), clean(N, 1)
    expected = blend.apply(rule, table).table()
    for name in ("station", "wet"):
        table[name] = [rng.choice(SPELLINGS[value]) for value in table[name]]
    table["width"] = (
        table["width"]
        .astype(object)
        .fillna(pd.Series(rng.choice(["n/a", "N/A", "-", " ", "null", "#N/A"], N)))
    )
    table.to_csv(path := tmp_path / "lot.csv", index=False)
    assert blend.apply(rule, path).table()["score"].equals(expected["score"])

    def given(cell, is_text):
        if is_text or target == "python":
            return cell
        return as_number(cell, cell if target == "excel" else np.nan)

    inputs = inputs_of(rule.formula)
    parts = [[given(row[each.column], each.is_text) for each in inputs] for row in rows_of(path)]
    scores, verdicts, checks = runner(target).judge(rule, parts)
    np.testing.assert_allclose(scores, expected["score"], rtol=1e-12)
    assert verdicts == list(expected["verdict"]) and checks.startswith("PASSED")
    assert {"station", "wet", "width"} <= set(rule.columns) and set(verdicts) == {"OK", "NG"}


def test_a_text_feature_with_none_of_the_rules_values_is_an_error(rule):
    lot = clean(N, 1)
    for judge in (blend.apply, blend.verify):
        with pytest.raises(blend.InputError, match="No part's 'station' has a value"):
            judge(rule, lot.assign(station="St. " + lot["station"]))
    assert len(blend.apply(rule, lot.replace({"a": "new"})).table()) == N


def test_python_makes_a_part_of_its_boxes_as_blend_does(tmp_path):
    rng = np.random.default_rng(0)
    ng = np.arange(200) < 80
    part = np.repeat(np.arange(200), rng.poisson(np.where(ng, 3, 0.7)))
    scores = {"a_score": rng.normal(5 + ng[part]), "b_score": rng.normal(9 - ng[part])}
    names = np.array([f"S{n}" for n in range(200)])
    boxes = saved(tmp_path, "boxes.csv", pd.DataFrame({"serial": names[part], **scores}))
    truth = saved(tmp_path, "truth.csv", pd.DataFrame({"serial": names, "label": ng * 1}))
    data = blend.load([boxes, truth], rows="views", no_row="passes", lower_is_ng="b_score")
    rule = blend.fit(data, "sum").rule
    code, rows = python(rule, tmp_path), rows_of(boxes)
    own = [code["score_rows"]([row for row in rows if row["serial"] == name]) for name in names]
    applied = blend.apply(rule, [boxes, truth]).table().set_index("serial").loc[names]
    np.testing.assert_allclose(own, applied["score"])
    assert {code["verdict"](own[n]) for n in set(range(200)) - set(part)} == {"OK"}
    for target in ("python", "c", "csharp"):
        assert b"same 'serial' are views of one part" in export(rule, target)


def test_python_turns_a_confidence_as_blend_does(tmp_path):
    rng = np.random.default_rng(0)
    ng = np.arange(200) < 80
    share = (1 / (1 + np.exp(-rng.normal(3 * ng - 1.5)))).round(4)
    table = {"label": np.where(ng, "NG", "OK"), "predicted": np.where(share > 0.5, "NG", "OK")}
    table["confidence"] = np.maximum(share, 1 - share).round(4)
    path = saved(tmp_path, "classes.csv", pd.DataFrame(table))
    code = python(blend.fit(path).rule, tmp_path)
    np.testing.assert_allclose([code["score"](row) for row in rows_of(path)], share)
    assert code["self_test"]() == 0


@pytest.mark.parametrize("target", ["python", "excel"])
def test_verdicts_as_a_model(runner, target):
    said = ["OK", "ok ", "Pass", "NG", "ng", "FAIL", "n/a"]
    table = pd.DataFrame({"truth": ["OK"] * 3 + ["NG"] * 4, "old": said})
    rule = blend.fit(blend.load(table, label="truth", scores="old")).rule
    verdicts = runner(target).judge(rule, [[word] for word in said])[1]
    assert verdicts == list(blend.apply(rule, table).table()["verdict"]) == list(table["truth"])
