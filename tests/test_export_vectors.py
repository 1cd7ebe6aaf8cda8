"""The test vectors that exports carry, on a rule of every shape."""

import math

import numpy as np
import pandas as pd
import pytest

from blend.rules.export.steps import inputs_of
from blend.rules.export.vectors import vectors_of
from blend.rules.formulas import ByVariant, Gate, Kernel, Margins, Sum, Tree, Trees, Variant
from blend.rules.record import Origin
from blend.rules.rule import Rule
from blend.rules.terms import STAGE_ONE, Guard, Term

AWKWARD = [
    *['say "x"', "it's", "back\\", "two\nlines", "*/ int x; /*", "what??/", "class", "score"],
    *["傷スコア", "😀", "a\u2028b", "a b", "a-b", "A b", "=1+1", "a*", "a?b", "~", "{0}", "part"],
    *['"""', "{{ 1 }}", "<r>&</r>", "<row>", "\\u000a", "a\u202eb", "%s", "12", " x ", "verdict"],
]
KNOTS = ((-1.0, 0.1), (1 / 3, 0.2), (0.7, 1.9), (2.0, 2.1))
FEATURES = (
    Term("a"),
    Term("b", shift=0.1, scale=-3.0),
    Term("size", fill=1 / 7),
    Term("size", equals=""),
    Term("line", equals="A", fill=0.0),
    Term("line", equals=""),
    Term("shift", equals="night"),
)


def forest(terms, count, leaves, seed=0):
    random = np.random.default_rng(seed)

    def grow(leaves, at):
        if leaves == 1:
            return [(-1, random.normal() / 3, 0)]
        size = int(random.integers(1, leaves))
        left = grow(size, at + 1)
        right = at + 1 + len(left)
        split = (int(random.integers(terms)), round(random.random(), 1), right)
        return [split, *left, *grow(leaves - size, right)]

    return tuple(Tree(*zip(*grow(leaves, 0), strict=True)) for _ in range(count))


def rule_of(formula, threshold, review_from=None, text="a test"):
    origin = Origin(text, "", 10, 5, "blend")
    return Rule(
        method=text,
        goal=text,
        formula=formula,
        threshold=threshold,
        review_from=review_from,
        origin=origin,
    )


WEIGHTED = Sum((Term("a", 0.1), Term("b", 1 / 3, -0.2, 0.7), Term("c", -0.3)), bias=-0.1)
VOTE = Margins(
    tuple(
        Term(c, shift=t, scale=s)
        for c, t, s in zip("abc", (0.6, 0.1 + 0.2, 0), (1, -2, 3), strict=True)
    ),
    2,
)
TREES = Trees(FEATURES, (*forest(7, 10, 6), Tree((-1,), (0.25,), (0,))), bias=0.1)
CURVES = Sum(
    (
        Term("a", 0.5, power=1.8),
        Term("b", -0.2, shift=-1.0, scale=2.0, power=0.5),
        Term("c", 0.9, scale=-1.5, knots=KNOTS),
        *FEATURES[2:],
    ),
    bias=-2.0,
    link="logistic",
)
SECOND = Trees((Term(STAGE_ONE), *FEATURES[2:]), forest(6, 9, 4, seed=1), link="logistic")
GUARD = Guard((Term("a", shift=0.2, scale=1.3), Term("c", shift=0.5, scale=-1.7)), 1.5)
KERNEL = Kernel(
    terms=(Term("a", knots=KNOTS), Term("c", scale=-1.5, knots=KNOTS), Term("a", scale=3.0)),
    slopes=(0.5, -0.3, 0.0),
    bias=-0.2,
    axes=((1.0, 0.2, 0.0), (-0.4, 0.9, 0.0)),
    centres=((0.0, 1.1, -0.7), (0.3, -0.2, 0.8)),
    widths=(9.0, 1.0),
    heights=((4.0, -7.5, 1.0), (-0.5, 2.0, 0.25)),
    guard=GUARD,
)
RULES = {
    "variants": rule_of(
        ByVariant(
            Sum((Term("a", scale=-1.0),)),
            "product",
            (Variant("Cover 2", -0.3, 0.25), Variant("3", 0.1, 2.0), Variant("筐体", -1.0)),
        ),
        0.0,
    ),
    "kernel": rule_of(KERNEL, 0.4, 0.1),
    "guarded gate": rule_of(
        Gate(KERNEL, -0.1, Sum((Term("d", -1.0), Term(STAGE_ONE)), link="logistic", guard=GUARD)),
        0.6,
    ),
    "single": rule_of(Sum((Term("a"),)), 0.6),
    "weighted": rule_of(WEIGHTED, 0.1 + 0.2, -0.1),
    "curves": rule_of(CURVES, 0.7, 0.4),
    "vote": rule_of(VOTE, 0.0),
    "trees": rule_of(TREES, 0.5, 0.0),
    "gate": rule_of(Gate(Margins(VOTE.terms), 0.2, SECOND, scale=3.0), 0.5),
    "gate of sums": rule_of(
        Gate(WEIGHTED, 0.0, Sum((Term("d"), Term(STAGE_ONE)), link="logistic")), 0.6, 0.0
    ),
    "texts only": rule_of(Sum((Term("line", equals="A"), Term("note", 0.5, equals=""))), 1.0, 0.5),
    "awkward": rule_of(
        Sum(
            (
                *(
                    Term(name, (i + 1) / 100, fill=0.5 if i else None)
                    for i, name in enumerate(AWKWARD)
                ),
                *(Term("*/ 線\n", (i + 1) / 16, equals=text) for i, text in enumerate(AWKWARD)),
            )
        ),
        2.5,
        text=" ".join(AWKWARD) + " coding: ascii ??/",
    ),
}


def large_rule():
    pixels = tuple(Term(f"pixel {i}", fill=0.0) for i in range(784))
    first = Sum(tuple(Term(t.column, math.sin(i) / 9, 0.5) for i, t in enumerate(pixels)))
    second = Trees((Term(STAGE_ONE), *pixels), forest(785, 300, 31), link="logistic")
    return rule_of(Gate(first, 0.1, second), 0.5)


def product(rule, parts):
    columns = {}
    for each, values in zip(inputs_of(rule.formula), zip(*parts, strict=True), strict=True):
        columns[each.column] = (
            pd.Categorical(values)
            if each.is_text
            else np.where(np.isfinite(values), values, np.nan)
        )
    scores = rule.formula.score(columns)
    return scores, list(rule.verdicts(scores))


@pytest.mark.parametrize("name", RULES)
def test_vectors_hold_the_products_answers_on_both_sides_of_each_threshold(name):
    rule = RULES[name]
    vectors = vectors_of(rule)
    scores, verdicts = product(rule, [each.values for each in vectors])
    np.testing.assert_allclose([each.score for each in vectors], scores, rtol=1e-14)
    assert [each.verdict for each in vectors] == verdicts
    assert set(verdicts) == {"OK", "NG", rule.unscored}
    assert np.isnan(scores).any()
    for edge, threshold in (("the", rule.threshold), ("the review", rule.review_from)):
        if threshold is not None:
            under = [v.score for v in vectors if v.name == f"just under {edge} threshold"]
            over = [v.score for v in vectors if v.name == f"just over {edge} threshold"]
            assert max(under) < threshold <= min(over)


@pytest.mark.parametrize("name", ["single", "weighted", "vote"])
def test_a_score_without_steps_is_tested_at_the_threshold_and_close_under_it(name):
    rule = RULES[name]
    scores = np.array([each.score for each in vectors_of(rule)]) - rule.threshold
    assert (scores == 0).any()
    assert scores[scores < 0].max() > -1e-5


@pytest.mark.parametrize(
    "rule",
    [
        rule_of(Sum((Term("a"),)), 3e11),
        rule_of(Sum((Term("a"),)), 2e-7),
        rule_of(Sum((Term("a", scale=-1.0),)), -12345.678),
        rule_of(Margins(tuple(Term(f"m{i}", shift=i) for i in range(30)), 30), 0.0),
        rule_of(Margins(tuple(Term(f"m{i}", shift=i) for i in range(30)), 1), 0.0),
    ],
)
def test_a_threshold_is_found_far_from_likely_parts(rule):
    names = {each.name for each in vectors_of(rule)}
    assert {"just under the threshold", "just over the threshold"} <= names


def test_a_rule_that_flags_nothing_still_has_vectors():
    vectors = vectors_of(rule_of(Sum((Term("a"),), link="logistic"), 1.5))
    assert {(each.verdict, math.isnan(each.score)) for each in vectors} == {
        ("OK", False),
        ("NG", True),
    }
