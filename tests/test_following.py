"""A tab that follows a study file, beside the commands and Python."""

import shutil
from functools import partial
from pathlib import Path

import pytest
from test_laws import LIMIT, TRIAL, Tab, facts_of, rule_for, source

import blend
from blend.study import production, releases
from blend.study.choices import Spec
from blend.study.sign_off import later_lots, rule_choice, rule_verdict
from blend.study.store.saved_studies import SavedStudies
from blend.ui import desk as desks
from blend.ui import followed_file
from blend.ui.desk import usable

A, B = rule_for("camera"), rule_for("xray")


@pytest.fixture
def path(tmp_path):
    path = tmp_path.resolve() / "line.study"
    blend.evaluate(TRIAL, study=path)
    blend.verify(A, source("good as it is.csv"), study=path, max_escape=LIMIT)
    return path


def tab(path, *, is_owner=True):
    desk = Tab(str(path), frozenset()).desk
    desk.is_owner = is_owner
    return desk


def does(desk, change=None):
    desk.edit(change) if change else desk.undo()
    followed_file.catch_up(desk)


def limit(rate):
    return partial(rule_choice.with_limits, limits=Spec(rate))


def test_undo_leaves_what_a_colleague_or_a_command_has_set_since(path):
    mine, theirs = tab(path), tab(path)
    does(mine, limit(0.2))
    followed_file.catch_up(theirs)
    does(theirs, limit(0.01))
    does(mine)
    assert blend.Study.open(path).choices.spec == Spec(0.01)
    does(mine, limit(0.3))
    blend.verify(B, source("bad as it is.csv"), study=path, max_escape=LIMIT)
    followed_file.catch_up(mine)
    does(mine)
    assert rule_verdict.signed(blend.Study.open(path)).verdict.status == "not met"


def test_undo_leaves_a_release_and_a_day_that_the_scheduler_relies_on(path):
    desk = tab(path)
    does(desk, partial(releases.with_release, rule=B, name="b"))
    does(desk, partial(production.with_sources, sources=[source("day0.csv")]))
    blend.monitor(B, source("day0.csv"), study=path)
    followed_file.catch_up(desk)
    does(desk), does(desk)
    assert {("release", "", "xray"), ("day", "day0.csv", "xray")} <= facts_of(
        blend.Study.open(path)
    )


def test_undo_leaves_a_lot_that_a_second_command_has_judged(path):
    blend.apply(A, bad := source("bad as it is.csv"), study=path)
    desk = tab(path)
    does(desk, lambda study: later_lots.with_lot_sources(study, A, [bad], adding=False))
    blend.verify(A, bad, study=path)
    followed_file.catch_up(desk)
    does(desk)
    assert rule_verdict.signed(blend.Study.open(path)).verdict.status == "not met"


def test_deleting_steps_of_a_followed_file_writes_nothing(path):
    desk = tab(path)
    does(desk, partial(releases.with_release, rule=B, name="b"))
    released = desk.history.present.id
    desk.open(blend.Study.of(blend.example("b")))
    desk.become(**vars(desk.sitting.without({released})))
    followed_file.catch_up(desk)
    assert blend.Study.open(path).releases


def test_a_new_tab_starts_from_what_the_file_holds_by_now(path, monkeypatch):
    backup = shutil.copy(path, path.with_name("backup.study"))
    blend.monitor(A, source("day0.csv"), study=path)
    monkeypatch.setattr(desks, "opening", blend.Study.open(path).last_seen[str(path)])
    monkeypatch.setattr(desks, "opening_file", str(path))
    shutil.copy(backup, path)
    followed_file.catch_up(desk := desks.Desk())
    assert desk.notice is None and not desk.study.releases


def test_the_rule_that_new_limits_gave_is_the_one_in_the_file(tmp_path):
    path = tmp_path.resolve() / "s.study"
    first = blend.fit(blend.example("line"), "linear", max_escape=0.1, study=path).rule
    desk = tab(path)
    desk.page = "sign_off"
    desk.edit(limit(0.02))
    desk.amend(desk.study, shown := rule_choice.proved(desk.study))
    followed_file.catch_up(desk)
    assert blend.Study.open(path).fitted.rule == shown.fitted.rule != first


def test_an_old_unsaved_release_does_not_displace_a_later_one(path):
    guest = tab(path, is_owner=False)
    does(guest, partial(releases.with_release, rule=B, name="b"))
    blend.monitor(A, source("day0.csv"), study=path)
    guest.is_owner = True
    followed_file.catch_up(guest)
    assert [rule for _, rule in releases.history(blend.Study.open(path))] == [B, A]


@pytest.mark.parametrize("way", ["copied", "saved"])
def test_a_backup_over_the_file_leaves_the_tabs_work_one_undo_away(path, way):
    backup, desk = shutil.copy(path, path.with_name("backup.study")), tab(path)
    does(desk, partial(releases.with_release, rule=B, name="b"))
    shutil.copy(backup, path) if way == "copied" else blend.Study.open(backup).save(path)
    followed_file.catch_up(desk)
    assert not desk.study.releases and "was replaced" in str(desk.notice)
    does(desk)
    assert desk.study.releases and not blend.Study.open(path).releases


def test_converting_format_1_is_no_replacement(tmp_path):
    old = Path(__file__).parent / "studies/v1/line.study"
    desk = tab(path := Path(shutil.copy(old, tmp_path.resolve())))
    followed_file.catch_up(desk)
    blend.monitor(releases.history(desk.study)[-1][1], source("day0.csv"), study=path)
    followed_file.catch_up(desk)
    assert desk.notice is None and desk.study.files[-1].name == "day0.csv"


def test_looking_at_sign_off_changes_no_answer_of_the_file(tmp_path):
    blend.evaluate(TRIAL, study=(path := tmp_path.resolve() / "s.study"))
    before, desk = blend.fit(path).rule, tab(path)
    desk.page = "sign_off"
    desk.amend(desk.study, shown := rule_choice.proved(usable(desk.study)))
    followed_file.catch_up(desk)
    assert blend.fit(path).rule == before
    does(desk, partial(rule_verdict.signed(shown).with_thresholds, own=[3.21]))
    assert blend.fit(path).rule.threshold == 3.21


def test_python_does_not_save_into_a_backup_that_was_restored_meanwhile(path):
    backup = shutil.copy(path, path.with_name("backup.study"))
    blend.monitor(A, source("day0.csv"), study=path)
    study = blend.Study.open(path).correct("s0-30", "excluded", "dropped")
    shutil.copy(backup, path)
    with pytest.raises(blend.InputError, match="older copy"):
        study.save(path)


def test_each_save_of_one_opened_study_adds_its_own_change(path):
    study = blend.Study.open(path)
    for part in ("s0-30", "s0-31"):
        study.correct(part, "excluded", "dropped").save(path)
    assert len(blend.Study.open(path).main.corrections) == 2
    blend.Study.of(blend.example("b")).save(path)
    with pytest.raises(blend.InputError, match="another study"):
        study.save(path)


def test_a_study_of_one_command_is_not_taken_for_replaced_once_the_tab_is_saved(tmp_path):
    blend.fit(TRIAL, "sum", max_escape=0.3, study=(path := tmp_path.resolve() / "s.study"))
    desk = tab(path)
    SavedStudies(tmp_path / "kept", 10**9).save("me", "tab", desk.sitting, None)
    desk.sitting = SavedStudies(tmp_path / "kept", 10**9).sitting("me", "tab")
    blend.monitor(A, source("day0.csv"), study=path)
    followed_file.catch_up(desk)
    assert desk.notice is None and desk.study.files


def test_undo_leaves_a_limit_and_a_release_that_a_command_has_asked_for_too(path, run):
    desk = tab(path)
    does(desk, limit(0.01))
    does(desk, partial(releases.with_release, rule=B, name="b"))
    blend.verify(A, source("small as it is.csv"), study=path, max_escape=0.01)
    A.save("a.json"), B.save("b.json")
    assert run(["change", "a.json", "b.json", path, "--study", path, "--release"])[0] == 0
    followed_file.catch_up(desk)
    does(desk), does(desk)
    study = blend.Study.open(path)
    assert study.choices.spec == study.record_of(A).limits == Spec(0.01)
    assert releases.is_released(study, B)


def test_a_correction_that_a_function_has_recorded_can_be_taken_back(path):
    study = blend.Study.open(path).correct("s0-30", "NG", "seen")
    blend.evaluate(study, study=path)
    study.correct("s0-30", "OK", "seen again").save(path)
    assert blend.Study.open(path).main.corrections == ()


def test_apply_takes_no_labels_from_a_lot_that_a_tab_has_added(path):
    guest, bad = tab(path, is_owner=False), source("bad as it is.csv")
    does(guest, lambda study: later_lots.with_lot_sources(study, A, [bad], adding=False))
    blend.apply(A, bad, study=path)
    followed_file.catch_up(guest)
    assert rule_verdict.signed(guest.study).verdict.status == "not met"


def test_undo_leaves_a_return_to_an_earlier_rule_once_lots_are_watched_under_it(path):
    desk = tab(path)
    for rule in (A, B, A):
        does(desk, partial(releases.with_release, rule=rule, name="r"))
    blend.monitor(A, source("day0.csv"), study=path)
    followed_file.catch_up(desk)
    does(desk)
    assert releases.is_released(blend.Study.open(path), A)


def test_undo_leaves_a_colleagues_audit_of_the_same_file(path):
    mine, theirs, bad = tab(path), tab(path), source("bad as it is.csv")
    does(theirs, partial(releases.with_release, rule=A, name="a"))
    does(mine, lambda study: later_lots.with_lot_sources(study, A, [bad], adding=False))
    followed_file.catch_up(theirs)
    does(theirs, partial(production.with_sources, sources=[bad]))
    followed_file.catch_up(mine)
    does(mine)
    assert production.monitoring(blend.Study.open(path), A).broken
