"""A threshold for each product variant, from what the variants' parts can show together.

A variant's OK parts say where its scores lie and how they spread. How far its NG parts lie from
them is drawn toward what all variants show, so that two NG parts move nothing far.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Categories, Dataset, plain_text
from blend.data.folds import deal
from blend.data.roles import VARIANT
from blend.errors import InputError
from blend.methods.scale import landmarks, spread
from blend.methods.settings import Settings
from blend.methods.solution import Solution
from blend.roc.confusion import Confusion
from blend.roc.curve import Curve
from blend.roc.gaps import between
from blend.roc.goals import Goal
from blend.rules.formulas import ByVariant, Formula, Variant, columns_of, inner, ranking

MOST_VARIANTS = 200
_MEDIANS_VARIANCE = math.pi / 2
"""Times the parts' own, and over their number."""
_LEAST_GAP = 0.5


def wanted(data: Dataset, settings: Settings) -> bool:
    named = data.reading is not None and data.reading.by_variant
    return data.variant is not None and (
        named if settings.by_variant is None else settings.by_variant
    )


def _shrunk(own: Floats, parts: Counts, variance: float) -> Floats:
    """Each estimate, drawn toward their mean by as much as chance explains their differences."""
    if not (seen := parts > 0).any():
        return np.zeros(len(own))
    own, mean = np.where(seen, own, 0), float(np.average(own[seen], weights=parts[seen]))
    excess = float(parts @ (own - mean) ** 2) - (seen.sum() - 1) * variance
    between_ = max(excess, 0) / max(float(parts.sum() - parts @ parts / parts.sum()), 1)
    return np.asarray(
        mean + (own - mean) * parts * between_ / (parts * between_ + variance + 1e-300)
    )


def _medians(values: Floats, codes: Counts, count: int) -> tuple[Floats, Counts]:
    groups = (values[codes == code] for code in range(count))
    found = np.array([np.median(group) if len(group) else 0.0 for group in groups])
    return found, np.bincount(codes, minlength=count)


def _deviation(values: Floats) -> float:
    return spread(landmarks(values)) / 3.29 if len(values) else 1.0


def _scales(scores: Floats, ng: Mask, codes: Counts, count: int) -> tuple[Floats, Floats]:
    """For each variant, where its OK parts lie and how far above them its NG parts do."""
    ok, of_ok = scores[~ng], codes[~ng]
    middles, n_ok = _medians(ok, of_ok, count)
    unit = _deviation(ok - middles[of_ok])
    middles = unit * _shrunk(middles / unit, n_ok, _MEDIANS_VARIANCE)
    widths = np.array([_deviation(ok[of_ok == code]) / unit for code in range(count)])
    widths = unit * np.exp(_shrunk(np.log(widths), np.where(n_ok >= 5, n_ok, 0), 1.0))
    apart = ((scores - middles[codes]) / widths[codes])[ng].clip(-1e6, 1e6)
    gaps, n_ng = _medians(apart, codes[ng], count)
    gaps = _shrunk(gaps, n_ng, _MEDIANS_VARIANCE * _deviation(apart - gaps[codes[ng]]) ** 2)
    return middles, widths * np.maximum(gaps, _LEAST_GAP)


def table_for(
    formula: Formula, scores: Floats, data: Dataset, goal: Goal, held_out: Dataset | None = None
) -> ByVariant:
    """The thresholds that together meet the goal on these scores."""
    floor = None if data.silent is None else Curve.on(data, scores)
    scores, ng, variants = _with_lacking(formula, scores, data, held_out)
    if not 0 < (count := len(variants.categories)) <= MOST_VARIANTS:
        raise InputError(
            "variants.count", column=data.heading(VARIANT), n=count, most=MOST_VARIANTS
        )
    codes = variants.codes.astype(np.int64)
    middles, gaps = _scales(scores, ng, codes, count)
    common = (scores - middles[codes]) / gaps[codes]
    cut = replace(Curve.of(common, ng), effects=data.effects).threshold(goal)

    def variant(code: int) -> Variant:
        """With a short threshold that flags the very same parts."""
        own, flagged = scores[codes == code], common[codes == code] >= cut
        exact, room = middles[code] + cut * gaps[code], gaps[code] / 100
        below = own[~flagged].max(initial=exact - room)
        threshold = between(float(below), float(own[flagged].min(initial=exact + room)))
        name, scale = plain_text(str(variants.categories[code])), float(f"{gaps[code]:.3g}")
        return Variant(name, floor.lifted(threshold) if floor else threshold, scale)

    table = sorted(map(variant, range(count)), key=lambda each: each.name)
    return ByVariant(inner(formula), data.heading(VARIANT), tuple(table))


def cut(
    fit: Solution, data: Dataset, goal: Goal, settings: Settings, held_out: Dataset | None = None
) -> tuple[Formula, float]:
    """The rule for the goal, with a threshold for each variant if that is wanted."""
    formula, threshold = fit.cut(data, goal)
    if goal.kind == "threshold" or not wanted(data, settings):
        return formula, threshold
    scores = fit.scores(data) if formula == fit.formula else ranking(formula, data.columns)
    return table_for(formula, scores, data, goal, held_out), 0.0


def _differ(scores: Floats, variants: Categories) -> bool:
    """In their level or their spread, by Kruskal and Wallis's test."""
    from scipy.special import chdtrc  # SciPy is slow to import

    def chance(values: Floats) -> float:
        ranks = pd.Series(values).rank()
        groups = (ranks - ranks.mean()).groupby(variants.codes)
        h = float((groups.sum() ** 2 / groups.size()).sum()) / (float(ranks.var()) or 1)
        return float(chdtrc(groups.ngroups - 1, h))

    return min(chance(scores), chance(np.abs(scores / 2 - np.median(scores / 2)))) < 0.005


@dataclass(frozen=True)
class Gain:
    """Held-out counts under one threshold, and under one for each variant."""

    one: Confusion
    each: Confusion
    differ: bool
    """The variants' OK scores do, beyond chance."""

    @classmethod
    def of(cls, formula: Formula, data: Dataset, goal: Goal) -> "Gain | None":
        """None with too few parts to hold any out."""
        if min(data.n_ok, data.n_ng) < 5:
            return None
        scores, fold = ranking(formula, data.columns), deal(data.ungrouped(), 5, 0)
        one = each = Confusion()
        for held in (fold == number for number in range(5)):
            train, test = (data.take(np.flatnonzero(rows)) for rows in (~held, held))
            if not (train.n_ok and train.n_ng):
                return None
            threshold = Curve.on(train, scores[~held]).threshold(goal)
            table = table_for(formula, scores[~held], train, goal)
            one += Confusion.of(scores[held] >= threshold, test.labels)
            each += Confusion.of(ranking(table, test.columns) >= 0, test.labels)
        return cls(one, each, _differ(scores[~data.labels], data.roles[VARIANT.name][~data.labels]))

    @property
    def pays(self) -> bool:
        """By more than chance would give, in escapes and overkill together."""
        one, each = self.one, self.each
        saved = (one.fn - each.fn) / one.n_ng + (one.fp - each.fp) / one.n_ok
        noise = math.sqrt(abs(one.fn - each.fn) / one.n_ng**2 + abs(one.fp - each.fp) / one.n_ok**2)
        return self.differ and saved > max(noise, (one.fn / one.n_ng + one.fp / one.n_ok) / 10)

    @property
    def figures(self) -> dict[str, int]:
        return {
            "fn": self.one.fn,
            "fp": self.one.fp,
            "each_fn": self.each.fn,
            "each_fp": self.each.fp,
        }


def _with_lacking(
    formula: Formula, scores: Floats, data: Dataset, others: Dataset | None
) -> tuple[Floats, Mask, Categories]:
    """Whole lots are held out, and a variant may go with them. Its OK parts then stand in."""
    assert data.variant is not None
    variants, ng = data.variant, data.labels
    if others is not None and others.variant is not None and others.variant.dtype == variants.dtype:
        lacking = ~np.isin(others.variant.codes, variants.codes[~ng]) & ~others.labels
        extra = others.take(np.flatnonzero(lacking)).scored_in(columns_of(formula))
        if len(extra) and extra.variant is not None:
            codes = np.append(variants.codes, extra.variant.codes)
            variants = pd.Categorical.from_codes(codes, variants.categories)
            scores = np.append(scores, ranking(formula, extra.columns))
            ng = np.append(ng, extra.labels)
    known = np.flatnonzero(variants.codes >= 0)
    return scores[known].clip(-1e150, 1e150), ng[known], variants[known].remove_unused_categories()
