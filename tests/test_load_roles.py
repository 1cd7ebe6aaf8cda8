"""Column roles, labels, and the shapes that several files or models come in."""

import numpy as np
import pandas as pd
import pytest

from blend.errors import InputError
from blend.reading.load import load
from blend.reading.source import Source


def file(rows, name="line.csv"):
    return Source(name, rows.replace(" / ", "\n").encode())


def parts(data):
    rows = zip(data.ng.tolist(), *(s.tolist() for s in data.scores.values()), strict=True)
    return dict(zip(data.ids, rows, strict=True))


PAIRS = (
    "OK/NG good/bad Good/Defect PASS/FAIL normal/anomaly IO/NIO i.O./n.i.O. 良品/不良品 正常/異常 "
    "合格/不合格 ○/× 〇/✕ false/TRUE 0/1 0.0/1.0 ｏｋ/ＮＧ ０/１"
)


@pytest.mark.parametrize("pair", PAIRS.split())
@pytest.mark.parametrize("heading", ["label", "checked"])
def test_label_words(pair, heading):
    ok, ng = pair.split("/")
    data = load(file(f"{heading},x / {ng},0.1 /  {ok} ,0.2 / {ng.lower()}　,0.3"))
    assert data.ng.tolist() == [True, False, True]
    assert f"NG is '{ng}'" in data.notes[0].text


@pytest.mark.parametrize(("heading", "ng"), [("is_ok", 0), ("passed", 0), ("is_defect", 1)])
def test_the_heading_says_what_true_means(heading, ng):
    assert load(file(f"{heading},x / 0,0.1 / 1,0.2")).ng.tolist() == [ng == 0, ng == 1]


def test_defect_names_give_the_label_and_the_type():
    data = load(file("class,x / good,0.1 / crack,0.2 / dent,0.3 / Crack,0.4 / ?,0.5"))
    assert data.ng.tolist() == [False, True, True, True]
    assert list(data.defect_type[1:]) == ["crack", "dent", "crack"]
    assert data.left_out.reason.tolist() == ["no label"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("label,x / 1,0.1 / 2,0.2", "'1', '2'.*--ng"),
        ("label,x / 0,0.1 / 1,0.2 / 2,0.3", "'0', '1', '2'.*--ng"),
        ("pass_fail,x / 0,0.1 / 1,0.2", "--ng"),
        ("label,x / OK,0.1 / NG,0.2 / NG,0.2 / rework,0.3", "row 5.*'rework'"),
        ("label,x / good,0.1 / dent,0.2 / godo,0.3", "row 4.*'godo'"),
        ("label,result,x / OK,OK,0.1 / NG,OK,0.2 / NG,NG,0.3", "'label', 'result'.*--label"),
    ],
)
def test_open_labels_are_asked(rows, message):
    with pytest.raises(InputError, match=message):
        load(file(rows))
    assert load(file(rows), scores=["x"], labelled=False).ng is None


def test_the_ng_value_must_exist_unless_all_parts_are_ok():
    with pytest.raises(InputError, match="no value '3'"):
        load(file("label,x / 1,0.1 / 2,0.2"), ng=3)
    assert load(file("label,x / 1,0.1 / 1,0.2"), ng=2).n_ok == 2
    assert load(file("label,x / OK,0.1 / NG,0.2 / fail,0.3"), ng="NG").n_ng == 2


@pytest.mark.parametrize("heading", ["pred_label", "predicted", "AI判定", "y_pred"])
def test_a_prediction_is_neither_truth_nor_score(heading):
    data = load(file(f"{heading},x / 0,0.1 / 1,0.2"))
    assert (data.ng, data.models) == (None, ["x"])


def test_numbers_that_count_parts_are_not_scores():
    n = 40
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Unnamed: 0": rng.permutation(n) * 3,
            "serial": rng.integers(0, 10**9, n),
            "counter": np.arange(n) + 7,
            "fold": np.arange(n) % 5,
            "threshold": 0.5,
            "label": np.arange(n) % 2,
            "grade": rng.integers(1, 6, n),
            "depth": rng.random(n),
        }
    )
    data = load(frame)
    assert (data.id_name, data.models) == ("serial", ["grade", "depth"])
    assert len(data.group.categories) == 5


def test_only_ok_parts_with_counting_scores():
    data = load(file("label,x / OK,1 / OK,2 / OK,3 / OK,4"))
    assert (data.n_ok, data.scores["x"].tolist(), data.named) == (4, [1, 2, 3, 4], False)


def test_columns_that_were_passed_over_are_named():
    data = load(file("label,score,patchcore,depth / OK,0.1,0.2,0.5 mm / NG,0.3,0.4,0.7 mm"))
    assert "Not taken as scores: 'patchcore', 'depth'" in data.notes[1].text


def test_parts_without_a_score_or_label_are_left_out_and_kept_in_the_whole():
    rows = "id,label,x / a,OK,0.1 / b,NG, / c,,0.3 / d,NG,inf / e,NG,#DIV/0! / f,NG,0.6"
    data = load(file(rows))
    assert parts(data) == {"a": (False, 0.1), "f": (True, 0.6)}
    assert dict(data.left_out.to_numpy()) == {
        "b": "no score in 'x'",
        "c": "no label",
        "d": "infinite score in 'x'",
        "e": "no score in 'x'",
    }
    assert "4 parts of 6 left out, 3 of them NG" in data.notes[-1].text
    assert data.whole.ids.tolist() == list("abcdef")
    assert np.isnan(data.whole.scores["x"]).tolist() == [False, True, False, True, True, False]
    assert load(file(rows), labelled=False).ids.tolist() == ["a", "c", "f"]


@pytest.mark.parametrize("rows", ["id,x,size / a,0.5,", "x,size / 1,2", "x,size / 0,"])
def test_one_part_can_be_judged(rows):
    data = load(file(rows), scores=["x"], features=["size"], labelled=False)
    assert len(data) == 1 and data.features["size"].dtype == float


def test_one_part_without_its_score_is_still_listed():
    data = load(file("id,x / a,"), scores=["x"], labelled=False)
    assert (len(data), data.whole.ids.tolist()) == (0, ["a"])


def test_the_label_in_the_name():
    names = file("spring_ok.png,0.1 / spring_NG.png,0.2 / bolt_ok.png,0.3")
    assert load(names, ng_if_name_contains="ng").ng.tolist() == [False, True, False]
    assert "--ng-if-name-contains ng" in load(names).notes[0].text
    with pytest.raises(InputError, match="no name contains 'bad'"):
        load(names, ng_if_name_contains="bad")


def test_a_join_matches_ids_in_any_order_and_accounts_for_every_part():
    data = load(
        [
            file("id,score / 01,0.1 / 1,0.2 / 2,0.3", "out_cnn.csv"),
            file("id,score / 3,0.9 / 1,0.8 / 01,0.7", "out_vit.csv"),
            file("part,truth / 1,NG / 2,OK / 01,OK / 3,OK", "labels.csv"),
        ]
    )
    assert data.models == ["cnn", "vit"]
    assert parts(data) == {"01": (False, 0.1, 0.7), "1": (True, 0.2, 0.8)}
    assert dict(data.left_out.to_numpy()) == {"2": "no score in 'vit'", "3": "no score in 'cnn'"}


def test_labels_that_differ_between_files_leave_the_part_out():
    one = file("id,label,a / x,OK,0.1 / y,NG,0.2 / z,OK,0.3")
    data = load([one, file("id,label,b / x,0,0.4 / y,1,0.5 / z,1,0.6", "b.csv")])
    assert list(parts(data)) == ["x", "y"]
    assert data.left_out.to_numpy().tolist() == [["z", "conflicting labels"]]


def test_a_repeated_id_in_another_order_cannot_be_joined():
    files = [file("id,a / x,0.1 / y,0.2 / x,0.3", "a.csv"), file("id,b / y,0.1 / x,0.2", "b.csv")]
    with pytest.raises(InputError, match=r"a.csv, row 4, column 'id': the id 'x' appears again"):
        load(files)


def test_ids_match_without_folder_and_extension_but_not_otherwise():
    scores = file("path,score / img/A.png,0.1 / img/B.png,0.2")
    data = load([scores, file("name,label / b,NG / a,OK", "labels.csv")])
    assert parts(data) == {"img/A.png": (False, 0.1), "img/B.png": (True, 0.2)}
    with pytest.raises(InputError, match="no id in common"):
        load([scores, file("name,label / c,NG / d,OK", "labels.csv")])


def test_files_of_the_same_name_stay_apart():
    rows = "id,label,score / a,OK,0.1 / b,NG,0.2"
    assert load([file(rows, "x/s.csv"), file(rows, "y/s.csv")]).models == ["x", "y"]
    assert load([file(rows, "s.csv"), file(rows, "s.csv")]).models == ["s (1)", "s (2)"]


def test_files_of_other_parts_go_under_each_other():
    monday = file("id,label,x / a,OK,0.1 / b,NG,0.2", "monday.csv")
    tuesday = file("x,id,label / 0.3,c,OK", "tuesday.csv")
    assert parts(load([monday, tuesday])) == {
        "a": (False, 0.1),
        "b": (True, 0.2),
        "c": (False, 0.3),
    }
    with pytest.raises(InputError, match=r"tuesday.csv, row 2, column 'x': 'oops'"):
        load([monday, file("id,label,x / c,OK,oops / d,OK,1 / e,OK,2", "tuesday.csv")])
    with pytest.raises(InputError, match="--combine"):
        load([monday, tuesday, monday])


def test_lots_that_restart_their_numbers_are_not_joined_silently():
    lots = [
        file("id,label,x / " + " / ".join(f"{i},{(i + k) % 2},0.{i}" for i in range(9)), f"{k}.csv")
        for k in (0, 1)
    ]
    with pytest.raises(InputError, match="--combine stack"):
        load(lots)
    assert len(load(lots, combine="stack")) == 18


@pytest.mark.parametrize("heading", ["model", "variable", "network used"])
def test_long_form_in_any_row_order(heading):
    wide = pd.DataFrame({"id": list("abcdef"), "label": [0, 1] * 3})
    wide[["cnn", "vit"]] = np.random.default_rng(0).random((6, 2))
    long = wide.melt(["id", "label"], var_name=heading).sample(frac=1, random_state=1)
    assert parts(load(long, scores=["cnn", "vit"])) == parts(load(wide))
    assert sorted(load(long).models) == ["cnn", "vit"]
    with pytest.raises(InputError, match="no column 'svm'"):
        load(long, scores=["cnn", "svm"])


def test_a_product_model_is_not_long_form():
    data = load(file("id,model,label,x / a,M1,OK,0.1 / b,M2,NG,0.2 / c,M1,NG,0.3"))
    assert (len(data), data.models) == (3, ["x"])


def test_a_filter_names_the_values_it_could_take():
    rows = file("product,label,x / cap,OK,0.1 / nut,NG,0.2 / Cap,NG,0.3")
    assert load(rows, where={"product": "cap"}).scores["x"].tolist() == [0.1, 0.3]
    with pytest.raises(InputError, match=r"no part has 'bolt'.*'cap', 'nut'"):
        load(rows, where={"product": "bolt"})


@pytest.mark.parametrize("header", ["", "Teilenr,{} / "])
def test_plain_numbers_that_the_files_share_are_ids(header):
    scores = file(header.format("x") + "30,0.1 / 11,0.9 / 25,0.5")
    truth = file(header.format("label") + "25,1 / 11,1 / 30,0", "labels.csv")
    assert parts(load([scores, truth])) == {
        "30": (False, 0.1),
        "11": (True, 0.9),
        "25": (True, 0.5),
    }


def test_each_models_own_verdict_does_not_compete_with_the_truth():
    one = file("id,result,score / a,OK,0.1 / b,NG,0.9", "one.csv")
    two = file("id,result,score / a,NG,0.6 / b,NG,0.8", "two.csv")
    data = load([one, two, file("id,truth / a,OK / b,NG")])
    assert parts(data) == {"a": (False, 0.1, 0.6), "b": (True, 0.9, 0.8)}


def test_a_column_for_each_class():
    data = load(file("良品,不良品 / 0.1,0.8 / 0.2,0.9 / 0.3,"))
    assert list(parts(data).values()) == [
        *((False, x) for x in (0.1, 0.2, 0.3)),
        (True, 0.8),
        (True, 0.9),
    ]


def test_a_column_that_is_mostly_errors_is_named():
    data = load(file("label,a,b / OK,0.1,error / NG,0.9,error / NG,0.8,0.3"))
    assert "Not taken as scores: 'b'" in data.notes[1].text
