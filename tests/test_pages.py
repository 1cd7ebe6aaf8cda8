"""Every page and tab on awkward data: its own content or a way forward, and nothing else."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made import dataset, line
from streamlit.testing.v1 import AppTest

import blend
from blend.study import combination, warm_up
from blend.ui import desk

APP = str(Path(__file__).parents[1] / "app.py")
SMALL = line(0, 220, 110)
CASES = {
    "lots": replace(SMALL, roles={"group": pd.Categorical(np.arange(len(SMALL)) % 6)}),
    "one model": blend.example("a"),
    "two parts": dataset([0, 1], a=[1, 2], b=[2, 1]),
    "only OK": dataset([0] * 9, a=range(9), b=np.arange(9) % 4),
    "only NG": dataset([1] * 9, a=range(9)),
    "no labels": replace(SMALL, ng=None),
    "constant": dataset([0, 1] * 100, a=[5] * 200, b=[0] * 200),
    "features only": replace(SMALL, scores={}, features=SMALL.scores),
    "lower is NG": replace(SMALL, lower_is_ng=frozenset({"m0", "m2"})),
    "wild": replace(
        SMALL, scores={**SMALL.scores, "m0": np.r_[-1.7e308, 1.7e308, SMALL.scores["m0"][2:]]}
    ),
}

# For each page: what it shows down to its tabs, where it keeps its open tab, and what each shows.
CONTENT = {
    "data": (
        ["Download as CSV"],
        "source",
        {
            "files": "Read these cells",
            "examples": "Digits 3",
            "simulate": "Simulate",
            "studies": "without saving",
        },
    ),
    "threshold": (
        ["<linked>", "AUC ", "Save the rule"],
        "threshold_tab",
        {"mistakes": "Download overkill", "models": "<overlay>", "precision": "<precision>"},
    ),
    "combine": (["<scatter>", "NG when ", "Save the rule", "Fitted: "], None, {}),
    "compare": (
        ["On new parts, expect", "<comparison>", "Save the rule"],
        "why_tab",
        {"catches": "Each model alone", "without": "fits it again"},
    ),
    "two_stage": (
        ["Stage two removes", "<flow>", "Save the rule"],
        "stage_tab",
        {
            "counts": "Both stages, with",
            "overturned": "<gallery overturned>",
            "both": "<surface>",
            "first": "<linked>",
        },
    ),
    "sign_off": (
        ["escapes at most 2%", "A part is NG when", "Download the report", "<linked>"],
        "sign_tab",
        {
            "line": "Shipped PPM",
            "breakdown": "Name a lot or defect type",
            "mistakes": "Download overkill",
            "lot": "<lot-upload>",
            "export": "def verdict",
        },
    ),
    "monitor": (["No rule has been released", "Go to Sign-off"], None, {}),
}
UNLABELLED, ONE_CLASS = "no OK/NG labels", "needs both OK and NG parts"
# What a page must say instead, where the data cannot give its content.
REFUSALS = {
    ("one model", "combine"): "takes two or more models",
    ("one model", "compare"): "nothing to compare",
    ("one model", "two_stage"): "needs something more",
    ("two parts", "compare"): "at least 3 OK and 3 NG",
    ("two parts", "two_stage"): "at least 3 OK and 3 NG",
    ("only OK", "combine"): ONE_CLASS,
    ("only OK", "compare"): ONE_CLASS,
    ("only OK", "two_stage"): ONE_CLASS,
    ("only OK", "sign_off"): "no model is best",
    ("only NG", "combine"): "takes two or more models",
    ("only NG", "compare"): "nothing to compare",
    ("only NG", "two_stage"): "needs something more",
    ("features only", "threshold"): "features but no scores",
    ("features only", "combine"): "takes two or more models",
    **{("no labels", page): UNLABELLED for page in CONTENT if page not in ("data", "monitor")},
}
OTHERWISE = {
    **{
        (case, tab): "need both OK and NG"
        for case in ("only OK", "only NG")
        for tab in ("models", "precision")
    },
    ("lots", "breakdown"): "<by_lot_overkill>",
    ("only NG", "line"): "Defect rate",
    **{("features only", tab): "Save the rule" for tab in ("catches", "without")},
}


def on_screen(app):
    """The page's sentences and labels, and the keys of its charts in angle brackets."""
    assert not app.exception, app.exception[0].stack_trace
    said = [each.proto.body for each in app.get("html") if each.proto.body.startswith("<p")]
    labels = [each.label for each in (*app.button, *app.metric, *app.number_input)]
    texts = [each.value for each in (*app.text, *app.code)]
    charts = [f"<{re.sub('^.*?-.*?-', '', each.proto.id)}>" for each in app.get("bidi_component")]
    return html.unescape("\n".join([*said, *labels, *texts, *charts]))


@pytest.fixture
def opened(monkeypatch):
    def start(data, page):
        monkeypatch.setattr(warm_up, "once", lambda: None)
        monkeypatch.setattr(desk, "opening", blend.Study.of(data))
        app = AppTest.from_file(APP, default_timeout=120).run()
        return app if page == "threshold" else app.switch_page(f"pages/{page}.py").run()

    return start


def check(app, expected):
    screen = on_screen(app)
    assert [piece for piece in expected if piece not in screen] == []
    assert "blend-say error" not in screen


@pytest.mark.parametrize("page", CONTENT)
@pytest.mark.parametrize("case", CASES)
def test_each_page_and_tab_shows_its_content(opened, case, page):
    app, (content, kept_as, tabs) = opened(CASES[case], page), CONTENT[page]
    if (case, page) in REFUSALS:
        assert REFUSALS[case, page] in on_screen(app) and "Save the rule" not in on_screen(app)
        return
    own = app.session_state.desk
    for tab, piece in tabs.items():
        own.set_view(kept_as, tab)
        check(app.run(), [*content, OTHERWISE.get((case, tab), piece)])
    for method in combination.BLENDS if page == "combine" else ():
        own.edit(lambda study, method=method: study.choosing(method=method))
        check(app.run(), content)


def test_a_page_that_lacks_something_offers_an_example(opened):
    app = opened(blend.example("a"), "combine")
    next(button for button in app.button if "Try the example" in button.label).click().run()
    assert "at (0.5, 0.6), with 51 cells tied. AUC: 0.9872" in on_screen(app)
