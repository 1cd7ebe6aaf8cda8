"""Formulas in which a worse score can make a part look safer, and the guard that they need."""

import math
from collections.abc import Collection
from itertools import pairwise

import numpy as np
from msgspec import structs

from blend.arrays import Floats
from blend.data.dataset import Dataset, Finding
from blend.rules.formulas import Formula, Gate, Sum, inner
from blend.rules.rule import Rule
from blend.rules.terms import STAGE_ONE, Guard, Term
from blend.text import Message

_MARGIN = 0.5
"""The fence lies this share of the way from the OK parts' median to their highest, beyond that."""
_STRAYS = 0.005


def falling(formula: Formula, models: Collection[str]) -> list[str]:
    """The models whose rise can lower the score without end. Trees are made not to."""
    if isinstance(formula := inner(formula), Gate):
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
        scores, sign = data.oriented(model).clip(-1e290, 1e290), data.sign(model)
        ok = scores[~data.labels]
        middle, highest = float(np.median(ok)), _ordinary_top(ok)
        # Where OK parts do not rise above their median, any clear step up is beyond them.
        room = (highest - middle) * _MARGIN or float(np.ptp(scores)) / 4 or 1.0
        if (left := _ceiling(data.scores[model], sign) - highest) > room / 100:
            room = min(room, left / 2)
        reach = max(float(f"{highest - middle + room:.4g}"), 1e-290)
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


def _ordinary_top(ok: Floats) -> float:
    """A few strays, which may well be wrong labels, must not carry the fence away."""
    middle, high = np.quantile(ok, [0.5, 1 - _STRAYS], method="higher")
    return float(ok[ok <= middle + 3 * (high - middle)].max() if high > middle else ok.max())


def _ceiling(raw: Floats, sign: float) -> float:
    """A probability or a percentage can rise no further, so its fence must lie below this."""
    ends = (end for end in (1.0, 100.0) if raw.min() >= 0 and raw.max() <= end)
    return next((end if sign > 0 else 0.0 for end in ends), math.inf)
