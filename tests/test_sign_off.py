import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made import dataset, line
from msgspec import structs
from scipy import stats

import blend
from blend import Settings
from blend.analysis.choice import candidates
from blend.methods.registry import Method
from blend.roc.confusion import Confusion
from blend.rules.record import Spec
from blend.signoff.verdict import Verdict
from blend.signoff.verify import verify

BIG = line(0, 1500, 700)


@pytest.fixture(scope="module")
def proven():
    return blend.fit(BIG, "linear", max_escape=0.03, tried=1)


def test_example_b_is_not_shown_and_says_how_many_more():
    data = blend.example("b")
    blended, single = (
        blend.fit(d, max_escape=0.02).summary() for d in (data, data.only(["model1"]))
    )
    assert (blended["status"], blended["more_ng_needed"]) == ("not shown", 149)
    assert (single["status"], single["more_ng_needed"]) == ("not shown", 124)


def test_twenty_five_new_ng_parts_without_a_miss():
    data = blend.example("b")
    new = replace(
        data,
        ids="new" + data.ids,
        scores={model: s + 0.5 * data.ng + 0.001 for model, s in data.scores.items()},
    )
    found = blend.verify(blend.fit(data, "sum"), new, max_escape=0.02).summary()
    assert (found["status"], found["fn"], found["more_ng_needed"]) == ("not shown", 0, 124)
    assert found["escape_high"] == pytest.approx(0.113, abs=5e-4)


@pytest.mark.parametrize(
    ("counts", "status"),
    [
        (Confusion(149, 0, 0, 100), "met"),
        (Confusion(148, 0, 0, 100), "not shown"),
        (Confusion(24, 1, 0, 100), "not shown"),
        (Confusion(20, 5, 0, 100), "not met"),
        (Confusion(500, 0, 4, 96), "not shown"),
        (Confusion(500, 0, 30, 70), "not met"),
        (Confusion(0, 0, 0, 100), "not shown"),
    ],
)
def test_status(counts, status):
    assert Verdict.of(counts, Spec(0.02, 0.05), "").status == status


def test_the_proof_parts_shape_neither_formula_nor_choice(monkeypatch):
    seen, fit = set(), Method.fit
    monkeypatch.setattr(
        Method, "fit", lambda self, data, *more: seen.update(data.ids) or fit(self, data, *more)
    )
    result = blend.fit(BIG, max_escape=0.03)
    unseen = BIG.take(np.flatnonzero(~BIG.ids.isin(seen)))
    assert result.rule.proof.counts == blend.verify(result, unseen).counts
    assert result.verdict.status == "met" and unseen.n_ng >= 350


def test_a_method_picked_by_looking_pays_with_a_wider_margin(proven):
    picked = blend.fit(BIG, "linear", max_escape=0.03)
    assert picked.rule.threshold < proven.rule.threshold and picked.verdict.status == "met"
    assert picked.summary()["tried"] == len(candidates(BIG)) + 2
    declared = "Declared by the user: 1 method or model was tried"
    assert declared in blend.report(proven, BIG) and declared not in blend.report(picked, BIG)


def test_an_edited_file_does_not_inherit_the_guarantee(proven):
    edited = structs.replace(proven.rule, threshold=proven.rule.threshold - 0.01)
    assert [verify(rule, BIG, own=True).status for rule in (proven.rule, edited)] == [
        "met",
        "not shown",
    ]


def test_corrected_labels_void_the_proof_that_rested_on_the_old_ones(proven):
    ng = BIG.ng.copy()
    ng[np.flatnonzero(~ng)[:40]] = True
    found = verify(proven.rule, replace(BIG, ng=ng), own=True)
    assert found.status != "met" and "other labels now" in found.summary()["basis"]


def test_old_parts_are_no_new_evidence_however_they_come_back(proven):
    shuffled = BIG.take(np.random.default_rng(0).permutation(len(BIG)))
    renamed = replace(shuffled, ids="x" + shuffled.ids).take(np.arange(1800))
    resaved = replace(
        BIG, scores={m: np.array([float(f"{v:.15g}") for v in s]) for m, s in BIG.scores.items()}
    )
    for old in (BIG, shuffled, renamed, BIG.take(np.arange(1500))):
        assert blend.verify(proven, old, max_escape=0.2).verdict.escape.total == 0
    assert blend.verify(proven, resaved, max_escape=0.2).status == "not shown"
    new = line(1, 10, 80)
    both = blend.load(
        pd.concat([BIG.table(), new.table().assign(id="n" + new.ids)]), scores=BIG.models
    )
    assert blend.verify(proven, both).verdict.escape.total == 80


def test_coarse_scores_of_a_new_lot_are_not_taken_for_old_parts():
    def lot(seed):
        data = line(seed, 900, 300, models=1)
        return replace(data, ids=f"lot{seed}" + data.ids, scores={"m0": data.scores["m0"].round(2)})

    assert blend.verify(blend.fit(lot(0)), lot(1), max_escape=0.1).verdict.escape.total == 300


def test_the_review_band_is_the_narrowest_that_meets_both_limits():
    data = line(2, 2000, 1000, models=1)
    result = blend.fit(data, max_escape=0.02, max_overkill=0.01, review=True)
    rule, s = result.rule, data.scores["m0"]
    fn, fp = (s[data.ng] < rule.review_from).sum(), (s[~data.ng] >= rule.threshold).sum()
    assert result.verdict.status == "met" and (result.counts.fn, result.counts.fp) == (fn, fp)
    for wrong, total, limit in ((fn, 1000, 0.02), (fp, 2000, 0.01)):
        assert (
            stats.binom.cdf(wrong, total, limit) <= 0.025 < stats.binom.cdf(wrong + 1, total, limit)
        )
    assert set(blend.apply(rule, data).table()["verdict"]) == {"OK", "REVIEW", "NG"}
    assert blend.fit(data, max_escape=0.02, max_overkill=0.01).verdict.status == "not met"


def test_a_defect_type_that_breaks_the_limit_is_pointed_out():
    ng = np.arange(1100) < 1000
    kinds = pd.Categorical(np.select([np.arange(1100) < 20, ng], ["crack", "dent"], None))
    data = replace(
        dataset(ng, s=np.where(np.arange(1100) < 8, 0, ng) + np.arange(1100) / 1e4),
        roles={"defect_type": kinds},
    )
    result = blend.verify(blend.fit(dataset([0, 1], s=[0, 1])), data, max_escape=0.02)
    crack = result.table().set_index("name").loc["crack"]
    assert result.status == "met" and "crack (8 of 20)" in result.findings[0].text
    assert (crack["low"], crack["high"]) == pytest.approx(
        tuple(stats.binomtest(8, 20).proportion_ci())
    )


def test_a_shift_is_noticed_and_a_cleaner_lot_is_not_one(proven):
    def shifted(data):
        return [f.column for f in blend.apply(proven, replace(data, ng=None)).findings]

    assert shifted(line(1, 1500, 700)) == shifted(line(2, 3000, 10)) == []
    lot = line(3, 1000, 10)
    for step in (10, -10):
        assert shifted(replace(lot, scores={**lot.scores, "m1": lot.scores["m1"] + step})) == ["m1"]


def test_ok_parts_alone_can_prove_an_overkill_limit():
    data = dataset([0] * 400, s=np.random.default_rng(0).normal(size=400))
    assert blend.fit(data, settings=Settings(), max_overkill=0.02).verdict.status == "met"
    with pytest.raises(blend.InputError, match="needs both OK and NG parts"):
        blend.fit(data, max_escape=0.02)


def test_the_report_holds_the_record_and_keeps_text_as_text():
    name = "</script><img src=x>"
    data = replace(
        BIG, name=name, ids=name + BIG.ids, roles={"group": pd.Categorical([name, "b"] * 1100)}
    )
    page = blend.report(
        blend.fit(data, "linear", max_escape=0.03, tried=1), data, line=blend.Line(0.01, 100, 2)
    )
    for text in (
        "Met: escapes at most 3%",
        data.digest,
        "Shipped PPM",
        "blend report rule.json",
        "Approved by",
    ):
        assert text in page
    assert name not in page and "&lt;/script&gt;&lt;img src=x&gt;p" in page


def lot(seed, n_ok=3000, n_ng=1500, digits=15, prefix="p"):
    data = line(seed, n_ok, n_ng, models=1)
    ids = pd.RangeIndex(1, len(data) + 1) if prefix is None else prefix + data.ids
    return replace(data, ids=ids, scores={"m0": data.scores["m0"].round(digits)})


def evidence(old, parts):
    verdict = blend.verify(
        blend.fit(old, goal="f1"), parts, max_escape=0.1, max_overkill=0.1
    ).verdict
    return verdict.overkill.total, verdict.escape.total


@pytest.mark.parametrize("digits", [0, 2, 3, 4, 15])
@pytest.mark.parametrize("prefix", ["p", "other", None])
def test_a_new_lot_counts_in_full_whatever_its_names_and_digits(digits, prefix):
    old = lot(0, digits=digits, prefix=prefix and "p")
    assert evidence(old, lot(1, digits=digits, prefix=prefix)) == (3000, 1500)
    assert evidence(old, lot(2, 50_000, 100, digits, prefix)) == (50_000, 100)


def test_old_parts_are_known_when_rounded_unnamed_clipped_or_few():
    old = lot(0, 600, 300)
    assert evidence(old, lot(0, 600, 300, digits=3)) == (0, 0)
    coarse = lot(0, 600, 300, 2, None)
    assert evidence(coarse, coarse.take(np.arange(1, 900))) == (0, 0)
    clipped = replace(old, scores={"m0": old.scores["m0"].clip(max=2.5)})
    assert evidence(clipped, replace(clipped, ids="cable/" + old.ids).take(np.arange(800))) == (
        0,
        0,
    )
    mixed = pd.concat([old.table().head(90), lot(1, 600, 300).table()]).drop(columns="id")
    assert evidence(old, blend.load(mixed)) == (600, 300)


def test_a_part_listed_six_times_is_one_part():
    repeated = lot(1, 100, 25).take(np.tile(np.arange(125), 6))
    assert evidence(lot(0), repeated) == (100, 25)
    assert blend.fit(repeated, max_escape=0.02).verdict.escape.more_needed == 124


def test_ok_parts_without_a_score_are_overkill():
    table = lot(1, 1000, 100).table()
    table.loc[table.index[table["label"] == "OK"][:400], "m0"] = np.nan
    found = blend.verify(blend.fit(lot(0)), table, max_overkill=0.15)
    assert (found.status, found.verdict.overkill.total) == ("not met", 1000)
    assert blend.fit(blend.load(table), max_overkill=0.15).verdict.status == "not met"


@pytest.mark.parametrize(
    ("lots", "spread", "least_met"), [(10, 0.7, 0), (60, 0.7, 0.9), (10, 0, 0.9)]
)
def test_lots_that_differ_do_not_break_the_guarantee(lots, spread, least_met):
    met, wrong = 0, 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        group = np.repeat(np.arange(lots), 30)
        scores = rng.normal(rng.normal(0, spread, lots)[group])
        result = blend.fit(dataset(group >= 0, group=group, s=scores), max_escape=0.05)
        met += result.verdict.status == "met"
        true_rate = stats.norm.cdf(result.rule.threshold / np.hypot(1, spread))
        wrong += result.verdict.status == "met" and true_rate > 0.05
    assert wrong <= stats.binom.ppf(0.99, 200, 0.05) and met >= least_met * 200


def test_a_misspelt_limit_is_refused(proven):
    with pytest.raises(TypeError, match="max_escapes"):
        blend.verify(proven, BIG, max_escapes=0.1)


def test_only_the_judge_makes_a_verdict_or_asks_a_ledger_for_a_proof():
    making = re.compile(r"\bVerdict(\.of|\.by)?\((?!\) as)|(?<!rule_choice)\.proved\(")
    root = Path(blend.__file__).parents[1]
    modules = [*root.glob("blend/**/*.py"), *root.glob("pages/**/*.py")]
    makers = [path for path in modules if making.search(path.read_text(encoding="utf-8"))]
    assert makers == [root / "blend" / "signoff" / "judging.py"]
