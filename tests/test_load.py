"""Real files, against the answers that their authors published or scikit-learn computed."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from blend.errors import InputError
from blend.reading.load import load

SAVED = [
    "excel_german.csv",
    "excel_japanese_cp932.csv",
    "excel_unicode_text.txt",
    "pandas_index.tsv",
    "typed_with_title.csv",
    "workbook_with_title.xlsx",
]
CONVEYOR = {"system1": 0.975965, "system2": 0.978127, "system3": 0.973338, "system4": 0.955028}
CABLE = {"efficientad": 0.945277, "fastflow": 0.955772, "patchcore": 0.990255}


def aucs(data):
    return {name: round(roc_auc_score(data.ng, s), 6) for name, s in data.scores.items()}


def folder(shared, name):
    return sorted(path for path in (shared / "scores" / name).rglob("*") if path.is_file())


@pytest.mark.parametrize("name", SAVED)
def test_a_table_loads_however_it_was_saved(shared, name):
    data = load(shared / "saved" / name)
    assert (data.n_ok, data.n_ng) == (25, 25)
    assert list(aucs(data).values()) == [0.6096, 0.6864]
    assert data.ids[0] in ("ok01.png", "0001")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "options", "parts", "n_ng", "expected"),
    [
        (
            "kaggle_oof_3models",
            {},
            3043,
            148,
            {"cat_prob": 0.882038, "lgbm_prob": 0.903975, "xgb_prob": 0.865538},
        ),
        ("dcase2020_eval_ToyConveyor", {}, 555, 355, CONVEYOR),
        ("dcase2020_dev_fan", {"ng_if_name_contains": "anomaly_"}, 507, 407, {"score": 0.54027}),
        ("mvtec_3models", {"where": {"category": "cable"}}, 75, 46, CABLE),
        ("mvtec_3models", {"where": {"category": "cable"}, "scores": "pred_score"}, 75, 46, CABLE),
        ("mvtec_3models", {"where": {"category": "cable"}, "scores": list(CABLE)}, 75, 46, CABLE),
        ("melanoma_oof", {}, 6095, 115, {"class_1_oof": 0.886369}),
    ],
)
def test_score_files_give_their_answers(shared, name, options, parts, n_ng, expected, order):
    data = load(folder(shared, name)[::order], **options)
    assert (len(data), data.n_ng, aucs(data)) == (parts, n_ng, expected)
    assert data.left_out is None


@pytest.mark.parametrize("scores", [(), ["anomaly_score"], ["knncad", "null", "numenta"]])
def test_files_with_repeated_ids_pair_by_position(shared, scores):
    data = load(folder(shared, "nab_ec2"), scores=scores)
    assert (len(data), data.n_ng, len(data.models)) == (4032, 346, 3 if len(scores) == 3 else 6)
    assert aucs(data).items() >= {"knncad": 0.652058, "null": 0.5, "numenta": 0.496782}.items()


def test_a_file_for_each_class(shared):
    ok, ng = folder(shared, "pyeer")
    assert aucs(load(ok_file=ok, ng_file=ng)) == {"score": 0.965005}
    with pytest.raises(InputError, match="--ok-file and --ng-file"):
        load([ok, ng])


def test_long_form_keys_on_category_and_image(shared):
    (path,) = folder(shared, "mvtec_3models")
    wide = pd.read_csv(path).pivot_table("pred_score", ["category", "image"], "model")
    data = load(path)
    assert len(data) == len(wide) == 142
    expected = {"/".join(key): score for key, score in wide["fastflow"].items()}
    assert dict(zip(data.ids, data.scores["fastflow"], strict=True)) == expected
    assert pd.notna(data.defect_type).tolist() == data.ng.tolist()


def test_one_model_of_several_keeps_its_name_when_alone(shared):
    files = folder(shared, "dcase2020_eval_ToyConveyor")
    assert aucs(load([files[0], files[2]], scores=["system2"])) == {"system2": 0.978127}
    assert load(files[2], scores=["system2"], labelled=False).models == ["system2"]
    with pytest.raises(InputError, match="no column 'system3'"):
        load(files[2], scores=["system3"], labelled=False)


def test_scores_one_ulp_apart_stay_apart(shared):
    data = load(shared / "reference/proc_near_ties.csv", ng=2)
    assert aucs(data) == {"predictor": 0.779221}


def test_a_fold_is_a_group_and_minus_one_is_a_question(shared):
    path = shared / "reference/rocr_hiv.csv"
    with pytest.raises(InputError, match=r"'1', '-1'.*--ng"):
        load(path)
    data = load(path, ng="1")
    assert aucs(data) == {"svm": 0.903461, "nn": 0.862797}
    assert len(data.group.categories) == 10
    assert load(path, labelled=False).models == ["svm", "nn"]


def test_a_predicted_label_is_not_the_truth(shared):
    data = load(shared / "reference/two_class_example.csv", ng="Class1")
    assert aucs(data)["Class1"] == 0.939314


def test_pixels_from_a_numpy_archive(shared):
    data = load(shared / "mnist_3_5.npz", ng="3", features="all", where={"split": "train"})
    with np.load(shared / "mnist_3_5.npz") as archive:
        x, y = archive["x_train"], archive["y_train"]
    assert data.models == []
    assert np.array_equal(np.column_stack(list(data.features.values())), x.reshape(len(x), -1))
    assert np.array_equal(data.ng, y == 3)


def test_features_leave_out_the_ids_and_may_be_text(shared):
    data = load(shared / "measurements/ai4i2020.csv", features=["Type", "all"])
    assert (data.n_ng, data.id_name, len(data.features)) == (339, "Product ID", 11)
    assert "UDI" not in data.features
    assert sorted(data.features["Type"].categories) == ["H", "L", "M"]


def test_loading_imports_nothing_heavy():
    heavy = "{'streamlit', 'plotly', 'sklearn', 'scipy', 'numba', 'python_calamine'}"
    code = f"import sys, blend.api; print(sorted({heavy} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"
