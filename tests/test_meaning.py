"""What a column means is read from evidence, or asked. Each offered answer must work."""

import numpy as np
import pandas as pd
import pytest
from made import pairwise_auc, saved

import blend
from blend.reading.load import files_of
from blend.study import questions
from blend.study.batch import Batch

RNG = np.random.default_rng(3)
NG = RNG.permutation(np.arange(120) < 45)
P = (1 / (1 + np.exp(-RNG.normal(3 * NG - 1.5, 1.4)))).round(5)
AUC = pairwise_auc(P[~NG], P[NG])
LABEL, SAID = np.where(NG, "NG", "OK"), np.where(P > 0.5, "NG", "OK")
SERIAL = [f"SN{n:05}" for n in RNG.permutation(120)]
KIND = np.where(NG, np.resize(["dent", "chip"], 120), "good")
SURE = np.maximum(P, 1 - P)


def frame(**columns):
    return pd.DataFrame({"serial": SERIAL, **columns})


def read(source, **options):
    summary = blend.evaluate(blend.load(source, **options)).summary()
    return summary["n_ng"], summary["n_ok"], [round(m["auc"], 6) for m in summary["models"]]


RIGHT = (45, 75, [round(AUC, 6)])


@pytest.mark.parametrize(
    "table",
    [
        frame(label=LABEL, predicted=SAID, confidence=SURE),
        frame(label=LABEL, pred_class=SAID, conf=100 * SURE),
        frame(label=LABEL, predicted=SAID, confidence=P),
        frame(truth=LABEL, top1=SAID, top1_conf=SURE),
        frame(label=LABEL, prob_ok=1 - P, prob_ng=P),
        frame(label=KIND, p_good=1 - P, p_dent=P / 4, p_chip=3 * P / 4),
        frame(label=KIND, good=1 - P, dent=P / 4, chip=3 * P / 4),
        frame(truth=LABEL, result=SAID, score=P),
        frame(label=np.where(NG, KIND, "-"), score=P),
        frame(label=np.where(NG, KIND, "none"), score=P),
        frame(is_ng=np.where(NG, np.resize(["TRUE", "True", "true"], 120), "false"), score=P),
    ],
    ids=lambda table: " ".join(table.columns[1:]),
)
def test_read_rightly_with_no_options(table):
    assert read(table) == RIGHT


@pytest.mark.parametrize("gap", [np.nan, np.inf])
@pytest.mark.parametrize(
    "scores",
    [
        {"confidence": SURE, "predicted": SAID},
        {"p_good": 1 - P, "p_dent": P / 2, "p_chip": P / 2, "score": np.maximum(1 - P, P / 2)},
    ],
)
def test_one_gap_does_not_change_what_the_columns_mean(scores, gap):
    table = frame(label=KIND, **scores)
    table.iloc[0, 2] = gap
    assert read(table)[2] == [round(pairwise_auc(P[1:][~NG[1:]], P[1:][NG[1:]]), 6)]


@pytest.mark.parametrize("odd", ["<b>good</b>", "good (see note)", "goood"])
def test_a_word_for_ok_with_something_around_it_is_no_defect(odd):
    with pytest.raises(blend.InputError, match="could mean OK or NG"):
        blend.load(frame(label=[odd, *KIND[1:]], score=P))


def offered(tmp_path, *tables):
    paths = [saved(tmp_path, f"{name}.csv", t) for name, t in zip("abc", tables, strict=False)]
    batch = Batch().changed(files_of(paths)[0])
    given = [
        (offer.outcome.n_ng, offer.outcome.n_ok, [round(auc, 6) for auc in offer.aucs])
        for offer in questions.offers(batch)
        if not isinstance(offer.outcome, Exception)
    ]
    return str(batch.problem), given


@pytest.mark.parametrize(
    ("table", "named"),
    [
        (frame(result=SAID, cracked=NG * 1, score=P), "cracked"),
        (frame(label=np.where(NG & (P < 0.5), "再検査", LABEL), score=P), "再検査"),
        (frame(label=1 - NG, label_name=np.where(NG, "defect", "good"), score=P), "label_name"),
    ],
)
def test_a_doubt_is_a_question_and_one_of_its_answers_is_right(tmp_path, table, named):
    asked, given = offered(tmp_path, table)
    assert named in asked and RIGHT in given


def test_a_machines_own_verdict_is_not_taken_for_the_truth():
    table = frame(result=SAID, score=P)
    with pytest.raises(blend.InputError, match="'result' is exactly a cut of 'score'"):
        blend.load(table)
    assert read(table, label="result")[2] == [1]


@pytest.mark.parametrize("both", [np.logical_or, np.logical_and])
def test_nor_is_its_verdict_from_two_scores(both):
    side = np.random.default_rng(0).random(120)
    table = frame(result=np.where(both(P > 0.5, side > 0.6), "NG", "OK"), score_a=P, score_b=side)
    with pytest.raises(blend.InputError, match="a cut of 'score_a', 'score_b'"):
        blend.load(table)
    assert read(table.assign(result=LABEL))[:2] == (45, 75)


@pytest.mark.parametrize("options", [{}, {"predicted": "vit_pred"}])
def test_each_confidence_goes_with_its_own_models_class(options):
    other = np.roll(P, 1)
    vit = {"vit_pred": np.where(other > 0.5, "NG", "OK"), "vit_conf": np.maximum(other, 1 - other)}
    data = blend.load(frame(label=LABEL, cnn_pred=SAID, cnn_conf=SURE, **vit), **options)
    np.testing.assert_allclose(list(data.scores.values()), [P, other])


def test_files_are_not_joined_on_the_time_where_their_serials_differ(tmp_path):
    one = frame(timestamp=pd.date_range("2026-03-01", periods=120, freq="s"), label=LABEL, score=P)
    two = one.assign(serial="X" + one["serial"])
    assert len(blend.load([saved(tmp_path, "a.csv", one), saved(tmp_path, "b.csv", two)])) == 240


def test_a_truth_that_was_made_from_a_grade_is_still_the_truth(shared):
    assert blend.load(shared / "reference/aSAH.csv").n_ng == 41


def test_verdicts_can_be_a_model():
    table = frame(label=LABEL, inspector=SAID, score=P)
    flagged = (SAID == "NG") * 1.0
    assert any("'inspector'" in note.text for note in blend.load(table, label="label").notes)
    aucs = read(table, label="label", scores=["inspector", "score"])[2]
    assert aucs == [round(pairwise_auc(flagged[~NG], flagged[NG]), 6), *RIGHT[2]]


def test_a_serial_is_preferred_to_a_row_counter(tmp_path):
    scores, labels = frame(score=P), frame(label=LABEL).sort_values("serial")
    paths = [
        saved(tmp_path, name, table.assign(No=np.arange(1, 121)).iloc[:, ::-1])
        for name, table in (("cnn.csv", scores), ("labels.csv", labels))
    ]
    assert read(paths) == RIGHT


def test_each_files_columns_can_be_chosen_apart(tmp_path):
    scores = pd.DataFrame({"id": range(500, 620), "tag": SERIAL, "result": SAID, "score": P})
    labels = pd.DataFrame({"id": range(500, 620), "code": SERIAL, "result": LABEL})
    labels = labels.assign(**labels.sort_values("code").drop(columns="id").reset_index(drop=True))
    paths = [saved(tmp_path, "cnn.csv", scores), saved(tmp_path, "qa.csv", labels)]
    assert read(paths, id=["cnn.csv:tag", "qa.csv:code"], label="qa.csv:result") == RIGHT


def test_serials_that_excel_has_collapsed_are_named(tmp_path):
    table = frame(label=LABEL, score=P).assign(serial="4.90123E+12")
    data = blend.load(saved(tmp_path, "a.csv", table))
    assert data.physical == (45, 75) and any("4.90123E+12" in n.text for n in data.notes)


def test_many_files_are_compared_together_and_not_pair_by_pair(tmp_path, monkeypatch):
    from blend.reading import matching

    compared, overlap = [], matching.overlap
    monkeypatch.setattr(matching, "overlap", lambda *both: compared.append(1) or overlap(*both))
    table = frame(label=LABEL, score=P)
    paths = [saved(tmp_path, f"f{n}.csv", table[2 * n : 2 * n + 2]) for n in range(60)]
    assert read(paths) == RIGHT and len(compared) < 60


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("evaluate lot1.csv --confidence 0.9", "--confidence"),
        ("evaluate lot1.csv --sheet Data", "--sheet"),
        ("evaluate --example a --label x", "--label"),
        ("evaluate lot1.csv --goal f1 --defect-rate .1 --escape-cost 1 --overkill-cost 1", "cost"),
        ("evaluate lot1.csv --label label --label m0", "--label takes one value"),
        ("evaluate lot1.csv --where label=OK --where label=NG", "two values"),
        ("search lot1.csv --method sum --votes 2", "--votes"),
        ("fit lot1.csv --method sum --tried 3 --out r.json", "--tried"),
    ],
)
def test_no_option_is_dropped_without_a_word(run, words, named):
    assert named in run(words)[2]
