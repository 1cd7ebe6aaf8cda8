"""A candidate against the released rule, on the same parts."""

import numpy as np
import pandas as pd
import pytest
from made import saved
from scipy.stats import binomtest

import blend
from blend.study import releases
from blend.views import changing


def retrained(seed=0, old=3.0, new=4.5, n_ng=300, blind=0):
    rng = np.random.default_rng(seed)
    kinds = np.repeat(["crack", "dent", ""], [8, n_ng, 1500])
    ng = kinds != ""
    table = pd.DataFrame(
        {"id": [f"s{seed}-{n}" for n in range(len(ng))], "label": np.where(ng, "NG", "OK")}
    )
    table = table.assign(defect_type=kinds, old=rng.normal(old * ng), new=rng.normal(new * ng))
    table.loc[:7, ["old", "new"]] = 9.0
    table.loc[: blind - 1, "new"] = -1.0
    return table


def rule_of(table, column, threshold):
    return blend.fit(blend.load(table, scores=[column]), threshold=threshold).rule


RELEASED = rule_of(retrained(99), "old", 2.0)


def test_a_better_auc_does_not_hide_three_new_cracks(run, tmp_path):
    saved(tmp_path, "a.csv", table := retrained(blind=3))
    RELEASED.save(tmp_path / "r.json")
    words = "change r.json new a.csv --out c.html --save-candidate n.json"
    found = run(f"{words} --json")[1]
    ng, before, after = (
        table["label"] == "NG",
        table["old"] >= 2,
        table["new"] >= found["candidate_threshold"],
    )
    lists = {"newly_escaped": ng & before & ~after, "newly_caught": ng & ~before & after}
    lists |= {"newly_rejected": ~ng & ~before & after, "newly_passed": ~ng & before & ~after}
    assert {name: found[name] for name in lists} == {
        name: table["id"][rows].tolist() for name, rows in lists.items()
    }
    assert (before & ~ng).sum() == (after & ~ng).sum() and found["status"] == "not yet known"
    escaped, caught = len(found["newly_escaped"]), len(found["newly_caught"])
    assert run(words)[1].startswith(f"{escaped} NG parts newly escape: crack 3 of 8")
    assert "crack 3 of 8" in (tmp_path / "c.html").read_text("utf-8")
    fixed = run("change r.json n.json a.csv --json")[1]
    assert fixed["escape_p"] == pytest.approx(binomtest(escaped, escaped + caught).pvalue)
    assert (
        fixed["escape_p"] < found["escape_p"] < 0.05
        and fixed["newly_caught"] == found["newly_caught"]
    )


@pytest.mark.parametrize(
    ("table", "threshold", "judgement"),
    [
        (retrained(1), 2.0, ("better", "escapes")),
        (retrained(2, new=2.0), 2.0, ("worse", "escapes")),
        (retrained(3, old=9, new=9), 1.0, ("worse", "overkill")),
        (retrained(4, old=9, new=9), 3.5, ("better", "overkill")),
        (retrained(5, old=9, new=9, n_ng=10), 3.5, ("not yet known", "few_ng")),
        (retrained(6), 1.0, ("not yet known", "trade")),
        (retrained(7, blind=8), 2.0, ("worse", "kind")),
    ],
)
def test_the_judgement(table, threshold, judgement):
    found = blend.change(RELEASED, rule_of(retrained(98), "new", threshold), table)
    assert found.judgement == judgement and judgement[0] in changing.headline(found).lower()


def test_like_models_are_seldom_called_better_or_worse():
    found = [blend.change(RELEASED, "new", retrained(seed, new=3.0)).status for seed in range(60)]
    assert found.count("not yet known") >= 54


def test_a_blend_is_not_called_better_on_its_own_parts():
    data = blend.load(retrained(8), scores=["old", "new"])
    candidate = blend.fit(data, "logistic").rule
    assert blend.change(RELEASED, candidate, data).judgement == ("not yet known", "shaped")
    assert blend.change(RELEASED, candidate, retrained(9)).status == "better"
    blank = retrained(9).assign(new=lambda table: table["new"].mask(table.index < 8))
    assert blend.change(RELEASED, "new", blank).judgement == ("not yet known", "unscored")


def test_a_study_keeps_the_released_rules(run, tmp_path):
    saved(tmp_path, "a.csv", retrained(1))
    RELEASED.save(tmp_path / "r.json")
    for _ in range(2):
        assert run("change r.json new a.csv --release --study s.study")[0] == 0
    (_, first), (release, second) = releases.history(blend.Study.open("s.study"))
    assert (first, second.columns) == (RELEASED, ["new"]) and "Better" in release.note
    saved(tmp_path, "b.csv", retrained(1).assign(new=lambda table: -table["new"]))
    assert "looks reversed" in run("change r.json new b.csv")[2]
    assert run("change r.json new b.csv --lower-is-ng new --json")[1]["status"] == "better"
