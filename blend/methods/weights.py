"""A single model, and the sum, linear and power blends."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
from msgspec.structs import replace

from blend.arrays import Counts, Floats
from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.methods.ratio import best_ratio
from blend.methods.scale import as_is, common_scale
from blend.methods.settings import Settings
from blend.methods.solution import Grid, Solution
from blend.methods.sums import Sums
from blend.rules.formulas import Sum
from blend.rules.terms import Term
from blend.text import Message
from blend.workers import Progress

_SWEEPS = (2.0, 1.5, 1.25, 1.12, 1.06)


def single(data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    def merit(model: str) -> float:
        scores = data.oriented(model)
        return settings.aim.merit(scores[~data.labels], scores[data.labels])

    models = sorted(data.only([settings.model]).models if settings.model else data.models)
    if len(models) > 1 and not (data.n_ok and data.n_ng):
        raise InputError("method.one_class", models=models)
    best = max(models, key=merit) if len(models) > 1 else models[0]
    return Solution(Sum((as_is(data, best),)), tuple(float(model == best) for model in data.models))


def plain_sum(data: Dataset, settings: Settings, _progress: Progress) -> Solution:
    terms, notes = common_scale(data, settings)
    return Solution(Sum(tuple(terms[m] for m in sorted(terms))), (1.0,) * len(terms), notes=notes)


@dataclass(frozen=True)
class _Blend:
    """One number for each model, used as its weight or its power. Zero drops the model."""

    data: Dataset
    settings: Settings
    parameter: str
    terms: dict[str, Term]

    def term(self, model: str, value: float) -> Term | None:
        return replace(self.terms[model], **{self.parameter: float(value)}) if value else None

    def formula(self, values: dict[str, float]) -> Sum:
        terms = tuple(filter(None, (self.term(model, value) for model, value in values.items())))
        return Sum(terms or (Term(self.data.models[0], weight=0.0),))

    def in_order(self, values: dict[str, float]) -> tuple[float, ...]:
        return tuple(float(values[model]) for model in self.data.models)

    def grid(self, best: dict[str, float], progress: Progress) -> Grid:
        """Two models over the axes, with the others held at `best`."""
        pair = self.data.only(self.settings.pair or self.data.models[:2]).models
        if len(pair) != 2:
            raise InputError("method.pair", models=self.data.models)
        a, b = pair
        held = {model: value for model, value in best.items() if model not in (a, b)}
        xs, ys = (axis.values for axis in self.settings.axes)
        terms = [self.term(model, value) for model, value in held.items()]
        sums = Sums(self.data, self.settings.aim, (self.terms[a], self.terms[b]))

        same = np.arange(len(xs) * len(ys)).reshape(len(xs), len(ys))
        weights = xs, ys
        if self.parameter == "weight" and not any(terms):
            same = _first_of_same_ratio(xs, ys)
        if self.parameter == "weight" and not any(terms) and self._whole_numbers(a, b):
            # 0.1 * 3 is not 0.3 in floats, and the error would break true ties at random.
            unit = np.lcm.reduce([Fraction(f"{v:.6f}").denominator for v in (*xs, *ys)])
            weights = (xs * unit).round(), (ys * unit).round()
        wanted = same == np.arange(same.size).reshape(same.shape)
        outer, inner = ([self.term(m, v) for v in w] for m, w in zip((a, b), weights, strict=True))
        merits = sums.grid(terms, outer, inner, wanted, progress).ravel()[same]

        def formula(i: int, j: int) -> Sum:
            i, j = divmod(int(same[i, j]), len(ys))
            return self.formula({**held, a: weights[0][i], b: weights[1][j]})

        def parameters(i: int, j: int) -> tuple[float, ...]:
            return self.in_order({**held, a: xs[i], b: ys[j]})

        return Grid(
            (a, b), self.parameter, (xs, ys), merits, self.settings.aim, formula, parameters
        )

    def _whole_numbers(self, *models: str) -> bool:
        return all(
            self.terms[model] == as_is(self.data, model)
            and all((s == s.round()).all() for s in (scores[:100], scores))
            for model in models
            for scores in [self.data.scores[model]]
        )

    def climb(
        self,
        starts: list[dict[str, float]],
        moves: Callable[[float, float], list[float]],
        progress: Progress,
    ) -> dict[str, float]:
        """From the best start, improve one model at a time, in a fixed number of finer sweeps."""
        sums = Sums(self.data, self.settings.aim)
        nothing = sums.table([None])

        def total(values: dict[str, float]) -> Floats:
            return sums.of([self.term(model, value) for model, value in values.items()])

        merits = [sums.merits(total(start), nothing, [0])[0] for start in starts]
        values, best = dict(starts[int(np.argmax(merits))]), max(merits)
        for sweep, step in enumerate(_SWEEPS):
            blend = total(values)
            for model, value in values.items():
                progress(sweep / len(_SWEEPS), Message("progress.weights"))
                alone = sum(map(bool, values.values())) == bool(value)
                tried = [0.0] * (bool(value) and not alone) + moves(value, step)
                table = sums.table([self.term(model, v) for v in tried])
                rest = blend - sums.of([self.term(model, value)])
                found = sums.merits(rest, table, range(len(tried)))
                pick = int(found.argmax())
                # A model that adds nothing is dropped; anything else must gain.
                if found[pick] > best or (found[pick] == best and not tried[pick]):
                    values[model], best = tried[pick], found[pick]
                    blend = rest + sums.of([self.term(model, tried[pick])])
        return values


def _first_of_same_ratio(xs: Floats, ys: Floats) -> Counts:
    x, y = np.meshgrid(*((v * 1e6).round().astype(np.int64) for v in (xs, ys)), indexing="ij")
    divisor = np.maximum(np.gcd(x, y), 1)
    ratios = (x // divisor << 31) + y // divisor
    _, first, which = np.unique(ratios, return_index=True, return_inverse=True)
    return first[which].reshape(x.shape)


def _two_models(blend: _Blend, notes: tuple[Message, ...], progress: Progress) -> Solution:
    grid = blend.grid({}, progress)
    return Solution(
        grid.formula(*grid.best), grid.parameters(*grid.best), lambda _: grid, notes=notes
    )


def _many_models(blend: _Blend, values: dict[str, float], notes: tuple[Message, ...]) -> Solution:
    return Solution(
        blend.formula(values), blend.in_order(values), partial(blend.grid, values), notes=notes
    )


def _starts(blend: _Blend, progress: Progress) -> list[dict[str, float]]:
    """Name order, so that the order of the columns cannot matter."""
    best = single(blend.data, Settings(aim=blend.settings.aim), progress).formula.terms[0].column
    models = sorted(blend.terms)
    return [{model: float(model == best) for model in models}, dict.fromkeys(models, 1.0)]


def linear(data: Dataset, settings: Settings, progress: Progress) -> Solution:
    terms, notes = common_scale(data, settings)
    blend = _Blend(data, settings, "weight", terms)
    if len(terms) == 2:
        fit = _two_models(blend, notes, progress)
        if not settings.exact_ratio:
            return fit
        a, b = data.models
        x, y = (terms[model].values(data.scores) for model in (a, b))
        values = {a: best_ratio(x, y, data.labels), b: 1}
        return Solution(blend.formula(values), blend.in_order(values), fit.candidates, notes=notes)

    def moves(value: float, step: float) -> list[float]:
        tried = [value / step, value * step] if value else [(step - 1) / 8, (step - 1) / 2]
        return [float(f"{v:.3g}") for v in tried]

    values = blend.climb([*_starts(blend, progress), _discriminant(blend)], moves, progress)
    return _many_models(blend, values, notes)


def _discriminant(blend: _Blend) -> dict[str, float]:
    """Fisher's weights, none negative: near the best when scores are roughly normal."""
    from scipy.optimize import nnls

    models, ng = sorted(blend.terms), blend.data.labels
    means, covariance = [], np.zeros((len(models),) * 2)
    for rows in (np.flatnonzero(~ng), np.flatnonzero(ng)):
        scores = np.array([blend.terms[m].shape(blend.data.scores[m][rows]) for m in models])
        scores.clip(-1e100, 1e100, out=scores)
        means.append(scores.mean(axis=1))
        scores -= means[-1][:, None]
        covariance += scores @ scores.T / len(rows)
    size = np.sqrt(np.diag(covariance)) + 1e-100
    root = np.linalg.cholesky(covariance / np.outer(size, size) + 1e-6 * np.eye(len(models)))
    weights = nnls(root.T, np.linalg.solve(root, (means[1] - means[0]) / size))[0] / size
    weights *= 1.5 / (weights.max() or 1)
    return {model: round(float(weight), 3) for model, weight in zip(models, weights, strict=True)}


def power(data: Dataset, settings: Settings, progress: Progress) -> Solution:
    terms, notes = common_scale(data, settings)
    blend = _Blend(data, settings, "power", terms)
    if len(terms) == 2:
        return _two_models(blend, notes, progress)
    low = min(axis.low for axis in settings.axes) or 0.01
    high = max(axis.high for axis in settings.axes)

    def moves(value: float, step: float) -> list[float]:
        tried = [value / step, value * step] if value else [step / 2, high * step / 2]
        return [min(max(round(v, 2), low), high) for v in tried]

    starts = [*_starts(blend, progress), dict.fromkeys(sorted(terms), high)]
    return _many_models(blend, blend.climb(starts, moves, progress), notes)
