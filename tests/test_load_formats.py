"""One table, written as people and programs write it, must read the same."""

import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blend.errors import InputError
from blend.reading.formats import limits
from blend.reading.load import load
from blend.reading.source import Source


def read(content, **options):
    raw = content.encode() if isinstance(content, str) else content
    return load(Source("line.csv", raw), **options)


def table(n):
    rng = np.random.default_rng(n)
    return pd.DataFrame(
        {
            "part": [f"{i:05}" for i in range(n)],
            "result": ["OK", "NG"] * (n // 2),
            "camera": rng.normal(size=n) * 2000,
            "xray": rng.random(n),
        }
    )


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


WAYS = {
    "plain": csv,
    "german": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "tabs": lambda t: csv(t, sep="\t"),
    "spaces": lambda t: csv(t, sep=" "),
    "aligned": lambda t: t.to_string(float_format=lambda x: repr(float(x))),
    "space after comma": lambda t: csv(t).replace(",", ", "),
    "all quoted": lambda t: csv(t, quoting=1),
    "old Mac": lambda t: csv(t).replace("\n", "\r"),
    "index": lambda t: t.to_csv(),
    "title": lambda t: "Line 3, day shift\n\nExported,2024-03-01\nThreshold,0.5\n\n" + csv(t),
    "sep line": lambda t: "sep=;\n" + csv(t, sep=";"),
    "no header": lambda t: csv(t, header=False),
    "sep line, no header": lambda t: "sep=;\n" + csv(t, sep=";", header=False),
    "units": lambda t: csv(t).replace("\n", "\n,,[mm],%\n", 1),
    "totals": lambda t: csv(t) + "\nTotal,,12.5,3.5\n",
    "empty rows and columns": lambda t: "".join(f",{r},\n,,,,,\n" for r in csv(t).splitlines()),
    "two files in one": lambda t: csv(t[:4]) + csv(t[4:]),
    "code fence": lambda t: f"```csv\n{csv(t)}```\n",
    "thousands": lambda t: csv(t.assign(camera=t.camera.map("{:,}".format))),
    "minus sign": lambda t: csv(t).replace(",-", ",−"),
    "utf-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "utf-16 without mark": lambda t: csv(t).encode("utf-16-le"),
    "parquet": lambda t: t.to_parquet(),
    "json lines": lambda t: "\n".join(map(json.dumps, t.to_dict("records"))),
    "json list": lambda t: json.dumps(t.to_dict("records"), indent=1),
}


# A long file takes the fast reader and a short one the careful reader.
@pytest.mark.parametrize("n", [10, 600])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_reads_the_same(way, n):
    clean = table(n)
    data = read(WAYS[way](clean))
    assert data.ids.tolist() == clean.part.tolist()
    assert data.ng.tolist() == (clean.result == "NG").tolist()
    assert np.array_equal(list(data.scores.values()), [clean.camera, clean.xray])
    assert data.left_out is None


@pytest.mark.parametrize(
    ("encoding", "model", "ok", "ng"),
    [
        ("cp932", "score", "正常", "異常"),
        ("cp932", "score", "○", "×"),
        ("cp932", "score", "ＯＫ", "ＮＧ"),
        ("cp932", "モデル①", "OK", "NG"),
        ("cp932", "異常度", "0", "1"),
        ("cp1252", "Größe µm", "IO", "NIO"),
        ("cp1252", "modèle", "OK", "NG"),
        ("utf-8", "T °C", "合格", "不合格"),
        ("utf-8-sig", "Höhe", "OK", "NG"),
    ],
)
@pytest.mark.parametrize("n", [2, 300])
def test_encodings_are_found_in_mostly_numeric_files(encoding, model, ok, ng, n):
    rows = "".join(f"p{i}.png,{ng if i % 2 else ok},0.{i}\r\n" for i in range(n))
    data = read(f"id,label,{model}\r\n{rows}".encode(encoding))
    assert (data.models, data.n_ng) == ([model], n // 2)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12.3%", "0.7 %"], [0.123, 0.007]),
        (["12,3%", "100%"], [0.123, 1]),
        (["１．５", "2e-3"], [1.5, 0.002]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "-0,25"], [1234.5, -0.25]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    data = read(f"label;score\nOK;{cells[0]}\nNG;{cells[1]}\n")
    assert data.scores["score"].tolist() == expected


def test_a_mark_that_could_be_either_is_a_question():
    content = "label;score\nOK;987\nNG;1.234\n"
    with pytest.raises(InputError, match=r"row 3, column 'score'.*'1.234'.*--decimal"):
        read(content)
    assert read(content, decimal=",").scores["score"].tolist() == [987, 1234]
    assert read(content, decimal=".").scores["score"].tolist() == [987, 1.234]


def test_one_column_with_decimal_commas_is_one_column():
    assert read("0,51\n0,07\n1,25\n").scores["score"].tolist() == [0.51, 0.07, 1.25]
    with pytest.raises(InputError, match="a decimal comma or be two columns"):
        read("0,3\n1,7\n1,9\n")
    assert read("0,3\n1,7\n1,9\n", decimal=".").ng.tolist() == [False, True, True]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_floats_come_back_exactly(values):
    for repeats in (1, 250):
        content = "label,score\n" + "".join(f"OK,{value!r}\n" for value in values * repeats)
        assert read(content).scores["score"].tolist() == values * repeats


def test_the_sheet_with_the_table_is_found_and_can_be_changed():
    day = [["id", "label", "score"], ["a", "OK", 1.234], ["b", "NG", 2], ["c", "NG", "0,5"]]
    content = workbook(notes=[["Camera 2"]], day=day, night=day[:3])
    data = read(content)
    assert data.scores["score"].tolist() == [1.234, 2, 0.5]
    assert any("also a table in 'night'" in note.text for note in data.notes)
    assert len(read(content, sheet="night")) == 2
    with pytest.raises(InputError, match=r"no sheet 'dawn'.*'notes', 'day', 'night'"):
        read(content, sheet="dawn")


def test_a_dataframe_keeps_its_index_and_is_not_shared():
    frame = pd.DataFrame({"ng": [False, True], "a": np.float16([0.25, 0.75]), "b": [0.1, 0.2]})
    frame.index = ["x", "y"]
    data = load(frame)
    frame.loc["x", "b"] = 9
    assert (data.ids.tolist(), data.ng.tolist()) == (["x", "y"], [False, True])
    assert [s.tolist() for s in data.scores.values()] == [[0.25, 0.75], [0.1, 0.2]]


@pytest.mark.parametrize("n", [10, 600])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,OK,about 3,0.5", "column 'camera': 'about 3' is not a number. Correct"),
        ("x,OK,0,5,0,7", "6 cells, but the table has 4 columns"),
        ('"x,OK,0.5,0.7\n"y,OK,0.5,0.7', "a quotation mark is out of place"),
        ("x,0K,0.5,0.7", "column 'result': '0K' could mean OK or NG"),
    ],
)
def test_a_bad_row_is_named(row, message, n):
    with pytest.raises(InputError) as error:
        read(f"Title\n\n{csv(table(n))}\n{row}\nz,OK,0.5,0.5\n")
    assert str(error.value).startswith(f"line.csv, row {n + 5}")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "is empty"),
        (b"\n \n", {}, "no rows of parts"),
        (b"id,label,score\n", {}, "no rows of parts"),
        (b"id,label\na,OK\nb,NG\n", {}, "no column of scores"),
        (b"id,label,score\na,OK,0.5 mm\nb,NG,0.7 mm\n", {}, r"'score' \('0.5 mm'\)"),
        (b"label,score\nOK,1\n\xe9,2\n", {"encoding": "utf-8"}, "row 3: this is not utf-8"),
        (b"label,score\nOK,1\n", {"encoding": "klingon"}, "No encoding is called 'klingon'"),
        (b"label,score\nOK,1\n", {"scores": "scor"}, "no column 'scor'.*Did you mean 'score'"),
        (b'{"score": 1}\n{"score": }\n', {}, "row 2: this is not valid JSON"),
        (b"PAR1 and nothing more", {}, "damaged"),
        (b"PK\x03\x04", {}, "damaged"),
        (b"<html><table>", {}, "is a document"),
        (b"," * 20_000 + b"\n", {}, "more than 10,000 columns"),
    ],
)
def test_bad_files_say_what_is_wrong(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match=r"nowhere.csv cannot be opened"):
        load(tmp_path / "nowhere.csv")
    with pytest.raises(InputError, match=r"holds no file"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("limit", "unit"), [("MAX_BYTES", "bytes"), ("MAX_ROWS", "rows"), ("MAX_CELLS", "cells")]
)
@pytest.mark.parametrize("way", ["plain", "aligned", "parquet", "json lines"])
def test_limits(monkeypatch, limit, unit, way):
    monkeypatch.setattr(limits, limit, 500)
    with pytest.raises(InputError, match=f"more than 500 {unit}"):
        read(WAYS[way](table(600)))


def test_a_workbook_is_refused_before_it_is_unpacked(monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(out := io.BytesIO())
    with pytest.raises(InputError, match="cells in the range of a sheet"):
        read(out.getvalue())
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    with zipfile.ZipFile(out, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 100_000)
    with pytest.raises(InputError, match="bytes when unpacked"):
        read(out.getvalue())


def test_pickles_in_an_archive_are_not_loaded():
    np.savez(out := io.BytesIO(), x=np.array([[{}]], object), y=[1])
    with pytest.raises(InputError, match="cannot be read"):
        read(out.getvalue())


TRICKY = (
    "id|label|score|model|lot|result|defect|date|name|pred|OK|NG|good|0|1|-1|2|007|0.5|1,234|1e999|"
    'nan|5%|a|b|a.png|#|"|?|Total|○|²|\0|| |\n'
)
CELLS = st.sampled_from(TRICKY.split("|"))
GRIDS = st.tuples(
    st.sampled_from(",;\t "),
    st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n))),
).map(lambda drawn: "\n".join(map(drawn[0].join, drawn[1])).encode())
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "ng": CELLS,
        "features": st.just("all"),
        "labelled": st.booleans(),
        "ng_if_name_contains": CELLS,
        "combine": st.sampled_from(["join", "stack"]),
    },
)


@settings(max_examples=300)
@given(st.lists(GRIDS | st.binary(max_size=60), min_size=1, max_size=2), OPTIONS)
def test_any_bytes_give_a_sound_dataset_or_one_message(contents, options):
    try:
        data = load([Source(f"{i}.csv", raw) for i, raw in enumerate(contents)], **options)
    except InputError as error:
        # Only a binary format's own reader may fail; in text, that would hide a fault of ours.
        binary = any(raw.startswith((b"PAR1", b"PK", b"\xd0\xcf")) for raw in contents)
        assert (binary or error.__cause__ is None) and "\n" not in str(error)
    else:
        assert all(len(s) == len(data) and np.isfinite(s).all() for s in data.scores.values())
        assert data.ids.notna().all()


def test_files_of_nothing_but_ids_are_refused():
    with pytest.raises(InputError, match="no column of scores"):
        load([Source("a.csv", b"id\np1\np2"), Source("b.csv", b"name\np2\np1")])
