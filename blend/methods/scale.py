"""Putting models on one scale, learned from the fitting parts."""

from typing import NamedTuple

import numpy as np

from blend.arrays import Floats
from blend.data.dataset import Dataset
from blend.methods.settings import Settings
from blend.rules.terms import Term
from blend.text import Message

_COMPARABLE = 4


class Landmarks(NamedTuple):
    lowest: float
    low: float
    high: float
    highest: float


def landmarks(scores: Floats) -> Landmarks:
    """The extremes, and the 5th and 95th percentiles rounded inward past a lone wild score."""
    ordered = np.sort(scores)
    cut = min(-(-len(ordered) // 20), (len(ordered) - 1) // 3)
    return Landmarks(*ordered[[0, cut, -1 - cut, -1]].tolist())


def short(value: float, beside: float) -> float:
    """Rounded to about a thousandth of the quantity that it stands beside, to read well."""
    return round(value, 3 - int(np.floor(np.log10(beside))))


def spread(marks: Landmarks) -> float:
    width = marks.high / 2 - marks.low / 2 or marks.highest / 2 - marks.lowest / 2 or 0.5
    width = min(max(2 * width, 1e-300), 1e300)
    return short(width, width / 2)


def as_is(data: Dataset, model: str) -> Term:
    return Term(model, scale=data.sign(model))


def common_scale(data: Dataset, settings: Settings) -> tuple[dict[str, Term], tuple[Message, ...]]:
    """A term for each model, and what to tell the user about it."""
    if settings.scale == "never" or (settings.scale == "auto" and _comparable(data)):
        return {model: as_is(data, model) for model in data.models}, ()
    terms = {}
    for model in data.models:
        scores = data.oriented(model)
        ok = landmarks(scores[~data.labels])
        width = spread(ok if ok.highest > ok.lowest else landmarks(scores))
        zero = short(max(ok.lowest, ok.low - width), width)
        unit = (short(ok.high - zero, width) if ok.high > ok.low else 0) or width
        terms[model] = Term(
            model, shift=data.sign(model) * zero + 0.0, scale=data.sign(model) * unit
        )
    note = Message("method.common_scale")
    return terms, (note,)


def _comparable(data: Dataset) -> bool:
    marks = [landmarks(data.oriented(model)) for model in data.models]
    varied = [each for each in marks if each.highest > each.lowest]
    sizes = ([each.high for each in varied], [each.high - each.low for each in varied])
    return all(each.lowest >= 0 for each in marks) and all(
        max(size, default=0) <= _COMPARABLE * min(size, default=0) for size in sizes
    )
