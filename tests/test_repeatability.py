"""Agreement over repeats, against published values and plain recounts."""

import html

import numpy as np
import pandas as pd
import pytest
from made import saved
from scipy.stats import ttest_1samp
from sklearn.metrics import cohen_kappa_score

import blend
from blend.roc.agreement import fleiss_kappa


def runs(seed=0, parts=50):
    rng = np.random.default_rng(seed)
    part = np.repeat(np.arange(parts), 6)
    station = np.tile(np.repeat(["east", "west"], 3), parts)
    score = rng.normal(2.0 * (np.arange(parts) % 2))[part] + rng.normal(
        0.3 * (station == "west"), 0.3
    )
    table = {
        "serial": [f"S{n:03}" for n in part],
        "station": station,
        "run": np.tile([1, 2, 3], 2 * parts),
    }
    return pd.DataFrame(table | {"label": np.where(part % 2, "NG", "OK"), "score": score})


RULE = blend.fit(
    pd.DataFrame({"label": ["OK", "NG"] * 5, "score": np.arange(10.0)}), threshold=1.0
).rule
TABLE = runs()
FLAGGED = (TABLE["score"] >= 1).groupby(TABLE["serial"])
FLIPPING = set(FLAGGED.nunique().loc[lambda kinds: kinds > 1].index)


def test_jasps_attribute_agreement_study(run, shared):
    path = shared / "reference/jasp_attribute_agreement.csv"
    reading = ["--label", "Reference", "--ng", "Yes", "--score", "Results", "--part", "Part"]
    assert run(["fit", path, *reading, "--threshold", "0.5", "--out", "r.json"])[0] == 0
    found = run(["repeatability", "r.json", path, "--part", "Part", "--json"])[1]
    assert (found["parts"], found["agreeing"], found["right"]["count"]) == (15, 9, 7)
    assert (found["same"]["low"], found["same"]["high"]) == pytest.approx(
        (0.32287, 0.83664), abs=1e-5
    )
    each = [
        (s["station"], s["same"]["count"], s["right"]["count"], round(s["kappa_truth"], 6))
        for s in found["stations"]
    ]
    assert each == [("BL", 14, 11, 0.492308), ("EG", 14, 12, 0.612903), ("MH", 12, 9, 0.264151)]


def test_fleiss_kappa_of_two_runs_is_scotts_pi():
    # 20 pairs both OK, 15 both NG, 15 split: 0.7 agree, and chance gives 0.55² + 0.45².
    counts = np.repeat([[2, 0], [0, 2], [1, 1]], [20, 15, 15], axis=0)
    assert fleiss_kappa(counts) == pytest.approx((0.7 - 0.505) / 0.495)
    assert fleiss_kappa(counts[:20]) is None


def test_every_figure_can_be_recounted():
    found = blend.repeatability(RULE, TABLE).summary()
    ng, flagged = TABLE["label"] == "NG", TABLE["score"] >= 1
    assert set(found["flipping"]) == FLIPPING and found["agreeing"] == 50 - len(FLIPPING) < 45
    assert (found["miss"]["count"], found["false_alarm"]["count"]) == (
        (ng & ~flagged).sum(),
        (~ng & flagged).sum(),
    )
    assert found["kappa_truth"] == pytest.approx(cohen_kappa_score(ng, flagged))
    means = TABLE.pivot_table("score", "serial", "station")
    bias, test = found["stations"][1]["bias"], ttest_1samp(means["west"] - means["east"], 0)
    assert (bias["low"], bias["high"]) == pytest.approx(tuple(test.confidence_interval())) and bias[
        "clear"
    ]


@pytest.mark.parametrize("layout", ["columns", "station columns", "files", "no labels", "shuffled"])
def test_every_layout_gives_the_same_parts(run, tmp_path, layout):
    RULE.save(tmp_path / "r.json")
    table = TABLE.assign(run=np.tile(np.arange(1, 7), 50))
    names = [f"score_run{n}" for n in range(1, 7)]
    if layout == "station columns":
        names = [f"{station}_trial{n}" for station in ("east", "west") for n in (1, 2, 3)]
    wide = table.pivot(index=["serial", "label"], columns="run", values="score").set_axis(
        names, axis=1
    )
    tables = {
        "files": [rows[["serial", "label", "score"]] for _, rows in table.groupby("run")],
        "no labels": [table.drop(columns="label")],
        "shuffled": [table.sample(frac=1, random_state=0)],
    }.get(layout, [wide.reset_index()])
    files = [saved(tmp_path, f"run{n + 1}.csv", each) for n, each in enumerate(tables)]
    code, found, said = run(["repeatability", "r.json", *files, "--json"])
    assert code == 0, said
    assert (found["parts"], found["runs"], set(found["flipping"])) == (50, 300, FLIPPING)
    assert len(found["stations"]) == (0 if layout in ("columns", "files") else 2)


def test_the_band_holds_every_flip_and_a_run_without_a_score_does_not_pass(run, tmp_path):
    RULE.save(tmp_path / "r.json")
    saved(tmp_path, "a.csv", TABLE)
    assert (
        f"{len(FLIPPING)} of 50 parts changed"
        in run("repeatability r.json a.csv --out band.json")[1]
    )
    assert run("repeatability band.json a.csv --json")[1]["flipping"] == []
    assert f"{len(FLIPPING)} of 50 parts changed" in run("verify r.json a.csv --max-escape 0.5")[2]
    lowest = TABLE["score"].idxmin()
    gap = TABLE.assign(score=TABLE["score"].mask(TABLE.index == lowest))
    assert set(blend.repeatability(RULE, gap).table()["part"]) == FLIPPING | {
        TABLE["serial"][lowest]
    }
    code, _, said = run(["repeatability", "r.json", saved(tmp_path, "b.csv", TABLE[::6])])
    assert code == 2 and "more than once" in said


def test_one_report_covers_the_qualification_and_omits_no_lot(run, tmp_path):
    data = blend.simulate(blend.Simulation(300, 300, lots=30, variants=2, repeats=2, stations=2))
    saved(tmp_path, "a.csv", data.table())
    run("fit a.csv --rows repeats --variant variant --max-escape 0.1 --out r.json")
    fields = ["--field", "product=<b>Cover</b>", "--field", "model-version=7.1"]
    assert run(["report", "r.json", "a.csv", *fields, "--out", "r.html"])[0] == 0
    first, rest = (tmp_path / "r.html").read_text("utf-8").split('class="details"')
    details, appendix = html.unescape(rest).split('class="appendix"')
    assert all(
        s in first
        for s in (
            "&lt;b&gt;Cover",
            "7.1",
            "escapes at most 10%",
            "<td>variant 2</td>",
            "Approved by",
        )
    )
    assert (
        "Fleiss" in details
        and "station 2" in details
        and "<td>lot " not in details.split("Escaped parts")[0]
    )
    assert (
        all(f"<td>lot {n}</td>" in appendix for n in range(1, 31))
        and "the worst 12 of 30" in appendix
    )
    assert "Its fields are" in run("report r.json a.csv --field colour=red --out r.html")[2]


@pytest.mark.parametrize("others_flip", [True, False])
def test_a_run_without_a_score_does_not_widen_the_band(others_flip):
    table = TABLE if others_flip else TABLE[~TABLE["serial"].isin(FLIPPING)]
    gap = table.assign(score=table["score"].mask(table["score"] == table["score"].min()))
    found = blend.repeatability(RULE, gap)
    # The narrowest band holds one run.
    in_band = max(blend.repeatability(RULE, table).to_review.count, 1)
    assert found.flips.sum() == others_flip * len(FLIPPING) + 1
    assert found.to_review.count == in_band + 1
    assert not blend.repeatability(found.banded, gap).flips.any()
