"""Every export gives the product's score and verdict, part by part, or refuses clearly."""

import io
import math
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from test_export_runners import runner  # noqa: F401
from test_export_vectors import AWKWARD, RULES, forest, large_rule, product, rule_of

from blend.errors import InputError
from blend.rules.export import TARGETS, export
from blend.rules.export.steps import inputs_of
from blend.rules.formulas import Margins, Sum, Tree, Trees
from blend.rules.terms import Term

# ruff: noqa: F811 (a fixture is imported, then named as an argument)

CODE = ["python", "c", "csharp"]


def parts_for(rule, count=200, ties=True):
    """Rows in the order of the export's inputs. Round values land on thresholds and splits."""
    random = np.random.default_rng(1)
    columns = []
    for each in inputs_of(rule.formula):
        if each.is_text:
            known = [t.equals for t in rule.formula.terms if t.column == each.column and t.equals]
            texts = [*known * 4, *(text.swapcase() for text in known), "else", None]
            columns.append([texts[i] for i in random.integers(len(texts), size=count)])
            continue
        values = random.normal(0.4, 1, count)
        if ties:
            values[::2] = values[::2].round(1)
        odd = random.random(count) < 0.3 / max(len(rule.columns), 3)
        values[odd] = random.choice([np.nan, np.nan, np.inf, -np.inf, 1e150, -1e150], odd.sum())
        columns.append(values.tolist())
    return [list(row) for row in zip(*columns, strict=True)]


def assert_agrees(runner, rule, parts, slack=1e-13):
    scores, verdicts, checks = runner.judge(rule, parts)
    expected_scores, expected_verdicts = product(rule, parts)
    assert verdicts == expected_verdicts
    np.testing.assert_allclose(scores, expected_scores, rtol=slack, atol=slack)
    assert checks.startswith("PASSED")
    return verdicts


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", RULES)
def test_an_export_agrees_with_the_product(runner, name, target):
    rule = RULES[name]
    # Gnumeric calculates with more digits, so it breaks ties that come from rounding its own way.
    parts = parts_for(rule, ties=target in CODE)
    to_the_bit = target in CODE and name not in ("curves", "kernel") and "gate" not in name
    verdicts = assert_agrees(runner(target), rule, parts, 0 if to_the_bit else 1e-13)
    assert set(verdicts) == {"OK", "NG", rule.unscored}


@pytest.mark.parametrize("target", TARGETS)
def test_a_score_at_the_threshold_is_flagged(runner, target):
    parts = [[0.1], [0.2], [math.nextafter(0.6, 0)], [0.6], [0.9], [-math.inf]]
    assert runner(target).judge(RULES["single"], parts)[1] == ["OK"] * 3 + ["NG"] * 3


def test_excel_sends_ties_with_a_split_or_a_models_threshold_upward(runner):
    stump = Trees((Term("a"),), (Tree((0, -1, -1), (0.1 + 0.2, 0.0, 1.0), (2, 0, 0)),))
    margin = Margins((Term("a", shift=0.1 + 0.2, scale=7.0),))
    for rule in (rule_of(stump, 0.5), rule_of(margin, 0.0)):
        assert assert_agrees(runner("excel"), rule, [[0.3], [0.1 + 0.2]]) == ["OK", "NG"]


@pytest.mark.parametrize("target", CODE)
def test_overflow_is_held_as_in_the_product(runner, target):
    rule = rule_of(Sum((Term("a", power=3.0), Term("b", -9.0, scale=1e-9))), 1.0)
    parts = [[1e308, 1e308], [1e308, 0.0], [0.0, 1e308], [-1e308, -1e308]]
    assert assert_agrees(runner(target), rule, parts) == ["OK", "NG", "OK", "NG"]


@pytest.mark.parametrize("target", CODE)
@pytest.mark.slow
def test_a_large_rule_compiles_and_agrees(runner, target):
    rule = large_rule()
    assert set(assert_agrees(runner(target), rule, parts_for(rule, 40))) == {"OK", "NG"}


def test_c_refuses_fast_math(runner, program):
    source = runner("c").write("rule.c", export(RULES["single"], "c"))
    done = subprocess.run([program("gcc"), "-ffast-math", "-E", source], capture_output=True)
    assert done.returncode and b"without fast math" in done.stderr


def test_python_reads_rows_of_a_csv_file():
    module = {"__name__": "rule"}
    exec(export(rule_of(Sum((Term("a"), Term("line", equals="3"))), 1.0), "python"), module)
    score = module["score"]
    assert score({"a": "0.5", "line": "3"}) == score({"a": 0.5, "line": 3.0}) == 1.5
    assert math.isnan(score({"a": "", "line": "3"})) and math.isnan(score({"line": "3"}))
    with pytest.raises(ValueError, match="broken"):
        score({"a": "broken", "line": "3"})


FILLED = rule_of(Sum((Term("a"), Term("size", fill=0.0))), 1.0)


def test_excel_never_passes_a_blank_or_a_text(runner):
    rows = [[0, 0], [0, None], [None, 0], ["0", 0], [" ", 0], [False, 0], [0, "big"], [None, None]]
    sheet = runner("excel").paste(FILLED, [["a", "size", "notes"], *rows])
    assert [verdict for verdict, _ in sheet[4:12]] == ["OK", "OK", *["NG"] * 5, ""]
    assert sheet[2][0] == ""


@pytest.mark.parametrize("headings", [["a", "SIZE", "notes"], ["a", "size", "size"]])
def test_excel_passes_nothing_under_wrong_headings(runner, headings):
    sheet = runner("excel").paste(FILLED, [headings, [0, 0, 0]])
    assert "missing or repeated" in sheet[2][0]
    assert sheet[4] == ["NG", "no score"]


def test_excel_keeps_names_out_of_formulas_and_compares_differences():
    book = openpyxl.load_workbook(io.BytesIO(export(RULES["awkward"], "excel")), read_only=True)
    cells = [cell for row in book["Parts"].iter_rows(min_row=4, max_row=5) for cell in row]
    assert set(AWKWARD) <= {cell.value for cell in cells if cell.data_type == "s"}
    # Gnumeric compares every digit, so only the formula's form shows that Excel will.
    tests = "".join(cell.value for cell in cells if cell.data_type == "f")
    assert tests.count(">=") == tests.count(")>=0") > 0


def chain(depth):
    right = [n for i in range(depth) for n in (2 * i + 2, 0)]
    return Tree((0, -1) * depth + (-1,), (0.5,) * (2 * depth + 1), (*right, 0))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Trees((Term("a"),), forest(1, 300, 31)), "each part would need"),
        (lambda: Trees((Term("a"),), forest(1, 1, 500)), "8,192 characters"),
        (lambda: Trees((Term("a"),), (chain(70),)), "levels deep"),
        (lambda: Sum(tuple(Term(f"c{i}") for i in range(6000))), "16,384 columns"),
        (lambda: Sum((Term("a" * 40_000),)), "32,767 characters"),
    ],
)
def test_excel_refuses_what_it_cannot_hold(make, reason):
    with pytest.raises(InputError, match=f"Excel cannot hold.*{reason}.*python, c or csharp"):
        export(rule_of(make(), 0.5), "excel")


@pytest.mark.parametrize(
    ("rule", "target", "message"),
    [
        (RULES["single"], "java", "The targets are python, c, csharp, excel"),
        (rule_of(Sum((Term("a", equals="x\0y"),)), 1.0), "c", "Export to python"),
        (rule_of(Sum((Term("a"), Term("a", equals="1"))), 1.0), "c", "both as numbers and as text"),
        (rule_of(Sum((Term("a"),)), math.inf), "python", "damaged"),
        (rule_of(Sum((Term("a"),)), math.inf), "excel", "damaged"),
    ],
)
def test_other_refusals(rule, target, message):
    with pytest.raises(InputError, match=message):
        export(rule, target)


@pytest.mark.parametrize("target", TARGETS)
def test_a_rule_always_gives_the_same_file(target):
    assert export(RULES["vote"], target) == export(RULES["vote"], target)


def test_importing_loads_no_writer():
    check = "import sys, blend.rules.export; print({'jinja2', 'xlsxwriter'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
