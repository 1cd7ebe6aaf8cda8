"""Formulas in which a worse score can make a part look safer, and the guard that they need."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np
from msgspec import structs

from blend.arrays import Floats
from blend.data.dataset import Dataset, Finding
from blend.rules.formulas import STAGE_ONE, Formula, Gate, Guard, Sum, Term
from blend.rules.rule import Rule
from blend.text import Message

_MARGIN = 0.5
"""The fence lies this share of the way from the OK parts' median to their highest, beyond that."""


def falling(formula: Formula, models: Collection[str]) -> list[str]:
    """The models whose rise can lower the score without end. Trees are made not to."""
    if isinstance(formula, Gate):
        found = falling(formula.first, models) + falling(formula.second, [*models, STAGE_ONE])
        first = [term.column for term in formula.first.terms if term.column in models]
        return list(
            dict.fromkeys(m for name in found for m in (first if name == STAGE_ONE else [name]))
        )
    if not isinstance(formula, Sum) or formula.guard is not None:
        return []
    return [
        term.column
        for term in formula.terms
        if term.column in models
        and any(
            term.weight * (b[1] - a[1]) < 0 for a, b in pairwise(term.knots or ((0, 0), (1, 1)))
        )
    ]


def unguarded(rule: Rule) -> list[Finding]:
    """A rule that was stored before there was a guard keeps its verdicts, and so this fault."""
    models = falling(rule.formula, rule.models)
    return [Finding("unguarded", Message("finding.unguarded", models=models))] if models else []


def fences(data: Dataset, models: Collection[str]) -> tuple[Term, ...]:
    terms = []
    for model in sorted(models):
        scores = data.oriented(model).clip(-1e290, 1e290)
        ok = scores[~data.labels]
        middle, highest = float(np.median(ok)), float(ok.max())
        # Where OK parts do not rise above their median, any clear step up is beyond them.
        reach = (highest - middle) * (1 + _MARGIN) or float(np.ptp(scores)) / 4 or 1.0
        reach, sign = max(float(f"{reach:.4g}"), 1e-290), data.sign(model)
        middle = round(middle, 4 - int(np.floor(np.log10(reach))))
        terms.append(Term(model, shift=sign * middle + 0.0, scale=sign * reach))
    return tuple(terms)


def guard_for(terms: tuple[Term, ...], totals: Floats, ng: np.ndarray) -> Guard:
    """Its top leaves the order of ordinary parts alone, and stays clear of the OK ones."""
    top = max(float(np.quantile(totals[ng], 0.9)), float(totals[~ng].max()) + 1)
    return Guard(terms, float(f"{min(top, 1e6):.4g}"))


def guarded(formula: Sum, parts: Dataset, whole: Dataset, models: Collection[str]) -> Sum:
    """`parts` shaped the formula. The fences are those of these `models` in the `whole` data."""
    if not models or not falling(formula, parts.models):
        return formula
    totals = structs.replace(formula, link="none").score(parts.columns)
    return structs.replace(formula, guard=guard_for(fences(whole, models), totals, parts.labels))
