import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from blend.reading.load import load
from blend.reading.source import Source
from blend.views.downloads import csv_bytes

NAMES = ["=1+1", "+A1", "-cmd|x", "@SUM(A1)", "＝1", '良品, "a"', "007", "-5", "'quoted"]


def cells(frame):
    content = csv_bytes(frame)
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_formulas_become_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": NAMES, "kind": pd.Categorical(NAMES), "score": -0.5})
    safe = [f"'{name}" for name in NAMES[:5]] + NAMES[5:]
    assert cells(frame) == [["'=name", "kind", "score"], *([s, s, "-0.5"] for s in safe)]
    assert cells(pd.DataFrame({"a": ["\t=1", 2, None], "b": 1}))[1:] == [
        ["'\t=1", "1"],
        ["2", "1"],
        ["", "1"],
    ]


def test_an_empty_frame_keeps_its_header():
    assert cells(pd.DataFrame(columns=["part", "reason"])) == [["part", "reason"]]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=9, max_size=9))
def test_a_download_loads_back(scores):
    labels = ["OK", "NG", "OK"] * 3
    frame = pd.DataFrame({"id": NAMES, "label": labels, "=モデル": scores})
    data = load(Source("download.csv", csv_bytes(frame)))
    assert data.ids.tolist() == NAMES
    assert data.scores["=モデル"].tolist() == scores
    assert np.array_equal(data.ng, frame.label == "NG")


def test_verdicts_of_a_rule_do_not_load_back_as_truth():
    frame = pd.DataFrame({"id": ["a", "b"], "score": [0.1, 0.9], "verdict": ["OK", "NG"]})
    assert load(Source("judged.csv", csv_bytes(frame))).ng is None
