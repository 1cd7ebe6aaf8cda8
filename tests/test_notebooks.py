"""Blend from Python: arrays, scikit-learn, and how results show themselves."""

import doctest
import inspect
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made import line, saved
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import blend

ROOT = Path(__file__).parents[1]
DATA = line(0, 200, 100)
SCORES, NG = pd.DataFrame(dict(DATA.scores)), DATA.ng


def aucs(data):
    return {model["name"]: model["auc"] for model in blend.evaluate(data).summary()["models"]}


@pytest.mark.parametrize(
    "labels",
    [
        NG,
        NG.astype(int).tolist(),
        np.where(NG, "NG", "OK"),
        NG[:, None] * 1.0,
        pd.Series(NG, index=range(300, 0, -1)),
    ],
)
@pytest.mark.parametrize(
    ("scores", "name"),
    [
        (SCORES["m0"].to_numpy(), "score"),
        (SCORES["m0"], "m0"),
        (SCORES.to_numpy(), "model1"),
        (SCORES, "m0"),
        ({"label": SCORES["m0"].tolist(), "id": SCORES["m1"]}, "label"),
    ],
)
def test_arrays_give_scikit_learns_auc(labels, scores, name):
    found = aucs(blend.load(labels, scores))
    assert found[name] == pytest.approx(roc_auc_score(NG, SCORES["m0"]))


@pytest.mark.parametrize("labels", [NG * 1, np.where(NG, "NG", "OK")])
def test_predicted_probabilities_are_one_model(labels):
    learned = LogisticRegression().fit(SCORES, labels)
    found = aucs(blend.load(y_true=labels, y_score=learned.predict_proba(SCORES)))
    towards_second = roc_auc_score(labels == learned.classes_[1], learned.decision_function(SCORES))
    assert list(found.values()) == [pytest.approx(towards_second)]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (([0, 1, 1], [0.1, 0.2]), "3"),
        (([0, 1], np.zeros((2, 2, 2))), r"\(2, 2, 2\)"),
        (({"label": [0, 1], "score": [0.1]},), "length"),
        ((np.array([0.1, 0.9]),), "y_score"),
        (([-1, 1, 1], [0.1, 0.2, 0.3]), "NG"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(given, named):
    with pytest.raises(blend.InputError, match=named):
        blend.load(*given)


@pytest.fixture(scope="module")
def rule():
    return blend.fit(line(1, 200, 100), "sum", max_escape=0.1)


def runs():
    once = line(2, 30, 20).table()
    return pd.concat([once, once.assign(m0=once["m0"] + 0.5)], ignore_index=True)


CALLS = {
    "evaluate": lambda data, _: blend.evaluate(data),
    "search": lambda data, _: blend.search(data, "linear"),
    "compare": lambda data, _: blend.compare(data, test=line(3).table()),
    "catches": lambda data, _: blend.catches(data),
    "without": lambda data, _: blend.without(data, "sum"),
    "stages": lambda data, _: blend.stages(
        data, blend.Settings(stages=blend.Stages(second="logistic"))
    ),
    "fit": lambda data, _: blend.fit(data, "sum"),
    "verify": lambda data, rule: blend.verify(rule, data),
    "apply": lambda data, rule: blend.apply(rule, data),
    "monitor": lambda data, rule: blend.monitor(rule, data),
    "change": lambda data, rule: blend.change(rule, "m1", data),
    "repeatability": lambda data, rule: blend.repeatability(rule, data),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_function_takes_every_kind_of_data_and_shows_itself(name, rule, tmp_path):
    frame = runs() if name == "repeatability" else DATA.table()
    path = saved(tmp_path, "DataFrame", frame)
    first, *others = (
        CALLS[name](data, rule) for data in (blend.load(path), frame, path, frame.to_dict("list"))
    )
    for other in others:
        pd.testing.assert_frame_equal(
            other.table(), first.table(), check_dtype=False, check_index_type=False
        )
    assert first.headline() in repr(first) and len(repr(first)) < 600
    assert "<table" in first._repr_html_() and len(first._repr_html_()) < 30_000
    assert first.figure().data


def test_the_other_functions_take_them_too(rule, tmp_path):
    for data in (DATA, DATA.table(), saved(tmp_path, "a.csv", DATA.table())):
        assert "<html" in blend.report(rule, data)
        assert len(blend.load(data)) == len(blend.load_for(rule, data)) == 300
        assert {finding.code for finding in blend.findings(data)} <= {"labels"}


def test_values_have_short_reprs_and_users_text_stays_text(rule):
    data = blend.load(NG, {"<img src=x>": SCORES["m0"]})
    assert "<img" not in blend.evaluate(data)._repr_html_()
    assert all(len(repr(each)) < 600 for each in (data, rule.rule, blend.Study.of(data)))


def test_dir_lists_the_api_and_each_name_explains_its_parameters():
    assert {"Dataset", "Rule", "Study", "BlendClassifier", "load", "monitor"} <= {*dir(blend)}
    for name in {*dir(blend)} - {"__version__"}:
        value = getattr(blend, name)
        said = inspect.getdoc(value)
        assert said and not said.startswith(f"{name}("), name
        # These are made by Blend's functions, and not by hand.
        if name not in ("Dataset", "Rule", "Study", "InputError"):
            listed = re.findall(r"^    (\w+):", said, re.M)
            assert sorted(listed) == sorted(inspect.signature(value).parameters), name


def test_the_examples_in_docstrings_run():
    runner, ran = doctest.DocTestRunner(), set()
    for name in {*dir(blend)} - {"__version__"}:
        for test in doctest.DocTestFinder().find(
            getattr(blend, name), name, globs={"blend": blend}
        ):
            if test.examples:
                assert not runner.run(test).failed, name
                ran.add(name)
    assert ran >= {
        "load",
        "evaluate",
        "search",
        "compare",
        "fit",
        "verify",
        "apply",
        "BlendClassifier",
    }


def test_the_example_notebook_runs_and_shows_headlines_tables_and_figures(tmp_path, monkeypatch):
    import plotly.io
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr(plotly.io.renderers, "default", "plotly_mimetype")
    cells = json.loads((ROOT / "docs/example.ipynb").read_text("utf-8"))["cells"]
    shell = InteractiveShell.instance()
    try:
        with capture_output() as shown:
            for cell in cells:
                if cell["cell_type"] == "code":
                    shell.run_cell("".join(cell["source"])).raise_error()
    finally:
        InteractiveShell.clear_instance()
    pages = [output.data["text/html"] for output in shown.outputs if "text/html" in output.data]
    figures = [
        output for output in shown.outputs if "application/vnd.plotly.v1+json" in output.data
    ]
    assert len(figures) >= 3 and any("<strong>Met" in page and "<table" in page for page in pages)


@parametrize_with_checks([blend.BlendClassifier()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("labels", "ng"),
    [
        (NG * 1, None),
        (np.where(NG, "NG", "OK"), None),
        (np.where(NG, "fail", "pass"), None),
        (~NG * 1, 0),
    ],
)
def test_the_classifier_judges_as_its_rule_does(labels, ng):
    fitted = blend.BlendClassifier("linear", ng=ng).fit(SCORES, labels)
    flagged = blend.apply(blend.fit(DATA, "linear"), DATA).table()["verdict"] == "NG"
    assert np.array_equal(fitted.predict(SCORES) == labels[NG][0], flagged)
    assert roc_auc_score(labels == fitted.classes_[1], fitted.decision_function(SCORES)) > 0.85


def test_the_classifier_in_a_pipeline_and_in_cross_validation():
    pipeline = make_pipeline(StandardScaler(), blend.BlendClassifier())
    assert cross_val_score(pipeline, SCORES, NG, cv=3, scoring="roc_auc").mean() > 0.9
    grid = {"method": ["single", "logistic"]}
    chosen = GridSearchCV(blend.BlendClassifier(), grid, cv=3).fit(SCORES, NG)
    assert chosen.best_params_ == {"method": "logistic"}


def test_the_classifier_takes_a_limit_and_a_model_whose_low_scores_are_ng():
    plain = blend.BlendClassifier("linear", max_escape=0.3)
    other = SCORES.assign(m0=-SCORES["m0"])
    turned = clone(plain).set_params(lower_is_ng=["m0"]).fit(other, NG)
    assert turned.verdict_.status == "met" and np.mean(~turned.predict(other)[NG]) <= 0.3
    # A limit sets parts aside by their values, so only fits without one see the same parts.
    plain, turned = (clone(each).set_params(max_escape=None) for each in (plain, turned))
    assert (turned.fit(other, NG).predict(other) == plain.fit(SCORES, NG).predict(SCORES)).all()


def test_series_whose_indexes_disagree_are_refused():
    truth, score = pd.Series(NG), SCORES["m0"]
    named = [each.set_axis("p" + each.index.astype(str)) for each in (truth, score)]
    shuffled = score.sample(frac=1, random_state=0)
    for pair in ((truth, shuffled), (truth, {"a": shuffled}), (named[0], named[1].sort_values())):
        with pytest.raises(blend.InputError, match="different indexes"):
            blend.load(*pair)
    assert blend.load(*named).ids[:2].tolist() == ["p0", "p1"]
    # As after a split, with scores that were wrapped anew.
    part = truth[shuffled.index[:200]]
    found = aucs(blend.load(part, pd.Series(score[part.index].to_numpy())))
    assert found == {"score": pytest.approx(roc_auc_score(part, score[part.index]))}


@pytest.mark.parametrize("names", [None, "id"])
def test_verdicts_go_back_to_the_rows_of_their_frame(names):
    rule = blend.fit(DATA, "sum").rule
    frame = SCORES.sample(frac=0.7, random_state=0).rename_axis(names)
    frame["score"] = blend.apply(rule, frame).table()["score"]
    assert (frame["score"] == rule.formula.score(DATA.columns)[frame.index]).all()


def test_one_name_stands_for_a_list_and_a_wrong_language_is_bad_input():
    turned = blend.BlendClassifier("sum", lower_is_ng="m0").fit(SCORES.assign(m0=-SCORES["m0"]), NG)
    assert turned.rule_.lower_is_ng == ["m0"]
    with pytest.raises(blend.InputError, match="jp"):
        blend.report(turned.rule_, DATA, language="jp")


def test_a_search_shows_its_best_cell_first_and_other_answers_are_brief():
    found = blend.search(blend.example("b"), "linear")
    first = re.search(r"(?s)<tbody>.*?</tr>", found._repr_html_())[0]
    assert f"{found.auc:.4g}" in first and f"{found.auc:.4f}" in found.headline()
    assert len(repr(blend.fit(DATA, "sum", max_escape=0.1).verdict)) < 200
    assert blend.findings(blend.example("b"))[0].text in repr(blend.findings(blend.example("b")))
