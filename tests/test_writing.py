"""`--out` leaves a file the kind of thing that it was."""

import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="these are POSIX's kinds of file")
FIT = "fit --example a --out"


def test_a_read_only_file_is_refused_before_any_work(run):
    Path("rule.json").write_text("signed")
    Path("rule.json").chmod(0o444)
    code, _, err = run(f"{FIT} rule.json")
    assert (code, Path("rule.json").read_text()) == (2, "signed")
    assert err.startswith("blend: ") and "read-only" in err


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_followed(run, exists):
    Path("line").mkdir()
    if exists:
        Path("line/rule.json").write_text("old")
    Path("rule.json").symlink_to("line/rule.json")
    assert run(f"{FIT} rule.json")[0] == 0
    assert Path("rule.json").is_symlink() and "blend-rule" in Path("line/rule.json").read_text()


def test_a_file_keeps_its_permissions_and_says_that_its_other_name_stays_old(run):
    for name in ("private.json", "twice.json"):
        Path(name).write_text("old")
        Path(name).chmod(0o640)
    os.link("twice.json", "other.json")
    told = [run(f"{FIT} {name}")[2] for name in ("private.json", "twice.json")]
    assert ["hard link" in said for said in told] == [False, True]
    assert stat.S_IMODE(Path("private.json").stat().st_mode) == 0o640
    assert Path("twice.json").read_text() == Path("private.json").read_text() != "old"
    assert Path("other.json").read_text() == "old"


def test_a_link_to_an_input_is_refused(run):
    Path("soft.json").symlink_to("lot1.csv")
    os.link("lot1.csv", "hard.json")
    for name in ("soft.json", "hard.json"):
        assert "would overwrite an input" in run(f"fit lot1.csv --out {name}")[2]


def test_a_pipe_gets_the_content(run):
    os.mkfifo("pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    assert run(f"{FIT} pipe")[0] == 0
    reader.join(10)
    assert Path("pipe").is_fifo() and "blend-rule" in got[0]


@pytest.mark.parametrize("to_file", [False, True])
def test_standard_output_holds_the_file_alone(run, to_file):
    run("fit lot1.csv --method sum --out rule.json")
    run("apply rule.json lot2.csv --out expected.csv")
    words = [
        sys.executable,
        "-m",
        "blend",
        "apply",
        "rule.json",
        "lot2.csv",
        "--out",
        "/dev/stdout",
    ]
    with Path("got.csv").open("wb") as file:
        done = subprocess.run(words, stdout=file if to_file else subprocess.PIPE, check=True)
    assert (done.stdout or Path("got.csv").read_bytes()) == Path("expected.csv").read_bytes()
