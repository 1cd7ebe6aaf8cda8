"""Files as programs and spreadsheets save them give the values of a clean table."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_load_formats import WAYS, csv, read, table, workbook

from blend.errors import InputError
from blend.reading.formats import any_file, delimited, plain
from blend.reading.load import load
from blend.reading.source import Source

SCORES = [0.04, 0.93, 0.18, 0.81, 0.27, 0.62]
NG = [0, 1, 0, 1, 0, 1]
NAMES = [f"w{i}.png" for i in range(6)]
FRAME = pd.DataFrame({"file": NAMES, "label": NG, "score": SCORES})
RECORDS = FRAME.to_dict("records")


def cells(content, **options):
    raw = content.encode() if isinstance(content, str) else content
    found = any_file.read(Source("line.csv", raw), **options)
    return {name: column.text.to_pylist() for name, column in found.columns.items()}


def assert_clean(data, repeats=1):
    assert {name: s.tolist() for name, s in data.scores.items()} == {"score": SCORES * repeats}
    assert data.ng.tolist() == NG * repeats
    assert data.left_out is None


def saved(save, *arrays, **named):
    save(out := io.BytesIO(), *arrays, **named)
    return out.getvalue()


PRINTS = [
    ("tensor({})", "tensor({b})"),
    (
        "tensor([{}], device='cuda:0', grad_fn=<SigmoidBackward0>)",
        "tensor([{i}.], device='cuda:0')",
    ),
    ("[{}]", "[{i}]"),
    ("[[{}]]", "['{w}']"),
    ("[tensor({})]", "np.str_('{w}')"),
    ("array([{}], dtype=float32)", "array(['{w}'], dtype='<U2')"),
    ("np.float32({})", "np.{b}_"),
    ("tf.Tensor({}, shape=(), dtype=float32)", "tf.Tensor([{i}], shape=(1,), dtype=int32)"),
    ("<tf.Tensor: shape=(), dtype=float32, numpy={}>", "np.int64({i})"),
]
WRITERS = {
    "csv": csv,
    "no header": lambda t: csv(t, header=False),
    "no quotes": lambda t: "".join(",".join(row) + "\n" for row in [t.columns, *t.to_numpy()]),
    "title": lambda t: "Run 3\n\n" + csv(t, sep=";"),
    "parquet": lambda t: t.to_parquet(),
    "json": lambda t: t.to_json(orient="records"),
    "workbook": lambda t: workbook(a=[list(t.columns), *t.to_numpy().tolist()]),
}


@pytest.mark.parametrize("repeats", [1, 80])
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(("score", "label"), PRINTS)
def test_printed_values(score, label, writer, repeats):
    labels = [label.format(i=i, b=bool(i), w=["OK", "NG"][i]) for i in NG]
    frame = pd.DataFrame({"score": [*map(score.format, SCORES)], "label": labels})
    assert_clean(read(WRITERS[writer](pd.concat([frame] * repeats))), repeats)


def test_a_tensor_far_down_is_read_and_one_of_two_values_is_not():
    start = "label,score\n" + "OK,0.5\n" * 900
    assert read(start + "NG,tensor(0.75)\n").scores["score"][-1] == 0.75
    with pytest.raises(InputError, match=r"row 902.*is not a number"):
        read(start + 'NG,"tensor([0.1, 0.9])"\n')


class Tensor:
    def __init__(self, value):
        self.item = lambda: value


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: [[v]], np.array, np.atleast_2d, Tensor])
def test_lists_of_one_value_in_a_dataframe(wrap):
    columns = {"label": map(wrap, NG), "score": map(wrap, SCORES)}
    assert_clean(load(pd.DataFrame({k: pd.Series([*v], dtype=object) for k, v in columns.items()})))


def test_lists_of_one_value_keep_their_name_and_their_row():
    frame = pd.DataFrame({"id": list("abcd"), "score": [[0.5], None, [], [0.25]]})
    for content in (frame.to_parquet(), frame.to_json(orient="records", lines=True)):
        assert cells(content)["score"] == ["0.5", None, None, "0.25"]
    ragged = '{"p": [0.1], "q_1.0": 1}\n{"p": [0.2, 0.3], "q_1.0": 2}\n'
    assert cells(ragged) == {"p.0": ["0.1", "0.2"], "p.1": [None, "0.3"], "q_1.0": ["1", "2"]}


DOCUMENTS = {
    "lists": FRAME.to_dict("list"),
    "lists and settings": {"auc": 0.9, "classes": ["a", "b"], **FRAME.to_dict("list")},
    "lists under a key": {"status": "ok", "message": "done", "result": FRAME.to_dict("list")},
    "records under a key": {"summary": {"count": 6, "ng": 3}, "size": [9, 9], "items": RECORDS},
    "records deep down": {"errors": [], "data": {"page": 1, "rows": RECORDS}},
    "maps and settings": {"run": "a", **FRAME.set_index("file").to_dict()},
    "rows": [list(FRAME.columns), *FRAME.to_numpy().tolist()],
    "rows without header": FRAME.to_numpy().tolist(),
    **{
        f"{orient} {len(frame.columns)}": json.loads(frame.to_json(orient=orient))
        for orient in ("columns", "split", "index", "table")
        for frame in (FRAME, FRAME.set_index("file"))
    },
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", DOCUMENTS)
def test_json_documents(shape, indent):
    data = read(json.dumps(DOCUMENTS[shape], indent=indent))
    assert_clean(data)
    assert data.ids.tolist() == NAMES


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [lambda v: v, lambda v: [v]])
@pytest.mark.parametrize("named", [False, True])
def test_json_scores_and_labels_in_a_file_each(named, wrap, indent):
    def source(name, values):
        values = [*map(wrap, values)]
        document = dict(zip(NAMES, values, strict=True)) if named else values
        return Source(name, json.dumps(document, indent=indent).encode())

    assert_clean(load([source("a.json", SCORES), source("b.json", NG)]))


def test_a_key_chooses_among_json_tables():
    for other in (RECORDS[:2], FRAME[:2].to_dict("list")):
        own = RECORDS if isinstance(other, list) else FRAME.to_dict("list")
        content = json.dumps({"train": other, "test": own})
        with pytest.raises(InputError, match="several tables, under 'train', 'test'"):
            read(content)
        assert_clean(read(content, sheet="test"))


def test_json_columns_under_a_key_join_those_beside_it():
    found = cells('{"scores": {"cnn": [0.1, 0.2], "vit": [0.3, 0.4]}, "labels": [0, 1]}')
    assert found == {
        "scores.cnn": ["0.1", "0.2"],
        "scores.vit": ["0.3", "0.4"],
        "labels": ["0", "1"],
    }


def test_a_part_may_be_named_like_a_heading():
    names = ["image", *map("w{}".format, range(30))]
    assert cells(json.dumps(dict.fromkeys(names, 0.5))) == {"id": names, "score": ["0.5"] * 31}


def test_a_json_list_longer_than_a_block():
    assert_clean(read(json.dumps(RECORDS * 9000, indent=1)), 9000)


def test_one_part_is_a_table():
    for content in (
        "id,label,score\na,NG,0.5",
        "id label score\na NG 0.5\n",
        "id,error,score\na,Not Found,0.5\n",
        'id,note,score\na,"<html> 404 Not Found",0.5\n',
        "id,note,score\na,<h1>x</h1>,0.5\n",
        "score\n0.5",
        '{"id": "a", "score": 0.5, "error": null, "box": [1, 2, 3, 4]}',
        '{"id": "a", "score": 0.5, "message": "checked"}\n',
    ):
        assert cells(content)["score"] == ["0.5"]
    assert cells('{"id": "a", "scores": {"cnn": 0.5, "vit": 0.7}}')["scores.cnn"] == ["0.5"]


def test_numpy_arrays():
    pair = [Source("y_scores.npy", saved(np.save, SCORES)), Source("y.npy", saved(np.save, NG))]
    assert_clean(load(pair))
    assert_clean(read(saved(np.save, np.column_stack([SCORES, NG]).astype(">f8"))))
    assert_clean(read(saved(np.save, np.rec.fromarrays([NG, SCORES], names="label,score"))))
    assert_clean(read(saved(np.savez, SCORES, NG)))
    data = read(saved(np.savez_compressed, score=np.c_[SCORES], y_true=NG, threshold=0.5))
    assert_clean(data)
    assert any("'threshold'" in note.text for note in data.notes)
    assert cells(saved(np.savez, p=[[1, 2], [3, 4]])) == {"p_0": ["1", "3"], "p_1": ["2", "4"]}
    assert list(cells(saved(np.savez, x=[[1, 2]], y=[0]))) == ["split", "label", "pixel0", "pixel1"]


def test_feather():
    assert_clean(read(saved(FRAME.to_feather)))


@pytest.mark.parametrize("way", ["plain", "german", "utf-16", "parquet", "json list"])
def test_gzip(way):
    content = WAYS[way](clean := table(600))
    packed = gzip.compress(content.encode() if isinstance(content, str) else content)
    assert read(packed).scores["xray"].tolist() == clean.xray.tolist()


def test_a_later_gzip_file_shows_its_own_encoding():
    packed = Source("a.gz", gzip.compress("判定,score\n良品,1\n".encode()))
    assert any_file.unicode_or(packed, "cp932") == "utf-8"


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("note", ['seen\nwiped; "dry"\r\n\nkept, 2 times', "long\n" * 300 + "end"])
def test_cells_of_several_lines(note, separator, place, repeats):
    frame = pd.concat([FRAME[["label", "score"]]] * repeats)
    frame.insert(place, "note\nby\noperator", note)
    content = csv(frame, sep=separator)
    assert_clean(read(content), repeats)
    assert set(cells(content)["note by operator"]) == {note}


def test_only_the_header_has_several_lines():
    frame = table(600).rename(columns={"xray": "xray\n(mm)"})
    assert read(csv(frame)).scores["xray (mm)"].tolist() == frame["xray\n(mm)"].tolist()


def sheet(rows, merges=(), hidden=()):
    book = openpyxl.Workbook()
    book.create_sheet("empty", 0)
    page = book["Sheet"]
    for row in rows:
        page.append(row)
    for merge in merges:
        page.merge_cells(merge)
    for row in hidden:
        page.row_dimensions[row].hidden = True
    return saved(book.save)


PARTS = [["a", "OK", 0.1, 0.2], ["b", "NG", 0.8, 0.9], ["c", "NG", 0.7, 0.6]]
JOINED = ["品番", "判定", "スコア カメラ", "スコア X線"]


@pytest.mark.parametrize(
    ("header", "merges", "names"),
    [
        ([["品番", "判定", "スコア"], ["", "", "カメラ", "X線"]], "A1:A2 B1:B2 C1:D1", JOINED),
        ([["品番", "判定", "スコア"], ["", "", "カメラ", "X線"]], "C1:D1", JOINED),
        (
            [["Line 3"], ["", "", "スコア"], ["品番", "判定", "カメラ", "X線"]],
            "A1:D1 C2:D2",
            JOINED,
        ),
        (
            [["id", "label", "p"], ["", "", "cnn", "vit"]],
            "C1:D1",
            ["id", "label", "p cnn", "p vit"],
        ),
        (
            [["id", "label", "p"], ["", "", 1, 2]],
            "A1:A2 B1:B2 C1:D1",
            ["id", "label", "p 1", "p 2"],
        ),
        ([["Line 3"], ["id", "label", "a", "b"]], "A1:D1", ["id", "label", "a", "b"]),
        ([["id", "y", "a", "b"], ["", "", "[mm]", "%"]], "A1:A2 B1:B2", ["id", "y", "a", "b"]),
    ],
)
def test_merged_headers(header, merges, names):
    found = cells(sheet([*header, *PARTS], merges.split()))
    assert list(found) == names
    assert found[names[3]] == ["0.2", "0.9", "0.6"]


def open_document():
    def row(*texts, own="", first=""):
        inner = "".join(
            f'<table:table-cell office:value-type="string" {"" if i else first}>'
            f"<text:p>{text}</text:p></table:table-cell>"
            if text
            else "<table:covered-table-cell/>"
            for i, text in enumerate(texts)
        )
        return f"<table:table-row {own}>{inner}</table:table-row>"

    rows = (
        row("lot", "score")
        + row("L1", "0.1", first='table:number-rows-spanned="2"')
        + row("", "0.2", own='table:visibility="filter"')
        + row("", "0.3", own='table:visibility="collapse"')
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return out.getvalue()


def test_cells_merged_down_and_hidden_rows():
    rows = [["lot", "score"], ["L1", 0.1], [None, 0.2], [None, 0.3]]
    for content in (sheet(rows, ["A2:A3"], hidden=[3, 4, 9]), open_document()):
        assert cells(content) == {"lot": ["L1", "L1", None], "score": ["0.1", "0.2", "0.3"]}
        (note,) = any_file.read(Source("a", content)).notes
        assert note.code == "hidden"
        assert "2 rows that are hidden or filtered out" in note.text


@pytest.mark.parametrize("letter", "μΩσβΔθαφ")
def test_one_greek_letter_is_never_garbled(letter):
    name = f"score({letter}m)"
    content = csv(FRAME.rename(columns={"score": name})).encode("cp932")
    try:
        assert read(content).models == [name]
    except InputError as error:
        assert "--encoding" in str(error)
    assert read(content, encoding="cp932").models == [name]
    assert read("label,score(µm)\nOK,0.5\n".encode("cp1252")).models == ["score(µm)"]


def test_a_plain_file_needs_no_search(monkeypatch):
    monkeypatch.setattr(delimited, "find_layout", None)
    monkeypatch.setattr("chardet.detect", None)
    assert_clean(read(csv(FRAME)))


WORD = st.sampled_from(["a", "OK", "NG", "007", "", "Total", "# x", "a b", "-", "[1]", "0.5"])
NUMBER = st.sampled_from(["0.5", "1.234", "-2.5e-3", "3", "", "nan"])


@settings(max_examples=200)
@given(st.lists(st.tuples(WORD, WORD, NUMBER), max_size=8), st.sampled_from(",\t;"))
def test_the_short_cut_reads_what_the_search_reads(rows, separator):
    rows = [("id", "label", "score"), ("p", "OK", "0.25"), *rows]
    text = "".join(separator.join(row) + "\n" for row in rows)
    text = (
        text.replace(".", ",").replace(";0,5;", ";0;").replace("\n0,5;", "\n0;")
        if separator == ";"
        else text
    )
    assert plain.split(text)
    short = delimited.read_plain("a", text)
    full = delimited.read_delimited(Source("a", text.encode()), "utf-8", None, text)
    assert short.preview(20, 9).equals(full.preview(20, 9))
    assert short["score"].mark == full["score"].mark
