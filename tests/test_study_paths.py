"""A study is handed on, so it holds no path of its maker's computer."""

import re
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from made import line, saved
from test_study_file import rewritten

import blend
from blend.reading.options import Options
from blend.reading.source import File, Source
from blend.study.batch import Batch
from blend.study.sources import study_of
from blend.study.store import study_file
from blend.study.store.database import Database
from blend.views.downloads import csv_bytes

TABLE = line().table()
ID, LABEL = TABLE.columns[:2]


def unpacked(content):
    with closing(Database(content)) as database:
        names = database.execute("SELECT DISTINCT name FROM members").fetchall()
        return b"".join(database.get(name, 10**9) for (name,) in names)


def reopened(content):
    """The study, once it is clear that it names no private folder and reads as it did."""
    found = unpacked(content)
    assert b'"arguments"' in found
    for private in (b"alice", b"secret", b"pytest-"):
        assert private not in found, found[max(found.find(private) - 200, 0) :][:300]
    study = study_file.read(Source("s.study", content))
    for batch in (each for each in study.batches if each.files and each.data is not None):
        again = batch.changed().parts
        assert (again.models, again.digest) == (batch.parts.models, batch.parts.digest)
    return study


def scores(model, *more):
    return TABLE[[ID, *more, model]].rename(columns={model: "score"})


def long_form():
    return pd.concat(scores(m, LABEL).assign(model=m) for m in ("m0", "m1"))


def of_class(label):
    return TABLE[TABLE[LABEL] == label].drop(columns=LABEL)


CASES = {
    "one file": ({"a.csv": TABLE}, {}, ["m0", "m1", "m2"]),
    "a label of one file": (
        {"truth.csv": TABLE[[ID, LABEL]], "cam.csv": scores("m0", LABEL)},
        {"label": "{}truth.csv:label", "id": "{}cam.csv:id"},
        ["score"],
    ),
    "a file for each class": (
        {"good.csv": of_class("OK"), "bad.csv": of_class("NG")},
        {"ok_file": "{}good.csv", "ng_file": "{}bad.csv"},
        ["m0", "m1", "m2"],
    ),
    "a folder for each model": (
        {"cam/s.csv": scores("m0", LABEL), "xray/s.csv": scores("m1", LABEL)},
        {},
        ["cam", "xray"],
    ),
    "deeper folders, and labels above them": (
        {
            "truth.csv": TABLE[[ID, LABEL]],
            "cam/out/s.csv": scores("m0"),
            "xray/out/s.csv": scores("m1"),
        },
        {},
        ["cam", "xray"],
    ),
    "a model that its folder names": (
        {"cam/s.csv": scores("m0", LABEL)},
        {"scores": "cam"},
        ["cam"],
    ),
    "a folder for each lot": (
        {"mon/s.csv": TABLE[:100], "tue/s.csv": TABLE[100:]},
        {"combine": "stack"},
        ["m0", "m1", "m2"],
    ),
    "long form": ({"long.csv": long_form()}, {}, ["m0", "m1"]),
    "a workbook": ({"book.xlsx": TABLE}, {}, ["m0", "m1", "m2"]),
    "rows left out": ({"a.csv": TABLE.assign(m0=TABLE["m0"].mask(TABLE.index < 2))}, {}, None),
}


@pytest.mark.parametrize(
    "start",
    [
        "/home/alice/secret/",
        "../../alice/secret/",
        "C:\\alice\\secret\\",
        "\\\\alice\\share\\secret\\",
    ],
)
@pytest.mark.parametrize("case", CASES)
def test_no_way_of_naming_files_leaves_a_folder_in_the_study(case, start, tmp_path):
    tables, said, models = CASES[case]

    def source(name):
        if name.endswith(".xlsx"):
            tables[name].to_excel(tmp_path / name, index=False)
        content = (tmp_path / name).read_bytes() if ".xlsx" in name else csv_bytes(tables[name])
        return Source(start + name.replace("/", start[-1]), content)

    said = {name: value.format(start) for name, value in said.items()}
    for option in said.keys() & {"ok_file", "ng_file"}:
        said[option] = source(said[option].removeprefix(start))
    files = [] if "ok_file" in said else list(map(source, tables))
    study = study_of(files, keep=True, **said)
    assert models in (None, list(study.data.models))
    for made in (study, blend.Study(study.main.changed()), blend.Study.of(study.data)):
        back = reopened(study_file.to_bytes(made)).data
        assert (back.models, back.digest) == (study.data.models, study.data.digest)


def test_a_file_that_was_taken_away_leaves_no_path_either():
    old, new = (File(Source(f"/alice/{name}.csv", csv_bytes(TABLE))) for name in ("old", "new"))
    batch = Batch.read([old], Options(label="/alice/old.csv:label")).changed()
    broken = File(Source("/secret/broken.csv", b"\0"))
    study = blend.Study(batch.changed([new]), pending=batch.changed([broken]))
    assert reopened(study_file.to_bytes(study)).pending.problem


def test_test_files_lots_and_production_files_leave_no_path(run, tmp_path):
    (home := tmp_path / "alice").mkdir()
    a, test, lot, day, audit = (saved(home, f"{n}.csv", line(n).table()) for n in range(5))
    saved(home, day.name, line(3).table().drop(columns=LABEL))
    rule, record = home / "rule.json", ["--study", home / "s.study"]
    for words in (
        ["fit", a, "--method", "sum", "--max-escape", "0.2", "--out", rule],
        ["stages", a, "--test", test],
        ["verify", rule, lot, "--label", f"{lot}:label"],
        ["monitor", rule, day, audit],
        ["report", rule, lot, "--out", home / "report.html"],
    ):
        code, _, err = run([*words, *record])
        assert code in (0, 1), err
    blend.verify(rule, blend.load(saved(home, "5.csv", line(5).table())), study=record[1])
    study = reopened(record[1].read_bytes())
    assert study.test and len(study.files) == 4


def test_the_paths_in_format_1_go_when_it_is_converted(tmp_path):
    stored = blend.Study.open(Path(__file__).parent / "studies/v1/shop.study")
    name = stored.main.files[0].source.path.encode()

    def with_a_folder(description):
        return re.sub(rb'("path": "|\[\s*")(?=%s)' % name, rb"\1/alice/", description)

    (path := tmp_path / "s.study").write_bytes(rewritten(with_a_folder))
    study = blend.Study.open(path)
    assert study.main.files[0].source.path.startswith("/alice/")
    study.choosing(fields={"product": "Bracket"}).save(path)
    assert reopened(path.read_bytes()).data.digest == stored.data.digest


def test_a_command_with_a_full_path_in_an_option_can_be_run_again(run, tmp_path):
    truth = saved(tmp_path, "truth.csv", TABLE[[ID, LABEL]])
    cam = saved(tmp_path, "cam.csv", scores("m0", LABEL))
    words = ["evaluate", truth, cam, "--label", f"{truth}:label", "--study", "s.study"]
    assert [run(words)[0], run(words)[0]] == [0, 0]


def test_a_model_that_joins_later_is_named_after_its_folder_as_is_the_first(run, tmp_path):
    files = []
    for folder, model, said in (("cam", "m0", ["--lower-is-ng", "score"]), ("xray", "m1", [])):
        (tmp_path / folder).mkdir()
        files.append(saved(tmp_path / folder, "s.csv", scores(model, LABEL)))
        assert run(["evaluate", *files, *said, "--study", "s.study"])[0] == 0
    data = reopened(Path("s.study").read_bytes()).data
    assert (data.models, data.lower_is_ng) == (["cam", "xray"], {"cam"})
