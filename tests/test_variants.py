"""A threshold for each product variant, and rules that are for one product."""

import numpy as np
import pandas as pd
import pytest
from made import counted, saved

import blend
from blend.study import one_model, variants

LEVELS = {"cover": 0.0, "housing": 3.0, "bracket": 6.0}


def products(seed=0, n=1500, scarce=2, levels=LEVELS):
    rng = np.random.default_rng(seed)
    product, ng = rng.choice(list(levels), n), rng.random(n) < 0.25
    ng[np.flatnonzero(ng & (product == "bracket"))[scarce:]] = False
    score = pd.Series(product).map(levels) + rng.normal(4.0 * ng)
    table = {"id": [f"s{seed}-{number}" for number in range(n)], "product": product}
    return pd.DataFrame(table | {"label": np.where(ng, "NG", "OK"), "score": score})


def noticed(table):
    return [each.text for each in blend.findings(table) if each.code == "variants"]


def test_variants_that_differ_are_noticed_and_like_ones_are_not():
    assert "differ by 'product'" in noticed(products())[0]
    alike = dict.fromkeys(LEVELS, 0.0)
    assert sum(bool(noticed(products(seed, 600, 99, alike))) for seed in range(20)) <= 1


def test_two_ng_parts_still_give_a_sensible_threshold():
    for seed in range(8):
        made = blend.fit(blend.load(products(seed), variant="product"))
        own = made.summary()["variant_thresholds"]
        assert all(abs(own[name] - level - 2) < 0.7 for name, level in LEVELS.items())
        assert made.held_out.errors < blend.fit(products(seed)).held_out.errors / 4


@pytest.mark.parametrize("sign", [1, -1])
def test_the_printed_thresholds_give_the_counts_and_an_unknown_variant_never_passes(
    run, tmp_path, sign
):
    table = products().assign(score=lambda t: sign * t["score"])
    saved(tmp_path, "a.csv", table)
    lower = "" if sign > 0 else "--lower-is-ng score"
    made = run(f"fit a.csv --variant product {lower} --max-escape 0.05 --out r.json --json")[1]
    cuts = table["product"].map(made["variant_thresholds"])
    expected = counted(table["label"] == "NG", sign * table["score"] >= sign * cuts)
    assert made["status"] == "met" and expected == {name: made[name] for name in expected}
    assert expected["fp"] < 60

    lot = pd.DataFrame({"id": list("abcd"), "product": [" cover", "lid", None, "Cover"]})
    saved(tmp_path, "b.csv", lot.assign(score=-9.0 * sign))
    assert "no threshold for ('lid'" in run("apply r.json b.csv --out v.csv")[2]
    assert pd.read_csv("v.csv")["verdict"].tolist() == ["OK", "NG", "NG", "NG"]
    saved(tmp_path, "c.csv", table.drop(columns="product"))
    code, _, said = run("apply r.json c.csv --out v.csv")
    assert code == 2 and "'product'" in said


def test_a_variant_whose_only_lot_is_held_out_still_gets_a_threshold():
    table = products(scarce=999).sort_values("product")
    table["lot"] = table["product"] + np.where(
        table["product"] == "bracket", "", (np.arange(1500) % 6).astype(str)
    )
    data = blend.load(table, variant="product")
    assert blend.fit(data).held_out.overkill_rate < 0.06
    assert blend.fit(data, max_escape=0.05).summary()["variant_thresholds"].keys() == LEVELS.keys()


def test_each_threshold_moves_by_itself():
    study = blend.Study.of(blend.load(table := products(), variant="product"))
    before = variants.Split.of(one_model.draft(study))
    after = variants.Split.of(one_model.draft(before.with_threshold(study, "housing", 4.0)))
    assert after.thresholds == before.thresholds | {"housing": 4.0}
    expected = counted(
        table["label"] == "NG", table["score"] >= table["product"].map(after.thresholds)
    )
    dial = after.dial("cover")
    assert (
        vars(after.draft.counts)
        == vars(dial.curve.counts(dial.thresholds[0]) + dial.settled)
        == expected
    )


def test_a_rule_for_one_product_does_not_silently_judge_another(run, tmp_path):
    saved(tmp_path, "a.csv", products())
    saved(tmp_path, "b.csv", later := products(1))
    saved(tmp_path, "c.csv", later[later["product"] == "housing"])
    assert "whose 'product' is 'cover'" in run("fit a.csv --where product=cover --out r.json")[1]
    said = run("apply r.json b.csv --out v.csv")[2]
    assert "made only for parts" in said and "shifted" not in said
    passed = pd.read_csv("v.csv")["verdict"] == "OK"
    assert set(later.loc[passed, "product"]) == {"cover"}
    code, _, said = run("verify r.json c.csv --max-escape 0.1")
    assert code == 2 and "no evidence" in said


def test_a_column_that_the_user_names_otherwise_is_no_variant_or_severity():
    table = products().assign(severity=lambda t: t["score"] / 9)
    data = blend.load(table, scores=["score", "severity"], features=["product"])
    assert (data.models, list(data.features), data.roles) == (
        ["score", "severity"],
        ["product"],
        {},
    )


def test_codes_that_look_like_numbers_stay_as_written(run, tmp_path):
    codes = {"cover": "1.10", "housing": "1.1", "bracket": "007"}
    table = products().replace(codes).rename(columns={"product": "code"})
    table.to_csv(tmp_path / "a.csv", index=False)
    made = run("fit a.csv --score score --variant code --out r.json --json")[1]
    assert made["variant_thresholds"].keys() == set(codes.values())
    assert "needs the column" in run("fit lot1.csv --thresholds each --out r.json")[2]
