"""Limits for one defect type or severity, beside the overall one."""

import numpy as np
import pandas as pd
import pytest
from made import saved
from scipy.stats import beta, norm

import blend

MEANS = {"scratch": 5.0, "dent": 4.5, "crack": 2.5}


def defects(seed, n_ok=400, **counts):
    rng = np.random.default_rng(seed)
    kinds = rng.permutation([*np.repeat(list(counts), list(counts.values())), *[""] * n_ok])
    table = {"id": [f"s{seed}-{number}" for number in range(len(kinds))], "defect_type": kinds}
    table |= {"label": np.where(kinds == "", "OK", "NG")}
    return pd.DataFrame(table | {"score": rng.normal([MEANS.get(kind, 0) for kind in kinds])})


def test_none_may_escape_moves_the_threshold_and_is_called_an_observation(run, tmp_path):
    saved(tmp_path, "a.csv", table := defects(0, scratch=600, crack=10))
    cracks = table.loc[table["defect_type"] == "crack", "score"]
    plain = run("fit a.csv --max-escape 0.03 --out plain.json --json")[1]
    assert plain["status"] == "met" and (cracks < plain["threshold"]).sum() >= 3
    words = "fit a.csv --max-escape 0.03 --max-escape Crack=0 --out r.json"
    made = run(f"{words} --json")[1]
    assert made["status"] == "met" and made["threshold"] <= cracks.min()
    assert "an observation, not a guarantee" in run(words)[1]
    given = run(f"{words} --threshold {plain['threshold']} --json")[1]
    assert given["status"] == "not met"
    assert given["types"][0]["escaped"] == (cracks < plain["threshold"]).sum()


def test_a_scarce_type_asks_for_its_own_parts_and_they_add_up(run, tmp_path):
    saved(tmp_path, "a.csv", defects(1, scratch=400, crack=20))
    saved(tmp_path, "b.csv", defects(2, 50, crack=39))
    words = "fit a.csv --max-escape 0.02 --max-escape crack=0.05 --out r.json --study s.study"
    said = run(words)[1]
    assert "Not proven" in said and "takes 39 more parts with 'crack'" in said
    run("verify r.json b.csv --study s.study")
    made = run("fit s.study --out final.json --json")[1]
    crack = made["types"][0]
    assert (made["status"], crack["parts"], crack["escaped"]) == ("met", 59, 0)
    assert made["ng_counted"] == 420 and "for those limits alone" in made["basis"]
    assert crack["escape_high"] == pytest.approx(beta.ppf(0.95, 1, 59))
    assert "<strong>Met: " in blend.report("final.json", "a.csv")


def test_all_limits_together_keep_the_confidence():
    limits, wrong, met = {"crack": 0.1, "dent": 0.01}, 0, 0
    for seed in range(150):
        data = blend.load(defects(seed, 100, scratch=300, dent=300, crack=60))
        made = blend.fit(data, max_escape=0.02, max_escape_by_type=limits)
        true = {kind: norm.cdf(made.rule.threshold - mean) for kind, mean in MEANS.items()}
        overall = np.average(list(true.values()), weights=[300, 300, 60])
        met += (is_met := made.verdict.status == "met")
        wrong += is_met and (overall > 0.02 or any(true[kind] > limits[kind] for kind in limits))
    assert met > 130 and wrong <= 12


def test_a_blend_holds_an_observation_on_the_parts_that_shaped_it_too():
    table = defects(3, scratch=300, crack=12)
    table["second"] = table["score"] + np.random.default_rng(0).normal(size=len(table))
    data = blend.load(table, scores=["score", "second"])
    for limit in (0.05, 0.001, None):
        made = blend.fit(data, max_escape=limit, max_escape_by_type={"crack": 0})
        verdicts = blend.apply(made.rule, data).table()["verdict"]
        assert set(verdicts[table["defect_type"] == "crack"]) == {"NG"}
        assert made.summary()["types"][0]["parts"] == 12
    assert not made.verdict.is_plain_success


def test_escapes_without_a_type_withhold_the_verdict():
    rule = blend.fit(defects(4, crack=50), threshold=1.5).rule
    lot = defects(5, crack=100)
    lot.loc[lot["score"] < 1.5, "defect_type"] = ""
    for rate in (0, 0.05):
        found = blend.verify(rule, lot, max_escape_by_type={"crack": rate})
        assert found.status == "not shown" and found.verdict.types[0].hangs_on_untyped


def test_a_severity_takes_a_limit_and_a_misspelt_name_is_refused(run, tmp_path):
    table = defects(6, scratch=200, crack=10)
    grades = table["defect_type"].map({"crack": "critical", "scratch": "minor"})
    saved(tmp_path, "a.csv", table.assign(severity=grades))
    assert (
        run("fit a.csv --max-escape critical=0 --out r.json --json")[1]["types"][0]["parts"] == 10
    )
    for words, said in [
        ("fit a.csv --max-escape crak=0 --out r.json", "no NG part has that type"),
        ("fit lot1.csv --max-escape crack=0 --out r.json", "no defect type or severity"),
        (
            "fit a.csv --max-escape crack=0 --max-escape crack=0.1 --out r.json",
            "one limit for each",
        ),
        ("evaluate a.csv --max-escape crack=0", "belongs to a specification"),
    ]:
        code, _, error = run(words)
        assert code == 2 and said in error


def test_a_lot_of_one_type_never_proves_the_limit_on_all(run, tmp_path):
    saved(tmp_path, "a.csv", defects(7, scratch=100, crack=100))
    saved(tmp_path, "b.csv", defects(8, 0, scratch=150))
    run("fit a.csv --threshold 2 --max-escape 0.05 --max-escape scratch=0.05 --out r.json")
    for more in ("", "--study s.study"):
        found = run(f"verify r.json b.csv {more} --json")[1]
        assert found["status"] != "met" and found["types"][0]["status"] == "met"
        assert found["proven_threshold"] is None


def test_a_type_that_breaks_the_overall_limit_is_on_the_reports_first_page():
    data = blend.load(defects(0, scratch=900, crack=10))
    made = blend.fit(data, threshold=2.6, max_escape=0.03, tried=1)
    first_page = blend.report(made, data).partition("<h2>")[0]
    assert made.verdict.status == "met"
    assert "clearly over its limit for" in first_page and "crack" in first_page
