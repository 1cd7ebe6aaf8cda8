"""A tab that follows a study file, beside the commands and Python."""

import shutil
from functools import partial
from pathlib import Path

import pytest
from test_laws import LIMIT, TRIAL, Tab, facts_of, rule_for, source

import blend
from blend.study import production, releases
from blend.study.choices import Spec
from blend.study.sign_off import rule_choice, rule_verdict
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
    blend.monitor(B, source("day0.csv"), study=path)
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


def test_each_save_of_one_opened_study_adds_its_own_change(path):
    study = blend.Study.open(path)
    for part in ("s0-30", "s0-31"):
        study.correct(part, "excluded", "dropped").save(path)
    assert len(blend.Study.open(path).main.corrections) == 2
    blend.Study.of(blend.example("b")).save(path)
    with pytest.raises(blend.InputError, match="another study"):
        study.save(path)
