"""Each rule and each file is one record, which is found by its id."""

import shutil
from functools import partial

import numpy as np
import pytest
from made import saved
from test_laws import CONTENTS, LIMIT, TRIAL, rule_for, source, table

import blend
from blend.reading.source import Source
from blend.study import intake, production, releases
from blend.study.choices import Spec
from blend.study.sign_off import later_lots, rule_choice, rule_verdict
from blend.study.store import study_file
from blend.text import retold, speaking
from blend.ui.desk import Desk

A, B = rule_for("camera"), rule_for("xray")
START = blend.Study.of(blend.load(TRIAL)).choosing(spec=Spec(LIMIT))


def file_of(rule, name):
    return Source(name, rule.to_json())


def test_opening_a_rule_again_leaves_the_candidate_as_it_was():
    study = rule_choice.with_rule_file(START, file_of(A, "a.json"))
    study = releases.with_candidate_file(study, file_of(B, "b.json"))
    study = rule_choice.with_rule_file(study, file_of(A, "a.json"))
    assert study.rule(study.choices.candidate.rule_id).rule == B and len(study.rules) == 2


def test_the_released_rule_can_be_signed_off_with_its_audits_under_other_data():
    study = releases.with_released_file(START, file_of(A, "a.json"))
    study = production.with_sources(study, [source("bad as it is.csv")])
    study = intake.with_data(study, blend.example("a"))
    study = rule_choice.with_chosen_rule(study, study.releases[-1].rule_id)
    assert rule_verdict.signed(study).verdict.status == "not met"


def test_a_kept_rule_takes_its_lots_along_to_other_data():
    study = rule_choice.with_opened_rule(START, A, "a.json")
    study = later_lots.with_lot_sources(study, A, [source("bad as it is.csv")], adding=False)
    found = rule_verdict.signed(intake.with_data(study, blend.example("a"))).verdict
    assert (found.status, found.escape.wrong) == ("not met", 12)


@pytest.mark.parametrize("way", ["undo", "remove"])
def test_an_audit_of_a_rule_released_from_a_file_cannot_be_made_unseen(way):
    desk = Desk()
    desk.open(START)
    desk.edit(partial(releases.with_released_file, source=file_of(A, "a.json")))
    desk.edit(partial(production.with_sources, sources=[source("bad as it is.csv")]))
    (file,) = desk.study.files
    assert file.batch and file.watched
    desk.undo() if way == "undo" else desk.edit(
        partial(production.without, rule=A, file_id=file.id)
    )
    desk.edit(partial(production.with_sources, sources=[source("good as it is.csv")]))
    found = production.monitoring(desk.study, A).verdict
    assert (found.escape.wrong, found.escape.confidence) == (0, 0.975)


def test_two_ng_parts_that_come_again_with_their_names_and_scores_count_once(tmp_path):
    for name in ("small half of it.csv", "bad half of it.csv", "small as it is.csv"):
        found = blend.verify(A, source(name), study=tmp_path / "s.study", max_escape=LIMIT)
    assert found.summary()["ledger"][-1]["known"] == len(CONTENTS["small half of it.csv"])


@pytest.mark.parametrize("again", ["verify", "monitor"])
def test_a_nightly_run_leaves_a_lot_as_it_was_told_to_be_read(run, tmp_path, again):
    lot = CONTENTS["bad as it is.csv"]
    saved(
        tmp_path,
        "r.csv",
        lot.assign(recheck=lot["label"], label=np.where(lot["camera"] > 4, "NG", "OK")),
    )
    A.save("a.json")
    run("evaluate lot1.csv --study s.study")
    assert run("verify a.json r.csv --label recheck --max-escape 0.1 --study s.study")[0] == 1
    limit = "--max-escape 0.1" if again == "verify" else ""
    assert run(f"{again} a.json r.csv {limit} --study s.study --json")[1]["status"] == "not met"


def test_removing_a_lot_and_undoing_that_costs_the_first_rule_nothing():
    study = START
    for rule in (A, B, A):
        study = rule_choice.with_opened_rule(study, rule, "r")
        study = later_lots.with_lot_sources(
            study, rule, [source("good as it is.csv")], adding=False
        )
    back = later_lots.remembering_tries(study, later_lots.without_lot(study, study.lots[0].id))
    assert back.removed_lots and rule_verdict.signed(back).verdict.tries.total == 1


def test_a_change_on_the_studys_own_file_counts_its_corrections(tmp_path):
    file, path = saved(tmp_path, "trial.csv", TRIAL), tmp_path / "s.study"
    blend.evaluate(file, study=path)
    blend.Study.open(path).correct("s0-0", "excluded", "blurred").save(path)
    assert blend.change(A, B, file, study=path).data.n_ng == 19


def test_removing_a_file_on_monitor_takes_back_only_what_it_added_there():
    bad = source("bad as it is.csv")
    study = later_lots.with_lot_sources(START, A, [bad], adding=False)
    for rule in (A, B):
        study = production.with_sources(releases.with_release(study, rule, "r"), [bad])
    study = production.without(study, B, study.files[0].id)
    assert (study.files[0].ledgers, len(study.files[0].watched)) == ((A.formula_hash,), 1)
    assert production.without(study, A, study.files[0].id).has_lots_for(A)


def test_an_unlabelled_copy_does_not_bring_a_removed_lot_back(tmp_path):
    bad, path = source("bad as it is.csv"), tmp_path / "s.study"
    START.save(path)
    blend.verify(A, bad, study=path, max_escape=LIMIT)
    study = blend.Study.open(path)
    later_lots.without_lot(study, study.lots[0].id).save(path)
    blend.apply(A, bad, study=path)
    assert blend.verify(A, source("good as it is.csv"), study=path).verdict.tries.removed


def test_a_command_drops_no_file_of_the_study_and_ignores_no_copys_work(run):
    run("fit lot1.csv lot2.csv --combine stack --method sum --out r.json --study s.study")
    assert "would be lost" in run("evaluate lot1.csv --study s.study")[2]
    shutil.copy("s.study", "copy.study")
    assert run("evaluate copy.study --goal f1 --study s.study")[0] == 0
    run("evaluate copy.study --threshold 1 --study copy.study")
    assert "another study" in run("apply r.json copy.study --out v.csv --study s.study")[2]


def test_a_saved_rules_bad_lot_counts_where_its_parts_are_not_at_hand(tmp_path):
    START.save(path := tmp_path / "s.study")
    for lot in (table(5, 30, 400), CONTENTS["bad as it is.csv"]):
        carried = blend.verify(A, lot, study=path, max_escape=LIMIT).rule
    assert any(carried.proof.doubts)
    START.save(other := tmp_path / "other.study")
    found = blend.verify(carried, table(4, 30, 40), study=other).verdict
    assert found.escape.wrong == 12 and found.status != "met"


def test_a_file_that_cannot_join_a_counted_lot_is_refused():
    study = later_lots.with_lot_sources(START, A, [source("bad as it is.csv")], adding=False)
    with pytest.raises(blend.InputError, match="stays as it was"):
        later_lots.with_lot_sources(study, A, [Source("b.xlsx", b"PK\3\4 cut")], adding=True)


def test_a_lot_that_cannot_be_read_yet_is_named_by_the_commands_too(tmp_path):
    files, path = [source("bad as it is.csv"), Source("e.csv", b"")], tmp_path / "s.study"
    later_lots.with_lot_sources(START, A, files, adding=False).save(path)
    found = blend.verify(A, source("good as it is.csv"), study=path)
    assert "bad as it is.csv" in found.summary()["basis"]
    (finding,) = blend.monitor(A, source("day0.csv"), study=path).findings
    assert "bad as it is.csv" in finding.text


def test_undo_forgets_no_seed_that_was_tried():
    desk = Desk()
    desk.open(blend.Study.of(blend.example("line")).choosing(recipe=rule_choice.Recipe("sum")))
    tried = []
    for seed in (0, 1, 2):
        desk.edit(lambda study, seed=seed: rule_choice.proved(study.setting(seed=seed)))
        tried.append(rule_verdict.signed(desk.study).verdict.tries.seeds)
        desk.undo()
    assert tried == [1, 2, 3]


def test_each_rule_comes_back_with_its_own_limits_and_move():
    study = rule_choice.with_limits(rule_choice.with_opened_rule(START, A, "a"), Spec(0.2))
    study, first = rule_verdict.signed(study).with_thresholds(study, [3.0]), study.choices.rule
    study = rule_choice.with_limits(rule_choice.with_opened_rule(study, B, "b"), Spec(0.01))
    assert rule_verdict.signed(study).rule.threshold == 4
    again = rule_verdict.signed(rule_choice.with_chosen_rule(study, first))
    assert (again.rule.threshold, again.verdict.spec) == (3, Spec(0.2))


@pytest.mark.parametrize("command", [blend.verify, blend.apply])
def test_a_command_leaves_the_limits_and_the_move_that_a_person_has_set(tmp_path, command):
    rule = blend.fit(blend.load(TRIAL, scores=["camera"]), threshold=4.0, max_escape=0.2).rule
    study = rule_choice.with_limits(rule_choice.with_opened_rule(START, rule, "a"), Spec(0.001))
    rule_verdict.signed(study).with_thresholds(study, [3.0]).save(path := tmp_path / "s.study")
    command(rule, CONTENTS["good as it is.csv"], study=path)
    signed = rule_verdict.signed(blend.Study.open(path))
    assert (signed.rule.threshold, signed.verdict.spec) == (3, Spec(0.001))


def test_fitting_again_keeps_a_moved_threshold_as_a_rule(tmp_path):
    asked = {"method": "sum", "max_escape": 0.3, "study": (path := tmp_path / "s.study")}
    fitted = blend.fit(TRIAL, **asked).rule.threshold
    study = blend.Study.open(path)
    rule_verdict.signed(study).with_thresholds(study, [3.21]).save(path)
    assert blend.fit(TRIAL, **asked).rule.threshold == fitted
    assert [each.rule.threshold for each in blend.Study.open(path).kept_rules] == [fitted, 3.21]


def test_a_lot_is_removed_with_its_worst_counts_at_the_thresholds_that_were_seen():
    study = rule_choice.with_opened_rule(START, A, "a")
    study = rule_verdict.signed(study).with_thresholds(study, [0.5])
    study = later_lots.with_lot_sources(study, A, [source("bad as it is.csv")], adding=False)
    (removed,) = later_lots.without_lot(study, study.lots[0].id).removed_lots
    lot = CONTENTS["bad as it is.csv"]
    overkill = (lot["camera"][lot["label"] == "OK"] >= 0.5).sum()
    assert (removed.tally.counts.fn, removed.tally.counts.fp) == (12, overkill) and overkill


def test_blends_own_names_are_stored_with_their_codes_and_a_users_name_is_never_parsed():
    made = blend.fit(blend.example("line"), "sum", max_escape=0.05).rule
    study = releases.with_release(blend.Study.of(blend.example("b")), made, "Example B")
    study = study_file.read(Source("s.study", study_file.to_bytes(study)))
    with speaking("ja"):
        for rule in (blend.Rule.from_json(made.to_json()), study.rules[0].rule):
            assert rule == made and retold(rule.goal) == "見逃し 5% 以下"
        assert retold(study.data.name) != study.data.name == "Example B"
        assert retold(str(study.data.name)) == "Example B"
