"""The default blend: several smooth classifiers, averaged by how well each explains the parts.

With few NG parts no one model can be shown to be best, and picking one throws most of the gain
away. Each is a logistic regression with a Gaussian prior, so its evidence comes with its fit.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec import structs

from blend.arrays import Counts, Floats, Mask
from blend.data.dataset import Dataset
from blend.methods.bayes import Regression, regression
from blend.methods.learner_inputs import balanced_quantiles, learning_rows
from blend.methods.left_out_scores import Smoothed
from blend.methods.scale import as_is, landmarks, short, spread
from blend.methods.settings import Settings
from blend.methods.solution import Solution
from blend.roc.curve import Curve
from blend.rules.falling import fences, guard_for
from blend.rules.formulas import Kernel, Sum
from blend.rules.terms import Guard, Term
from blend.workers import Progress

_MOST_OF_A_CLASS = 3000
_CENTRES = 96
_AXES = 8
_WIDTHS = (9.0, 1.0)
"""Squared, in the OK parts' own standard deviations."""
_HEIGHTS = ((1.5, 0.0), (3.0, 1.0), (4.0, 3.0))
"""The prior size of the broad and the narrow bumps, in log-odds, from smooth to flexible."""
_SLOPE, _RISE = 0.6, 2.0
_LEAST_SHARE = 0.02
_TWINS = 0.9995
_TEMPERATURE = 2.5
"""None of the models is the true one, so their evidence is not taken at its word."""
_KNOT_STEP = 0.25


def _warp(data: Dataset, model: str) -> Term:
    """Straight over the OK parts and logarithmic beyond, in their standard deviations."""
    scores, sign = data.oriented(model).clip(-1e290, 1e290), data.sign(model)
    ok = landmarks(scores[~data.labels])
    unit = 0.6 * spread(ok if ok.high > ok.low else landmarks(scores))
    middle, unit = short(float(np.median(scores[~data.labels])), unit), short(unit, unit)
    with np.errstate(over="ignore"):
        exact = np.arcsinh(((scores - middle) / unit).clip(-1e6, 1e6))
    low, high = math.floor(exact.min() / _KNOT_STEP), math.ceil(exact.max() / _KNOT_STEP) + 4
    # Far out, a straight line over a wide step serves as well.
    steps = [n for n in range(low, high + 1) if abs(n) <= 8 or n % 3 == 0 or n in (low, high)]
    deviation = math.sqrt(exact[~data.labels].var() + 1e-3)
    knots = ((math.sinh(n * _KNOT_STEP), n * _KNOT_STEP / deviation) for n in steps)
    short_knots = tuple((x, y) for x, y in map(_short, knots))
    return Term(model, shift=sign * middle + 0.0, scale=sign * unit, knots=short_knots)


def _short(values: "Floats | tuple[float, ...]", digits: int = 5) -> tuple[float, ...]:
    return tuple(float(f"{value:.{digits}g}") + 0.0 for value in values)


def _distinct(terms: list[Term], parts: Dataset) -> tuple[list[Term], Floats]:
    """With a column of values for each, and without a model that only repeats an earlier one."""
    values = np.column_stack([term.values(parts.scores) for term in terms])
    centred = values - values.mean(0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-100
    kept = ~(np.triu(centred.T @ centred, 1) > _TWINS).any(0)
    return list(compress(terms, kept)), values[:, kept]


def _relevance(values: Floats, ng: Mask) -> Floats:
    """From 0 for a model whose classes differ only by chance, in place or spread, up to 1."""
    wider = np.log((values[ng].var(0) + 1e-9) / (values[~ng].var(0) + 1e-9)).clip(0)
    apart = (values[ng].mean(0) - values[~ng].mean(0)) ** 2 + wider**2 / 2 + 1e-12
    share = apart / (apart + 2 * (1 / ng.sum() + 1 / (~ng).sum()))
    return np.asarray(share / share.max())


def _rising(values: Floats, ng: Mask) -> "_Member | None":
    """The regression without the models whose weight would be negative."""
    kept = np.arange(values.shape[1])
    while len(kept):
        found = regression(values[:, kept], ng)
        if (found.weights > 0).all():
            slopes = np.zeros(values.shape[1])
            slopes[kept] = found.weights
            return _Member(slopes, np.zeros((1, 1)), found)
        kept = np.delete(kept, found.weights.argmin())
    return None


def _most_relevant(relevance: Floats) -> Counts:
    return np.sort(np.argsort(-relevance, kind="stable")[:_AXES])


def _axes(values: Floats, ng: Mask, relevance: Floats) -> Floats:
    """A row of weights for each axis. On these, the OK parts form a round cloud."""
    used = _most_relevant(relevance)
    ok = values[~ng][:, used] - values[~ng][:, used].mean(0)
    sizes, directions = np.linalg.eigh(ok.T @ ok / len(ok))
    whitening = directions / np.sqrt(sizes.clip(0) + 0.02) @ directions.T
    axes = np.zeros((len(used), values.shape[1]))
    axes[:, used] = whitening * (relevance[used] / np.linalg.norm(relevance[used]))[:, None]
    return axes.round(5)


class _Member(NamedTuple):
    """One of the classifiers, in the kernel's terms."""

    slopes: Floats
    heights: Floats
    found: Regression
    curves: tuple[Term, ...] = ()


def _bumpy(
    values: Floats, ng: Mask, relevance: Floats, places: Floats, centres: Floats
) -> list[_Member]:
    def squares(points: Floats) -> Floats:
        lengths = (points**2).sum(1)[:, None] + (centres**2).sum(1)
        return np.asarray(np.maximum(lengths - 2 * points @ centres.T, 0))

    widths, n = np.array(_WIDTHS), values.shape[1]
    bumps = [1 / (widths[:, None, None] + squares(points)) for points in (places, centres)]
    members = []
    for heights in _HEIGHTS:
        sizes = np.square(heights) * widths
        to_parts, among = (np.tensordot(sizes, each, 1) for each in bumps)
        # Nystrom's basis, in which the kernel's prior is a standard normal one.
        basis = np.linalg.inv(np.linalg.cholesky(among + 1e-3 * np.eye(len(centres)))).T
        found = regression(np.column_stack([values * _SLOPE * relevance, to_parts @ basis]), ng)
        slopes = found.weights[:n] * _SLOPE * relevance
        members.append(_Member(slopes, np.outer(sizes, basis @ found.weights[n:]), found))
    return members


def _curved(terms: Sequence[Term], parts: Dataset, n: int) -> _Member:
    """A broken line for each model, with its bends where the parts lie. It suits piled scores."""
    straight = [structs.replace(term, knots=()) for term in terms]
    scaled = [term.values(parts.scores).clip(-1e6, 1e6) for term in straight]
    knots = [
        np.unique(_short(np.r_[x.min(), balanced_quantiles(x, parts.labels, 8), x.max()], 7))
        for x in scaled
    ]
    ramps = [
        ((x[:, None] - k[:-1]) / np.diff(k)).clip(0, 1) for x, k in zip(scaled, knots, strict=True)
    ]
    found = regression(_RISE * np.hstack(ramps), parts.labels)
    rises = np.split(_RISE * found.weights, np.cumsum([len(k) - 1 for k in knots])[:-1])
    curves = tuple(
        structs.replace(
            term, knots=tuple(zip(x.tolist(), _short(np.r_[0, y.cumsum()]), strict=True))
        )
        for term, x, y in zip(straight, knots, rises, strict=True)
        if len(y)
    )
    return _Member(np.zeros(n), np.zeros((1, 1)), found, curves)


def _best_alone(values: Floats, ng: Mask) -> _Member:
    """Its evidence allows for its having been picked."""
    n = values.shape[1]
    best = int(np.argmax([Curve.of(column, ng).auc or 0 for column in values.T]))
    found = regression(2 * values[:, [best]], ng)
    slopes = 2 * found.weights[0] * (np.arange(n) == best)
    return _Member(slopes, np.zeros((1, 1)), found._replace(evidence=found.evidence - math.log(n)))


def smooth(data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    rows = learning_rows(data, settings.seed, _MOST_OF_A_CLASS)
    parts, ng = data.with_columns(data.models).take(rows), data.labels[rows]
    terms, values = _distinct([_warp(parts, model) for model in sorted(data.models)], parts)
    relevance = _relevance(values, ng)
    axes = _axes(values, ng, relevance)
    places = values @ axes.T
    of_ng = places[ng][: _CENTRES // 2]
    centres = np.unique(np.vstack([of_ng, places[~ng][: _CENTRES - len(of_ng)]]).round(3), axis=0)
    members = [
        *_bumpy(values, ng, relevance, places, centres),
        _curved([terms[place] for place in _most_relevant(relevance)], parts, len(terms)),
        alone := _best_alone(values, ng),
    ]
    evidence = np.array([member.found.evidence for member in members])

    # Where it explains the parts as well, a rule that only rises is simpler and needs no guard.
    rising = _rising(values, ng)
    best = max(evidence[:-1].max(), rising.found.evidence if rising else -math.inf)
    if _is_enough(alone, values, ng, relevance, alone.found.evidence - best):
        return Solution(Sum((as_is(data, terms[int(alone.slopes.argmax())].column),)))
    if rising and (found := rising.found).evidence == best:
        used = zip(terms, _short(rising.slopes, 3), strict=True)
        weighted = tuple(structs.replace(term, weight=slope) for term, slope in used if slope)
        formula = Sum(weighted, round(found.bias, 2))
        return Smoothed(formula, fitted_on=data, optimism=lambda: (rows, found.optimism()))

    shares = np.exp((evidence - evidence.max()) / _TEMPERATURE)
    shares[shares < _LEAST_SHARE] = 0
    shares /= shares.sum()
    kernel = _averaged(members, shares, terms, axes, centres)
    guard = guard_for(
        fences(data, {term.column for term in terms}), kernel.unguarded(parts.scores), ng
    )
    return Smoothed(
        structs.replace(kernel, guard=guard),
        fitted_on=data,
        optimism=lambda: (rows, shares @ np.array([member.found.optimism() for member in members])),
    )


def _is_enough(alone: _Member, values: Floats, ng: Mask, relevance: Floats, lead: float) -> bool:
    """Where other models tell the classes apart too, it takes clear evidence to go without them."""
    if not (slope := alone.slopes.max()) > 0:
        return False
    own = values[:, alone.slopes == slope]
    separates, unrivalled = own[ng].min() > own[~ng].max(), np.count_nonzero(relevance > 0.9) == 1
    return (
        len(relevance) == 1
        or (separates and unrivalled)
        or lead > (0 if separates or unrivalled else 2)
    )


def _averaged(
    members: Sequence[_Member], shares: Floats, terms: Sequence[Term], axes: Floats, centres: Floats
) -> Kernel:
    """As yet with a guard that only names its models."""
    pairs = [(share, member) for share, member in zip(shares, members, strict=True) if share]
    curves = [(share, term) for share, member in pairs for term in member.curves]
    heights = sum((share * m.heights for share, m in pairs), np.zeros((len(_WIDTHS), len(centres))))
    slopes = np.sum([share * member.slopes for share, member in pairs], axis=0)
    return Kernel(
        terms=(*terms, *(term for _, term in curves)),
        slopes=_short(np.append(slopes, [share for share, _ in curves])),
        bias=round(float(sum(share * member.found.bias for share, member in pairs)), 4),
        axes=tuple(_short(np.append(axis, np.zeros(len(curves)))) for axis in axes),
        centres=tuple(_short(row, 7) for row in centres.T),
        widths=_WIDTHS,
        heights=tuple(_short(row, 7) for row in heights),
        guard=Guard(tuple(terms), 0.0),
    )
