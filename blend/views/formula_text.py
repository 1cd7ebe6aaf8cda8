"""A formula and its thresholds, written out for people. The rule file has every digit."""

import math
import re

from blend.analysis.comparison_rows import Row
from blend.roc.goals import Goal
from blend.rules.formulas import (
    ByVariant,
    Formula,
    Gate,
    Kernel,
    Margins,
    Sum,
    Trees,
    columns_of,
    direction,
)
from blend.rules.how_read import how_read
from blend.rules.rule import Rule
from blend.rules.terms import Term
from blend.text import text
from blend.text.figures import exact

_LISTED = 8


def _joined(items: list[str], joiner: str) -> str:
    more = [text("formula.more", n=len(items) - _LISTED)] if len(items) > _LISTED else []
    return joiner.join([*items[:_LISTED], *more])


def _scaled(term: Term) -> str:
    if term.equals == "":
        return text("formula.is_missing", column=term.column)
    if term.equals is not None:
        return text("formula.is_value", column=term.column, value=term.equals)
    # A shift that dwarfs the scale needs more digits to give the same score.
    digits = min(6 + int(math.log10(min(max(abs(term.shift / term.scale), 1), 1e12))), 16)
    written, shift = term.column, f"{'−' if term.shift > 0 else '+'} {abs(term.shift):.{digits}g}"
    written = f"({written} {shift})" if term.shift else written
    written = f"−{written}" if term.scale < 0 else written
    return written if abs(term.scale) == 1 else f"{written} / {abs(term.scale):.6g}"


def _term(term: Term) -> str:
    written = _scaled(term)
    if term.power is not None:
        written = f"max(0, {written})^{term.power:g}"
    written = f"curve({written})" if term.knots else written
    return written if term.weight == 1 else f"{term.weight:.6g} × {written}"


def _conditions(margins: Margins, threshold: float) -> list[str]:
    return [
        f"{term.column} {'≥' if term.scale > 0 else '≤'} "
        + (f"{term.shift + threshold * term.scale:.6g}" if threshold else exact(term.shift))
        for term in margins.terms
    ]


def formula(shape: Formula) -> str:
    """The score that thresholds are shown on: for a single model, its own."""
    if isinstance(shape, ByVariant):
        return formula(shape.of)
    if direction(shape) < 0:
        return shape.terms[0].column
    if isinstance(shape, Gate):
        return text("formula.gate", first=condition(shape.first, shape.threshold))
    if isinstance(shape, Margins):
        terms = _joined([_scaled(term) for term in shape.terms], ", ")
        return text("formula.largest" if shape.k == 1 else "formula.kth", k=shape.k, terms=terms)
    if isinstance(shape, Kernel):
        return text("formula.kernel", n=len(shape.centres[0]), columns=columns_of(shape))
    if isinstance(shape, Trees):
        return text("formula.trees", n=len(shape.trees), columns=columns_of(shape))
    written = _joined([_term(term) for term in shape.terms], " + ")
    written = re.sub(r" \+ [-−]", " − ", f"{written} + {shape.bias:.6g}" if shape.bias else written)
    return f"logistic({written})" if shape.link == "logistic" else written


def variant_thresholds(shape: ByVariant, margin: float) -> dict[str, float]:
    """In the score's own units. A moved one has more digits than anyone could use."""
    sign = direction(shape.of)
    return {
        name: sign * (float(f"{value:.8g}") if margin else value) + 0.0
        for name, value in shape.at(margin).items()
    }


def _variants(shape: ByVariant, margin: float) -> list[str]:
    own = variant_thresholds(shape, margin)
    return [text("formula.variant", name=name, threshold=value) for name, value in own.items()]


def variant_table(shape: ByVariant, margin: float) -> str:
    return text("formula.thresholds", each=_variants(shape, margin))


def condition(shape: Formula, threshold: float) -> str:
    if isinstance(shape, ByVariant):
        sign = "≥" if direction(shape.of) > 0 else "≤"
        table = _variants(shape, threshold)
        return text(
            "formula.by_variant", score=formula(shape), sign=sign, column=shape.column, table=table
        )
    if isinstance(shape, Margins):
        each = _conditions(shape, threshold)
        if shape.k in (1, len(shape.terms)):
            return _joined(each, text("between.or" if shape.k == 1 else "between.and"))
        return text("formula.votes", k=shape.k, conditions=_joined(each, ", "))
    if isinstance(shape, Gate):
        first = condition(shape.first, shape.threshold + min(threshold, 0) * shape.scale)
        if threshold <= 0:
            return first
        return text("formula.both", first=first, second=condition(shape.second, threshold))
    said = comparison(formula(shape), threshold * direction(shape), direction(shape))
    if isinstance(shape, Trees) or shape.guard is None:
        return said
    fences = [
        comparison(term.column, float(f"{term.shift + term.scale:.6g}"), term.scale)
        for term in shape.guard.terms
    ]
    # Every part beyond a fence scores at least half a point over the top.
    over_top = shape.guard.top + 0.5
    if isinstance(shape, Sum) and shape.link == "logistic":
        over_top = 1 / (1 + math.exp(-max(over_top, -700)))
    code = "formula.guarded" if threshold <= over_top else "formula.only_guarded"
    return text(code, condition=said, fences=_joined(fences, text("between.or")))


def comparison(name: str, own: float, sign: float) -> str:
    return f"{name} {'≥' if sign > 0 else '≤'} {exact(own)}"


def rule(found: Rule) -> str:
    return text("between.sentences").join([decision(found), *map(str, how_read(found))])


def decision(found: Rule) -> str:
    ng = condition(found.formula, found.threshold)
    said = text("formula.rule", ng=ng)
    if found.review_from is not None:
        review = condition(found.formula, found.review_from)
        said = text("formula.rule_with_band", ng=ng, review=review)
    if isinstance(found.formula, ByVariant):
        return text("formula.other_variants", rule=said, verdict=found.unscored)
    return said


def score_name(found: Rule) -> str:
    if isinstance(found.formula, ByVariant):
        return text("sign.variant_margin")
    return text("sign.margin" if isinstance(found.formula, Margins) else "sign.score")


def of_row(row: Row, goal: Goal) -> str:
    return text("formula.ng_when", condition=condition(*row.whole.cut(goal)))
