"""Files that arrive while others are loaded: nothing is dropped or passed on by a guess."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from made import line, shop

import blend
from blend.reading.source import Source
from blend.study import combination, comparison, correcting, intake, one_model, second_stage
from blend.study.arrivals import WhichFile
from blend.study.value import findings_of
from blend.views.downloads import csv_bytes

START = blend.Study.of(blend.example("b"))
TABLE, SHOP = line(models=4).table(), shop()
MODELS = ["m0", "m1", "m2", "m3"]
LABELS = TABLE[["id", "label"]]
BROKEN = b"PK\3\4 is no workbook"


def source(name, table):
    return Source(name, table if isinstance(table, bytes) else csv_bytes(table))


def model(name, path=None, factor=1, table=TABLE):
    return source(path or f"{name}.csv", table[["id", "label"]].assign(score=table[name] * factor))


def given(study, *sources, adding=False, **more):
    return intake.with_sources(study, sources, adding=adding, **more)


def saying(study, **said):
    return intake.with_options(study, replace(intake.on_the_table(study).options, **said))


def removing(study, path):
    batch = intake.on_the_table(study)
    rest = [file for file in batch.files if file.source.path != path]
    return intake.with_edited_files(study, batch.changed(rest))


def paths(batch):
    return [file.source.path for file in batch.files]


def four(pattern="{}.csv"):
    study = given(START, *(model(name, pattern.format(name)) for name in MODELS))
    return saying(study, lower_is_ng=("m1",))


@pytest.mark.parametrize("adding", [False, True])
@pytest.mark.parametrize(
    ("loaded", "arriving"),
    [
        ("{}.csv", "m1.csv"),
        ("/home/qa/{}.csv", "m1.csv"),
        ("C:\\qa\\{}.csv", "m1.csv"),
        ("/home/qa/run/{}/scores.csv", "run/m1/scores.csv"),
        ("{}/scores.csv", "run/m1/scores.csv"),
    ],
)
def test_a_new_version_replaces_its_own_file_alone(loaded, arriving, adding):
    before = four(loaded)
    retrained = TABLE.assign(m1=np.random.default_rng(0).normal(size=len(TABLE)))
    after = given(before, model("m1", arriving, table=retrained), adding=adding)
    assert (after.id, after.data.models, after.data.lower_is_ng) == (before.id, MODELS, {"m1"})
    for name in MODELS:
        assert np.allclose(after.data.scores[name], retrained[name])


@pytest.mark.parametrize("adding", [False, True])
def test_a_folder_that_comes_again_changes_only_what_has_changed(adding):
    before = four("run/{}/scores.csv")
    folder = [model(name, f"run/{name}/scores.csv") for name in MODELS]
    assert given(before, *folder, adding=adding) is before
    newer = [model("m1", "run/m1/scores.csv", 2), model("m0", "run/m4/scores.csv", 3)]
    after = given(before, folder[0], *newer, adding=adding)
    assert (after.data.models, after.data.lower_is_ng) == ([*MODELS, "m4"], {"m1"})


def test_a_name_that_several_files_share_is_asked_about_unless_the_scores_tell():
    before, new = four("{}/scores.csv"), model("m2", "scores.csv", 2)
    with pytest.raises(WhichFile) as asked:
        given(before, new)
    assert asked.value.paths == paths(before.main)
    after = given(before, new, said={new: "m2/scores.csv"})
    assert after.data.models == MODELS and np.allclose(after.data.scores["m2"], 2 * TABLE["m2"])
    mended = TABLE.assign(m2=TABLE["m2"].where(TABLE.index > 0, 77.0))
    assert given(before, model("m2", "scores.csv", table=mended)).data.scores["m2"][0] == 77


def test_two_models_may_write_the_same_name_and_each_keeps_its_direction():
    first = saying(given(START, model("m0", "scores.csv")), lower_is_ng=("score",))
    second = model("m1", "scores.csv")
    with pytest.raises(WhichFile):
        given(first, second, adding=True)
    both = given(first, second, adding=True, said={second: None})
    assert len(both.data.models) == 2 and both.data.lower_is_ng == {both.data.models[0]}
    assert given(both, second, adding=True) is both
    assert not removing(both, "scores.csv").data.lower_is_ng


def test_other_parts_in_one_file_of_several_are_asked_about():
    with pytest.raises(WhichFile, match="other parts"):
        given(four(), model("m1", table=line(1, models=4).table()))


@pytest.mark.parametrize("adding", [False, True])
@pytest.mark.parametrize("name", ["m1.csv", "other.csv"])
def test_a_broken_upload_costs_nothing(name, adding):
    before = four()
    broken = given(before, source(name, BROKEN), adding=adding)
    assert broken.main is before.main and broken.pending.problem
    assert removing(broken, name) == before
    again = given(broken, *map(model, MODELS))
    assert (again.id, again.main) == (before.id, before.main)


def test_a_mended_file_follows_its_broken_version():
    before = four()
    after = given(given(before, source("m1.csv", BROKEN)), model("m1", factor=2))
    assert (after.id, after.pending, after.data.lower_is_ng) == (before.id, None, {"m1"})


@pytest.mark.parametrize("heading", ["label", "result"])
@pytest.mark.parametrize("state", ["no column", "asked", "answered"])
@pytest.mark.parametrize("adding", [False, True])
def test_labels_are_taken_when_they_are_lacking(state, heading, adding):
    dropped = ["judge", "result"] if state == "no column" else ["judge"]
    study = given(START, source("a.csv", SHOP.drop(columns=dropped)))
    if state == "answered":
        study = intake.with_options(
            study, study.pending.problem.answers[-1].apply(study.pending.options)
        )
        assert study.data.ng is None
    truth = SHOP[["id"]].assign(**{heading: np.where(SHOP["judge"], "OK", "NG")})
    study = given(study, source("truth.csv", truth), adding=adding)
    assert study.pending is None and np.array_equal(study.data.ng, SHOP["judge"] == 0)


def test_labels_may_come_first_or_with_sizes_but_a_whole_table_starts_afresh():
    scores = source("a.csv", TABLE.drop(columns="label"))
    assert given(given(START, source("l.csv", LABELS)), scores).data.n_ng == 60
    unlabelled = given(START, scores)
    sized = given(unlabelled, source("l.csv", LABELS.assign(depth=TABLE["m0"] + 1))).data
    assert (sized.n_ng, sized.models) == (60, MODELS)
    assert paths(given(unlabelled, source("b.csv", TABLE)).main) == ["b.csv"]


def test_a_test_file_is_joined_only_to_what_it_lacks():
    def tested(study, name, table):
        return intake.with_test_sources(study, [source(name, table)])

    later = line(2, models=4).table()
    study = tested(given(START, source("a.csv", TABLE)), "old.csv", line(1, models=4).table())
    for table in (later.drop(columns="label"), later.drop(columns="m0")):
        assert paths(tested(study, "new.csv", table).test) == ["new.csv"]
    unlabelled = tested(study, "new.csv", later.drop(columns="label"))
    assert paths(tested(unlabelled, "newer.csv", TABLE.drop(columns="label")).test) == ["newer.csv"]
    assert tested(unlabelled, "l.csv", later[["id", "label"]]).test_data.n_ng == 60
    for name in MODELS:
        study = tested(study, f"{name}.csv", later[["id", "label", name]])
    study = tested(study, "m1.csv", later[["id", "label"]].assign(m1=2 * later["m1"]))
    assert len(study.test.files) == 4 and np.allclose(study.test_data.scores["m1"], 2 * later["m1"])


@pytest.mark.parametrize("name", ["m0.csv", "next.csv"])
def test_a_removed_files_direction_does_not_pass_to_the_next(name):
    scores = source("m0.csv", TABLE[["id"]].assign(score=TABLE["m0"]))
    study = saying(given(START, scores, source("l.csv", LABELS)), lower_is_ng=("score",))
    study, other = removing(study, "m0.csv"), TABLE[["id"]].assign(score=TABLE["m1"])
    assert not given(study, source(name, other), adding=True).data.lower_is_ng
    assert given(study, scores, adding=True).data.lower_is_ng == {"score"}


def test_the_last_file_takes_its_direction_along_and_one_lot_of_two_does_not():
    study = saying(given(START, model("m0")), lower_is_ng=("score",))
    for name in ("m1.csv", "m0.csv"):
        assert not given(removing(study, "m0.csv"), model("m1", name)).data.lower_is_ng
    assert given(removing(study, "m0.csv"), model("m0")).data.lower_is_ng == {"score"}
    lots = given(study, model("m0", "b.csv", table=TABLE.assign(id="b" + TABLE["id"])), adding=True)
    assert removing(lots, "m0.csv").data.lower_is_ng == {"score"}


def by_hand(table):
    study = given(START, source("a.csv", table))
    study = one_model.with_threshold(one_model.with_threshold(study, "m0", 1.0), "m1", 9.0)
    study = second_stage.changed(combination.shown(study).with_threshold(study, 1.5), threshold=2.0)
    return study.editing(variants={"formula": {"A": 1.0}}, stages=(1.0, 0.5))


TWO = TABLE[["id", "label", "m0", "m1"]]
SAME_PARTS = {
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "grown": lambda table: table,
    "rounded": lambda table: table.round(3),
    "relabelled": lambda table: table.assign(label=["NG"] * 9 + [*table["label"][9:]]),
}


@pytest.mark.parametrize("columns", [TWO.columns, TWO.columns[1:]], ids=["ids", "no ids"])
@pytest.mark.parametrize("change", SAME_PARTS)
def test_another_export_of_the_same_parts_keeps_the_study_and_its_edits(change, columns):
    before = by_hand(TWO[columns].head(80 if change == "grown" else 999))
    after = given(before, source("a.csv", SAME_PARTS[change](TWO[columns])))
    assert after.main is not before.main
    assert (after.id, after.edits, after.choices) == (before.id, before.edits, before.choices)


@pytest.mark.parametrize("columns", [TWO.columns, TWO.columns[1:]], ids=["ids", "no ids"])
def test_rescaled_scores_take_back_what_was_set_in_the_old_units(columns):
    before = by_hand(TWO[columns])
    rescaled = source("a.csv", TWO[columns].assign(m1=1000 * TWO["m1"]))
    after = given(before, rescaled)
    assert (after.id, after.edits) == (before.id, type(after.edits)(thresholds={"m0": 1.0}))
    assert after.choices.stages.threshold is None
    fresh = combination.shown(given(START, rescaled)).draft
    assert combination.shown(after).draft.formula == fresh.formula


UNRELATED = {
    "other serials": lambda table, seed: table.assign(id=f"{seed}-" + table["id"]),
    "reused serials": lambda table, _: table,
    "row numbers": lambda table, _: table.assign(id=range(len(table))),
    "sorted by label": lambda table, _: table.drop(columns="id").sort_values("label"),
    "sorted by score": lambda table, _: table.drop(columns="id").sort_values("m0"),
    "coarse scores": lambda table, _: table.drop(columns="id").round(),
}


@pytest.mark.parametrize("shape", UNRELATED)
def test_unrelated_parts_under_the_same_name_are_another_study(shape):
    old, new = (UNRELATED[shape](line(seed).table(), seed) for seed in (0, 1))
    before = one_model.with_threshold(given(START, source("a.csv", old)), "m0", 1.0)
    before = before.correct(str(before.data.ids[0]), "excluded", "dropped")
    after = given(before, source("a.csv", new))
    assert after.id != before.id and not (after.main.corrections or after.edits.thresholds)
    through_broken = given(given(before, source("a.csv", BROKEN)), source("a.csv", new))
    assert through_broken.id != before.id and not through_broken.main.corrections


def test_label_corrections_stay_with_their_parts_in_a_saved_study(tmp_path):
    four("/home/qa/{}.csv").correct("p3", "excluded", "dropped").save(tmp_path / "s.study")
    before = blend.Study.open(tmp_path / "s.study")
    after = given(before, model("m1", factor=2))
    assert (after.id, after.data.models, len(after.data)) == (before.id, MODELS, len(TABLE) - 1)


def test_the_correction_of_a_part_without_a_serial_follows_its_rescaled_score():
    table = TWO.drop(columns="id")
    before = given(START, source("a.csv", table)).correct("4", "excluded", "dropped")
    after = given(before, source("a.csv", table.assign(m0=table["m0"] * 9, m1=table["m1"] * 9)))
    assert after.data.ids.equals(before.data.ids)


def test_the_loaded_file_comes_back_past_an_unrelated_one_in_question():
    before = by_hand(TWO)
    asking = given(before, source("a.csv", line(1).table().assign(label=[-1, 1] * 105)))
    assert asking.pending and given(asking, source("a.csv", TWO)) == before


def test_parts_that_are_numbered_from_one_have_no_serials():
    old, new = (
        line(seed).table().drop(columns="label").assign(id=range(1, 211)) for seed in (0, 1)
    )
    before = given(START, source("a.csv", old.drop(index=5)))
    assert given(before, source("a.csv", new.drop(index=9))).id != before.id
    assert given(before, source("a.csv", old.assign(m0=old["m0"] * 2))).id == before.id


def codes(study):
    return [finding.code for finding in findings_of(study.main)]


def corrected_twice(table):
    """The fourth part is excluded, and the tenth relabelled."""
    study = given(START, source("a.csv", table))
    to = "OK" if study.data.labels[9] else "NG"
    return study.correct("4", "excluded", "dropped").correct("10", to, "seen")


NUMBERINGS = {
    "no ids": lambda table: table.drop(columns="id"),
    "numbered": lambda table: table.assign(id=range(1, len(table) + 1)),
}
EXPORTS = {
    **SAME_PARTS,
    "turned": lambda table: table.assign(m0=1 - table["m0"], m1=1 - table["m1"]),
    "one retrained": lambda table: table.assign(m0=TABLE["m2"]),
    "both retrained": lambda table: table.assign(m0=TABLE["m2"], m1=TABLE["m3"]),
    "first row gone": lambda table: table.iloc[1:],
}


@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("change", sorted(EXPORTS.keys() - {"relabelled", "grown"}))
def test_corrections_follow_parts_that_have_no_serials(change, numbering):
    before, table = corrected_twice(NUMBERINGS[numbering](TWO)), EXPORTS[change](TWO)
    after = given(before, source("a.csv", NUMBERINGS[numbering](table)))
    rest = table.drop(index=3)
    assert np.allclose(after.data.scores["m0"], rest["m0"]) and "unfitting" not in codes(after)
    assert np.array_equal(after.data.ng, (rest["label"] == "NG") ^ (rest.index == 9))


def test_a_correction_outlasts_the_column_by_which_its_part_was_known():
    before = corrected_twice(TWO.drop(columns="id"))
    assert len(intake.without_column(before, "m0").data.corrections) == 2


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_a_correction_is_counted_as_lost_rather_than_put_on_a_part_that_looks_alike(numbering):
    table = TWO.drop(columns="m1").assign(m0=TWO["m0"].round())
    table.loc[2:10, ["label", "m0"]] = "OK", 0.0
    before = corrected_twice(NUMBERINGS[numbering](table))
    turned = pd.concat([table.iloc[1:], table.iloc[:1]])
    after = given(before, source("a.csv", NUMBERINGS[numbering](turned)))
    assert after.id == before.id and not after.data.corrections
    assert findings_of(after.main)[0].text.startswith("2 label corrections no longer fit")
    assert "unfitting" not in codes(correcting.without_unfitting(after))


def test_a_correction_that_the_file_has_taken_over_is_not_missed():
    before = given(START, source("a.csv", TWO.assign(label=["OK", *TWO["label"][1:]])))
    mended = source("a.csv", TWO.assign(label=["NG", *TWO["label"][1:]]))
    after = given(before.correct("p0", "NG", "seen"), mended)
    assert after.main.corrections and not {"corrected", "unfitting"} & {*codes(after)}


@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("is_test", [False, True])
def test_scores_are_joined_to_the_old_labels_only_if_the_rows_are_the_same(numbering, is_test):
    def scores(table):
        return source("s.csv", NUMBERINGS[numbering](table[["id", "m0", "m1"]]))

    take = intake.with_test_sources if is_test else partial(intake.with_sources, adding=False)
    labels = source("l.csv", NUMBERINGS[numbering](LABELS))
    before = take(given(START, source("a.csv", TWO)), [scores(TWO), labels])
    for other in (scores(line(1).table()), scores(TWO.sample(frac=1, random_state=0))):
        for sources in ([other], [other, labels]):
            with pytest.raises(WhichFile, match="same parts in the same order"):
                take(before, sources)
        assert take(before, [other], said={other: "s.csv"}).id == before.id
    assert take(before, [scores(TWO.assign(m0=TABLE["m2"]))]).id == before.id


def with_test_file():
    test = source("t.csv", line(1).table())
    return intake.with_test_sources(given(START, source("a.csv", TWO)), [test])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rescaled", [lambda p: 100 * p, lambda p: np.where(p > 0.5, 10 * p, p)])
def test_probabilities_near_zero_do_not_hide_another_scale(seed, rescaled):
    table = line(seed, 280, 120).table()[["id", "label"]]
    logits = np.random.default_rng(seed).normal(np.where(table["label"] == "NG", 5, -12), 3)
    score = 1 / (1 + np.exp(-logits))
    study = given(START, source("a.csv", table.assign(score=score)))
    study = one_model.with_threshold(study, "score", 0.5)
    assert given(study, source("a.csv", table.assign(score=score.round(4)))).edits.thresholds
    assert not given(study, source("a.csv", table.assign(score=rescaled(score)))).edits.thresholds


@pytest.mark.parametrize("away", ["left out", "missing"])
def test_a_column_that_returns_on_another_scale_puts_the_test_file_in_question(away):
    study, rescaled = with_test_file(), source("a.csv", TWO.assign(m1=100 * TWO["m1"]))
    if away == "left out":
        study = saying(given(intake.without_column(study, "m1"), rescaled), ignored=())
    else:
        study = given(given(study, source("a.csv", TWO.drop(columns="m1"))), rescaled)
    assert study.test_batch.problem.message.code == "test.outdated"


def test_the_same_test_file_under_another_name_changes_nothing():
    study = given(with_test_file(), source("a.csv", TWO.assign(m1=100 * TWO["m1"])))
    copy = Source("t (1).csv", study.test.files[0].source.content)
    assert intake.with_test_sources(study, [copy]) is study


def test_several_renamed_columns_keep_what_was_said_of_them():
    study = saying(given(START, source("a.csv", TABLE)), lower_is_ng=("m0",), ignored=("m1",))
    data = given(study, source("a.csv", TABLE.rename(columns={"m0": "v0", "m1": "v1"}))).data
    assert (data.models, data.lower_is_ng) == (["v0", "m2", "m3"], {"v0"})


@pytest.mark.parametrize("together", [False, True])
def test_a_correction_does_not_pass_to_another_lot_whose_labels_come_late(together):
    other = line(7, models=4).table()
    part = TABLE["id"][(TABLE["label"] == "OK") & (other["label"] == "OK")].iloc[0]
    scores, labels = source("s.csv", other.drop(columns="label")), other[["id", "label"]]
    if together:
        study = given(START, source("s.csv", TABLE))
    else:
        study = given(START, source("s.csv", TABLE.drop(columns="label")), source("l.csv", LABELS))
    study, late = given(study.correct(part, "NG", "seen"), scores), source("l.csv", labels)
    assert given(study, late, said={} if together else {late: "l.csv"}).data.n_ng == 60


def lot(seed, factor=1):
    table = line(seed).table()
    return source(
        f"lot{seed}.csv", table.assign(id=f"L{seed}" + table["id"], m1=factor * table["m1"])
    )


def test_one_lot_of_many_on_another_scale_takes_the_threshold_back():
    study = given(START, *map(lot, range(4)))
    study = one_model.with_threshold(one_model.with_threshold(study, "m0", 1.0), "m1", 9.0)
    assert given(study, lot(2, 100)).edits.thresholds == {"m0": 1.0}


def test_test_files_stay_in_question_until_all_are_replaced():
    study = intake.with_test_sources(given(START, lot(0)), [lot(1), lot(2)])
    study = intake.with_test_sources(given(study, lot(0, 100)), [lot(1, 100)])
    assert study.test_batch.problem.message.code == "test.outdated"
    assert intake.with_test_sources(study, [lot(1, 101), lot(2, 100)]).test_batch.problem is None


def test_a_correction_that_fitted_no_part_returns_with_its_file():
    study = given(START, source("s.csv", TABLE)).correct("p3", "excluded", "blurred")
    study = given(study, source("s.csv", line(7, models=4).table().drop(columns="label")))
    assert len(given(study, source("s.csv", TABLE)).data) == len(TABLE) - 1


def test_a_test_file_is_in_question_once_the_scores_have_been_replaced(tmp_path):
    before = with_test_file()
    assert given(before, source("a.csv", TWO.round(3))).test_data is not None
    given(before, source("a.csv", TWO.assign(m1=100 * TWO["m1"]))).save(tmp_path / "s.study")
    after, later = blend.Study.open(tmp_path / "s.study"), line(1).table()
    same_scale = intake.with_test_sources(after, [source("t.csv", later.iloc[1:])])
    for study in (after, same_scale):
        with pytest.raises(blend.InputError, match="'m1' in the data were replaced"):
            comparison.compared(study)
    test = after.test_batch
    confirmed = test.changed(options=test.problem.answers[0].apply(test.options))
    assert len(after.with_test(confirmed).test_data) == len(later)
    for name in ("t.csv", "other.csv"):
        rescaled = source(name, later.assign(m1=100 * later["m1"]))
        assert len(intake.with_test_sources(after, [rescaled]).test_data) == len(later)


@pytest.mark.parametrize("name", ["t.csv", "other.csv"])
@pytest.mark.parametrize("content", [BROKEN, b"id,label,m0,m1\n"])
def test_a_broken_test_upload_is_refused(name, content):
    with pytest.raises(blend.InputError, match="stays as it was"):
        intake.with_test_sources(with_test_file(), [source(name, content)])


@pytest.mark.parametrize("adding", [False, True])
def test_the_ng_value_leaves_and_returns_with_its_file(adding, tmp_path):
    def labels(name, one):
        return source(name, LABELS.assign(label=(LABELS["label"] == one) * 1))

    scores = [source(f"{name}.csv", TABLE[["id", name]]) for name in ("m0", "m1")]
    before = saying(given(START, *scores, labels("l.csv", "OK")), ng=("0",))
    assert removing(before, "m1.csv").data.n_ng == 60
    removing(before, "l.csv").save(tmp_path / "s.study")
    for file in (labels("truth.csv", "NG"), labels("l.csv", "NG"), labels("l.csv", "OK")):
        assert given(blend.Study.open(tmp_path / "s.study"), file, adding=adding).data.n_ng == 60


def test_no_true_labels_holds_until_a_new_version_brings_some():
    table = SHOP.drop(columns="judge")
    before = saying(given(START, source("a.csv", table)), label="")
    still = given(before, source("a.csv", table.iloc[1:]))
    assert still.pending is None and "as was chosen" in findings_of(still.main)[0].text
    labelled = table.assign(label=np.where(SHOP["judge"], "OK", "NG"))
    assert given(before, source("a.csv", labelled)).data.n_ng == 200


def test_a_score_keeps_its_direction_under_a_new_heading_unless_it_is_turned():
    for factor, lower in ((2, {"anomaly"}), (-1, set())):
        after = given(four(), source("m1.csv", LABELS.assign(anomaly=factor * TABLE["m1"])))
        assert after.data.lower_is_ng == lower


def test_capitals_tell_files_apart_only_if_both_are_loaded():
    after = given(four(), model("m1", "M1.CSV", 2))
    assert (after.data.models, after.data.lower_is_ng) == (MODELS, {"m1"})
    both = given(START, model("m0", "a.csv"), model("m1", "A.csv"))
    assert np.allclose(given(both, model("m2", "A.csv")).data.scores["A"], TABLE["m2"])
