"""The dashboard's folder: private, within its cap, and losing nothing that it was given."""

import os
import stat
from dataclasses import replace

import pytest
from made import line

import blend
from blend.reading.source import Source
from blend.study import autosave, intake, one_model
from blend.study.folder import Folder
from blend.study.history import History, Sitting, Step
from blend.ui import visitor
from blend.views.downloads import csv_bytes


class Tab:
    def __init__(self, folder, name, who="me", sitting=None):
        self.folder, self.name, self.who = folder, name, who
        self.sitting = sitting or Sitting(History(Step(blend.Study.of(blend.example("b")))))
        self.known = {step.id for step in self.sitting.steps}

    def edit(self, change):
        history = self.sitting.history
        self.sitting = replace(
            self.sitting, history=history.then(Step(change(history.present.study)))
        )
        self.known.add(self.sitting.history.present.id)
        self.folder.save(self.who, self.name, self.sitting, self.known)
        return self

    def load(self, name, seed=0, n=2000):
        file = Source(
            name, csv_bytes(line(seed, n, 100).table().assign(id=lambda t: name + t["id"]))
        )
        return self.edit(lambda study: intake.with_sources(study, [file], adding=False))

    def move(self, value):
        return self.edit(lambda study: one_model.with_threshold(study, "m0", value))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "data" / "studies", 10**9)


def files(folder):
    return {path: path.stat().st_size for path in folder.path.rglob("*") if path.is_file()}


def names(folder, who="me"):
    return [entry.name for entry in folder.recent(who)]


def test_a_tab_comes_back_with_its_history_in_another_process(folder):
    Tab(folder, "one").load("a.csv").move(1.0).move(2.0)
    Tab(folder, "two").load("b.csv")
    later = Folder(folder.path, folder.cap)
    back = later.sitting("me", "one").history
    assert [step.study.edits.thresholds.get("m0") for step in back.steps] == [None, None, 1, 2]
    assert back.present.study.main is back.past[-1].study.main
    assert later.sitting("me", "a new tab").history.present.study.data.name == "b.csv"
    Tab(later, "one again", sitting=Sitting(back)).move(3.0)
    assert names(later) == ["a.csv", "b.csv"]


def test_another_visitor_finds_nothing(folder):
    Tab(folder, "one").load("a.csv")
    for other in ("you", "", "../" * 3, next(folder.path.iterdir()).name):
        assert folder.sitting(other, "one") is None and names(folder, other) == []


@pytest.mark.skipif(os.name == "nt", reason="the user's profile is private there")
def test_only_the_user_can_read_it(folder):
    Tab(folder, "one").load("a.csv")
    assert {stat.S_IMODE(p.stat().st_mode) for p in (folder.path, *folder.path.rglob("*"))} == {
        0o600,
        0o700,
    }


def test_an_edit_writes_no_part_again(folder):
    tab = Tab(folder, "one").load("a.csv", n=50_000)
    before = sum(files(folder).values())
    tab.move(1.0)
    assert before > 4_000_000 and sum(files(folder).values()) - before < 5000


def test_two_tabs_that_part_ways_both_keep_their_work(folder):
    first = Tab(folder, "one").load("a.csv")
    Tab(folder, "two", sitting=first.sitting).move(1.0)
    first.move(2.0).move(3.0)
    kept = [
        folder.reopen("me", entry).study.edits.thresholds["m0"] for entry in folder.recent("me")
    ]
    assert kept == [3, 1]


def test_deleting_leaves_no_byte_of_the_study(folder):
    Tab(folder, "stale").load("secret.csv")
    assert folder.delete("me", folder.recent("me")[0])
    Tab(folder, "one").load("secret.csv").move(1.0).load("b.csv", 1)
    assert folder.delete("me", folder.recent("me")[1])
    assert not any(b"secret" in path.read_bytes() for path in files(folder))
    assert folder.sitting("me", "one").history.present.study.data.name == "b.csv"


def test_the_cap_takes_the_oldest_and_refuses_what_cannot_fit(folder):
    tab = Tab(folder, "one").load("0.csv")
    folder = tab.folder = Folder(folder.path, int(3.5 * sum(files(folder).values())))
    for number in range(1, 6):
        tab.load(f"{number}.csv", number)
        assert sum(files(folder).values()) <= folder.cap
    assert names(folder) == ["5.csv", "4.csv", "3.csv"]
    assert folder.sitting("me", "one").history.present.study.data.name == "5.csv"
    with pytest.raises(blend.InputError, match="larger than"):
        tab.load("huge.csv", n=20_000)
    assert names(folder) == ["5.csv", "4.csv", "3.csv"]


def test_switched_off_it_writes_nothing_and_brings_back_nothing_stale(folder):
    tab = Tab(folder, "one").load("a.csv")
    folder.switch("me", False)
    before = files(folder)
    tab.load("b.csv", 1)
    assert (
        files(folder) == before
        and folder.sitting("me", "one") is None
        and names(folder) == ["a.csv"]
    )


def test_a_damaged_folder_is_an_error_and_a_failed_save_is_reported(folder, monkeypatch):
    tab = Tab(folder, "one").load("a.csv")
    max(files(folder), key=files(folder).get).write_bytes(b"cut")
    with pytest.raises(blend.InputError, match="damaged"):
        folder.sitting("me", "one")

    def full(_):
        raise OSError(28, "No space left on device")

    saver = autosave.Autosave(folder)
    for fsync, reported in ((full, True), (os.fsync, False)):
        monkeypatch.setattr(os, "fsync", fsync)
        saver.put("me", "one", tab.sitting, tab.known)
        saver.finish()
        assert ("No space left" in str(saver.problems.get("one"))) == reported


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
