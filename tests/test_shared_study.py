"""Several programs on one study file: the work of each counts, and a failure changes nothing."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from made import saved

import blend
from benchmarks.situations import parts
from blend.study.sign_off import rule_verdict
from blend.study.store import lock, study_file

FORMAT_1 = Path(__file__).parent / "studies/v1/line.study"
posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX's locks and limits")

# Each waits for its next command, so that all start within the same moment.
WORKER = """
import contextlib, sys
import blend.cli.commands
from blend.cli import main
print("ready", flush=True)
for words in sys.stdin:
    with open("output.txt", "a") as out, contextlib.redirect_stdout(out):
        code = main(words.split())
    print(code, flush=True)
"""


@pytest.fixture
def line(run):
    """A rule that is Met, a lot that breaks it, and days of production."""
    rng, here = np.random.default_rng(0), Path()
    saved(here, "trial.csv", parts(rng, rng.normal(6, 1, 100)))
    saved(here, "bad.csv", parts(rng, rng.normal(3, 1, 100), prefix="B"))
    for day in (1, 2):
        saved(here, f"day{day}.csv", parts(rng, [], 100, f"D{day}-").drop(columns="label"))
    assert run("fit trial.csv --threshold 3 --max-escape 0.05 --out r.json --study s.study")[0] == 0


def leftovers():
    return [*Path().glob(".blend*"), *Path().glob("*-journal")]


def test_commands_that_run_at_once_all_count(line):
    Path("old.study").write_bytes(FORMAT_1.read_bytes())
    how = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    settings = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with (
        subprocess.Popen([sys.executable, "-c", WORKER], env=settings, **how) as verifying,
        subprocess.Popen([sys.executable, "-c", WORKER], env=settings, **how) as watching,
    ):
        jobs = {verifying: "verify r.json bad.csv", watching: "monitor r.json day1.csv day2.csv"}
        assert [worker.stdout.readline() for worker in jobs] == 2 * ["ready\n"]
        for name in ("s.study", "old.study", "new.study"):
            for worker, words in jobs.items():
                print(words, "--study", name, file=worker.stdin, flush=True)
            assert verifying.stdout.readline() == "1\n" and int(watching.stdout.readline()) < 2
            study, rule = blend.Study.open(name), blend.Rule.open("r.json")
            days = [each.name for each in study.files if each.watched_under(rule)]
            assert days == ["day1.csv", "day2.csv"], name
            assert rule_verdict.signed(study).verdict.status == "not met", name
            assert not leftovers()


@pytest.mark.parametrize("version", [1, 2])
def test_saving_keeps_what_a_command_has_added_meanwhile(version, line, run):
    if version == 1:
        Path("s.study").write_bytes(FORMAT_1.read_bytes())
    study = blend.Study.open("s.study")
    for number, words in enumerate(("verify r.json bad.csv", "monitor r.json day1.csv")):
        assert run(f"{words} --study s.study")[0] < 2
        study = study.correct(study.data.ids[10 + number], "excluded", "Dropped")
        study.save("s.study")
    found = blend.Study.open("s.study")
    assert [each.name for each in found.files[len(study.files) :]] == ["bad.csv", "day1.csv"]
    assert (
        found.data.digest == study.data.digest and found.main.corrections == study.main.corrections
    )
    assert rule_verdict.signed(found).verdict.status == "not met"


@pytest.mark.parametrize("version", [0, 1, 2])
def test_a_failed_command_leaves_the_bytes_as_they_were(version, line, run):
    path = Path("s.study" if version else "none.study")
    if version == 1:
        path.write_bytes(FORMAT_1.read_bytes())
    before = version and path.read_bytes()
    for words in (
        "verify r.json day1.csv",
        "monitor r.json day1.csv missing.csv",
        "report r.json bad.csv --out nowhere/report.html",
        "fit bad.csv --method nonsense --out other.json",
    ):
        assert run(f"{words} --study {path}")[0] == 2
        assert (path.exists() and path.read_bytes()) == before and not leftovers()


def test_a_full_disk_is_named_and_is_no_verdict(line, run, monkeypatch):
    begin, before = study_file.Database.transaction, Path("s.study").read_bytes()

    def without_room(database, **how):
        database.execute(f"PRAGMA max_page_count = {len(before) // 4096}")
        return begin(database, **how)

    with monkeypatch.context() as patch:
        patch.setattr(study_file.Database, "transaction", without_room)
        code, out, err = run("verify r.json bad.csv --study s.study")
    assert (code, out) == (2, "")
    assert err.endswith("blend: Cannot write s.study: database or disk is full.\n")
    assert Path("s.study").read_bytes() == before and not leftovers()
    assert run("verify r.json bad.csv --study s.study")[0] == 1


@pytest.mark.parametrize("version", [0, 1, 2])
def test_a_file_that_is_copied_over_meanwhile_is_not_overwritten(version, line):
    path, mine = Path("s.study" if version else "none.study"), blend.Study.open("s.study")
    if version == 1:
        path.write_bytes(FORMAT_1.read_bytes())
    theirs = study_file.to_bytes(mine.choosing(fields={"product": "Theirs"}))
    with study_file.editing(path) as file:
        file.load()
        path.write_bytes(theirs)
        with pytest.raises(blend.InputError, match="was changed during this work"):
            file.keep(mine.choosing(fields={"product": "Mine"}))
    assert path.read_bytes() == theirs


def test_a_command_that_waits_in_vain_says_so(line, run, monkeypatch):
    monkeypatch.setattr(study_file, "WAIT_SECONDS", 0)
    with study_file.editing("s.study"):
        code, _, err = run("verify r.json bad.csv --study s.study")
        assert blend.Study.open("s.study").n_rules == 1
    assert code == 2 and "Another program" in err and not leftovers()


@posix
def test_a_drive_without_locks_is_named_and_keeps_no_lock_file(line, run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(lock.fcntl, "flock", refuse)
    code, _, err = run("verify r.json bad.csv --study s.study")
    assert code == 2 and "No locks available" in err and not leftovers()


@posix
def test_a_name_that_leaves_no_room_for_a_journal_can_still_be_changed(line, run):
    name = Path("s.study").rename("s" * 249 + ".study")
    assert run(f"verify r.json bad.csv --study {name}")[0] == 1
    assert [each.name for each in blend.Study.open(name).lots] == ["bad.csv"]
