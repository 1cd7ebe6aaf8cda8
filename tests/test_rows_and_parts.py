"""A row is not a part: views, repeats, parts with no row, and where a lot comes from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made import pairwise_auc, saved
from scipy import stats

import blend
from blend.analysis.evaluate import mistakes
from blend.data.folds import deal
from blend.rules.rule import Rule
from blend.views.report import report


def pictures(seed=0, n_ok=60, n_ng=40, views=3, alike=0.9):
    rng = np.random.default_rng(seed)
    ng = np.arange(n_ok + n_ng) < n_ng
    own = rng.normal(size=len(ng)) * alike**0.5 + 2 * ng
    score = own[:, None] + rng.normal(size=(len(ng), views)) * (1 - alike) ** 0.5
    serial = np.repeat([f"P{seed}x{n:04}" for n in rng.permutation(len(ng))], views)
    view = np.tile(np.arange(1, views + 1), len(ng)).astype(str)
    label = np.where(ng, "NG", "OK").repeat(views)
    return pd.DataFrame({"serial": serial, "view": view, "label": label, "score": score.ravel()})


SHAPES = {
    "a repeating id": lambda t: t,
    "a serial beside a path": lambda t: t.assign(image=[f"img/{n}.png" for n in range(len(t))]),
    "any heading, if the rows share their fate": lambda t: t.rename(
        columns={"serial": "panel"}
    ).assign(image=[f"img/{n}.png" for n in range(len(t))]),
    "the camera and the time in the name": lambda t: t.assign(
        serial=t["serial"] + "_cam" + t["view"] + [f"_2026030110{n:04}.png" for n in range(len(t))]
    ),
    "the camera in the name": lambda t: t.assign(serial=t["serial"] + "_cam" + t["view"]),
    "a file for each side": lambda t: t.assign(
        serial=t["serial"] + "-" + t["view"].map({"1": "top", "2": "left", "3": "back"}) + ".jpg"
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_of_one_part_are_noticed_kept_together_and_rolled_up(shape):
    table = pictures()
    shuffled = SHAPES[shape](table).drop(columns="view").sample(frac=1, random_state=0)
    data = blend.load(shuffled)
    assert data.physical == (40, 60) and "several_rows" in [note.code for note in data.notes]
    folds = pd.Series(deal(data, 5, 0)).groupby(table["serial"][shuffled.index].to_numpy())
    assert folds.nunique().max() == 1

    worst = table.groupby(["label", "serial"])["score"].max()
    result = blend.evaluate(blend.load(shuffled, rows="views")).summary()
    assert (result["n_ng"], result["n_ok"]) == (40, 60)
    assert result["models"][0]["auc"] == pytest.approx(pairwise_auc(worst["OK"], worst["NG"]))


def test_a_set_of_cameras_shows_the_part_where_only_one_view_is_labelled_ng():
    table = pictures().rename(columns={"serial": "panel"})
    table = table.assign(
        image=[f"{n}.png" for n in range(300)],
        label=table["label"].where(table["view"] == "2", "OK"),
    )
    assert blend.load(table).physical == (40, 60)


@pytest.mark.parametrize("heading", ["part_no", "tray_id", "operator"])
def test_parts_that_only_share_a_tray_or_a_type_are_not_one(heading):
    table = pictures(views=1).sample(frac=1, random_state=0)
    data = blend.load(table.assign(**{heading: [f"T{n // 4}" for n in range(100)]}), rows="views")
    assert len(data) == 100 and any("No part was found in several" in n.text for n in data.notes)


def test_a_remark_that_goes_with_the_label_names_no_part():
    table = pictures(views=1)
    remarks = np.where(table["label"] == "NG", [f"fault {n % 8}" for n in range(100)], "fine")
    assert blend.load(table.assign(remark=remarks)).part is None


def test_a_part_is_ng_if_any_view_is_and_unscored_if_any_view_is():
    table = pd.DataFrame(
        {
            "serial": list("aabbccdd"),
            "label": ["OK", "NG", "OK", "OK", "OK", "OK", "NG", "NG"],
            "gloss": [5, 1, 7, 8, 6, np.nan, 2, 3],
        }
    )
    data = blend.load(table, rows="views", lower_is_ng="gloss")
    assert list(zip(data.ids, data.ng, data.scores["gloss"], strict=True)) == [
        ("a", True, 1),
        ("b", False, 7),
        ("d", True, 2),
    ]
    assert list(data.left_out["part"]) == ["c"]


@pytest.mark.parametrize("rows", [None, "repeats"])
def test_copies_of_a_row_add_no_evidence(rows):
    once = pictures(views=1).drop(columns="view")
    thrice = pd.concat([once.assign(score=once["score"] + n * 1e-9) for n in range(3)])
    plain, copied = blend.load(once), blend.load(thrice, rows=rows)
    one, three = (blend.evaluate(data).summary()["models"][0] for data in (plain, copied))
    for name in ("escape_interval", "overkill_interval", "auc_low"):
        assert three[name] == pytest.approx(one[name], abs=1e-3)
    verdicts = [blend.fit(data, max_escape=0.1).summary() for data in (plain, copied)]
    assert verdicts[0]["escape_high"] == verdicts[1]["escape_high"]
    assert blend.fit(copied, max_escape=0.05).summary()["status"] == "not shown"
    other = blend.fit(pictures(1, views=1), threshold=1.0).rule
    bounds = [blend.verify(other, d, max_escape=0.3).summary() for d in (plain, copied)]
    assert bounds[0]["escape_high"] == bounds[1]["escape_high"]


def test_the_promise_holds_on_repeated_runs():
    """Taken for independent parts, such rows break a 95% promise far too often."""
    broken = 0
    for seed in range(200):
        data = blend.load(pictures(seed, 20, 80, 5), rows="repeats")
        made = blend.fit(data, max_escape=0.1)
        assert made.verdict.status == "met"
        broken += stats.norm.cdf(made.rule.threshold - 2) > 0.1
    assert broken <= stats.binom.ppf(0.99, 200, 0.05)


def test_the_rule_carries_how_rows_make_a_part(tmp_path):
    rule = blend.fit(blend.load(pictures(), rows="views")).rule
    rule = Rule.from_json(rule.to_json())
    lot = pictures(1)
    applied = blend.apply(rule, lot).table().set_index("serial")
    assert applied["score"].to_dict() == lot.groupby("serial")["score"].max().to_dict()
    assert "are views of one part" in report(blend.verify(rule, lot, max_escape=0.3))
    with pytest.raises(blend.InputError, match="serial"):
        blend.apply(rule, lot.drop(columns="serial"))


@pytest.fixture
def detector(tmp_path):
    """It finds nothing on 10 of the 50 NG parts, and on 80 of the 100 OK parts."""
    names = [f"P{n}" for n in range(150)]
    scores = np.r_[np.linspace(0.5, 0.99, 40), np.linspace(0.25, 0.6, 20)]
    found = pd.DataFrame({"id": names[10:70], "score": scores})
    truth = pd.DataFrame({"id": names, "label": ["NG"] * 50 + ["OK"] * 100})
    return [saved(tmp_path, "found.csv", found), saved(tmp_path, "truth.csv", truth)]


def test_what_no_row_means_is_asked(detector):
    with pytest.raises(blend.InputError, match="--no-row"):
        blend.load(detector)
    assert blend.load(detector, no_row="unscored").n_ng == 40
    assert blend.load(detector, no_row="passes").n_ng == 50


@pytest.mark.parametrize("goal", [{"max_escape": 0.1}, {"threshold": -5}, {"max_overkill": 0.9}])
def test_no_threshold_catches_a_part_that_has_no_row(detector, goal):
    data = blend.load(detector, no_row="passes")
    assert blend.evaluate(data, **goal).models[0].counts.fn == 10
    made = blend.fit(data, **goal)
    assert made.counts.fn == 10
    assert "max_escape" not in goal or made.verdict.status != "met"


@pytest.mark.parametrize("method", ["single", "auto"])
def test_a_part_counts_if_it_lacks_only_a_score_that_the_rule_does_not_read(method):
    rng = np.random.default_rng(0)
    ng = np.arange(1200) < 700
    score = rng.normal(4.0 * ng)
    spare = np.where(ng & (score < 3), np.nan, rng.normal(size=1200))
    data = blend.load(pd.DataFrame({"label": ng * 1, "score": score, "score_b": spare}))
    settings = blend.Settings(model="score") if method == "single" else None
    made = blend.fit(data, method, settings=settings, max_escape=0.05)
    assert made.rule.columns == ["score"] and made.counts.n_ng == 700 > data.n_ng
    assert np.mean(score[ng] < made.rule.threshold) <= 0.05
    assert blend.verify(made.rule, data).counts == made.counts


def test_a_model_that_is_turned_or_dropped_later_stays_so_beside_unscored_parts():
    table = pictures(n_ng=200, views=1).assign(gloss=lambda t: -t["score"]).drop(columns="view")
    table.loc[5, "gloss"] = np.nan
    data = blend.load(table, scores=["score", "gloss"])
    turned = replace(data.only(["gloss"]), lower_is_ng=frozenset(["gloss"]))
    rule = blend.fit(turned, max_escape=0.1).rule
    assert rule.columns == rule.lower_is_ng == ["gloss"]


def test_a_detectors_study_opens_as_it_was_saved(detector, tmp_path):
    before = blend.evaluate(
        blend.load(detector, no_row="passes"), study=tmp_path / "a.study", max_escape=0.1
    )
    after = blend.evaluate(tmp_path / "a.study")
    assert after.summary() == before.summary() and after.models[0].counts.fn == 10


@pytest.mark.parametrize("source", ["date", "file"])
def test_a_lot_may_be_a_date_or_a_file(tmp_path, source):
    lots = [pictures(day, views=1).drop(columns="view") for day in range(4)]
    if source == "date":
        given = pd.concat(lot.assign(date=f"2026-03-0{n + 1}") for n, lot in enumerate(lots))
    else:
        given = [saved(tmp_path, f"lot{n}.csv", lot) for n, lot in enumerate(lots)]
    assert pd.Series(blend.load(given).group).value_counts().tolist() == [100] * 4


def test_columns_without_a_role_stay_with_the_part(tmp_path):
    table = pictures(views=1).drop(columns="view")
    table["remark"] = "see " + table["serial"]
    table.loc[3, "score"], table["seldom"] = np.nan, np.where(table.index == 50, "wiped", "")
    path = saved(tmp_path, "lot.csv", table)
    blend.evaluate(path, study=tmp_path / "a.study")
    data = blend.Study.open(tmp_path / "a.study").data
    applied = blend.apply(blend.fit(data).rule, path).table()
    escaped = mistakes(data, data.scores["score"], 1.5, escapes=True)
    assert f"see {escaped['part'][0]}" in report(blend.verify(blend.fit(data, threshold=1.5), data))
    for listed in (data.table(), applied, escaped, data.left_out):
        assert len(listed) and list(listed["remark"]) == [f"see {n}" for n in listed.iloc[:, 0]]
