"""A lower-is-NG model is seen and typed in its own units."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made import counted, saved, shop

import blend
from blend.study import one_model

TABLE = shop().drop(columns="result")
NG = TABLE["judge"] == 0
READ = "shop.csv --label judge --ng 0 --score gloss --lower-is-ng gloss"


@pytest.fixture(autouse=True)
def files(tmp_path):
    saved(tmp_path, "shop.csv", TABLE)
    saved(tmp_path, "positive.csv", TABLE.assign(gloss=TABLE["gloss"] + 10))


def cells(found):
    return {name: found[name] for name in ("tn", "fp", "fn", "tp")}


@pytest.mark.parametrize("threshold", [0.3, -0.3])
def test_a_given_threshold_flags_that_value_and_less(run, threshold):
    expected = counted(NG, TABLE["gloss"] <= threshold)
    (model,) = run(f"evaluate {READ} --threshold={threshold} --json")[1]["models"]
    made = run(f"fit {READ} --threshold={threshold} --out rule.json --json")[1]
    assert cells(model) == cells(made) == expected
    assert model["threshold"] == made["threshold"] == threshold
    assert f"At gloss ≤ {threshold}:" in run(f"evaluate {READ} --threshold={threshold}")[1]

    run("apply rule.json shop.csv --out out.csv")
    out = pd.read_csv("out.csv")
    assert counted(NG, out["verdict"] == "NG") == expected
    assert out["model_score"].to_numpy() == pytest.approx(TABLE["gloss"].to_numpy())

    run("report rule.json shop.csv --out report.html")
    report = Path("report.html").read_text("utf-8")
    assert f"NG when gloss ≤ {threshold}." in report and f"Threshold: {threshold}," in report
    assert f"<td>{TABLE['gloss'][NG].max():.6g}</td>" in report


@pytest.mark.parametrize("goal", ["--goal f1", "--max-escape 0", "--max-overkill 0"])
def test_a_shown_threshold_typed_back_gives_the_same_counts(run, goal):
    (shown,) = run(f"evaluate {READ} {goal} --json")[1]["models"]
    (typed,) = run(f"evaluate {READ} --threshold={shown['threshold']} --json")[1]["models"]
    assert cells(shown) == cells(typed) == counted(NG, TABLE["gloss"] <= shown["threshold"])


@pytest.mark.parametrize(
    "words",
    [
        "evaluate {} --threshold=-10.3",
        "fit {} --threshold=-10.3 --out rule.json",
        "stages {} --feature camera --stage-one-threshold=-10.3",
    ],
)
def test_a_negated_value_is_refused_with_the_upgrade_step(run, words):
    code, _, err = run(words.format(READ.replace("shop", "positive")))
    assert code == 2 and "give 10.3" in err and "change the sign" in err


def test_the_threshold_that_flags_nothing_reads_back_though_it_looks_negated():
    table = pd.DataFrame({"label": ["OK", "OK", "NG", "NG"], "s": [0.01, 0.9, 0.2, 0.7]})
    data = blend.load(table, lower_is_ng="s")
    (shown,) = blend.evaluate(data, max_overkill=0).models
    assert shown.threshold < 0
    assert blend.evaluate(data, threshold=shown.threshold).models[0].counts == shown.counts


def test_part_lists_and_stage_one():
    data = blend.load(
        TABLE, label="judge", ng=0, scores="gloss", lower_is_ng="gloss", features="camera"
    )
    study = one_model.with_threshold(blend.Study.of(data), "gloss", 0.3)
    escaped = one_model.draft(study).judged.mistakes(escapes=True)
    expected = TABLE[NG & (TABLE["gloss"] > 0.3)].sort_values("gloss", ascending=False)
    assert escaped.to_numpy().tolist() == expected[["id", "gloss"]].to_numpy().tolist()

    result = blend.stages(data, blend.Settings(stages=blend.Stages(threshold=0.9)))
    assert result.summary()["stage_one_threshold"] == 0.9
    assert np.array_equal(result.alarms, TABLE["gloss"] <= 0.9)
    listed = result.overturned_parts(rightly=True).set_index("part")["stage one"]
    assert listed.to_numpy() == pytest.approx(TABLE.set_index("id")["gloss"][listed.index])


def test_a_search_gives_per_model_thresholds_as_its_rule_reads_them(run):
    words = "shop.csv --label judge --ng 0 --lower-is-ng gloss --method thresholds"
    camera, gloss = run(f"search {words} --json")[1]["parameters"]
    made = run(f"fit {words} --out rule.json --json")[1]
    assert cells(made) == counted(NG, (TABLE["camera"] >= camera) | (TABLE["gloss"] <= gloss))
    assert re.search("camera ≥ .* or gloss ≤", run(f"fit {words} --out rule.json")[1])
