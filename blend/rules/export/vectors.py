"""Made-up parts with the product's own score and verdict, found from the rule alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from blend.arrays import Floats
from blend.data.dataset import Column, plain_text
from blend.rules.export.steps import inputs_of
from blend.rules.formulas import ByVariant, Formula, Gate, Kernel, Margins, Sum, Trees, inner
from blend.rules.rule import Rule
from blend.rules.terms import Term

Value: TypeAlias = float | str | None
_Score: TypeAlias = Callable[[Floats], Floats]

# Libraries differ in the last digit of pow and exp. Relative, or absolute for scores under 1.
TOLERANCE = 1e-9
_POOL = 256
_GAPS = 8


@dataclass(frozen=True)
class Vector:
    name: str
    values: list[Value]
    """In the order of `inputs_of`. A gap is None in a text, and NaN or infinite in a number."""
    score: float
    verdict: str


def vectors_of(rule: Rule, *, rounds_alike: bool = True) -> list[Vector]:
    """Without `rounds_alike`, leaves out parts that land on a threshold only through rounding."""
    formula = rule.formula
    with np.errstate(all="ignore"):
        space = _Space(rule)
        edges = [("the threshold", formula, rule.threshold)]
        if rule.review_from is not None:
            edges.append(("the review threshold", formula, rule.review_from))
        if isinstance(gate := inner(formula), Gate):
            edges.append(("stage one's threshold", gate.first, gate.threshold))
        named = [("ordinary", part) for part in space.pool[:6]]
        for edge in edges:
            named += _around(space, *edge)
        score = space.scorer(formula)
        parts = np.array([part for _, part in named])
        named += _beyond_fences(space, formula, parts[np.argsort(score(parts))[0]])
        named += _of_each_variant(space, formula, parts[np.argsort(score(parts))[0]])
        # A gap shows most on a part that would otherwise pass.
        named += _with_gaps(space, parts[np.argsort(score(parts))[0]])
        parts = np.array([part for _, part in named])
        scores = score(parts)

        keep = np.ones(len(parts), bool)
        for _, stage, threshold in edges:
            if not (_only_arithmetic(stage) if rounds_alike else _only_compares(stage, threshold)):
                off = np.abs(space.scorer(stage)(parts) - threshold)
                keep &= ~(off < 1e-13 * (abs(threshold) or 1))
    verdicts = rule.verdicts(scores)
    found = {
        (name, parts[i].tobytes()): Vector(
            name, space.values(parts[i]), float(scores[i]), str(verdicts[i])
        )
        for i, (name, _) in enumerate(named)
        if keep[i]
    }
    return list(found.values())


class _Space:
    """A part is a row of numbers. A text is its place in a list, so it can be bisected too."""

    def __init__(self, rule: Rule) -> None:
        self.inputs = inputs_of(rule.formula)
        self.random = np.random.default_rng(0)
        self.texts: dict[str, list[str]] = {e.column: [] for e in self.inputs if e.is_text}
        for term in rule.formula.terms:
            if term.equals and plain_text(term.equals) not in self.texts[term.column]:
                self.texts[term.column].append(plain_text(term.equals))
        for texts in self.texts.values():
            texts.append(next(o for n in range(len(texts) + 1) if (o := f"other{n}") not in texts))

        marks = _landmarks(rule)
        # Likely parts come first. The rest reach thresholds that lie far from every landmark.
        reach = np.r_[np.full(_POOL // 2, 0.3), np.geomspace(0.3, 1e6, _POOL // 2)]
        self.decimals, columns = [], []
        for each in self.inputs:
            if each.is_text:
                self.decimals.append(3)
                columns.append(self.random.integers(len(self.texts[each.column]), size=_POOL) * 1.0)
                continue
            near = np.array(marks[each.column])
            spread = float(np.ptp(near) or abs(near[0]) or 1)
            self.decimals.append(3 - math.floor(math.log10(spread)))
            noise = self.random.normal(size=_POOL) * spread * reach
            columns.append(self.random.choice(near, _POOL) + noise)
        self.pool = np.array([self.rounded(part, 0) for part in np.column_stack(columns)])

    def rounded(self, part: Floats, finer: int) -> Floats:
        pairs = zip(part.tolist(), self.decimals, strict=True)
        return np.array([round(value, decimals + finer) + 0.0 for value, decimals in pairs])

    def scorer(self, formula: Formula) -> _Score:
        def score(parts: Floats) -> Floats:
            columns: dict[str, Column] = {}
            gaps = np.where(np.isfinite(parts), parts, np.nan)
            for each, values in zip(self.inputs, gaps.T, strict=True):
                columns[each.column] = values
                if each.is_text:
                    codes = np.nan_to_num(np.rint(values), nan=-1).astype(int)
                    texts = pd.Index(self.texts[each.column], dtype=object)
                    columns[each.column] = pd.Categorical.from_codes(codes, texts)
            return formula.score(columns)

        return score

    def values(self, part: Floats) -> list[Value]:
        values: list[Value] = part.tolist()
        for place, each in enumerate(self.inputs):
            if each.is_text:
                code = part[place]
                values[place] = self.texts[each.column][round(code)] if np.isfinite(code) else None
        return values


def _stages(formula: Formula) -> list[Formula]:
    formula = inner(formula)
    return [formula.first, formula.second] if isinstance(formula, Gate) else [formula]


def _landmarks(rule: Rule) -> dict[str, list[float]]:
    """For each column, values around which the score changes."""
    seen = rule.origin.percentiles if rule.origin else {}
    marks = {column: list(percentiles) for column, percentiles in seen.items()}
    for stage in _stages(rule.formula):
        splits: dict[int, list[float]] = {}
        for tree in stage.trees if isinstance(stage, Trees) else ():
            for place, value in zip(tree.term, tree.value, strict=True):
                splits.setdefault(place, []).append(value)
        for place, term in enumerate(stage.terms):
            guess = [] if term.column in seen else [0.0, 1.0]
            if len(rule.formula.terms) == 1:
                guess.append(rule.threshold)
            scaled = [x for x, _ in term.knots] or splits.get(place) or guess
            raw = [term.shift + term.scale * value for value in scaled]
            marks.setdefault(term.column, []).extend(raw)
    if isinstance(rule.formula, ByVariant) and len(terms := rule.formula.of.terms) == 1:
        marks[terms[0].column] += [each.threshold * terms[0].scale for each in rule.formula.table]
    return {column: [v for v in near if abs(v) < 1e290] or [0] for column, near in marks.items()}


def _only_arithmetic(formula: Formula) -> bool:
    """NumPy's pow and exp are its own, and on some processors it fuses a curve's arithmetic."""
    return not any(
        any(term.power is not None or term.knots for term in stage.terms)
        or (isinstance(stage, Sum | Trees) and stage.link != "none")
        or (isinstance(stage, Sum | Kernel) and stage.guard is not None)
        for stage in _stages(formula)
    )


def _only_compares(formula: Formula, threshold: float) -> bool:
    if isinstance(formula, Margins):
        return threshold == 0 and _only_arithmetic(formula)
    column = formula.terms[0].column
    return formula in (Sum((Term(column),)), Sum((Term(column, scale=-1),)))


def _around(
    space: _Space, name: str, formula: Formula, threshold: float
) -> Iterator[tuple[str, Floats]]:
    score = space.scorer(formula)
    lows, highs = (_on_side(space, score, threshold, flagged) for flagged in (False, True))
    for low, high in zip(lows, highs, strict=False):
        edge = _crossing(score, threshold, low, high)
        for side, end in (("under", low), ("over", high)):
            near = space.rounded(edge + (end - edge) * 1e-6, 6)
            if (score(near[None])[0] >= threshold) == (side == "over"):
                yield f"just {side} {name}", near
        ties = np.array([space.rounded(edge, 0), space.rounded(edge, 6), edge])
        for tie in ties[score(ties) == threshold][:1]:
            yield f"exactly at {name}", tie


def _on_side(space: _Space, score: _Score, threshold: float, flagged: bool) -> Floats:
    """Up to three parts on one side of the threshold; none where the search cannot get there."""
    parts = space.pool
    for _ in range(40):
        scores = score(parts)
        found: Floats = parts[scores >= threshold if flagged else scores < threshold]
        if len(found):
            break
        # Climb: mix the best part so far with values from the pool, in few columns or in many.
        best = parts[np.argsort(-scores if flagged else scores, kind="stable")[0]]
        share = np.geomspace(0.5 / len(best), 0.5, _POOL)[:, None]
        mixed = space.random.random(parts.shape) < share
        parts = np.where(mixed, space.random.permuted(space.pool, axis=0), best)
        parts[-1] = best
    return found[:3]


def _crossing(score: _Score, threshold: float, low: Floats, high: Floats) -> Floats:
    """The first flagged part on the line from `low` to `high`, to the last digit."""
    for _ in range(9):
        line = np.linspace(low, high, 129)
        first = int(np.argmax(score(line) >= threshold))
        low, high = line[max(first - 1, 0)], line[first]
    return high


def _beyond_fences(space: _Space, formula: Formula, part: Floats) -> Iterator[tuple[str, Floats]]:
    places = {each.column: place for place, each in enumerate(space.inputs)}
    guards = (stage.guard for stage in _stages(formula) if isinstance(stage, Sum | Kernel))
    for term in [term for guard in guards if guard for term in guard.terms][:_GAPS]:
        gross = np.where(
            np.arange(len(part)) == places[term.column], term.shift + 3 * term.scale, part
        )
        yield "a gross defect", gross


def _of_each_variant(space: _Space, formula: Formula, part: Floats) -> Iterator[tuple[str, Floats]]:
    if isinstance(formula, ByVariant):
        here = np.array([each.column == formula.column for each in space.inputs])
        *known, unknown = range(len(space.texts[formula.column]))
        yield from (("another variant", np.where(here, code, part)) for code in known)
        yield "an unknown variant", np.where(here, unknown, part)


def _with_gaps(space: _Space, part: Floats) -> Iterator[tuple[str, Floats]]:
    places = np.arange(len(part))
    for place in np.unique(np.linspace(0, len(part) - 1, _GAPS).round()):
        yield "a missing value", np.where(places == place, np.nan, part)
    if not space.inputs[0].is_text:
        for infinity in (np.inf, -np.inf):
            yield "an infinite value", np.where(places == 0, infinity, part)
    if len(part) > 1:
        yield "every value missing", np.full(len(part), np.nan)
