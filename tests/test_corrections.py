"""Corrections change every figure, stay in the study, and never hide behind a verdict."""

import html

import numpy as np
import pandas as pd
import pytest
from made import line, saved, shop

import blend
from blend.data import drawn
from blend.study import correcting, intake, sources
from blend.study.sign_off import rule_verdict


def faint(seed=0):
    """Six NG parts score like OK ones."""
    rng = np.random.default_rng(seed)
    ng = rng.permutation(np.arange(600) < 200)
    table = pd.DataFrame(
        {"id": [f"s{seed}-{n}" for n in range(600)], "label": np.where(ng, "NG", "OK")}
    )
    table["score"] = rng.normal(7.0 * ng)
    table.loc[np.flatnonzero(ng)[::34], "score"] -= 7
    return table


def escapes(table):
    return table.loc[(table["label"] == "NG") & (table["score"] < 3.5), "id"].tolist()


def test_the_wrong_labels_of_the_example_come_first():
    data = blend.example("pictures")
    wrong = np.flatnonzero(data.labels != (drawn.defects() >= 0))
    first = correcting.likeliest_wrong(blend.Study.of(data)).shelves["suspects"][:12]
    assert len(wrong) == 5 and len(set(wrong) & set(first)) >= 4


def test_a_corrected_study_equals_a_corrected_file_and_says_so(run, tmp_path):
    path = saved(tmp_path, "a.csv", table := faint())
    before, study = path.read_bytes(), sources.study_of(path, keep=True)
    *relabelled, excluded = escapes(table)
    for part in relabelled:
        study = study.correct(part, "OK", "=no defect <b>")
    study.correct(excluded, "excluded", "blurred").save("s.study")
    edited = table.assign(label=table["label"].mask(table["id"].isin(relabelled), "OK"))
    saved(tmp_path, "b.csv", edited[edited["id"] != excluded])
    assert run("evaluate s.study --json")[1]["models"] == run("evaluate b.csv --json")[1]["models"]

    words = "fit s.study --max-escape 0.02 --out r.json"
    made = run(f"{words} --json")[1]
    assert (made["status"], made["corrections"], made["status_without_corrections"]) == (
        "met",
        6,
        "not shown",
    )
    assert "rests on 6 corrections" in next(
        line for line in run(words)[1].splitlines() if line.startswith("Met")
    )
    run("report r.json s.study --out r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert html.escape("=no defect <b>") in page and "6 of 200 NG parts escape" in page
    assert 'data-tone="warning">' in page and path.read_bytes() == before
    assert len(blend.apply("r.json", "s.study").table()) == 600
    assert blend.fit(blend.load("s.study"), max_escape=0.02).summary()["corrections"] == 6


def test_corrections_outlast_another_reading_and_can_be_taken_back(tmp_path):
    study = sources.study_of(
        saved(tmp_path, "a.csv", shop()),
        label="judge",
        ng="0",
        scores=["camera", "gloss"],
        keep=True,
    )
    n_ng, part = study.data.n_ng, study.data.ids[study.data.labels][0]
    once = study.correct(part, "OK", "seen")
    for changed in (
        intake.with_direction(once, "gloss", lower=True),
        intake.without_column(once, "camera"),
        sources.corrected(once, scores=["gloss"]),
    ):
        assert (changed.data.n_ng, len(changed.data.corrections)) == (n_ng - 1, 1)
        assert correcting.without(changed, *correcting.corrections(changed)).data.n_ng == n_ng
    assert correcting.corrections(once.correct(part, "NG", "a slip")) == []
    assert correcting.table(once.correct(part, "excluded", "gone")).to_numpy().tolist() == [
        [part, "NG", "excluded", "gone", "a.csv"]
    ]
    for arguments in ((part, "OK", " "), ("nobody", "OK", "seen"), (part, "good", "seen")):
        with pytest.raises(blend.InputError):
            study.correct(*arguments)


def test_a_correction_finds_its_lot_where_lots_reuse_names(run, tmp_path):
    first, lot = faint(1), faint(2).assign(id=faint(1)["id"])
    saved(tmp_path, "a.csv", first), saved(tmp_path, "b.csv", lot)
    run("fit a.csv --threshold 3.5 --max-escape 0.02 --out r.json --study s.study")
    run("verify r.json b.csv --study s.study")
    study = blend.Study.open("s.study")
    data = rule_verdict.signed(study).verification.data
    row = 600 + lot.index[lot["id"] == escapes(lot)[0]][0]
    verdict = rule_verdict.signed(
        correcting.with_correction(study, correcting.correction(data, row, "OK", "seen"))
    ).verdict
    assert [(line.counts.fn, line.corrected) for line in verdict.ledger] == [(7, 0), (5, 1)]
    assert verdict.uncorrected.escape.wrong == 13


def test_a_correction_keeps_the_split_and_the_lots(run, tmp_path):
    for seed, name in enumerate(("a.csv", "b.csv")):
        saved(tmp_path, name, line(seed, 400, 300).table())
    run("fit a.csv --max-escape 0.05 --out r.json --study s.study")
    run("verify r.json b.csv --study s.study")
    before = rule_verdict.signed(study := blend.Study.open("s.study"))
    own = before.account.ledger.entries[0]
    worst = np.argmin(np.where(own.counted & own.parts.labels, own.scores, np.inf))
    after = rule_verdict.signed(study.correct(own.parts.ids[worst], "OK", "seen"))
    assert (after.account.ledger.entries[0].counted == own.counted).all()
    assert after.verdict.escape.total == before.verdict.escape.total - 1 > 400
    assert after.verdict.uncorrected.escape.total == before.verdict.escape.total
    assert after.rule.formula == before.rule.formula and after.verdict.corrected == 1
