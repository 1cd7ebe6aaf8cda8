"""The dashboard's saved studies: private, within their cap, and losing nothing unasked."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from made import line

import blend
from blend.reading.source import Source
from blend.study import intake, one_model, releases
from blend.study.history import History, Sitting, Step
from blend.study.store import autosave, owner, study_file
from blend.study.store.database import Database
from blend.study.store.saved_studies import SavedStudies
from blend.ui import tour, visitor
from blend.ui.desk import Desk
from blend.views.downloads import csv_bytes

RULE = blend.fit(line(9), "sum").rule


@pytest.fixture
def saved(tmp_path, monkeypatch):
    saver = autosave.Autosave(SavedStudies(tmp_path / "data" / "studies", 10**9))
    monkeypatch.setattr(autosave, "shared", lambda: saver)
    monkeypatch.setattr(visitor, "_sittings", type(visitor._sittings)())
    return saver.saved


class Tab:
    """A tab that has said who it is. With `like`, it starts as a copy of another."""

    def __init__(self, who="me", like=None):
        self.desk = desk = Desk()
        desk.sitting = like.desk.sitting if like else desk.sitting
        desk.visitor, desk.on_change = who, lambda: visitor._keep(desk)
        self.shelf = visitor.Shelf.of(desk)

    def does(self, action, *arguments):
        action(*arguments)
        autosave.shared().finish()
        return self

    def edit(self, change):
        return self.does(self.desk.edit, change)

    def load(self, name, seed=0, n=2000):
        table = line(seed, n, 100).table().assign(id=lambda t: name + t["id"])
        file = Source(name, csv_bytes(table))
        return self.edit(lambda study: intake.with_sources(study, [file], adding=False))

    def move(self, value):
        return self.edit(lambda study: one_model.with_threshold(study, "m0", value))

    def release(self):
        return self.edit(lambda study: releases.with_release(study, RULE, "rule.json"))

    def delete(self, place):
        return self.does(self.shelf.delete, self.shelf.recent()[place])

    @property
    def problem(self):
        return str(visitor.unsaved(self.desk))


def names(saved, who="me"):
    return [entry.name for entry in saved.recent(who)]


def thresholds(saved, who="me"):
    studies = (saved.reopen(who, entry.key).study for entry in saved.recent(who))
    return [(study.edits.thresholds.get("m0"), len(study.releases)) for study in studies]


def size(saved):
    return (saved.path / "saved.sqlite").stat().st_size


def holds(saved, word):
    """In any member once it is unpacked, or anywhere in the folder's bytes."""
    with closing(Database(saved.path / "saved.sqlite")) as database:
        members = [name for (name,) in database.execute("SELECT name FROM members")]
        contents = [database.get(name, 10**9) for name in members]
    contents += [path.read_bytes() for path in saved.path.rglob("*") if path.is_file()]
    return any(word.encode() in content for content in contents)


def test_a_tab_comes_back_with_its_history_in_another_process(saved):
    one = Tab().load("a.csv").move(1.0).move(2.0)
    Tab().load("b.csv")
    later = SavedStudies(saved.path, saved.cap)
    sitting = later.sitting("me", one.desk.token)
    back = sitting.history
    assert [step.study.edits.thresholds.get("m0") for step in back.steps] == [None, None, 1, 2]
    assert back.present.study.main is back.past[-1].study.main
    assert later.sitting("me", "a new tab").history.present.study.data.name == "b.csv"
    one.desk.sitting = sitting
    Tab(like=one).move(3.0)
    assert names(later) == ["a.csv", "b.csv"]


def test_another_visitor_finds_nothing(saved):
    tab = Tab().load("a.csv")
    (entry,) = saved.recent("me")
    for other in ("you", "", "%"):
        assert saved.sitting(other, tab.desk.token) is None and names(saved, other) == []
        with pytest.raises(blend.InputError, match="deleted"):
            saved.reopen(other, entry.key)
        saved.delete(other, entry.key)
    assert names(saved) == ["a.csv"]


@pytest.mark.skipif(os.name == "nt", reason="the user's profile is private there")
def test_only_the_user_can_read_it(saved):
    Tab().load("a.csv")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (saved.path, *saved.path.rglob("*"))}
    assert modes == {0o600, 0o700}


def test_an_edit_writes_no_part_again(saved):
    tab = Tab().load("a.csv", n=50_000)
    before = size(saved)
    tab.move(1.0)
    assert before > 2_000_000 and size(saved) - before < 20_000


def test_two_tabs_that_part_ways_both_keep_their_work(saved):
    first = Tab().load("a.csv")
    Tab(like=first).move(1.0)
    first.move(2.0).move(3.0)
    assert thresholds(saved) == [(3, 0), (1, 0)]


def test_opening_the_other_tabs_version_replaces_neither(saved):
    first = Tab().load("a.csv")
    second = Tab(like=first)
    first.move(1.0).release()
    second.move(2.0)
    first.does(first.shelf.reopen, first.shelf.recent()[0]).move(3.0)
    assert thresholds(saved) == [(3, 0), (1, 1)]


@pytest.mark.parametrize("released", [False, True])
def test_opening_an_earlier_download_replaces_nothing(saved, released):
    tab = Tab().load("a.csv").move(1.0)
    download = Source("a.study", study_file.to_bytes(tab.desk.study))
    tab = tab.move(2.0).release() if released else tab.move(2.0)
    tab.does(tab.desk.open, study_file.read(download)).move(3.0)
    assert thresholds(saved) == [(3, 0), (2, released)]


def test_other_data_under_the_same_name_takes_no_entrys_place(saved):
    Tab().load("a.csv").move(1.0).load("a.csv", seed=1, n=500)
    assert [entry.parts for entry in saved.recent("me")] == [600, 2100]


def test_going_on_from_before_a_release_keeps_the_released_version(saved):
    tab = Tab().load("a.csv").move(1.0).release()
    tab.does(tab.desk.undo).move(2.0).move(3.0)
    assert thresholds(saved) == [(3, 0), (1, 1)]


def test_one_undo_too_many_replaces_no_saved_study(saved):
    tab = Tab().load("a.csv").move(1.0).load("b.csv", 1).move(2.0)
    for _ in range(3):
        tab.does(tab.desk.undo)
    tab.does(tab.shelf.reopen, tab.shelf.recent()[0])
    assert {(1, 0), (2, 0)} <= {*thresholds(saved)}


def test_a_study_that_is_opened_during_the_tour_is_listed(saved):
    tab = Tab()
    tab.does(tour.go, tab.desk, 4).does(tab.desk.open, blend.Study.of(line())).move(1.0)
    assert thresholds(saved) == [(1, 0)] and not tour.is_on(tab.desk)


def test_work_on_the_tours_study_is_kept(saved):
    tab = Tab().load("a.csv")
    tab.does(tour.go, tab.desk, 4).release()
    assert thresholds(saved) == [(None, 1), (None, 0)] and not tour.is_on(tab.desk)


def test_a_study_that_was_reopened_and_read_otherwise_is_deleted_whole(saved):
    tab = Tab().load("secret.csv").load("b.csv", 1)
    tab.does(tab.shelf.reopen, tab.shelf.recent()[1])
    tab.edit(lambda study: intake.with_direction(study, "m0", lower=True)).delete(0)
    assert names(saved) == ["b.csv"] and not holds(saved, "secret")


def test_one_of_two_versions_is_deleted_while_a_broken_upload_waits(saved):
    first = Tab().load("a.csv")
    Tab(like=first).move(1.0)
    broken = [Source("b.xlsx", b"PK\3\4 is no workbook")]
    first.move(2.0).edit(lambda study: intake.with_sources(study, broken, adding=False)).delete(0)
    assert thresholds(saved) == [(1, 0)]


def test_a_study_is_deleted_also_while_saving_is_off(saved):
    tab = Tab().load("secret.csv").load("b.csv", 1)
    tab.does(tab.shelf.switch, False).does(tab.shelf.reopen, tab.shelf.recent()[1]).move(1.0)
    tab.delete(1).does(tab.shelf.switch, True)
    assert names(saved) == ["b.csv"] and not holds(saved, "secret")


def test_another_browser_does_not_switch_the_owners_saving_off(saved):
    Tab("owner").load("a.csv")
    saved.switch("guest", False)
    saved.hand_over("guest", "owner")
    assert saved.is_on("owner")


def test_a_refused_study_is_listed_once_there_is_room(saved):
    tab = Tab().load("old.csv")
    saved.cap = int(1.4 * size(saved))
    assert "does not fit" in tab.load("new.csv", 1).release().problem
    assert tab.delete(0).problem == "None" and thresholds(saved) == [(None, 1)]


def test_a_refused_study_is_not_forgotten_while_another_is_looked_at(saved):
    tab = Tab().load("old.csv")
    saved.cap = int(1.4 * size(saved))
    tab.load("new.csv", 1).release().does(tab.shelf.reopen, tab.shelf.recent()[0])
    assert "does not fit" in tab.problem
    assert tab.delete(0).problem == "None" and thresholds(saved) == [(None, 1)]


def test_deleting_an_old_version_makes_room_for_the_new_one(saved):
    tab = Tab().load("a.csv")
    saved.cap = int(1.4 * size(saved))
    table = tab.desk.study.data.table()
    rescaled = Source("a.csv", csv_bytes(table.assign(m0=3 * table["m0"])))
    tab.edit(lambda study: intake.with_sources(study, [rescaled], adding=False)).release()
    assert "does not fit" in tab.problem
    assert tab.delete(0).problem == "None" and thresholds(saved) == [(None, 1)]


def test_deleting_leaves_no_byte_of_the_study_whatever_another_tab_does(saved):
    first = Tab().load("secret.csv").move(1.0)
    stale, behind = Tab(like=first), Tab(like=first).load("b.csv", 1)
    assert holds(saved, "secret")
    first.delete(1)
    stale.move(2.0).does(stale.desk.set_view, "source", "files")
    behind.move(5.0)
    assert not holds(saved, "secret") and names(saved) == ["b.csv"]
    assert saved.sitting("me", behind.desk.token).history.present.study.data.name == "b.csv"
    assert visitor.drop_deleted(stale.desk) and not visitor.drop_deleted(behind.desk)
    for tab in (first, stale, behind):
        assert all(step.study.data.name != "secret.csv" for step in tab.desk.sitting.steps)


def test_a_deleted_study_does_not_stay_as_files_that_were_in_question(saved):
    file = Source("secret.csv", csv_bytes(line(1).table().assign(label=[-1, 1] * 105)))
    tab = Tab().load("a.csv").edit(lambda s: intake.with_sources(s, [file], adding=False))
    assert tab.desk.study.pending is not None
    tab.edit(lambda s: intake.with_options(s, replace(s.pending.options, ng=("1",)))).delete(0)
    assert not holds(saved, "secret") and names(saved) == ["a.csv"]


def test_deleting_one_version_leaves_the_other_and_a_download_can_be_saved_again(saved):
    first = Tab().load("a.csv")
    second = Tab(like=first).move(1.0)
    download = Source("a.study", study_file.to_bytes(first.move(2.0).desk.study))
    second.delete(0).move(1.5)
    assert thresholds(saved) == [(1.5, 0)]
    assert visitor.drop_deleted(first.desk) and first.desk.study.edits.thresholds == {}
    second.delete(0).does(second.desk.open, study_file.read(download))
    assert thresholds(saved) == [(2, 0)]


def test_the_cap_removes_no_study_and_says_what_it_refuses(saved):
    mine = Tab().load("mine.csv").release().move(1.0)
    saved.cap = int(2.6 * size(saved))
    other = Tab("you").load("1.csv", 1)
    assert other.problem == "None"
    for number in (2, 3):
        other.load(f"{number}.csv", number)
    assert "deletes no study by itself" in other.problem and size(saved) <= saved.cap
    assert names(saved) == ["mine.csv"] and names(saved, "you")[-1] == "1.csv"
    assert len(saved.sitting("me", mine.desk.token).history.past) == 3
    other.delete(-1)
    assert other.problem == "None" and names(saved, "you")[0] == "3.csv"


def test_switched_off_it_writes_nothing_and_brings_back_nothing_stale(saved):
    tab = Tab().load("a.csv")
    tab.does(tab.shelf.switch, False).load("b.csv", 1)
    assert not holds(saved, "b.csv") and names(saved) == ["a.csv"]
    assert saved.sitting("me", tab.desk.token) is None


def test_a_failed_save_is_reported_and_loses_nothing(saved, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    tab = Tab().load("a.csv").move(1.0)
    with monkeypatch.context() as patch:
        patch.setattr(Database, "size", full)
        assert "disk is full" in tab.move(2.0).problem and thresholds(saved) == [(1, 0)]
    assert tab.move(3.0).problem == "None" and thresholds(saved) == [(3, 0)]
    (saved.path / "saved.sqlite").write_bytes(b"cut" * 100)
    with pytest.raises(blend.InputError, match="damaged"):
        saved.sitting("me", tab.desk.token)


def test_the_released_blends_folder_opens_whole_and_once(saved):
    def copied():
        old = Path(__file__).parent / "studies" / "autosave-v1"
        shutil.copytree(old, saved.path, dirs_exist_ok=True)
        for who in ("first browser", "second browser"):
            saved.welcome(who)

    copied()
    who = "first browser"
    assert [(e.name, e.parts, e.rules) for e in saved.recent(who)] == [
        ("b.csv", 80, 1),
        ("a.csv", 100, 1),
        ("a.csv", 100, 0),
    ]
    studies = [saved.reopen(who, entry.key).study for entry in saved.recent(who)]
    assert [(s.edits.thresholds.get("camera"), len(s.releases)) for s in studies] == [
        (None, 1),
        (3, 1),
        (2, 0),
    ]
    sitting = saved.sitting(who, "tab one")
    pages = [step.page for step in sitting.history.steps]
    assert pages == ["", "data", "threshold", "threshold", "monitor", "data"]
    assert (len(sitting.history.future), sitting.view) == (1, {"source": "files"})
    assert names(saved, "second browser") == ["c.csv"] and not saved.is_on("second browser")
    assert [path.name for path in saved.path.iterdir()] == ["saved.sqlite"]

    saved.delete(who, saved.recent(who)[0].key)
    copied()
    assert names(saved, who) == ["a.csv", "a.csv"]


def test_an_old_study_that_cannot_be_read_is_left_where_it_is(saved):
    shutil.copytree(Path(__file__).parent / "studies" / "autosave-v1", saved.path)
    (entry,) = (p for p in saved.path.glob("*/studies/*.json") if b"b.csv" in p.read_bytes())
    description = json.loads(entry.read_bytes())["step"]["description"]
    (entry.parents[1] / "members" / description).write_bytes(b"cut")
    saved.welcome("first browser")
    assert names(saved, "first browser") == ["a.csv", "a.csv"] and entry.exists()


def test_the_owners_token_lasts_and_a_ticket_works_once(monkeypatch, tmp_path, request):
    monkeypatch.setenv("BLEND_DATA_DIR", str(tmp_path))
    request.addfinalizer(owner.token.cache_clear)
    tokens = [(owner.token.cache_clear(), owner.token())[1] for _ in range(2)]
    assert tokens[0] == tokens[1] and len(tokens[0]) == 48
    ticket = owner.ticket()
    tried = (ticket, ticket, tokens[0], tokens[0], "", "部品")
    assert [owner.admits(given) for given in tried] == [True, False, True, True, False, False]


def test_the_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("BLEND_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("BLEND_SAVE_GB", "0.5")
    assert (autosave.configured().path.parent, autosave.configured().cap) == (tmp_path, 5 * 10**8)
    monkeypatch.setenv("BLEND_SAVE_GB", "5GB")
    with pytest.raises(blend.InputError, match="gigabytes"):
        autosave.configured()
    monkeypatch.setenv("BLEND_SAVE", "off")
    assert autosave.configured() is None


def test_sittings_in_memory_are_bounded_by_their_bytes(monkeypatch):
    studies = [blend.Study.of(line(number)) for number in range(20)]
    monkeypatch.setattr(visitor, "_sittings", type(visitor._sittings)())
    monkeypatch.setattr(visitor, "MAX_BYTES", 3 * sum(studies[0].sizes().values()))
    for number, study in enumerate(studies):
        visitor._remember(("me", number), Sitting(History(Step(study))))
    assert [tab for _, tab in visitor._sittings] == [17, 18, 19]
